package flow

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/panics"
)

// inFlight is how many pieces of work a stage may have started and not yet collected.
const inFlight = 4

// Input is the messages that reach a stage. It is closed only when the whole run has ended well.
type Input <-chan Message

// Each handles every message, in order.
func (in Input) Each(ctx context.Context, onBatch func(Batch) error, onSignal func(Signal) error) error {
	for {
		var err error
		select {
		case message, isOpen := <-in:
			switch {
			case !isOpen:
				return nil
			case message.Signal != nil:
				err = onSignal(message.Signal)
			default:
				err = onBatch(message.Batch)
			}
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// Output is the inputs of the stages that follow. It is empty if there are none.
type Output []chan Message

// Signal gives a signal to each of them.
func (out Output) Signal(ctx context.Context, signal Signal) error {
	for _, consumer := range out {
		if err := Send(ctx, consumer, Message{Signal: signal}); err != nil {
			return err
		}
	}
	return nil
}

// Send gives a batch to each of them, and waits while one is full. Only the first gets its rejections.
func (out Output) Send(ctx context.Context, batch Batch) error {
	// Arrow counts a column's nulls on first use, with no lock.
	for _, record := range []arrow.Record{batch.Record, batch.Absent, batch.Keys} {
		if record != nil {
			columns.CountNulls(record)
		}
	}
	for _, consumer := range out {
		if err := Send(ctx, consumer, Message{Batch: batch}); err != nil {
			return err
		}
		batch.Rejected = nil
	}
	return nil
}

// Close ends the stream for each of them.
func (out Output) Close() {
	for _, consumer := range out {
		close(consumer)
	}
}

// Send puts a value in a channel, unless ctx ends first.
func Send[T any](ctx context.Context, to chan<- T, value T) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Nudge puts a value in a channel of capacity 1, unless one waits there already.
func Nudge(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// Unnudge takes the value of a Nudge, if one waits.
func Unnudge(from <-chan struct{}) {
	select {
	case <-from:
	default:
	}
}

// Overlap runs a stage as two goroutines, so that it starts on more work while it waits for
// results. Whatever start hands on, collect gets in order. Both have ended when it returns.
func Overlap[T any](ctx context.Context, start func(ctx context.Context, handOn func(T) error) error, collect func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	started := make(chan T, inFlight)
	group.Go(panics.Guarded(func() error {
		defer close(started)
		return start(ctx, func(work T) error { return Send(ctx, started, work) })
	}))
	group.Go(panics.Guarded(func() error {
		for work := range started {
			if err := collect(ctx, work); err != nil {
				return err
			}
		}
		return nil
	}))
	return group.Wait()
}
