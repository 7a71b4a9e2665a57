package flow

import (
	"context"
	"sync/atomic"
)

// A Barrier follows some rows along every way to the sinks, and so shows when they have all been written.
type Barrier struct {
	awaited atomic.Int64
	passed  chan struct{}
}

// NewBarrier returns one that has so many ways to go.
func NewBarrier(paths int) *Barrier {
	b := &Barrier{passed: make(chan struct{})}
	b.awaited.Store(int64(paths))
	return b
}

func (b *Barrier) arrive() {
	if b.awaited.Add(-1) == 0 {
		close(b.passed)
	}
}

// Wait returns once the barrier has arrived everywhere, or with the cause of ctx.
func (b *Barrier) Wait(ctx context.Context) error {
	select {
	case <-b.passed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
