package compiled

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/panics"
)

// longStep is the number of operations from which a step repays a goroutine.
const longStep = 1024

// An overlapped instance runs a long step while its caller makes the next one, as a worker would.
type overlapped struct {
	*instance
	// done is closed when the latest long step has run, and cancel cuts it short. Both are nil once that is known.
	done   chan struct{}
	cancel context.CancelFunc
}

// settle waits for the step that is running.
func (o *overlapped) settle(ctx context.Context) {
	if o.done == nil {
		return
	}
	select {
	case <-o.done:
	case <-ctx.Done():
	}
	o.cancel()
	<-o.done
	o.done, o.cancel = nil, nil
}

func (o *overlapped) Apply(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	o.settle(ctx)
	if _, isLent := lent(step.Args()); isLent || step.Len() < longStep || o.home == nil {
		return o.instance.Apply(ctx, step)
	}
	for _, record := range []arrow.Record{step.Args(), step.Keys()} {
		if record != nil {
			columns.CountNulls(record)
		}
	}
	var wait aggregate.Pending
	done := make(chan struct{})
	ctx, o.cancel = context.WithCancel(ctx)
	o.done = done
	go func() {
		defer close(done)
		err := panics.Guard(func() error {
			wait = o.instance.Apply(ctx, step)
			return nil
		})
		if err != nil {
			wait = aggregate.Done(aggregate.Results{}, err)
		}
	}()
	return func(ctx context.Context) (aggregate.Results, error) {
		select {
		case <-done:
			return wait(ctx)
		case <-ctx.Done():
			return aggregate.Results{}, ctx.Err()
		}
	}
}

func (o *overlapped) Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	o.settle(ctx)
	if ctx.Err() != nil { // The step may have been cut short.
		return aggregate.Snapshot{}, ctx.Err()
	}
	return o.instance.Snapshot(ctx, slots)
}

func (o *overlapped) Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	o.settle(ctx)
	return o.instance.Restore(ctx, slots, snapshot)
}

func (o *overlapped) Close(ctx context.Context) error {
	o.settle(ctx)
	return o.instance.Close(ctx)
}
