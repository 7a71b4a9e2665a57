package keyed

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/fusion"
	"github.com/transom/transom/internal/panics"
)

// A Deliver takes the results of a step. It runs beside the operator, and so must not use its Store.
type Deliver func(context.Context, aggregate.Results) error

// A Dispatch starts a step, and has deliver called with its results once all that was dispatched
// before has been delivered. The step may be nil. origin says where its argument rows came from.
type Dispatch func(step *aggregate.Step, origin flow.Origin, deliver Deliver) error

// A Ledger is a Store of any states, as Run sees it.
type Ledger interface {
	Acknowledge(step *aggregate.Step, results aggregate.Results)
	IsProbe(step *aggregate.Step) bool
	Describe(slot aggregate.Slot) (key, window string)
}

type dispatched struct {
	step    *aggregate.Step
	origin  flow.Origin
	wait    aggregate.Pending
	deliver Deliver
	isProbe bool
}

// Run applies the steps that produce dispatches, with several in flight. It fills in the key, window and
// row of a function's failure.
func Run(ctx context.Context, instance aggregate.Instance, store Ledger, produce func(context.Context, Dispatch) error) error {
	// An instance that works in the host does so within Apply, and the operator meanwhile builds the next step.
	built := make(chan dispatched, 1)
	start := func(ctx context.Context, handOn func(dispatched) error) error {
		return applyEach(ctx, instance, built, handOn)
	}
	probed := make(chan struct{}, 1)
	var failed dispatched
	collect := func(ctx context.Context, work dispatched) error {
		results, err := work.await(ctx)
		if err != nil {
			failed = work
			return err
		}
		if work.step != nil {
			store.Acknowledge(work.step, results)
		}
		if work.isProbe {
			probed <- struct{}{}
		}
		return work.deliver(ctx, results)
	}
	group, running := errgroup.WithContext(ctx)
	group.Go(panics.Guarded(func() error {
		defer close(built)
		return produce(running, func(step *aggregate.Step, origin flow.Origin, deliver Deliver) error {
			work := dispatched{step: step, origin: origin, deliver: deliver, isProbe: store.IsProbe(step)}
			if err := flow.Send(running, built, work); err != nil || !work.isProbe {
				return err
			}
			select {
			case <-probed:
				return nil
			case <-running.Done():
				return context.Cause(running)
			}
		})
	}))
	group.Go(func() error { return flow.Overlap(running, start, collect) })
	err := group.Wait()
	// The goroutines have ended, so the store can be read.
	failure, ok := errors.AsType[*aggregate.Error](err)
	if ok && failure.Position >= 0 && failed.step != nil {
		failed.locate(ctx, failure, store)
	}
	return err
}

func applyEach(ctx context.Context, instance aggregate.Instance, built <-chan dispatched, handOn func(dispatched) error) error {
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case work, isOpen := <-built:
			if !isOpen {
				return nil
			}
			work.wait = aggregate.Done(aggregate.Results{}, nil)
			if work.step != nil && work.step.Len() > 0 {
				work.wait = instance.Apply(ctx, work.step)
			}
			if err := handOn(work); err != nil {
				return err
			}
		}
	}
}

// await lists a function's failure in a trial among its results, since that has changed nothing.
func (d dispatched) await(ctx context.Context) (aggregate.Results, error) {
	results, err := d.wait(ctx)
	if failure, ok := errors.AsType[*aggregate.Error](err); ok && d.step != nil && d.step.IsTrial() {
		return aggregate.Results{Failures: []*aggregate.Error{failure}}, nil
	}
	return results, err
}

func (d dispatched) locate(ctx context.Context, failure *aggregate.Error, store Ledger) {
	op, slot, operand := d.step.At(failure.Position)
	failure.Key, failure.Window = store.Describe(slot)
	if op != aggregate.OpAdd && op != aggregate.OpRetract {
		return
	}
	failure.Row = d.describeRow(ctx, int(operand))
	d.origin.FillSource(failure, int(operand))
}

func (d dispatched) describeRow(ctx context.Context, row int) string {
	args := d.step.Args()
	for _, column := range args.Columns() {
		if loan, isLent := column.(fusion.Loan); isLent {
			value, _ := loan.Show(ctx, row) // The place alone will do.
			return d.origin.DescribeValue(value, row)
		}
	}
	return d.origin.DescribeArgs(args, row)
}
