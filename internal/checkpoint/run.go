package checkpoint

import (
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
