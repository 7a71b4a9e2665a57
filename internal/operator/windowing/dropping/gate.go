package dropping

import (
	"context"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/window"
)

// health is what a gate knows of a slot.
type health uint8

const (
	sound health = iota
	spoiled
	// revived is a global window that has started afresh, and has had no row since.
	revived
)

// A gate keeps operations from slots that its instance cannot know to be dropped: those that an earlier run dropped,
// and global windows, which start afresh.
type gate struct {
	aggregate.Instance
	// slots has those that are not sound.
	slots                map[aggregate.Slot]health
	isGlobal, isTolerant bool
	hasWindowFunction    bool
}

// IsNeeded reports whether the operator must keep the ledger. Dropped windows stay so in a run that drops no more.
func (l *Ledger) IsNeeded() bool { return l.env.DropsFailedWindows || len(l.restored) > 0 }

// Gate returns the instance that the operator's steps must go to. It follows any loading.
func (l *Ledger) Gate(instance aggregate.Instance) aggregate.Instance {
	return &gate{
		Instance: instance, slots: l.restored, isGlobal: l.scheduler.Kind() == window.KindGlobal,
		isTolerant: l.env.DropsFailedWindows, hasWindowFunction: l.scheduler.WindowFunction,
	}
}

func (g *gate) StatefulKeys() int { return instances.StatefulKeys(g.Instance) }

func (g *gate) Apply(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	switch {
	case step.IsTrial(): // It leaves out the windows that are dropped.
		return g.Instance.Apply(ctx, step)
	case g.isGlobal && (g.isTolerant || len(g.slots) > 0):
		return aggregate.Done(g.applyInRounds(ctx, step))
	case len(g.slots) == 0:
		return g.Instance.Apply(ctx, step)
	}
	next := instances.NewRewrite(step)
	for run := range step.Runs() {
		for i, slot := range run.Slots {
			g.pass(next, operation{run.First + i, run.Op, slot, run.Operands[i]})
		}
	}
	return next.Apply(ctx, g.Instance, step.Args(), step.Keys())
}

// An operation is one of a step's, with its position.
type operation struct {
	at      int
	op      aggregate.Op
	slot    aggregate.Slot
	operand uint32
}

func (o operation) empties() bool { return o.op == aggregate.OpClear || o.op == aggregate.OpFree }

// pass hands on what is left of an operation.
func (g *gate) pass(next *instances.Rewrite, o operation) {
	isMerge := o.op == aggregate.OpMerge || o.op == aggregate.OpMergeCopy
	switch {
	case o.empties():
		delete(g.slots, o.slot)
	case isMerge && g.slots[o.operand] == spoiled:
		g.slots[o.slot] = spoiled
	}
	switch {
	case g.slots[o.slot] == sound:
		next.Append(o.at, o.op, o.slot, o.operand)
	case o.op == aggregate.OpMerge:
		delete(g.slots, o.operand)
		next.Append(o.at, aggregate.OpClear, o.operand, 0)
	}
}
