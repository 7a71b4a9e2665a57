package watermark

import (
	"slices"

	"github.com/transom/transom/window"
)

// A leastTree keeps the least of many times. Its second half has the times, and each node before
// that has the least of the nodes 2n and 2n+1.
type leastTree []int64

func newLeastTree(size int) leastTree { return slices.Repeat([]int64{window.MaxTime}, 2*size) }

func (t leastTree) size() int    { return len(t) / 2 }
func (t leastTree) least() int64 { return t[1] }

func (t leastTree) set(at int, time int64) {
	node := t.size() + at
	t[node] = time
	for ; node > 1; node /= 2 {
		t[node/2] = min(t[node], t[node^1])
	}
}
