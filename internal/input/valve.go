package input

import (
	"context"
	"math"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

const everyBatch = math.MaxInt64

// A valve can keep batches from the functions between the splits and the merger. A nil valve is for a source with none.
type valve struct {
	// inside is held by each batch from when it is sent until its last row leaves the merger.
	inside    *semaphore.Weighted
	isClosing atomic.Bool
}

func newValve() *valve { return &valve{inside: semaphore.NewWeighted(everyBatch)} }

func (v *valve) enter(ctx context.Context) error {
	if v == nil {
		return nil
	}
	return v.inside.Acquire(ctx, 1)
}

func (v *valve) leave() {
	if v != nil {
		v.inside.Release(1)
	}
}

// Shut sends on every row that has met a function on its way to the merger, and keeps all others from those functions
// until reopen is called. Any goroutine may call it. It never succeeds once the run is stopping, so ctx must end then.
// A table is read to its end first, since the rows of other sources wait for that.
func (m *Merger) Shut(ctx context.Context) (reopen func(), err error) {
	v := m.reader.valve
	if v == nil {
		return func() {}, nil
	}
	if m.seat.isTable() {
		return func() {}, m.CatchUp(ctx, true)
	}
	m.seat.setShut(true)
	v.isClosing.Store(true)
	defer v.isClosing.Store(false)
	wake := func(context.Context) error { return nil }
	if err = m.do(ctx, wake); err == nil {
		err = v.inside.Acquire(ctx, everyBatch)
	}
	if err != nil {
		m.seat.setShut(false)
		return nil, err
	}
	return func() {
		m.seat.setShut(false)
		v.inside.Release(everyBatch)
	}, nil
}

// chooseOutOfTurn returns the lowest split that has rows here, while the valve is closing. The one whose turn it is may get no more.
func (m *Merger) chooseOutOfTurn() int {
	best := noSplit
	if v := m.reader.valve; v == nil || !v.isClosing.Load() || m.stopping() {
		return best
	}
	for split, queue := range m.queues {
		if len(queue.batches) > 0 && (best == noSplit || m.rank(split) < m.rank(best)) {
			best = split
		}
	}
	return best
}
