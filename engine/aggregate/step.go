package aggregate

import (
	"iter"
	"sort"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/window"
)

// A Slot numbers the accumulators of one live key and window. Slots are dense, start empty, and
// are reused after OpFree.
type Slot = uint32

// An Op is an operation on a slot. Some take an operand.
type Op uint8

// The operations. More may be added, and an Instance refuses one that it does not know.
const (
	// OpAdd adds row operand of the arguments, first creating an accumulator if there is none.
	OpAdd Op = iota
	// OpRetract takes back row operand of the arguments.
	OpRetract
	// OpMerge merges slot operand into the slot, and frees the former with no call to a window
	// function. The function's merge runs, as merge(slot, operand), only if both hold an accumulator.
	OpMerge
	// OpEmit gives the slot's results for firing operand and keeps its state. With no accumulator,
	// a DataStream-style function's result is null; any other's is that of a new accumulator.
	OpEmit
	// OpClear drops the slot's accumulators and rows, and keeps its per-window state.
	OpClear
	// OpFree drops everything in the slot. If there is a window function, its clear method runs
	// first, for firing operand.
	OpFree
	// OpReset gives the slot empty accumulators, by the function's reset method if it has one.
	OpReset
	// OpMergeCopy merges a copy of slot operand into the slot. Only an Instance that is order-free gets it.
	OpMergeCopy
)

// A Run is a series of operations of one kind.
type Run struct {
	Op Op
	// First is the position in the step of the run's first operation.
	First    int
	Slots    []Slot
	Operands []uint32
}

// A Firing is the occasion of an OpEmit or an OpFree.
type Firing struct {
	// Key is opaque. Equal keys have equal bytes, in every run.
	Key       string
	Window    window.Window
	Watermark int64
	Timing    window.Timing
}

// A Step is an ordered series of operations, with the data they refer to. It never changes.
type Step struct {
	args, keys arrow.Record
	runs       []runStart
	slots      []Slot
	operands   []uint32
	firings    []Firing
	isTrial    bool
}

type runStart struct {
	op    Op
	first int
}

// Args returns the argument columns. It may be nil if the step adds and retracts nothing.
func (s *Step) Args() arrow.Record { return s.args }

// Firings returns the step's firings. The caller must not change them.
func (s *Step) Firings() []Firing { return s.firings }

// Keys returns the key columns, with a row for each firing. It may be nil if there is no firing
// or no window function.
func (s *Step) Keys() arrow.Record { return s.keys }

// Len returns the number of operations.
func (s *Step) Len() int { return len(s.slots) }

// At returns one operation.
func (s *Step) At(position int) (op Op, slot Slot, operand uint32) {
	return s.runs[s.runAt(position)].op, s.slots[position], s.operands[position]
}

func (s *Step) runAt(position int) int {
	return sort.Search(len(s.runs), func(i int) bool { return s.runs[i].first > position }) - 1
}

// Runs yields the operations in order. The caller must not change them.
func (s *Step) Runs() iter.Seq[Run] {
	return func(yield func(Run) bool) {
		for i, run := range s.runs {
			end := len(s.slots)
			if i+1 < len(s.runs) {
				end = s.runs[i+1].first
			}
			if !yield(Run{run.op, run.first, s.slots[run.first:end], s.operands[run.first:end]}) {
				return
			}
		}
	}
}

// Emits returns the firing of each OpEmit, in order.
func (s *Step) Emits() []uint32 {
	var firings []uint32
	for run := range s.Runs() {
		if run.Op == OpEmit {
			firings = append(firings, run.Operands...)
		}
	}
	return firings
}

// WithArgs returns the same operations on other argument columns.
func (s *Step) WithArgs(args arrow.Record) *Step {
	step := *s
	step.args = args
	return &step
}

// A StepBuilder makes steps. The zero value is ready to use.
type StepBuilder struct {
	step Step
}

// Append adds an operation.
func (b *StepBuilder) Append(op Op, slot Slot, operand uint32) {
	s := &b.step
	if n := len(s.runs); n == 0 || s.runs[n-1].op != op {
		s.runs = append(s.runs, runStart{op, len(s.slots)})
	}
	s.slots = append(s.slots, slot)
	s.operands = append(s.operands, operand)
}

// AddFiring records a firing and returns the operand that refers to it.
func (b *StepBuilder) AddFiring(firing Firing) uint32 {
	b.step.firings = append(b.step.firings, firing)
	return uint32(len(b.step.firings) - 1)
}

// Firings returns the firings recorded so far.
func (b *StepBuilder) Firings() []Firing { return b.step.firings }

// Len returns the number of operations so far.
func (b *StepBuilder) Len() int { return len(b.step.slots) }

// Build returns the step, and leaves the builder empty, with room for another of the same size.
func (b *StepBuilder) Build(args, keys arrow.Record) *Step {
	step := b.step
	step.args = args
	step.keys = keys
	room := len(step.slots) + len(step.slots)/4
	b.step = Step{
		slots: make([]Slot, 0, room), operands: make([]uint32, 0, room),
		runs: make([]runStart, 0, len(step.runs)*5/4), firings: make([]Firing, 0, len(step.firings)*5/4),
	}
	return &step
}
