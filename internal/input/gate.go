package input

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/transom/transom/internal/flow"
)

// A gate paces the functions between the splits and the merger. A nil gate lets all rows through.
type gate struct {
	mutex sync.Mutex
	pace  flow.Pace
	// inside counts the rows that have entered and not left, and room is closed when some leave.
	inside int
	room   chan struct{}
}

// A ticket lets some rows through a gate.
type ticket struct {
	rows int
	// queued counts them and those that were inside before them.
	queued  int
	entered time.Time
}

func newGate() *gate { return &gate{room: make(chan struct{})} }

// rows returns the most that one ticket is for. It is half of what fits, so that two stages can work at once.
func (g *gate) rows() int {
	if g == nil {
		return math.MaxInt
	}
	return max(1, g.pace.Rows()/2)
}

// enter waits for room, and returns a ticket for some of the rows.
func (g *gate) enter(ctx context.Context, rows int) (ticket, error) {
	if g == nil || rows == 0 {
		return ticket{rows: rows}, nil
	}
	for {
		granted, room := g.try(rows)
		if room == nil {
			return granted, nil
		}
		select {
		case <-room:
		case <-ctx.Done():
			return ticket{}, context.Cause(ctx)
		}
	}
}

// try returns a ticket, or else a channel to wait on.
func (g *gate) try(rows int) (ticket, <-chan struct{}) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.inside >= g.pace.Rows() {
		return ticket{}, g.room
	}
	rows = min(rows, g.rows())
	g.inside += rows
	return ticket{rows, g.inside, time.Now()}, nil
}

func (g *gate) leave(t ticket) {
	if g == nil || t.rows == 0 {
		return
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.inside -= t.rows
	g.pace.Observe(flow.Round{Rows: t.queued, Took: time.Since(t.entered)})
	close(g.room)
	g.room = make(chan struct{})
}
