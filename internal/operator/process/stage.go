package process

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/panics"
	"github.com/transom/transom/internal/processing"
	"github.com/transom/transom/window"
)

type stage struct {
	Process
	keyed.Stage
	shards  []processing.Instance
	keys    *arrow.Schema
	args    []columns.Refs
	isTimed bool
	shapes  map[string]operator.Shape

	// declareOverdue ends the plans' Overdue.
	declareOverdue context.CancelFunc

	widener   columns.Widener
	watermark int64
	// rows counts those of all runs. steps counts those of this one, and may wrap around.
	rows  uint64
	steps uint32

	// mutex guards store, since only a step's results say which keys have fired timers, or have nothing left.
	mutex sync.Mutex
	store keyed.Single[keyState]
}

type keyState struct {
	// lastStep is the latest that has a row of the key.
	lastStep uint32
}

// A round is one batch, as a step for each shard.
type round struct {
	batch  flow.Batch
	number uint32
	// whole has the operator's slots, and parts those of each shard.
	whole *processing.Step
	parts []*processing.Step
	// frees is for the store, which reuses its slots once it has succeeded.
	frees *aggregate.Step
	// started has the waits of the shards that have got their parts ahead of the rest.
	started map[int]processing.Pending
	// isLast is set for the round that follows the end of the input.
	isLast bool
}

// Run keeps a slow chain of timers that has no end from outlasting a stop.
func (s *stage) Run(ctx context.Context, in flow.Input, out operator.Outputs) error {
	ended := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-s.Env.Stop:
		case <-ended:
		}
		select {
		case <-time.After(processing.StopPatience):
			s.declareOverdue()
		case <-ended:
		}
	})
	defer watching.Wait()
	defer close(ended)
	return s.Stage.Run(ctx, in, out)
}

func (s *stage) Add(ctx context.Context, batch flow.Batch) error {
	last := len(batch.Marks) - 1
	if s.Role != processing.Process || last < 0 || batch.Marks[last] != (flow.Mark{Row: batch.Len(), Time: window.MaxTime}) {
		return s.start(ctx, batch, false)
	}
	batch.Marks = batch.Marks[:last]
	if err := s.start(ctx, batch, false); err != nil {
		return err
	}
	return s.endTime(ctx, false)
}

// End fires the timers of event time that are left, as on a stream that has no times.
func (s *stage) End(ctx context.Context) error {
	if s.Role != processing.Process {
		return nil
	}
	return s.endTime(ctx, true)
}

func (s *stage) start(ctx context.Context, batch flow.Batch, isLast bool) (err error) {
	step := &processing.Step{Input: batch.Input, Times: batch.Times, Now: s.Env.Host.Now().UnixMilli(), FirstOrder: s.rows}
	if batch.Len() > 0 {
		if step.Args, err = s.args[batch.Input].Get(batch.Record); err != nil {
			return batch.Origin.Locate(err)
		}
		step.Args = operator.WithAbsent(step.Args, batch, s.Spec.Function())
		if s.HasNoKey {
			batch.Keys = oneKey(batch.Len())
		}
		if batch.Keys, err = s.inCommonForm(batch.Keys); err != nil {
			return err
		}
	}
	batch.Marks = s.followMarks(step, batch, isLast)
	s.rows += uint64(batch.Len())
	r := s.newRound(step, batch, s.lookUp)
	r.isLast = isLast
	wait := s.apply(ctx, r)
	return s.Then(func(ctx context.Context) error {
		results, err := wait(ctx)
		if err != nil {
			return err
		}
		return s.deliver(ctx, r, results)
	})
}

// inCommonForm gives the keys of any input one set of names, and types that never narrow.
func (s *stage) inCommonForm(keys arrow.Record) (arrow.Record, error) {
	if !s.IsConnected {
		return keys, nil
	}
	return s.widener.Widen(columns.Record(columns.Names(s.keys), keys.Columns(), int(keys.NumRows())))
}

// followMarks gives a step its watermarks, and returns the marks that are news: a resumed job repeats its last.
func (s *stage) followMarks(step *processing.Step, batch flow.Batch, isLast bool) (marks []flow.Mark) {
	step.Watermarks = append(make([]int64, 0, 1+len(batch.Marks)), s.watermark)
	marks = batch.Marks
	for !isLast && len(marks) > 0 && marks[0].Time <= s.watermark {
		marks = marks[1:]
	}
	for _, mark := range marks {
		s.watermark = mark.Time
		step.Watermarks = append(step.Watermarks, mark.Time)
	}
	step.Rows = make([]uint32, batch.Len())
	step.Passed = make([]uint32, batch.Len())
	passed := 0
	for row := range step.Rows {
		for passed < len(marks) && marks[passed].Row <= row {
			passed++
		}
		step.Rows[row] = uint32(row)
		step.Passed[row] = uint32(passed)
	}
	return marks
}

