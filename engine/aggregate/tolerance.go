package aggregate

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
)

// A spoilable is the state of one Go function, within a step.
type spoilable interface {
	perform(op Op, slot Slot, operand uint32, at *place) error
	// discard drops what a slot holds, with no call to the function. With isFreed, that includes its per-window state.
	discard(slot Slot, isFreed bool)
	// passOver stands in for an emit that gives no result.
	passOver(firing uint32)
}

// A tolerance runs the steps of one Go function for a tolerant plan.
type tolerance struct {
	label   string
	spoiled map[Slot]bool
}

func newTolerance(label string) tolerance { return tolerance{label, map[Slot]bool{}} }

// run returns the failures that it has gone past.
func (t tolerance) run(ctx context.Context, step *Step, state spoilable) (failures []*Error, _ error) {
	for from := 0; ; {
		err := guard(ctx, t.label, func(at *place) error { return t.runFrom(from, step, state, at) })
		failure, failed := errors.AsType[*Error](err)
		if !failed || ctx.Err() != nil || !spoilsOneSlot(failure) {
			return failures, err
		}
		if failures != nil {
			failure.Traceback = ""
		}
		failures = append(failures, failure)
		op, slot, operand := step.At(failure.Position)
		t.spoil(op, slot, operand, state)
		from = failure.Position + 1
	}
}

// spoilsOneSlot is false for a fault of the job, such as a column of the wrong type.
func spoilsOneSlot(failure *Error) bool {
	return !setting.IsTypeWanted(failure.Err) && !errors.Is(failure.Err, errUnknownOp)
}

func (t tolerance) runFrom(from int, step *Step, state spoilable, at *place) error {
	for run := step.runAt(from); from < step.Len(); from++ {
		if at.cancelled.Load() {
			return errCancelled
		}
		if run+1 < len(step.runs) && step.runs[run+1].first == from {
			run++
		}
		op, slot, operand := step.runs[run].op, step.slots[from], step.operands[from]
		if len(t.spoiled) > 0 && t.intercepts(op, slot, operand, state) {
			continue
		}
		at.position = from
		if err := state.perform(op, slot, operand, at); err != nil {
			return err
		}
	}
	return nil
}

// intercepts deals with an operation on a spoiled slot, unless that is to be performed all the same.
func (t tolerance) intercepts(op Op, slot Slot, operand uint32, state spoilable) bool {
	if op == OpClear || op == OpFree {
		delete(t.spoiled, slot)
		return false
	}
	isMerge := op == OpMerge || op == OpMergeCopy
	meetsSpoiled := t.spoiled[slot] || isMerge && t.spoiled[operand]
	if meetsSpoiled {
		t.spoil(op, slot, operand, state)
	}
	return meetsSpoiled
}

// spoil completes an operation that has failed, or that cannot be performed.
func (t tolerance) spoil(op Op, slot Slot, operand uint32, state spoilable) {
	state.discard(slot, op == OpFree)
	if op != OpFree {
		t.spoiled[slot] = true
	}
	switch op {
	case OpMerge:
		state.discard(operand, false)
		delete(t.spoiled, operand)
	case OpEmit:
		state.passOver(operand)
	default:
	}
}

// A tolerantTable notes the emits whose results are only placeholders.
type tolerantTable struct {
	accumulators
	void map[uint32]bool
}

func (t tolerantTable) passOver(firing uint32) {
	t.emitNothing()
	t.void[firing] = true
}

func (g *goInstance) applyTolerantly(ctx context.Context, step *Step) (results Results, err error) {
	void := map[uint32]bool{}
	rows, err := g.applyCalls(step, func(call goCall, args arrow.Record) (arrow.Array, error) {
		call.begin(args)
		failures, err := call.tolerance.run(ctx, step, tolerantTable{call.accumulators, void})
		results.Failures = append(results.Failures, failures...)
		return call.end(), err
	})
	if err == nil && len(void) > 0 {
		rows, err = rows.where(func(row int) bool { return !void[rows.Firings[row]] })
	}
	slices.SortStableFunc(results.Failures, func(a, b *Error) int { return a.Position - b.Position })
	results.Main = rows
	return results, err
}

// where returns the rows that are to be kept.
func (r Rows) where(keeps func(row int) bool) (Rows, error) {
	record, firings, err := columns.Where(r.Record, r.Firings, keeps)
	return Rows{record, firings}, err
}
