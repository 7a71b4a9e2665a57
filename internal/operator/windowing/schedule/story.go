package schedule

import (
	"context"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/operator/windowing/remote"
	"github.com/transom/transom/window"
)

// Under a remote trigger a batch is gone through twice. The first time, in this file, windows are made, merged and
// taken out of their trees, and all of that goes into a story. The second, in verdicts.go, writes the operations.

// A story is told once it has mostEvents.
const mostEvents = 1 << 16

// Remote describes a trigger that runs in workers.
type Remote struct {
	*remote.Panel
	// Timed is set if the rows have times.
	Timed bool
	// ChainedTimers and Stop are as in an operator.Env.
	ChainedTimers int64
	Stop          <-chan struct{}
}

// A draft is the story that is being written.
type draft struct {
	remote.Story
	// outgrown has, for each Grow, the session as it was before.
	outgrown []window.Window
	// opened is the order of the latest window that the trigger knows.
	opened uint64
	// lastRow is that of the last row to join a window, or noRow.
	lastRow uint32
}

const noRow = ^uint32(0)

// scheduleRemotely is Schedule under a remote trigger.
func (s *Scheduler) scheduleRemotely(ctx context.Context, in Input, ids []keyed.ID) (outcome Outcome, err error) {
	s.beginStory()
	marks := in.Marks
	for row := 0; row <= len(ids); row++ {
		for len(marks) > 0 && marks[0].Row == row {
			s.tellAdvance(marks[0].Time)
			marks = marks[1:]
		}
		if err := s.addRows(ctx, &in, ids, row, min(row+1, len(ids)), &outcome); err != nil {
			return outcome, err
		}
		if len(s.draft.Events) < mostEvents && row < len(ids) {
			continue
		}
		if err := s.consult(ctx, &in); err != nil {
			return outcome, err
		}
		s.beginStory()
	}
	return outcome, s.flush()
}

func (s *Scheduler) beginStory() {
	if !s.Remote.Timed { // Its only advance is the end of the input, which a later run may go on from.
		s.watermark = window.MinTime
	}
	story := remote.Story{Events: s.draft.Events[:0], Watermark: s.watermark, Now: s.Remote.Plan.Host.Now().UnixMilli()}
	s.draft = draft{Story: story, outgrown: s.draft.outgrown[:0], opened: s.created, lastRow: noRow}
	s.tell(remote.Event{Kind: remote.Tick})
}

func (s *Scheduler) tell(event remote.Event) {
	event.Position = uint32(len(s.draft.Events))
	s.draft.Events = append(s.draft.Events, event)
}

// tellRow is join under a remote trigger.
func (s *Scheduler) tellRow(slot aggregate.Slot, a arrival) {
	g := s.store.Slot(slot)
	if g.order > s.draft.opened {
		s.draft.opened = g.order
		s.tell(remote.Event{Kind: remote.Open, Slot: slot, Row: a.row, Window: g.Window})
	}
	event := remote.Event{Kind: remote.Row, Slot: slot, Row: a.row, Time: a.time}
	if a.row == s.draft.lastRow {
		event.Kind = remote.SameRow
	}
	if !s.Remote.Timed {
		event.Time = window.MinTime
	}
	s.draft.lastRow = a.row
	s.tell(event)
	s.setTimer(slot)
}

// tellGrowth is grow under a remote trigger.
func (s *Scheduler) tellGrowth(slot aggregate.Slot, w window.Window, row uint32) {
	g := s.store.Slot(slot)
	for {
		later := s.firstEndingFrom(s.keyOf(slot).windows, g.End+1)
		if later == none || !s.store.Slot(later).Touches(w) {
			break
		}
		w = w.Cover(s.store.Slot(later).Window)
		s.tell(remote.Event{Kind: remote.Absorb, Slot: slot, Absorbed: later, Row: row})
		s.withdraw(later)
	}
	s.tell(remote.Event{Kind: remote.Grow, Slot: slot, Row: row, Window: w})
	s.draft.outgrown = append(s.draft.outgrown, g.Window)
	g.Window = w
}

// tellAdvance is advance under a remote trigger, whose decisions will drop the same windows.
func (s *Scheduler) tellAdvance(watermark int64) {
	if watermark <= s.watermark {
		return
	}
	s.watermark = watermark
	s.tell(remote.Event{Kind: remote.Advance, Time: watermark})
	for {
		slot, _, found := s.store.Timers.Next(watermark)
		if !found {
			return
		}
		s.withdraw(slot)
	}
}

// withdraw has a window take no more rows. It keeps its slot until its last operation is written.
func (s *Scheduler) withdraw(slot aggregate.Slot) {
	key := s.keyOf(slot)
	key.windows = s.remove(key.windows, slot)
	s.store.Timers.Delete(slot)
	s.store.Slot(slot).live = false
	s.live--
}
