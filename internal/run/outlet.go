package run

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input"
)

// An outlet is where a source's merged rows enter the rest of the job, and where barriers join them. It bounds the
// time that rows take to reach the sinks: it keeps one barrier going round as a probe, and lets one round's rows follow it.
type outlet struct {
	merger *input.Merger
	// in brings the merger its rows.
	in  flow.Input
	out flow.Output
	// paths counts the ways from here to a sink.
	paths int
	moved chan<- struct{}
	// source is its position in the plan, and joins counts the operators with several inputs that its rows reach.
	source, joins int
	// turn is the latest that was sent, or nil.
	turn atomic.Pointer[flow.Turn]

	// pace is nil if nothing ever waits for the rows in flight.
	pace *flow.Pace
	// unprobed counts the rows that no barrier has followed yet. It changes only while the merger sends or is paused.
	unprobed atomic.Int64
	// sent gets a value when there are such rows, and opened when there is room for more.
	sent, opened chan struct{}
}

// always is a channel that is ready.
var always = make(chan struct{})

func init() { close(always) }

func (o *outlet) hasRoom() bool { return o.unprobed.Load() < int64(o.pace.Rows()) }

func (o *outlet) Room() <-chan struct{} {
	flow.Unnudge(o.opened) // It is from before the last rows.
	if o.hasRoom() {
		return always
	}
	return o.opened
}

func (o *outlet) Send(ctx context.Context, batch flow.Batch) error {
	if err := o.out.Send(ctx, batch); err != nil {
		return err
	}
	if o.pace != nil && batch.Len() > 0 {
		o.unprobed.Add(int64(batch.Len()))
		flow.Nudge(o.sent)
	}
	return o.endTurn(ctx)
}

func (o *outlet) Signal(ctx context.Context, signal flow.Signal) error {
	if err := o.out.Signal(ctx, signal); err != nil {
		return err
	}
	return o.endTurn(ctx)
}

func (o *outlet) endTurn(ctx context.Context) error {
	if o.joins == 0 {
		return nil
	}
	turn := flow.NewTurn(o.source, o.joins)
	o.turn.Store(turn)
	return o.out.Signal(ctx, turn)
}

// awaitTurn returns once all that was sent has reached those operators.
func (o *outlet) awaitTurn(ctx context.Context) error {
	if turn := o.turn.Load(); turn != nil {
		return turn.Wait(ctx)
	}
	return nil
}

func (o *outlet) Moved() { flow.Nudge(o.moved) }

// sendBarrier follows all the rows so far. The merger is paused.
func (o *outlet) sendBarrier(ctx context.Context) (*flow.Barrier, error) {
	barrier := flow.NewBarrier(o.paths)
	err := o.out.Signal(ctx, barrier)
	o.unprobed.Store(0)
	flow.Nudge(o.opened)
	return barrier, err
}

// probe measures the pace until done is closed.
func (o *outlet) probe(ctx context.Context, done <-chan struct{}) error {
	for {
		select {
		case <-o.sent:
		case <-done:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err := o.probeOnce(ctx); err != nil {
			return err
		}
	}
}

func (o *outlet) probeOnce(ctx context.Context) error {
	resume := o.merger.Pause()
	rows := int(o.unprobed.Load())
	if rows == 0 { // A checkpoint has drained them.
		resume()
		return nil
	}
	began := time.Now()
	barrier, err := o.sendBarrier(ctx)
	resume()
	if err != nil {
		return err
	}
	if err := barrier.Wait(ctx); err != nil {
		return err
	}
	o.pace.Observe(flow.Round{Rows: rows, Took: time.Since(began)})
	return nil
}
