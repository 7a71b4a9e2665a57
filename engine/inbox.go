package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// The errors of an [Inbox].
var (
	ErrFull  = errors.New("the job is full")
	ErrEnded = errors.New("the job has ended")
)

// An Inbox is the Source of one long-running job, to which any number of goroutines push values. They
// have the columns that [Slice] gives them. A value that was accepted is used unless the run fails or
// is cancelled; see [StopOn] and [Inbox.Close].
type Inbox[T any] struct {
	values       chan T
	ready, ended chan struct{}
	opened       atomic.Bool
	// pushing is held for reading by every push, so that values is closed only between them.
	pushing   sync.RWMutex
	markReady func()
	end       func()
}

// NewInbox returns an inbox in which up to capacity values can wait for the job.
func NewInbox[T any](capacity int) *Inbox[T] {
	in := &Inbox[T]{values: make(chan T, max(capacity, 1)), ready: make(chan struct{}), ended: make(chan struct{})}
	in.markReady = sync.OnceFunc(func() { close(in.ready) })
	in.end = sync.OnceFunc(func() {
		close(in.ended)
		in.pushing.Lock()
		defer in.pushing.Unlock()
		close(in.values)
	})
	return in
}

// Ready waits until the job has started its workers and restored its state. It returns ErrEnded if
// the job ends first.
func (in *Inbox[T]) Ready(ctx context.Context) error {
	select {
	case <-in.ready:
		return nil
	case <-in.ended:
		return ErrEnded
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Push hands over a value, which must not change afterwards. While the inbox is full it waits, and if
// ctx ends first its error wraps both ErrFull and ctx's.
func (in *Inbox[T]) Push(ctx context.Context, value T) error {
	in.pushing.RLock()
	defer in.pushing.RUnlock()
	select {
	case <-in.ended:
		return ErrEnded
	default:
	}
	select {
	case in.values <- value:
		return nil
	default:
	}
	select {
	case in.values <- value:
		return nil
	case <-in.ended:
		return ErrEnded
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", ErrFull, context.Cause(ctx))
	}
}

// Close ends the input. The job then uses what it has accepted, fires every window, and finishes.
func (in *Inbox[T]) Close() { in.end() }

// Open is for the run.
func (in *Inbox[T]) Open(ctx context.Context, options SourceOptions) ([]Split, error) {
	if in.opened.Swap(true) {
		return nil, errors.New("an Inbox serves one run; make another")
	}
	splits, err := valueSource("inbox", true, func(s *valueSplit[T]) {
		s.fill = func(ctx context.Context) error {
			in.markReady()
			err := s.receive(ctx, in.values)
			if ctx.Err() != nil && s.rows.Len() == 0 { // Only when nothing more is accepted can the last values be counted.
				in.end()
				s.left = nil
				return s.receiveLast(ctx, in.values)
			}
			return err
		}
	}).Open(ctx, options)
	if err != nil {
		in.end()
		return nil, err
	}
	return []Split{inboxSplit[T]{splits[0].(*valueSplit[T]), in.end}}, nil
}

type inboxSplit[T any] struct {
	*valueSplit[T]
	end func()
}

func (s inboxSplit[T]) Close() error {
	s.end()
	return nil
}
