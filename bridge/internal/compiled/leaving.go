package compiled

import (
	"context"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/proto/workerpb"
)

// noSource is the position of an operation that stands for none of a step's own.
const noSource = -1

// outgoing is a step for the worker, in the making.
type outgoing struct {
	builder aggregate.StepBuilder
	adopted []*workerpb.SlotState
	// sources has, for each operation, the position of the one that it stands for.
	sources []int32
}

func (o *outgoing) append(source int, op aggregate.Op, slot aggregate.Slot, operand uint32) {
	o.builder.Append(op, slot, operand)
	o.sources = append(o.sources, int32(source))
}

func (o *outgoing) adopt(source int, slot aggregate.Slot, state *workerpb.SlotState) {
	o.append(source, OpAdopt, slot, uint32(len(o.adopted)))
	o.adopted = append(o.adopted, state)
}

// forward gives the worker an operation, after the accumulators that it needs.
func (a *instance) forward(position int, op aggregate.Op, slot aggregate.Slot, operand uint32) {
	if readsRow(op) {
		a.ledger.noteFallback(slot, a.away.has(slot))
	}
	if empties(op) {
		a.home.clear(slot)
		a.away.remove(slot)
	} else {
		a.moveOut(position, slot)
	}
	switch {
	case op == aggregate.OpMerge:
		a.moveOut(position, operand)
		a.away.remove(operand)
	case op == aggregate.OpMergeCopy && !a.away.has(operand):
		// The worker uses up a copy, and the operand stays at home.
		a.copyOut(position, operand)
		op = aggregate.OpMerge
	}
	a.outgoing.append(position, op, slot, operand)
}

func (a *instance) moveOut(position int, slot aggregate.Slot) {
	if !a.away.has(slot) {
		a.copyOut(position, slot)
		a.home.clear(slot)
		a.away.add(slot)
	}
}

func (a *instance) copyOut(position int, slot aggregate.Slot) {
	if !a.home.isEmpty(slot) {
		a.outgoing.adopt(position, slot, a.home.export(slot))
		a.ledger.period.moved++
	}
}

// send gives the worker its part of a step. It returns nil if there is none.
func (a *instance) send(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	return a.sendFrom(ctx, &a.outgoing, step)
}

func (a *instance) sendFrom(ctx context.Context, out *outgoing, step *aggregate.Step) aggregate.Pending {
	if len(out.sources) == 0 {
		return nil
	}
	if a.windowed {
		for _, firing := range step.Firings() {
			out.builder.AddFiring(firing)
		}
	}
	theirs := out.builder.Build(step.Args(), step.Keys())
	if step.IsTrial() {
		theirs = theirs.AsTrial()
	}
	wait := a.ApplyAdopting(ctx, theirs, out.adopted)
	sources := out.sources
	out.adopted, out.sources = nil, nil
	return func(ctx context.Context) (aggregate.Results, error) {
		results, err := wait(ctx)
		instances.TraceFailures(results, err, sources)
		return results, err
	}
}

// retire moves every slot to the worker. It returns nil if there is nothing to wait for.
func (a *instance) retire(ctx context.Context) (moves aggregate.Pending) {
	const movedTogether = 1 << 14
	nothing := &aggregate.Step{}
	for slot := range a.slotCount {
		a.copyOut(noSource, slot)
		if len(a.outgoing.sources) >= movedTogether {
			moves = after(moves, a.send(ctx, nothing))
		}
	}
	moves = after(moves, a.send(ctx, nothing))
	a.home, a.away, a.results, a.outgoing = nil, nil, nil, outgoing{}
	return moves
}

// after waits for both, either of which may be nil, and gives the results of the second.
func after(first, second aggregate.Pending) aggregate.Pending {
	if first == nil {
		return second
	}
	if second == nil {
		return first
	}
	return func(ctx context.Context) (aggregate.Results, error) {
		_, earlier := first(ctx)
		results, err := second(ctx)
		if earlier != nil {
			return aggregate.Results{}, earlier
		}
		return results, err
	}
}

// joined puts the host's rows among the worker's.
func joined(own aggregate.Rows, theirs aggregate.Pending) aggregate.Pending {
	return func(ctx context.Context) (aggregate.Results, error) {
		results, err := theirs(ctx)
		switch {
		case err != nil, len(own.Firings) == 0:
		case len(results.Main.Firings) == 0:
			results.Main = own
		default:
			results.Main, err = instances.Interleave([]aggregate.Rows{own, results.Main})
		}
		return results, err
	}
}
