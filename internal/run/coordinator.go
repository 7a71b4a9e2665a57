package run

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input"
)

// A coordinator decides when a job is drained and saved. It pauses every source, sends a barrier behind the rows
// of each, and waits until those have reached the sinks.
type coordinator struct {
	*run
	outlets []*outlet
	// moved gets a value when there is something to save, and returned one from each merger that has returned.
	moved, returned chan struct{}
	requests        chan request
	// rested is when the job has flowed for long enough that a checkpoint may come early.
	rested time.Time
}

// coordinate returns when every source has finished, or with input.ErrStopped after the last checkpoint of a stop.
func (c *coordinator) coordinate(ctx context.Context) error {
	if err := c.awaitMergers(ctx); err != nil {
		return err
	}
	if c.hasFinished() {
		c.tellDelivered()
		return nil
	}
	if err := c.checkpoint(ctx, stopped); err != nil {
		return err
	}
	for _, o := range c.outlets {
		if !o.merger.IsFinished() {
			o.merger.Uncount(ctx, o.in)
		}
	}
	return input.ErrStopped
}

// hasFinished needs the mergers to be paused, or to have returned.
func (c *coordinator) hasFinished() bool {
	return !slices.ContainsFunc(c.sources, func(s *source) bool {
		return s.isInterrupted || s.outlet != nil && !s.outlet.merger.IsFinished()
	})
}

// awaitMergers takes the periodic checkpoints. Each is due an interval after the commit before it, or after the first change since.
func (c *coordinator) awaitMergers(ctx context.Context) error {
	var due <-chan time.Time
	// changed is when the first change came that no checkpoint has, or zero.
	var changed time.Time
	for left := len(c.outlets); left > 0; {
		var moved <-chan struct{}
		var committing <-chan error
		if c.checkpointer != nil {
			committing = c.checkpointer.committing
		}
		if changed.IsZero() && committing == nil && (c.checkpointer != nil || c.Delivered != nil) {
			moved = c.moved
		}
		var err error
		select {
		case <-moved:
			changed = time.Now()
			due = c.nextCheckpoint(ctx, changed)
		case <-c.receipts.awaited:
			due = c.nextCheckpoint(ctx, changed)
		case <-due:
			changed = time.Time{}
			err = c.checkpoint(ctx, periodic)
		case asked := <-c.requests:
			err = asked.serve(ctx)
		case request := <-c.holding.Requests():
			err = c.standStill(ctx, request)
		case outcome := <-committing:
			err = c.checkpointer.committed(outcome)
		case <-c.returned:
			left--
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nextCheckpoint returns nil if none is to come yet.
func (c *coordinator) nextCheckpoint(ctx context.Context, changed time.Time) <-chan time.Time {
	isPiloted := pilotOf(ctx) != nil
	wait := cmp.Or(c.Checkpoints.Every, defaultCheckpointInterval) - time.Since(changed)
	switch {
	case changed.IsZero():
		return nil
	case (c.Checkpoints.Hastens || isPiloted) && c.receipts.areAwaited():
		return time.After(min(wait, time.Until(c.rested)))
	case isPiloted:
		return nil
	}
	return time.After(wait)
}

// checkpoint drains the job, and saves it if the run takes checkpoints.
func (c *coordinator) checkpoint(ctx context.Context, why occasion) error {
	return c.paused(ctx, func() error {
		if c.hasFinished() { // The last checkpoint follows at once, and must be the first that covers the end.
			return nil
		}
		defer c.Counters.Timer("checkpoint pauses")()
		defer c.restAfter(time.Now())
		if err := c.drain(ctx); err != nil {
			return err
		}
		flow.Unnudge(c.moved)
		if c.checkpointer == nil {
			c.tellDelivered()
			return nil
		}
		return c.checkpointer.take(ctx, why)
	})
}

// tellDelivered needs the mergers to be paused, or to have returned.
func (c *coordinator) tellDelivered() {
	if c.Delivered == nil {
		return
	}
	var splits []checkpoint.Split
	for _, o := range c.outlets {
		splits = append(splits, o.merger.Record(false).Splits...)
	}
	c.Delivered(splits)
}

func (c *coordinator) restAfter(paused time.Time) {
	c.rested = time.Now().Add(max(leastRest, restFactor*time.Since(paused)))
}

// paused does work while no merger sends.
func (c *coordinator) paused(ctx context.Context, work func() error) error {
	for _, o := range c.outlets {
		defer o.merger.Pause()()
		if o.merger.HasFailed() {
			<-ctx.Done()
			return context.Cause(ctx)
		}
	}
	return work()
}

func (c *coordinator) drain(ctx context.Context) error {
	var barriers []*flow.Barrier
	for _, o := range c.outlets {
		barrier, err := o.sendBarrier(ctx)
		if err != nil {
			return err
		}
		barriers = append(barriers, barrier)
	}
	for _, barrier := range barriers {
		if err := barrier.Wait(ctx); err != nil {
			return err
		}
	}
	return nil
}
