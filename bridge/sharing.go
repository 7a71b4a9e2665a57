package bridge

import (
	"context"

	"github.com/transom/transom/bridge/internal/compiled"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/proto/workerpb"
)

// compile returns an instance that shares its slots between the host and the worker, or else the worker's own.
func (a *aggregateInstance) compile(plan aggregate.Plan, described []*workerpb.Compiled) aggregate.Instance {
	if len(described) == 0 {
		return a
	}
	instance, err := compiled.NewAggregate(a, plan, described)
	if err != nil {
		plan.Host.Logger.Debug("an aggregate is not compiled", "reason", err)
		return a
	}
	return instance
}

func (a *aggregateInstance) Sample(ctx context.Context, step *aggregate.Step, adopted []*workerpb.SlotState, expected []*workerpb.Outcome) compiled.Verdict {
	encoded, err := a.encodeStep(ctx, step)
	if err != nil {
		return func(context.Context) (*workerpb.Failure, error) { return nil, err }
	}
	encoded.Adopted = adopted
	encoded.Expected = expected
	wait := a.session.Aside(ctx, encoded)
	return func(ctx context.Context) (*workerpb.Failure, error) {
		reply, err := wait(ctx)
		return reply.GetDifference(), err
	}
}

func (a *aggregateInstance) Recall(ctx context.Context, slots []aggregate.Slot) ([]*workerpb.SlotState, error) {
	wait := a.session.Aside(ctx, &workerpb.Step{Recall: slots})
	reply, err := wait(ctx)
	return reply.GetRecalled(), err
}
