package watermark

import (
	"slices"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/window"
)

// noSplit stands for no split, where one is left out.
const noSplit = -1

// stampProcessing gives rows the times at which they were accepted, if those are known, and otherwise that of the clock.
// None is late.
func (c *Clock) stampProcessing(split int, batch flow.Batch) flow.Batch {
	now := c.now().UnixMilli()
	unseen := c.unseen(split)
	batch.Marks = nil
	advance := func(row int, time int64) int64 {
		if next := min(time, unseen); next > c.Current+1 {
			c.Current = next - 1
			batch.Marks = append(batch.Marks, flow.Mark{Row: row, Time: c.Current})
		}
		return max(time, c.Current+1)
	}
	arrivals := batch.Origin.Arrivals
	if arrivals == nil {
		batch.Times = slices.Repeat([]int64{advance(0, now)}, batch.Len())
		return batch
	}
	batch.Times = make([]int64, batch.Len())
	for row := range batch.Times {
		batch.Times[row] = advance(row, arrivals.Of(batch.Origin.Position(row)))
	}
	return batch
}

// processingWatermark reads the clock first: a row that is accepted after the look for unseen ones has no earlier time.
func (c *Clock) processingWatermark() int64 {
	now := c.now().UnixMilli()
	return min(now, c.unseen(noSplit)) - 1
}

func (c *Clock) unseen(except int) int64 {
	if c.Unseen == nil {
		return window.MaxTime
	}
	return c.Unseen(except)
}
