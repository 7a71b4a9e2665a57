package schedule

import (
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keys"
	"github.com/transom/transom/window"
)

// A step is cut when it reaches either limit, which bounds its size and that of its reply.
const (
	maxOperations = 1 << 17
	maxFirings    = 1 << 14
)

// A Step is work for the operator's instance, and what is needed to make rows of its results.
type Step struct {
	*aggregate.Step
	// Times holds the event time of each firing's results.
	Times []int64
	// Marks are placed among the firings.
	Marks []flow.Mark
}

// An ending is the last firing of a window, if it has one, and its freeing. Nothing else will touch
// the slot, so both can wait, which leaves the adds around them in one long run.
type ending struct {
	slot   aggregate.Slot
	firing uint32
	fires  bool
}

type stepWriter struct {
	in      Input
	send    func(Step) error
	ops     aggregate.StepBuilder
	endings []ending
	// interleaved is set if each window must be freed before the next fires.
	interleaved bool
	keys        []keys.ID
	times       []int64
	marks       []flow.Mark
}

func (s *Scheduler) addFiring(slot aggregate.Slot, timing window.Timing, cause int64) uint32 {
	g := &s.groups[slot]
	if s.kind.Timed() {
		cause = g.Last()
	}
	s.out.keys, s.out.times = append(s.out.keys, g.key), append(s.out.times, cause)
	return s.out.ops.AddFiring(aggregate.Firing{Key: s.table.Identity(g.key), Window: g.Window, Watermark: s.watermark, Timing: timing})
}

func (w *stepWriter) mark(watermark int64) {
	w.marks = append(w.marks, flow.Mark{Row: len(w.keys), Time: watermark})
}

// settle writes the endings that have waited.
func (w *stepWriter) settle() {
	for _, end := range w.endings {
		if end.fires {
			w.ops.Append(aggregate.OpEmit, end.slot, end.firing)
		}
		if w.interleaved {
			w.ops.Append(aggregate.OpFree, end.slot, end.firing)
		}
	}
	if !w.interleaved {
		for _, end := range w.endings {
			w.ops.Append(aggregate.OpFree, end.slot, end.firing)
		}
	}
	w.endings = w.endings[:0]
}

func (s *Scheduler) flushIfFull() error {
	if s.out.ops.Len()+len(s.out.endings) < maxOperations && len(s.out.keys) < maxFirings {
		return nil
	}
	return s.flush()
}

func (s *Scheduler) flush() error {
	w := &s.out
	w.settle()
	step := Step{w.ops.Build(w.in.Args, s.table.Record(w.keys...)), w.times, w.marks}
	w.keys, w.times, w.marks = w.keys[:0], nil, make([]flow.Mark, 0, len(w.marks))
	s.slots.EndStep()
	return w.send(step)
}
