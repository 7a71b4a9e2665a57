package schedule

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/window"
)

// A Step is work for the operator's instance, and what is needed to make rows of its results.
type Step struct {
	*aggregate.Step
	// Times holds the event time of each firing's results.
	Times []int64
	// Marks are placed among the firings.
	Marks []flow.Mark
	// Trail is empty unless the scheduler was told to leave one.
	Trail Trail
}

// An ending is the last firing of a window, if it has one, and its freeing. Nothing else will touch
// the slot, so both can wait, which leaves the adds around them in one long run.
type ending struct {
	slot   aggregate.Slot
	firing uint32
	fires  bool
}

// A stepWriter holds what a Step has besides the store's operations.
type stepWriter struct {
	// args is nil if the batch has no rows.
	args        arrow.Record
	send        func(Step) error
	endings     []ending
	times       []int64
	marks       []flow.Mark
	trail       Trail
	leavesTrail bool
}

// begin starts the steps of a batch.
func (s *Scheduler) begin(args arrow.Record, send func(Step) error) {
	s.out.args = args
	s.out.send = send
	if args != nil {
		s.store.Weigh(args)
	}
}

// repeatedBytes returns what each add of a row to its assigned windows counts for.
func (s *Scheduler) repeatedBytes(row uint32) int {
	if len(s.assigned) < 2 {
		return 0
	}
	return s.store.RowBytes(s.out.args, int(row))
}

func (s *Scheduler) addFiring(slot aggregate.Slot, timing window.Timing, cause int64) uint32 {
	g := s.store.Slot(slot)
	if s.kind.Timed() {
		cause = g.Last()
	}
	s.out.times = append(s.out.times, cause)
	s.noteFiring()
	return s.store.Fire(s.store.Owner(slot), aggregate.Firing{Window: g.Window, Watermark: s.watermark, Timing: timing})
}

func (w *stepWriter) mark(watermark int64) {
	w.marks = append(w.marks, flow.Mark{Row: len(w.times), Time: watermark})
}

// settle writes the endings that have waited. A window function must see each window freed before the next fires.
func (s *Scheduler) settle() {
	ops := &s.store.Ops
	for _, end := range s.out.endings {
		if end.fires {
			ops.Append(aggregate.OpEmit, end.slot, end.firing)
		}
		if s.WindowFunction {
			ops.Append(aggregate.OpFree, end.slot, end.firing)
		}
	}
	if !s.WindowFunction {
		for _, end := range s.out.endings {
			ops.Append(aggregate.OpFree, end.slot, end.firing)
		}
	}
	s.out.endings = s.out.endings[:0]
}

// pace ends work that is cancelled or holds too much, and sends the step if it is full.
func (s *Scheduler) pace(ctx context.Context) error {
	if s.cancelled.Load() && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if s.live+s.resting > s.allowedLive {
		if err := s.checkLive(0); err != nil {
			return err
		}
	}
	if !s.store.Full(len(s.out.endings)) {
		return nil
	}
	if err := s.flush(); err != nil {
		return err
	}
	s.store.Recycle() // One batch may open and end any number of windows.
	return nil
}

func (s *Scheduler) flush() error {
	s.settle()
	w := &s.out
	if s.store.Ops.Len() == 0 && len(w.marks) == 0 {
		return nil
	}
	step := Step{s.store.Build(w.args), w.times, w.marks, w.trail}
	w.trail = Trail{}
	w.times = nil
	w.marks = make([]flow.Mark, 0, len(w.marks))
	return w.send(step)
}
