package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/transom/transom/internal/panics"
)

const (
	// stopGrace is how long a call may go on once the run has been stopped, besides its TransferTime.
	stopGrace = 15 * time.Second
	// cancelGrace is how long a call has to heed the end of its context, before it is left behind.
	cancelGrace = time.Second
	// slowestTransfer is the bytes in a second below which a transfer counts as stalled.
	slowestTransfer = 1 << 20
)

var errStopped = errors.New("the run was stopped while the store was not answering, so it will resume from its last checkpoint")

// TransferTime is how long a store that works may take to move an object's bytes.
func TransferTime(size int64) time.Duration {
	return time.Duration(size/slowestTransfer) * time.Second
}

// Guard returns a bucket for one run. Its calls cannot panic, or hang the run once it has been stopped, and its
// Create succeeds if the object was stored and only the answer was lost.
func Guard(bucket Bucket) Bucket { return &guard{bucket: bucket} }

type guard struct {
	bucket Bucket
	// gaveUp is set once a call has outlasted stopGrace, so that the calls behind it do not each wait as long.
	gaveUp atomic.Bool

	mutex sync.Mutex
	// largest is the size of the largest object so far, which a read may fetch again.
	largest int
}

func (g *guard) Read(ctx context.Context, name string) ([]byte, error) {
	data, err := guarded(ctx, g, g.noteSize(0), func(ctx context.Context) ([]byte, error) {
		return g.bucket.Read(ctx, name)
	})
	g.noteSize(len(data))
	return data, err
}

func (g *guard) Create(ctx context.Context, name string, data []byte) error {
	g.noteSize(len(data))
	_, err := guarded(ctx, g, len(data), func(ctx context.Context) (any, error) {
		err := g.bucket.Create(ctx, name, data)
		if err == nil || ctx.Err() != nil {
			return nil, err
		}
		stored, unread := g.bucket.Read(ctx, name)
		switch {
		case unread == nil && bytes.Equal(stored, data):
			return nil, nil
		case unread != nil && !errors.Is(unread, fs.ErrNotExist) && errors.Is(err, fs.ErrExist):
			return nil, fmt.Errorf("cannot tell who wrote %s: %w", name, unread)
		}
		return nil, err
	})
	return err
}

func (g *guard) List(ctx context.Context, prefix string) ([]string, error) {
	return guarded(ctx, g, 0, func(ctx context.Context) ([]string, error) {
		return g.bucket.List(ctx, prefix)
	})
}

func (g *guard) Delete(ctx context.Context, name string) error {
	_, err := guarded(ctx, g, 0, func(ctx context.Context) (any, error) {
		return nil, g.bucket.Delete(ctx, name)
	})
	return err
}

// noteSize returns the largest size that it has been given.
func (g *guard) noteSize(size int) int {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.largest = max(g.largest, size)
	return g.largest
}

// guarded makes one call, which moves up to size bytes.
func guarded[T any](ctx context.Context, g *guard, size int, call func(context.Context) (T, error)) (none T, _ error) {
	if g.gaveUp.Load() {
		return none, errStopped
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var result T
	outcome := make(chan error, 1)
	go func() {
		outcome <- panics.Guard(func() (err error) {
			result, err = call(ctx)
			return err
		})
	}()

	stop := runOf(ctx).stop
	cancelled := ctx.Done()
	var overdue, abandoned <-chan time.Time
	for {
		select {
		case err := <-outcome:
			if errors.Is(err, context.Canceled) && ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return result, err
		case <-stop:
			stop = nil
			overdue = time.After(stopGrace + TransferTime(int64(size)))
		case <-overdue:
			g.gaveUp.Store(true)
			cancel(errStopped)
		case <-cancelled:
			cancelled = nil
			abandoned = time.After(cancelGrace)
		case <-abandoned:
			return none, context.Cause(ctx)
		}
	}
}
