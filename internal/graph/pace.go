package graph

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// paceTarget is how long the rows of one round may take to pass.
	paceTarget = 400 * time.Millisecond
	// paceGrowth is how many times more rows may follow those that have been seen to pass in time.
	paceGrowth = 8
	// longestFixed limits what is believed to be the cost of a call, whatever its rows.
	longestFixed = 30 * time.Second
)

// A round is some rows, and how long they took to pass.
type round struct {
	rows int
	took time.Duration
}

// A pace finds how many rows a part of the job gets through in paceTarget, starting from one.
// A nil pace has no limit. Any goroutine may call rows.
type pace struct {
	limit atomic.Int64
	// slow is the latest round that missed the target.
	slow round
	// fixed is a cost that fewer rows did not lessen, such as that of a sink's call to a server.
	fixed time.Duration
}

func (p *pace) rows() int {
	if p == nil {
		return math.MaxInt
	}
	return int(max(1, p.limit.Load()))
}

func (p *pace) observe(r round) {
	if r.took > paceTarget {
		fewer := r.rows <= max(1, p.slow.rows/2)
		if fewer && (r.took-p.slow.took).Abs() < r.took/4 {
			p.fixed = min(r.took, longestFixed)
		}
		p.slow = r
	}
	allowed := paceTarget + 2*p.fixed
	fitting := math.Round(float64(r.rows) * float64(allowed) / float64(max(r.took, 1)))
	if r.took < paceTarget/paceGrowth { // So short a round is mostly delay, and is no reason to slow down.
		fitting = math.MaxInt32
	}
	p.limit.Store(int64(min(fitting, float64(max(p.rows(), paceGrowth*r.rows)))))
}

// A gate paces the functions between the splits and the merger. A nil gate lets all rows through.
type gate struct {
	mutex sync.Mutex
	pace  pace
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
	return max(1, g.pace.rows()/2)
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
	if g.inside >= g.pace.rows() {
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
	g.pace.observe(round{t.queued, time.Since(t.entered)})
	close(g.room)
	g.room = make(chan struct{})
}
