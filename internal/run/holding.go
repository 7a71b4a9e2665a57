package run

import (
	"context"

	"github.com/transom/transom/internal/hold"
)

// enter makes the run one that a change of the job must hold.
func (r *run) enter(ctx context.Context) (err error) {
	r.holding, err = hold.Of(r.Host).Enter(ctx)
	return err
}

// standStill takes a cut behind every value that the sources have accepted, and keeps the run there for a change.
// It takes none if the run is stopping, or once the change is given up.
func (c *coordinator) standStill(ctx context.Context, request hold.Request) error {
	patient, cancel := c.untilStopOr(ctx, request.Released())
	defer cancel()
	for _, o := range c.outlets {
		if err := o.merger.CatchUp(patient, false); err != nil {
			return context.Cause(ctx)
		}
	}
	for _, o := range c.outlets {
		reopen, err := o.merger.Shut(patient)
		if err != nil {
			return context.Cause(ctx)
		}
		defer reopen()
	}
	return c.paused(ctx, func() error {
		if c.hasFinished() || patient.Err() != nil {
			return nil
		}
		defer c.Counters.Timer("reload pauses")()
		if err := c.drain(ctx); err != nil {
			return err
		}
		if err := c.saveCut(ctx); err != nil {
			return err
		}
		request.Stand(ctx)
		return nil
	})
}

// saveCut keeps a resume from giving the rows before the cut to the changed job.
func (c *coordinator) saveCut(ctx context.Context) error {
	if c.checkpointer == nil || c.Checkpoints.Every == Never {
		return nil
	}
	if err := c.checkpointer.take(ctx, periodic); err != nil {
		return err
	}
	return c.checkpointer.await()
}

func (r *run) untilStopOr(ctx context.Context, released <-chan struct{}) (context.Context, func()) {
	patient, cancel := context.WithCancel(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		select {
		case <-r.Stop:
			cancel()
		case <-released:
			cancel()
		case <-patient.Done():
		}
	}()
	return patient, func() {
		cancel()
		<-watched
	}
}
