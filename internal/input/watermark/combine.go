// Package watermark makes watermarks from rows' times, and has the one rule that combines them.
package watermark

import (
	"slices"

	"github.com/transom/transom/window"
)

// Progress says how far one of several streams is: a split, a sender in a Kafka group, or an input of an operator.
// It is part of the stored format.
type Progress struct {
	Watermark int64 `json:"watermark"`
	Idle      bool  `json:"idle,omitempty"`
	Ended     bool  `json:"ended,omitempty"`
}

// Fresh is the progress of a stream that has had no row.
var Fresh = Progress{Watermark: window.MinTime}

func (p Progress) isActive() bool { return !p.Idle && !p.Ended }

// A Combiner gives the watermark of several streams together. The zero value has no stream.
type Combiner struct {
	streams []Progress
	// lowest has the watermarks of the active streams.
	lowest       leastTree
	active, open int
}

// Streams returns the progress of each, which the caller must not change.
func (c *Combiner) Streams() []Progress { return c.streams }

// Grow adds fresh streams until there are so many. Each holds the watermark back from now on.
func (c *Combiner) Grow(streams int) {
	if streams > c.lowest.size() {
		c.lowest = newLeastTree(max(streams, 2*c.lowest.size()))
		for at, progress := range c.streams {
			c.place(at, progress)
		}
	}
	for len(c.streams) < streams {
		c.streams = append(c.streams, Progress{Ended: true})
		c.Set(len(c.streams)-1, Fresh)
	}
}

// Set changes one stream's progress.
func (c *Combiner) Set(at int, progress Progress) {
	c.count(c.streams[at], -1)
	c.count(progress, +1)
	c.streams[at] = progress
	c.place(at, progress)
}

func (c *Combiner) count(progress Progress, by int) {
	if progress.isActive() {
		c.active += by
	}
	if !progress.Ended {
		c.open += by
	}
}

func (c *Combiner) place(at int, progress Progress) {
	if progress.isActive() {
		c.lowest.set(at, progress.Watermark)
	} else {
		c.lowest.set(at, window.MaxTime)
	}
}

// IsQuiet reports whether every stream is idle or has ended.
func (c *Combiner) IsQuiet() bool { return c.active == 0 }

// HasEnded reports whether there are streams, and all have ended.
func (c *Combiner) HasEnded() bool { return len(c.streams) > 0 && c.open == 0 }

// Watermark is the least among the active streams. While none is active it is the least that rows have made, and
// once all have ended it is the end of time. It may go back, as when an idle stream returns.
func (c *Combiner) Watermark() int64 {
	switch {
	case c.HasEnded():
		return window.MaxTime
	case !c.IsQuiet():
		return c.lowest.least()
	}
	var made []int64
	for _, progress := range c.streams {
		if progress.Watermark != window.MinTime && progress.Watermark != window.MaxTime {
			made = append(made, progress.Watermark)
		}
	}
	if made == nil {
		return window.MinTime
	}
	return slices.Min(made)
}

// Ceiling returns how far one stream can take the watermark while the others stay as they are.
func (c *Combiner) Ceiling(at int) int64 {
	c.lowest.set(at, window.MaxTime)
	others := c.lowest.least()
	c.place(at, c.streams[at])
	return others
}

// Slowest returns the stream that holds the watermark back, or 0 if none is active.
func (c *Combiner) Slowest() int {
	holds := func(progress Progress) bool { return progress.isActive() && progress.Watermark == c.lowest.least() }
	return max(0, slices.IndexFunc(c.streams, holds))
}
