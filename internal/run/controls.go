package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/intake"
	"github.com/transom/transom/internal/plan"
)

// mostRounds limits the alarms that may follow each other while the clock stands still.
const mostRounds = 10_000

// Controls let other goroutines steer a run whose rows flow. Once it has ended, they fail with intake.ErrEnded.
type Controls struct {
	coordinator *coordinator
	// life ends with the flow of rows.
	life context.Context
}

// A request is work for the coordinator, which does it between its checkpoints. A failure is the run's.
type request struct {
	work func(ctx context.Context) error
	done chan struct{}
}

func (r request) serve(ctx context.Context) error {
	if err := r.work(ctx); err != nil {
		return err
	}
	close(r.done)
	return nil
}

type pilotKey struct{}

// WithPilot marks the context of a run that does nothing of its own accord: it looks at its clock only in Settle, and takes no
// periodic checkpoint. It gives its controls to board, before its first row.
func WithPilot(ctx context.Context, board func(Controls)) context.Context {
	return context.WithValue(ctx, pilotKey{}, board)
}

// pilotOf returns nil if there is none.
func pilotOf(ctx context.Context) func(Controls) {
	board, _ := ctx.Value(pilotKey{}).(func(Controls))
	return board
}

// within calls use with a context that also ends with the run.
func (c Controls) within(ctx context.Context, use func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.life, func() { cancel(intake.ErrEnded) })()
	return use(ctx)
}

func (c Controls) ask(ctx context.Context, work func(context.Context) error) error {
	asked := request{work, make(chan struct{})}
	if err := flow.Send(ctx, c.coordinator.requests, asked); err != nil {
		return err
	}
	select {
	case <-asked.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Settle returns once all that follows from the values that were accepted, from the bounded splits and from the clock has
// reached the sinks. If that has ended the last source, it fails when the run has ended.
func (c Controls) Settle(ctx context.Context) error {
	return c.within(ctx, func(ctx context.Context) error {
		for _, o := range c.coordinator.outlets {
			if err := o.merger.CatchUp(ctx, true); err != nil {
				return err
			}
		}
		if err := c.drain(ctx); err != nil {
			return err
		}
		for range mostRounds {
			if err := c.tick(ctx); err != nil {
				return err
			}
			if !slices.ContainsFunc(c.coordinator.outlets, func(o *outlet) bool { return o.merger.HasDueAlarm() }) {
				return nil
			}
		}
		return fmt.Errorf("the job never falls quiet: timers have set others that were already due, %d times in a row", mostRounds)
	})
}

// tick takes the sources in turn, so that what they cause meets in a fixed order.
func (c Controls) tick(ctx context.Context) error {
	for _, o := range c.coordinator.outlets {
		if err := o.merger.Tick(ctx); err != nil {
			return err
		}
		if err := c.drain(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c Controls) drain(ctx context.Context) error {
	hasFinished := false
	err := c.ask(ctx, func(ctx context.Context) error {
		return c.coordinator.paused(ctx, func() error {
			hasFinished = c.coordinator.hasFinished()
			return c.coordinator.drain(ctx)
		})
	})
	if err != nil || !hasFinished {
		return err
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

// Checkpoint takes one, if the run takes any, and returns once it is committed.
func (c Controls) Checkpoint(ctx context.Context) error {
	if c.coordinator.checkpointer == nil {
		return errors.New("the run takes no checkpoints")
	}
	return c.within(ctx, func(ctx context.Context) error {
		return c.ask(ctx, func(ctx context.Context) error {
			if err := c.coordinator.checkpoint(ctx, periodic); err != nil {
				return err
			}
			return c.coordinator.checkpointer.await()
		})
	})
}

// Raise moves watermarks of event time up to a time: that of the split with a ledger or, with nil, that of every split.
func (c Controls) Raise(ctx context.Context, time int64, of *intake.Ledger) error {
	hasWatermark := func(n *plan.Node) bool { return n.Policy != nil && !n.Policy.Processing && !n.Policy.AtEnd }
	chosen := func(able input.Abilities) bool { return of == nil || able.Ledger == of }
	return c.within(ctx, func(ctx context.Context) error {
		refusal := errors.New("there is no watermark to move; it takes EventTime, without Unsorted, and processing time follows the clock")
		for _, s := range c.coordinator.sources {
			if s.outlet == nil || !s.node.LeadsTo(hasWatermark) || of != nil && !slices.Contains(s.Ledgers(), of) {
				continue
			}
			refusal = nil
			if err := s.outlet.merger.Raise(ctx, time, chosen); err != nil {
				return err
			}
			if err := c.drain(ctx); err != nil {
				return err
			}
		}
		return refusal
	})
}
