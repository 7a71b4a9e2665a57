package compiled

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/engine/aggregate"
)

// betweenLooks is how many operations run between two looks at the context. A compiled call is bounded, but a step has many.
const betweenLooks = 1024

func (a *instance) run(ctx context.Context, step *aggregate.Step) error {
	for run := range step.Runs() {
		if run.Op > aggregate.OpMergeCopy {
			return fmt.Errorf("a compiled aggregate does not know operation %d", run.Op)
		}
		if a.sampler.isDue(run.Op, len(run.Slots)) {
			err := a.sample(ctx, step, run)
			if err != nil {
				return err
			}
		}
		if readsRow(run.Op) {
			a.ledger.step.rows += len(run.Slots)
		}
		if run.Op == aggregate.OpAdd && len(run.Slots) > 1 && len(a.home.calls) == 1 && !a.retiring {
			err := a.addAll(ctx, run)
			if err != nil {
				return err
			}
			continue
		}
		for i, slot := range run.Slots {
			if (run.First+i)%betweenLooks == 0 && ctx.Err() != nil {
				return context.Cause(ctx)
			}
			a.slotCount = max(a.slotCount, slot+1)
			if !a.runAtHome(run.Op, slot, run.Operands[i]) {
				a.forward(run.First+i, run.Op, slot, run.Operands[i])
			}
		}
	}
	return nil
}

// addAll is the shortest way for the commonest work: a run of adds, with only one call.
func (a *instance) addAll(ctx context.Context, run aggregate.Run) error {
	c := a.home.calls[0]
	a.slotCount = max(a.slotCount, slices.Max(run.Slots)+1)
	for i, slot := range run.Slots {
		if (run.First+i)%betweenLooks == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		row := run.Operands[i]
		if !a.home.adding.take(slot, row) && (a.away.has(slot) || !c.addAlone(slot, int(row))) {
			a.forward(run.First+i, run.Op, slot, row)
		}
	}
	return nil
}

// canTry reports whether an operation is the host's, unless it leaves.
func (a *instance) canTry(op aggregate.Op, slot aggregate.Slot, operand uint32) bool {
	switch {
	case a.retiring, a.away.has(slot):
		return false
	case isMerge(op):
		return !a.away.has(operand) && slot != operand
	case op == aggregate.OpEmit:
		return a.results != nil
	}
	return op != aggregate.OpFree || !a.windowed
}

// runAtHome has no effect unless it is ok.
func (a *instance) runAtHome(op aggregate.Op, slot aggregate.Slot, operand uint32) (ok bool) {
	switch {
	case !a.canTry(op, slot, operand):
		return false
	case a.home.takeShortcut(op, slot, operand):
		return true
	case empties(op):
		a.home.clear(slot)
		return true
	case !a.home.evaluate(op, slot, operand):
		return false
	case op == aggregate.OpEmit && (!a.omitsNone || !isNone(a.home.calls[0].emitted)):
		return a.addRow(slot, operand)
	}
	return a.home.commit(op, slot, operand)
}

// addRow completes an emit that the calls have worked out.
func (a *instance) addRow(slot aggregate.Slot, firing uint32) bool {
	ok := true
	for i, c := range a.home.calls {
		ok = ok && a.results[i].Append(c.emitted)
	}
	if ok && a.home.commit(aggregate.OpEmit, slot, firing) {
		a.firings = append(a.firings, firing)
		return true
	}
	for _, column := range a.results {
		column.Truncate(len(a.firings))
	}
	return false
}

func (a *instance) takeRows() aggregate.Rows {
	if len(a.firings) == 0 {
		return aggregate.Rows{}
	}
	columns := make([]arrow.Array, len(a.results))
	for i, column := range a.results {
		columns[i] = column.Take()
	}
	firings := a.firings
	a.firings = make([]uint32, 0, len(firings)+len(firings)/8)
	return aggregate.Rows{Record: array.NewRecord(a.Schema(), columns, int64(len(firings))), Firings: firings}
}
