package engine

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/panics"
)

// lastYieldPatience is how long a stopping run waits for a value that an iterator may have in hand.
const lastYieldPatience = 100 * time.Millisecond

// A pump runs an iterator in a goroutine, and keeps each value that it yields until that is taken.
type pump[T any] struct {
	// arrived and taken each get a value after a change.
	arrived, taken chan struct{}

	mutex   sync.Mutex
	waiting []T
	yielded int64
	// room is how many values may wait before a yield does.
	room int
	// err is what the iterator ended with, if ended is set.
	ended bool
	err   error
}

func newPump[T any]() *pump[T] {
	return &pump[T]{arrived: make(chan struct{}, 1), taken: make(chan struct{}, 1), room: 1}
}

// start runs produce until it returns, or until its first yield after ctx has ended.
func (p *pump[T]) start(ctx context.Context, produce func(yield func(T) bool) error) {
	go func() {
		var outcome error
		fault := panics.Guard(func() error {
			outcome = produce(func(value T) bool { return p.yield(ctx, value) })
			return nil
		})
		if fault != nil {
			outcome = fmt.Errorf("the source's iterator failed: %w", fault)
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.ended = true
		p.err = outcome
		flow.Nudge(p.arrived)
	}()
}

// count returns how many values have been yielded.
func (p *pump[T]) count() int64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.yielded
}

func (p *pump[T]) yield(ctx context.Context, value T) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.waiting = append(p.waiting, value)
	p.yielded++
	if len(p.waiting) == 1 {
		flow.Nudge(p.arrived)
	}
	for len(p.waiting) >= p.room && ctx.Err() == nil {
		p.mutex.Unlock()
		select {
		case <-p.taken:
		case <-ctx.Done():
		}
		p.mutex.Lock()
	}
	return ctx.Err() == nil
}

// Take waits for up to most values, and lets as many more gather. It returns none at the deadline, which
// may be nil. Once ctx or the iterator has ended and no value is left, it returns the error of that.
func (p *pump[T]) Take(ctx context.Context, most int, deadline <-chan time.Time) ([]T, error) {
	var patience <-chan time.Time
	for stopping := ctx.Done(); ; {
		values, ended := p.takeWaiting(most)
		switch {
		case len(values) > 0:
			return values, nil
		case ended && ctx.Err() != nil && p.err == nil:
			return nil, context.Cause(ctx)
		case ended:
			return nil, p.err
		}
		select {
		case <-p.arrived:
		case <-deadline:
			return nil, nil
		case <-stopping:
			stopping = nil
			patience = time.After(lastYieldPatience)
		case <-patience:
			return nil, context.Cause(ctx)
		}
	}
}

func (p *pump[T]) takeWaiting(most int) (values []T, ended bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	count := min(most, len(p.waiting))
	values = p.waiting[:count:count]
	p.waiting = p.waiting[count:]
	p.room = most
	flow.Nudge(p.taken)
	return values, p.ended
}
