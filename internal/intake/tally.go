// Package intake holds the values that a program hands to a running job, and says how far they have got.
package intake

import (
	"context"
	"sync"
)

// A Tally is a count that only grows, for which any number of goroutines can wait. The zero value is ready to use.
type Tally struct {
	mutex            sync.Mutex
	reached, awaited int64
	// final says why the count grows no more, or is nil.
	final error
	// changed is nil unless someone waits.
	changed chan struct{}
}

// Raise brings the count up to a number.
func (t *Tally) Raise(count int64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if count > t.reached {
		t.reached = count
		t.wake()
	}
}

// End gives the error of every wait for more. Only the first counts.
func (t *Tally) End(why error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.final == nil {
		t.final = why
		t.wake()
	}
}

func (t *Tally) wake() {
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

// Reached returns the count.
func (t *Tally) Reached() int64 {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.reached
}

// IsAwaited reports whether anyone has waited for more than the count.
func (t *Tally) IsAwaited() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.awaited > t.reached
}

// Await returns nil once the count has reached a number.
func (t *Tally) Await(ctx context.Context, count int64) error {
	for {
		changed, err := t.want(count)
		if changed == nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// want returns a channel to wait on, or else the outcome.
func (t *Tally) want(count int64) (<-chan struct{}, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch {
	case t.reached >= count:
		return nil, nil
	case t.final != nil:
		return nil, t.final
	case t.changed == nil:
		t.changed = make(chan struct{})
	}
	t.awaited = max(t.awaited, count)
	return t.changed, nil
}
