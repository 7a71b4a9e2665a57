package flow

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// settle runs rounds whose cost is for the call and for each row, and returns the longest and the last.
func settle(p *Pace, call, row time.Duration) (longest time.Duration, rows int) {
	for range 40 {
		rows = min(p.Rows(), 100_000)
		took := call + time.Duration(rows)*row
		longest = max(longest, took)
		p.Observe(Round{rows, took})
	}
	return longest, rows
}

func TestAPaceFitsTheCostOfARow(t *testing.T) {
	for _, row := range []time.Duration{10 * time.Microsecond, time.Millisecond, 70 * time.Millisecond, 300 * time.Millisecond} {
		longest, rows := settle(&Pace{}, time.Millisecond, row)
		assert.Less(t, longest, 2*paceTarget, row)
		assert.Greater(t, time.Duration(rows)*row, paceTarget/2, row)
	}
	longest, _ := settle(&Pace{}, 0, 2*time.Second)
	assert.LessOrEqual(t, longest, 4*time.Second)
}

func TestTheCostOfACallDoesNotStarveItsBatches(t *testing.T) {
	for _, call := range []time.Duration{100 * time.Millisecond, time.Second, 5 * time.Second} {
		_, rows := settle(&Pace{}, call, time.Microsecond)
		assert.Equal(t, 100_000, rows, call)
	}
}

func TestAPaceFollowsACostThatRises(t *testing.T) {
	p := &Pace{}
	settle(p, 0, time.Microsecond)
	_, rows := settle(p, 0, 70*time.Millisecond)
	assert.Less(t, rows, 10)
}