// newRound takes the function that gives the step its slots, and returns the keys that it opens.
func (s *stage) newRound(step *processing.Step, batch flow.Batch, assign func(*processing.Step, flow.Batch) []keyed.ID) *round {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	defer s.Env.Timer("keys and timers")()
	s.steps++
	opened := assign(step, batch)
	r := &round{batch: batch, number: s.steps, whole: step, frees: s.store.Build(nil)}
	for run := range r.frees.Runs() {
		step.Freed = append(step.Freed, run.Slots...)
	}
	r.parts = s.divide(step, opened)
	return r
}

func (s *stage) lookUp(step *processing.Step, batch flow.Batch) (opened []keyed.ID) {
	ids := s.store.Lookup(batch.Keys, batch.Len())
	step.Slots = make([]aggregate.Slot, len(ids))
	for row, id := range ids {
		if !s.store.Key(id).IsOpen {
			opened = append(opened, id)
		}
		key := s.store.Open(id)
		key.State.lastStep = s.steps
		step.Slots[row] = key.Slot
	}
	return opened
}

// divide gives each shard its own slots and rows, and all the watermarks.
func (s *stage) divide(whole *processing.Step, opened []keyed.ID) []*processing.Step {
	n := aggregate.Slot(len(s.shards))
	parts := make([]*processing.Step, n)
	for i := range parts {
		parts[i] = new(*whole)
		parts[i].Freed = nil
		if n > 1 {
			parts[i].Rows, parts[i].Slots, parts[i].Passed = nil, nil, nil
		}
	}
	for _, slot := range whole.Freed {
		parts[slot%n].Freed = append(parts[slot%n].Freed, slot/n)
	}
	ids := make([][]keyed.ID, n)
	for _, id := range opened {
		slot := s.store.Key(id).Slot
		ids[slot%n] = append(ids[slot%n], id)
		parts[slot%n].Opened = append(parts[slot%n].Opened, slot/n)
		parts[slot%n].Identities = append(parts[slot%n].Identities, s.store.Identity(id))
	}
	for i, part := range parts {
		if ids[i] != nil {
			part.Keys = s.store.Record(ids[i]...)
		}
	}
	if n == 1 {
		return parts
	}
	for row, slot := range whole.Slots {
		part := parts[slot%n]
		part.Rows = append(part.Rows, uint32(row))
		part.Slots = append(part.Slots, slot/n)
		part.Passed = append(part.Passed, whole.Passed[row])
	}
	return parts
}

// apply starts a round on every shard that has not yet got it, and returns the wait for their results.
func (s *stage) apply(ctx context.Context, r *round) func(context.Context) ([]processing.Results, error) {
	if r.whole.Args != nil {
		columns.CountNulls(r.whole.Args)
	}
	pending := make([]processing.Pending, len(s.shards))
	var starting errgroup.Group
	for i, shard := range s.shards {
		starting.Go(panics.Guarded(func() error {
			pending[i] = r.started[i]
			if pending[i] == nil {
				pending[i] = shard.Apply(ctx, r.parts[i])
			}
			return nil
		}))
	}
	fault := starting.Wait()
	return func(ctx context.Context) ([]processing.Results, error) {
		results := make([]processing.Results, len(pending))
		err := fault
		for i := 0; i < len(pending) && err == nil; i++ {
			results[i], err = pending[i](ctx)
			err = s.locateCrash(err, r, i)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return results, err
	}
}

// settle does what a round's results ask of the keys, the alarm and the limit.
func (s *stage) settle(r *round, results []processing.Results) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.store.Acknowledge(r.frees, aggregate.Results{})
	live, clockTimers, nextByClock := 0, 0, int64(flow.Never)
	for shard, result := range results {
		for _, slot := range result.Touched {
			s.store.Touch(s.owner(shard, slot))
		}
		for _, slot := range result.Emptied {
			s.dropIfStillEmpty(s.wholeSlot(shard, slot), r)
		}
		live += result.Live
		clockTimers += result.ClockTimers
		nextByClock = min(nextByClock, result.NextByClock)
	}
	s.Env.Alarm.Set(nextByClock)
	if r.isLast && clockTimers > 0 {
		s.Env.Host.Logger.Warn(fmt.Sprintf("%s: the input has ended before %d timers of processing time came due, so they do not fire", s.Spec.Function(), clockTimers))
		s.Env.Alarm.Set(flow.Never)
	}
	return s.Env.CheckLive(live)
}

// dropIfStillEmpty takes a slot that was empty after a round. Its key may have given it up before, and have another by now.
func (s *stage) dropIfStillEmpty(slot aggregate.Slot, r *round) {
	id := s.store.Owner(slot)
	if key := s.store.Key(id); key.IsOpen && key.Slot == slot && !s.isAfter(key.State.lastStep, r) {
		s.store.Drop(id)
	}
}

// isAfter reports whether a step is one of those that have started since a round.
func (s *stage) isAfter(step uint32, r *round) bool { return s.steps-step < s.steps-r.number }

// wholeSlot numbers a shard's slot as the store does.
func (s *stage) wholeSlot(shard int, slot aggregate.Slot) aggregate.Slot {
	return slot*aggregate.Slot(len(s.shards)) + aggregate.Slot(shard)
}

func (s *stage) owner(shard int, slot aggregate.Slot) keyed.ID {
	return s.store.Owner(s.wholeSlot(shard, slot))
}
