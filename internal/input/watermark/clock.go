package watermark

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/window"
)

// Policy says how the watermark advances.
type Policy struct {
	// Bound is the disorder allowed, in milliseconds.
	Bound int64
	// AtEnd holds the watermark back until the input ends.
	AtEnd bool
	// Idle is how long a split may be silent before it stops counting. Zero is for ever.
	Idle time.Duration
	// Processing gives each row the time of the clock.
	Processing bool
	// FindsSplits keeps a watermark for each split even after they have merged, by the origins of the rows.
	// One that has ended then goes on holding the others back.
	FindsSplits bool
	// Patience, unless it is zero, is how long a split that has no rows waiting may hold the others back.
	Patience time.Duration
}

// Ticks reports whether the watermark can advance with no row.
func (p Policy) Ticks() bool { return p.Idle > 0 || p.Processing || p.Patience > 0 }

// IsIdleAfter reports whether a stream that has been silent for so long holds no other back.
func (p Policy) IsIdleAfter(silence time.Duration) bool { return p.Idle > 0 && silence >= p.Idle }

// A Clock makes a watermark for each split from the times of its rows, and gives a stream the combined one.
type Clock struct {
	Policy
	// Current never goes back.
	Current int64
	// Disorder is the furthest that a row has been behind the greatest time of its split.
	Disorder int64
	// Splits is set for a policy that finds them, and numbers them by name.
	Splits map[string]int
	// Unseen, which may be nil, returns a time before which no row that is still to come was accepted, by any split but one.
	Unseen func(except int) int64

	now      func() time.Time
	splits   []splitClock
	combined Combiner
	// driftFrom is the watermark as it was when every split fell idle, if isDrifting.
	driftFrom  int64
	isDrifting bool
	// lead is the greatest time of any split as it was at leadAt.
	lead   int64
	leadAt time.Time
}

type splitClock struct {
	window.Watermark
	silence time.Duration
	ended   bool
}

// NewClock returns the clock of splits that have had no row.
func NewClock(policy Policy, splits int, now func() time.Time) *Clock {
	c := &Clock{Policy: policy, now: now, Current: window.MinTime, lead: window.MinTime}
	for range splits {
		c.Add()
	}
	return c
}

// Add adds a split that has had no row. It holds the watermark back from now on.
func (c *Clock) Add() {
	c.splits = append(c.splits, splitClock{Watermark: window.NewWatermark(c.Bound)})
	c.combined.Grow(len(c.splits))
}

// Greatest returns the greatest time that a split has had.
func (c *Clock) Greatest(split int) int64 { return c.splits[split].Greatest }

// Of returns a split's own watermark.
func (c *Clock) Of(split int) int64 { return c.splits[split].Time() }

// Slowest returns the split that holds the watermark back.
func (c *Clock) Slowest() int { return c.combined.Slowest() }

// publish follows each change to a split.
func (c *Clock) publish(split int) {
	s := c.splits[split]
	c.combined.Set(split, Progress{Watermark: s.Time(), Idle: c.IsIdleAfter(s.silence), Ended: s.ended})
}

// Stamp returns a split's batch with its marks, in place of any that it had.
func (c *Clock) Stamp(split int, batch flow.Batch) flow.Batch {
	if c.Processing {
		return c.stampProcessing(split, batch)
	}
	batch.Marks = nil
	own := c.splits[split].Watermark
	ceiling := c.combined.Ceiling(split)
	for row, t := range batch.Times {
		if !own.Observe(t) {
			c.Disorder = max(c.Disorder, own.Greatest-t)
		} else if next := min(own.Time(), ceiling); next > c.Current && !c.AtEnd {
			c.Current = next
			batch.Marks = append(batch.Marks, flow.Mark{Row: row + 1, Time: next})
		}
	}
	c.isDrifting = false
	c.splits[split].Watermark = own
	c.Silent(split, 0)
	batch.PlaceRejected()
	return batch
}

// Raise gives a split at least a watermark, as a row would. Idled then has the mark.
func (c *Clock) Raise(split int, watermark int64) {
	c.splits[split].Observe(watermark + c.Bound + 1)
	c.isDrifting = false
	c.Silent(split, 0)
}

// Silent notes how long a split has kept the source waiting.
func (c *Clock) Silent(split int, silence time.Duration) {
	c.splits[split].silence = silence
	c.publish(split)
}

// End notes that a split has no more rows.
func (c *Clock) End(split int) {
	c.splits[split].ended = true
	c.publish(split)
}

// Idled returns the mark, if any, that follows from the time of day and from the calls to Silent and End.
// The end of time is left to the caller, since a split that had ended at a checkpoint may have grown.
func (c *Clock) Idled() []flow.Mark {
	c.catchUp()
	var next int64
	switch {
	case c.Processing:
		next = c.processingWatermark()
	case c.AtEnd, c.combined.HasEnded():
		return nil
	case c.combined.IsQuiet():
		next = c.drift()
	default:
		next = c.combined.Watermark()
	}
	if next <= c.Current {
		return nil
	}
	c.Current = next
	return []flow.Mark{{Time: next}}
}

// catchUp gives the silent splits the time that the foremost had some Patience ago.
func (c *Clock) catchUp() {
	if c.Patience == 0 || c.now().Sub(c.leadAt) < c.Patience {
		return
	}
	former := c.lead
	c.leadAt = c.now()
	for split := range c.splits {
		if own := &c.splits[split]; own.silence > 0 && own.Observe(former) {
			c.publish(split)
		}
		c.lead = max(c.lead, c.Greatest(split))
	}
}

// AllSilent is Silent for every split.
func (c *Clock) AllSilent(silence time.Duration) {
	for split := range c.splits {
		c.Silent(split, silence)
	}
}

// drift advances the watermark by the time for which every open split has been idle.
func (c *Clock) drift() int64 {
	if !c.isDrifting {
		c.isDrifting = true
		c.driftFrom = max(c.Current, c.combined.Watermark())
	}
	if c.driftFrom == window.MinTime {
		return c.Current
	}
	var silences []time.Duration
	for _, s := range c.splits {
		if !s.ended {
			silences = append(silences, s.silence)
		}
	}
	return c.driftFrom + (slices.Min(silences) - c.Idle).Milliseconds()
}

// Resume gives a split the greatest time that it had at a checkpoint.
func (c *Clock) Resume(split int, greatest int64) {
	c.splits[split].Greatest = greatest
	c.publish(split)
}

// Save returns the watermark and, for a stream that has no splits of its own, its greatest time.
func (c *Clock) Save() []byte {
	return binary.AppendVarint(binary.AppendVarint(nil, c.Current), c.splits[0].Greatest)
}

// Load takes what Save gave.
func (c *Clock) Load(saved []byte) error {
	values := bytes.NewReader(saved)
	current, err := binary.ReadVarint(values)
	if err != nil {
		return err
	}
	c.Current = current
	if len(c.splits) > 1 {
		return nil
	}
	greatest, err := binary.ReadVarint(values)
	c.Resume(0, greatest)
	return err
}
