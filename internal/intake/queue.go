package intake

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/transom/transom/internal/flow"
)

// These are exported by package engine.
var (
	ErrFull  = errors.New("the job is full")
	ErrEnded = errors.New("the job has ended")
)

// A Queue takes values from any number of goroutines, and gives them to one in the order of their numbers.
type Queue[T any] struct {
	Ledger
	// ring has so many values, from first on.
	ring          []T
	first, length int
	// blocked has each *push that waits for room, in order.
	blocked list.List
	closed  bool
	// filled is nudged when the queue is no longer empty, or has closed.
	filled chan struct{}
	taken  []T
}

// A push has its number once decided is closed, unless the queue has closed first.
type push[T any] struct {
	value   T
	number  int64
	decided chan struct{}
	place   *list.Element
}

// NewQueue returns one with room for at least one value.
func NewQueue[T any](capacity int) *Queue[T] {
	return &Queue[T]{ring: make([]T, max(capacity, 1)), filled: make(chan struct{}, 1)}
}

// Push waits for room, and returns the value's number.
func (q *Queue[T]) Push(ctx context.Context, value T) (int64, error) {
	number, waiting, err := q.offer(value)
	if waiting == nil {
		return number, err
	}
	select {
	case <-waiting.decided:
	case <-ctx.Done():
		if q.withdraw(waiting) {
			return 0, fmt.Errorf("%w: %w", ErrFull, context.Cause(ctx))
		}
	}
	if waiting.number == 0 {
		return 0, ErrEnded
	}
	return waiting.number, nil
}

func (q *Queue[T]) offer(value T) (number int64, waiting *push[T], err error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	switch {
	case q.closed:
		return 0, nil, ErrEnded
	case q.length < len(q.ring):
		return q.accept(value), nil, nil
	}
	waiting = &push[T]{value: value, decided: make(chan struct{})}
	waiting.place = q.blocked.PushBack(waiting)
	return 0, waiting, nil
}

func (q *Queue[T]) accept(value T) int64 {
	q.noteArrival(q.accepted + 1)
	q.accepted++
	q.ring[(q.first+q.length)%len(q.ring)] = value
	q.length++
	if q.length == 1 {
		flow.Nudge(q.filled)
	}
	return q.accepted
}

// withdraw reports false if the push has been decided.
func (q *Queue[T]) withdraw(waiting *push[T]) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if waiting.place == nil {
		return false
	}
	q.blocked.Remove(waiting.place)
	return true
}

// decideBlocked accepts the pushes that there is room for, or refuses all if the queue has closed.
func (q *Queue[T]) decideBlocked() {
	for q.blocked.Len() > 0 && (q.closed || q.length < len(q.ring)) {
		waiting := q.blocked.Remove(q.blocked.Front()).(*push[T])
		waiting.place = nil
		if !q.closed {
			waiting.number = q.accept(waiting.value)
		}
		close(waiting.decided)
	}
}

// Close refuses every later push, and those that wait.
func (q *Queue[T]) Close() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.closed = true
	q.decideBlocked()
	flow.Nudge(q.filled)
}

// IsClosed reports whether Close was called.
func (q *Queue[T]) IsClosed() bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.closed
}

// Take waits for up to most values, which its next call overwrites. It returns none at the deadline, which may be nil, and
// after the last. Once ctx has ended it closes the queue, and returns the cause after the last.
func (q *Queue[T]) Take(ctx context.Context, most int, deadline <-chan time.Time) ([]T, error) {
	for {
		cause := context.Cause(ctx)
		if cause != nil {
			q.Close()
		}
		values, closed := q.takeWaiting(most)
		if len(values) > 0 {
			return values, nil
		}
		if closed {
			return nil, cause
		}
		select {
		case <-q.filled:
		case <-ctx.Done():
		case <-deadline:
			return nil, nil
		}
	}
}

func (q *Queue[T]) takeWaiting(most int) (values []T, closed bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	clear(q.taken)
	run := q.ring[q.first:min(q.first+min(most, q.length), len(q.ring))]
	q.taken = append(q.taken[:0], run...)
	clear(run)
	q.first = (q.first + len(run)) % len(q.ring)
	q.length -= len(run)
	q.decideBlocked()
	return q.taken, q.closed
}
