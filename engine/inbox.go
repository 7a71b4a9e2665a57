package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/transom/transom/internal/ability"
	"github.com/transom/transom/internal/intake"
)

// The errors of an [Inbox].
var (
	ErrFull  = intake.ErrFull
	ErrEnded = intake.ErrEnded
)

// ErrNoCheckpoints is the error of a wait for a checkpoint in a run that takes none.
var ErrNoCheckpoints = errors.New("the run takes no checkpoints, so no row is ever safe; give it engine.Checkpoint")

// An Inbox is the Source of one long-running job, to which any number of goroutines push values. They
// have the columns that [Slice] gives them. A value that was accepted is used unless the run fails or
// is cancelled; see [StopOn] and [Inbox.Close]. Its processing time is that at which it was accepted, or
// at which the run began if that is later.
type Inbox[T any] struct {
	queue        *intake.Queue[T]
	ready, ended chan struct{}
	opened       atomic.Bool
	markReady    func()
	end          func()
}

// NewInbox returns an inbox in which up to capacity values can wait for the job.
func NewInbox[T any](capacity int) *Inbox[T] {
	in := &Inbox[T]{queue: intake.NewQueue[T](capacity), ready: make(chan struct{}), ended: make(chan struct{})}
	in.markReady = sync.OnceFunc(func() { close(in.ready) })
	in.end = sync.OnceFunc(func() {
		in.queue.Close()
		close(in.ended)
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
	_, err := in.queue.Push(ctx, value)
	return err
}

// Submit is Push, with a receipt by which to learn when the value is safe.
func (in *Inbox[T]) Submit(ctx context.Context, value T) (Receipt, error) {
	number, err := in.queue.Push(ctx, value)
	if err != nil {
		return Receipt{}, err
	}
	return Receipt{&in.queue.Ledger, number}, nil
}

// A Receipt stands for a value that an [Inbox] has accepted. It holds no resource, and need not be waited on.
type Receipt struct {
	ledger *intake.Ledger
	number int64
}

// Wait returns nil once a committed checkpoint covers the value, and so all that the inbox accepted before it. Unless
// the run has [CheckpointEvery], a wait brings that checkpoint forward.
//
// The error is ErrNoCheckpoints if the run takes none. If the run ends first it wraps ErrEnded, and the run's own error
// if there is one. After any error, ctx's too, the value may still have been used.
func (r Receipt) Wait(ctx context.Context) error {
	if r.ledger == nil {
		return errors.New("the receipt is of no value that was accepted")
	}
	return r.ledger.AwaitSaved(ctx, r.number)
}

// Close ends the input. The job then uses what it has accepted, fires every window, and finishes.
func (in *Inbox[T]) Close() { in.end() }

// Open is for the run.
func (in *Inbox[T]) Open(ctx context.Context, options SourceOptions) ([]Split, error) {
	if in.opened.Swap(true) {
		return nil, errors.New("an Inbox serves one run; make another")
	}
	if !options.Checkpoints {
		in.queue.Saved.End(ErrNoCheckpoints)
	}
	splits, err := valueSource("inbox", true, func(s *valueSplit[T]) {
		s.fill = func(ctx context.Context) error {
			in.markReady()
			return s.takeFrom(ctx, in.queue)
		}
	}).Open(ctx, options)
	if err != nil {
		in.fail(err)
		return nil, err
	}
	return []Split{inboxSplit[T]{splits[0].(*valueSplit[T]), in}}, nil
}

func (in *Inbox[T]) fail(cause error) {
	in.end()
	in.queue.Saved.End(fmt.Errorf("%w: %w", ErrEnded, cause))
}

func (in *Inbox[T]) abandon(cause error) {
	if !in.opened.Swap(true) {
		in.fail(cause)
	}
}

// abandonOf returns nil for any source but an inbox.
func abandonOf(source Source) func(cause error) {
	if inbox, found := ability.Find[interface{ abandon(cause error) }](source); found {
		return inbox.abandon
	}
	return nil
}

type inboxSplit[T any] struct {
	*valueSplit[T]
	inbox *Inbox[T]
}

func (s inboxSplit[T]) Ledger() *intake.Ledger { return &s.inbox.queue.Ledger }

func (s inboxSplit[T]) Accepted(context.Context) (int64, error) {
	if s.inbox.queue.IsClosed() {
		return math.MaxInt64, nil
	}
	return s.inbox.queue.Accepted(), nil
}

func (s inboxSplit[T]) Close() error {
	s.inbox.end()
	if queue := s.inbox.queue; !queue.IsAttended() { // Otherwise the last checkpoint may be yet to come.
		queue.Saved.End(ErrEnded)
	}
	return nil
}
