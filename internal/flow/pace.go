package flow

import (
	"math"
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

// A Round is some rows, and how long they took to pass.
type Round struct {
	Rows int
	Took time.Duration
}

// A Pace finds how many rows a part of the job gets through in paceTarget, starting from one.
// A nil Pace has no limit. Any goroutine may call Rows.
type Pace struct {
	limit atomic.Int64
	// slow is the latest round that missed the target.
	slow Round
	// fixed is a cost that fewer rows did not lessen, such as that of a sink's call to a server.
	fixed time.Duration
}

// Rows returns that number.
func (p *Pace) Rows() int {
	if p == nil {
		return math.MaxInt
	}
	return int(max(1, p.limit.Load()))
}

// Observe learns from a round.
func (p *Pace) Observe(r Round) {
	if r.Took > paceTarget {
		fewer := r.Rows <= max(1, p.slow.Rows/2)
		if fewer && (r.Took-p.slow.Took).Abs() < r.Took/4 {
			p.fixed = min(r.Took, longestFixed)
		}
		p.slow = r
	}
	allowed := paceTarget + 2*p.fixed
	fitting := math.Round(float64(r.Rows) * float64(allowed) / float64(max(r.Took, 1)))
	if r.Took < paceTarget/paceGrowth { // So short a round is mostly delay, and is no reason to slow down.
		fitting = math.MaxInt32
	}
	p.limit.Store(int64(min(fitting, float64(max(p.Rows(), paceGrowth*r.Rows)))))
}
