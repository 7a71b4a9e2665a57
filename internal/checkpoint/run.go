package checkpoint

import (
	"cmp"
	"context"
	"log/slog"
)

// A run is what a wait for a store needs to know of the job that waits.
type run struct {
	logger *slog.Logger
	stop   <-chan struct{}
}

type runKey struct{}

// WithRun gives the calls of a Bucket the run's log, and the channel, which may be nil, that is closed to stop the run.
func WithRun(ctx context.Context, logger *slog.Logger, stop <-chan struct{}) context.Context {
	return context.WithValue(ctx, runKey{}, run{logger, stop})
}

func runOf(ctx context.Context) run {
	found, _ := ctx.Value(runKey{}).(run)
	found.logger = cmp.Or(found.logger, slog.Default())
	return found
}

// Logger returns the log of the run that a call belongs to, or else the default one.
func Logger(ctx context.Context) *slog.Logger { return runOf(ctx).logger }
