package compiled

import (
	"context"

	"github.com/transom/transom/engine/aggregate"
)

// try leaves a trial to the worker, with a copy of each slot that is at home. The worker undoes their adoption with the rest.
func (a *instance) try(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	var out outgoing
	isLent := map[aggregate.Slot]bool{}
	lend := func(slot aggregate.Slot) {
		if !isLent[slot] && !a.away.has(slot) && !a.home.isEmpty(slot) {
			isLent[slot] = true
			out.adopt(noSource, slot, a.home.export(slot))
		}
	}
	for run := range step.Runs() {
		for i, slot := range run.Slots {
			lend(slot)
			if isMerge(run.Op) {
				lend(run.Operands[i])
			}
			out.append(run.First+i, run.Op, slot, run.Operands[i])
		}
	}
	a.home.heap.Reset()
	return a.sendFrom(ctx, &out, step)
}
