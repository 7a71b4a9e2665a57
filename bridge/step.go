package bridge

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/compiled"
	"github.com/transom/transom/bridge/internal/fused"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/wire"
	"github.com/transom/transom/proto/workerpb"
)

// longRun is the number of like operations from which the worker's loop for them alone repays setting it up.
const longRun = 64

// encodeStep puts a step's operations and arguments in the worker's terms.
func (a *aggregateInstance) encodeStep(ctx context.Context, step *aggregate.Step) (*workerpb.Step, error) {
	encoded := &workerpb.Step{}
	var mixed *workerpb.Stretch
	var rows []uint32
	for run := range step.Runs() {
		encoded.SlotCount = max(encoded.SlotCount, slices.Max(run.Slots)+1)
		switch run.Op {
		case aggregate.OpAdd, aggregate.OpRetract:
			if rows == nil {
				rows = slices.Clip(run.Operands) // Most steps have one such run, which then needs no copy.
			} else {
				rows = append(rows, run.Operands...)
			}
		case aggregate.OpMerge, aggregate.OpMergeCopy:
			encoded.SlotCount = max(encoded.SlotCount, slices.Max(run.Operands)+1)
		case aggregate.OpEmit, aggregate.OpClear, aggregate.OpFree, aggregate.OpReset, compiled.OpAdopt:
		default:
			return nil, fmt.Errorf("the Python worker does not know operation %d", run.Op)
		}
		if run.Op == aggregate.OpAdd && len(run.Slots) >= longRun {
			encoded.Stretches = append(encoded.Stretches, &workerpb.Stretch{Slots: packed(run.Slots)})
			mixed = nil
			continue
		}
		// The worker has loops of their own for a stretch that only emits, or only frees.
		alone := len(run.Slots) >= longRun && (run.Op == aggregate.OpEmit || run.Op == aggregate.OpFree)
		if mixed == nil || alone {
			mixed = &workerpb.Stretch{}
			encoded.Stretches = append(encoded.Stretches, mixed)
		}
		mixed.Slots = append(mixed.Slots, packed(run.Slots)...)
		mixed.Operands = append(mixed.Operands, packed(run.Operands)...)
		for range run.Slots {
			mixed.Ops = append(mixed.Ops, byte(run.Op))
		}
		if alone {
			mixed = nil
		}
	}
	if len(rows) == 0 {
		return encoded, nil
	}
	rows, err := a.encodeArgs(ctx, encoded, step.Args(), rows)
	if err != nil {
		return nil, err
	}
	if countsUp(rows) {
		encoded.FirstRow = rows[0]
	} else {
		encoded.Rows = packed(rows)
	}
	return encoded, nil
}

// encodeArgs gives a step the arguments of the rows that it uses, and returns their numbers among those.
func (a *aggregateInstance) encodeArgs(ctx context.Context, encoded *workerpb.Step, args arrow.Record, rows []uint32) (_ []uint32, err error) {
	if args != nil && args.NumCols() == 1 {
		if loan, isLent := args.Column(0).(*fused.Loan); isLent {
			return loan.Encode(ctx, encoded, rows, &a.reader)
		}
	}
	args, rows = trimArgs(args, rows)
	encoded.Args, err = wire.Encode(a.times.note(args))
	return rows, err
}

// trimArgs leaves out the rows before and after those that a step uses. A batch may become any
// number of steps, and each would otherwise carry all of it, to the worker and into the log.
func trimArgs(args arrow.Record, rows []uint32) (arrow.Record, []uint32) {
	first, last := rows[0], rows[len(rows)-1]
	if args == nil || first == 0 && int64(last) == args.NumRows()-1 {
		return args, rows
	}
	first, last = slices.Min(rows), slices.Max(rows)
	moved := make([]uint32, len(rows))
	for i, row := range rows {
		moved[i] = row - first
	}
	return args.NewSlice(int64(first), int64(last)+1), moved
}

func countsUp(rows []uint32) bool {
	for i, row := range rows {
		if row != rows[0]+uint32(i) {
			return false
		}
	}
	return true
}

func packed(values []uint32) []byte { return arrow.Uint32Traits.CastToBytes(values) }

// encodeFirings gives what a window function needs to know of a step's firings.
func encodeFirings(step *aggregate.Step) (*workerpb.Firings, error) {
	encoded := &workerpb.Firings{}
	if len(step.Firings()) == 0 {
		return encoded, nil
	}
	for _, firing := range step.Firings() {
		encoded.KeyIds = append(encoded.KeyIds, []byte(firing.Key))
		encoded.Starts = append(encoded.Starts, firing.Window.Start)
		encoded.Ends = append(encoded.Ends, firing.Window.End)
		encoded.Watermarks = append(encoded.Watermarks, firing.Watermark)
		encoded.Timings = append(encoded.Timings, byte(firing.Timing))
	}
	var err error
	encoded.Keys, err = wire.Encode(step.Keys())
	return encoded, err
}
