package schedule

import (
	"context"
	"errors"
	"fmt"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/window"
)

// The field names of these types are part of the stored format.
type (
	savedOperator struct {
		watermark int64
		created   uint64
	}
	savedKey struct {
		rows   int64
		groups []savedGroup
	}
	savedGroup struct {
		start, end int64
		// queued is a pane's neededUntil, or the rows of a count window. Another window's is not read.
		queued                int64
		order                 uint64
		filled, fired, isPane bool
		count, value, timer   int64
		timerSet              bool
	}
)

// droppedKey holds a scheduler's droppedUpTo. Older checkpoints lack it.
const droppedKey = "dropped"

// Save writes what has changed. Every step must have been acknowledged.
func (s *Scheduler) Save(ctx context.Context, instance keys.Keeper, changes *checkpoint.Changes) error {
	if err := gocodec.Put(changes, keyed.OperatorKey, savedOperator{s.watermark, s.created}); err != nil {
		return err
	}
	if s.watermark > window.MinTime+s.Lateness {
		if err := gocodec.Put(changes, droppedKey, max(s.droppedUpTo, s.watermark-s.Lateness)); err != nil {
			return err
		}
	}
	return keyed.Save(ctx, s.store, instance, changes, s.describe)
}

func (s *Scheduler) describe(id keyed.ID) (saved savedKey, slots []aggregate.Slot, has bool) {
	key := s.store.Key(id)
	always := window.Window{Start: window.MinTime, End: window.MaxTime}
	slots = s.appendWithin(slots, key.windows, always, all)
	if s.panes != nil {
		slots = s.appendWithin(slots, s.panesOf(id).root, always, all)
	}
	saved.rows = s.rowsOf(id)
	for _, slot := range slots {
		saved.groups = append(saved.groups, s.describeGroup(slot))
	}
	return saved, slots, slots != nil || s.needsRows(id)
}

func (s *Scheduler) describeGroup(slot aggregate.Slot) savedGroup {
	g := s.store.Slot(slot)
	saved := savedGroup{start: g.Start, end: g.End, order: g.order, filled: g.filled, fired: g.fired, isPane: g.isPane}
	switch {
	case g.isPane:
		saved.queued = s.neededUntil[slot]
	case s.kind == window.KindCount:
		saved.queued = s.counted[slot]
	}
	if s.Trigger != nil {
		trigger := s.triggers[slot]
		saved.count = trigger.Count
		saved.value = trigger.Value
		saved.timer = trigger.Timer
		saved.timerSet = trigger.TimerSet
	}
	return saved
}

// Load fills a new scheduler and its instance.
func (s *Scheduler) Load(ctx context.Context, instance keys.Keeper, state map[string][]byte) error {
	operator, err := gocodec.Get[savedOperator](state[keyed.OperatorKey])
	if err != nil {
		return err
	}
	s.watermark = operator.watermark
	if saved := state[droppedKey]; saved != nil {
		if s.droppedUpTo, err = gocodec.Get[int64](saved); err != nil {
			return err
		}
	}
	err = keyed.Load(ctx, s.store, instance, state, s.adopt)
	s.created = operator.created
	return err
}

func (s *Scheduler) adopt(id keyed.ID, saved savedKey) (slots []aggregate.Slot, err error) {
	if saved.rows < 0 {
		return nil, fmt.Errorf("the saved state is damaged: a key has had %d rows", saved.rows)
	}
	if saved.rows > 0 {
		s.keyRows.Cover(id)
		*s.keyRows.At(id) = saved.rows
	}
	for _, was := range saved.groups {
		slot, err := s.adoptGroup(id, was)
		if err != nil {
			return nil, err
		}
		slots = append(slots, slot)
	}
	if s.isResting(id) {
		s.resting++
	}
	return slots, nil
}

func (s *Scheduler) adoptGroup(id keyed.ID, saved savedGroup) (aggregate.Slot, error) {
	w := window.Window{Start: saved.start, End: saved.end}
	tree := &s.store.Key(id).windows
	if saved.isPane {
		tree = &s.panesOf(id).root
	}
	if s.kind.Timed() && w.End < w.Start || s.find(*tree, w) != none {
		return none, fmt.Errorf("the saved state is damaged: the window [%d, %d) is reversed or repeated", w.Start, w.End)
	}
	if saved.isPane && s.panes == nil {
		return none, errors.New("its windows share panes, which needs every aggregate to be order-free and no lateness, as when it was taken")
	}
	slot := s.create(id, w)
	*tree = s.insert(*tree, slot)
	g := s.store.Slot(slot)
	g.order = saved.order
	g.filled = saved.filled
	g.fired = saved.fired
	if s.Trigger != nil {
		s.triggers[slot] = window.TriggerState{Count: saved.count, Value: saved.value, Timer: saved.timer, TimerSet: saved.timerSet}
	}
	switch {
	case saved.isPane:
		s.makePane(slot, saved.queued)
	case s.kind == window.KindCount:
		s.counted[slot] = saved.queued
	default:
		s.setTimer(slot)
	}
	return slot, nil
}
