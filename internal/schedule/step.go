package schedule

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keys"
	"github.com/transom/transom/window"
)

// A step is cut when it reaches any of these limits, which bounds its size and that of its reply.
// Its bytes are those of its keys, of each repeat of a row, and of the results that it should give.
const (
	maxOperations = 1 << 17
	maxFirings    = 1 << 14
	maxStepBytes  = 4 << 20
)

// leastAddBytes makes the limit on bytes hold that on operations too, within one row's windows.
const leastAddBytes = maxStepBytes / maxOperations

// Results are taken to be large until some have been seen, and the guess falls a step at a time.
const (
	firstResultBytes = maxStepBytes / 16
	resultBytesFall  = 4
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
	args    arrow.Record
	send    func(Step) error
	ops     aggregate.StepBuilder
	endings []ending
	// interleaved is set if each window must be freed before the next fires.
	interleaved bool
	keys        []keys.ID
	times       []int64
	marks       []flow.Mark

	bytes int
	// A firing should give about resultBytes, or else hand back one of the recent rows, of rowBytes.
	resultBytes atomic.Int64
	rowBytes    int
	// fixedBytes is the size of every row of args, or 0 if their sizes differ.
	fixedBytes int
}

// begin starts the steps of a batch. args is nil if it has no rows.
func (w *stepWriter) begin(args arrow.Record, send func(Step) error) {
	w.args, w.send = args, send
	if args == nil {
		return
	}
	rows := int(args.NumRows())
	average := RecordBytes(args, 0, rows) / rows
	w.rowBytes = max(w.rowBytes/2, average)
	w.fixedBytes = 0
	if !slices.ContainsFunc(args.Columns(), variesInSize) {
		w.fixedBytes = max(average, leastAddBytes)
	}
}

// repeatedBytes returns what each add of a row counts for, given how many windows it joins.
func (w *stepWriter) repeatedBytes(row uint32, windows int) int {
	if windows < 2 {
		return 0
	}
	if w.fixedBytes > 0 {
		return w.fixedBytes
	}
	return w.measure(row)
}

func (w *stepWriter) measure(row uint32) int {
	bytes := RecordBytes(w.args, int(row), int(row)+1)
	w.rowBytes = max(w.rowBytes, bytes)
	return max(bytes, leastAddBytes)
}

// Weigh notes the size of a step's results, to judge those of later steps. Another goroutine may call it.
func (s *Scheduler) Weigh(step Step, results aggregate.Results) {
	if len(step.Firings()) == 0 {
		return
	}
	bytes := rowsBytes(results.Main)
	for _, rows := range results.Side {
		bytes += rowsBytes(rows)
	}
	guess := &s.out.resultBytes
	guess.Store(max(int64(bytes/len(step.Firings())), guess.Load()/resultBytesFall))
}

func (s *Scheduler) addFiring(slot aggregate.Slot, timing window.Timing, cause int64) uint32 {
	g := &s.groups[slot]
	if s.kind.Timed() {
		cause = g.Last()
	}
	s.out.bytes += len(s.table.Cells(g.key)) + max(int(s.out.resultBytes.Load()), s.out.rowBytes)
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
	w := &s.out
	if w.ops.Len()+len(w.endings) < maxOperations && len(w.keys) < maxFirings && w.bytes < maxStepBytes {
		return nil
	}
	if err := s.flush(); err != nil {
		return err
	}
	// One batch may open and end any number of windows.
	s.slots.Recycle(s.recycle)
	return nil
}

func (s *Scheduler) flush() error {
	w := &s.out
	w.settle()
	if w.ops.Len() == 0 && len(w.marks) == 0 {
		return nil
	}
	step := Step{w.ops.Build(w.args, s.table.Record(w.keys...)), w.times, w.marks}
	w.keys, w.times, w.marks = w.keys[:0], nil, make([]flow.Mark, 0, len(w.marks))
	w.bytes = 0
	s.slots.EndStep()
	return w.send(step)
}
