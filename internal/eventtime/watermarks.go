package eventtime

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
}

// Ticks reports whether the watermark can advance with no row.
func (p Policy) Ticks() bool { return p.Idle > 0 || p.Processing }

// Watermarks follows each split's watermark, and the least of them.
type Watermarks struct {
	Policy
	now    func() time.Time
	splits []splitClock
	// lowest has the watermarks of the splits that are neither ended nor idle, and counting their number.
	lowest   leastTree
	counting int
	// Current never goes back.
	Current int64
	// Disorder is the furthest that a row has been behind the greatest time of its split.
	Disorder int64
	// quietFrom is Current as it was when every split fell idle, if quiet.
	quietFrom int64
	quiet     bool
}

type splitClock struct {
	window.Watermark
	silence time.Duration
	ended   bool
}

// NewWatermarks returns the watermarks of splits that have had no row.
func NewWatermarks(policy Policy, splits int, now func() time.Time) *Watermarks {
	w := &Watermarks{Policy: policy, now: now, lowest: newLeastTree(splits), Current: window.MinTime}
	for range splits {
		w.Add()
	}
	return w
}

// Add adds a split that has had no row. It holds the watermark back from now on.
func (w *Watermarks) Add() {
	if len(w.splits) == w.lowest.size() {
		w.lowest = newLeastTree(2 * len(w.splits))
		for split, s := range w.splits {
			w.set(split, s)
		}
	}
	w.splits = append(w.splits, splitClock{ended: true})
	w.set(len(w.splits)-1, splitClock{Watermark: window.NewWatermark(w.Bound)})
}

// Greatest returns the greatest time that a split has had.
func (w *Watermarks) Greatest(split int) int64 { return w.splits[split].Greatest }

// Of returns a split's own watermark.
func (w *Watermarks) Of(split int) int64 { return w.splits[split].Time() }

// Slowest returns the split that holds the watermark back.
func (w *Watermarks) Slowest() int {
	return max(0, slices.IndexFunc(w.splits, func(s splitClock) bool { return w.counts(s) && s.Time() == w.lowest.least() }))
}

func (w *Watermarks) idle(s splitClock) bool { return w.Idle > 0 && s.silence >= w.Idle }

func (w *Watermarks) counts(s splitClock) bool { return !s.ended && !w.idle(s) }

// set changes a split's clock.
func (w *Watermarks) set(split int, s splitClock) {
	if w.counts(w.splits[split]) {
		w.counting--
	}
	w.splits[split] = s
	if w.counts(s) {
		w.counting++
		w.lowest.set(split, s.Time())
	} else {
		w.lowest.set(split, window.MaxTime)
	}
}

// Stamp returns a split's batch with its marks, in place of any that it had.
func (w *Watermarks) Stamp(split int, batch flow.Batch) flow.Batch {
	if w.Processing {
		batch.Marks, batch.Times = w.Idled(), make([]int64, batch.Len())
		for row := range batch.Times {
			batch.Times[row] = w.Current + 1
		}
		return batch
	}
	s := w.splits[split]
	s.silence, w.quiet, batch.Marks = 0, false, nil
	w.lowest.set(split, window.MaxTime)
	others := w.lowest.least()
	for row, t := range batch.Times {
		if !s.Observe(t) {
			w.Disorder = max(w.Disorder, s.Greatest-t)
		} else if next := min(s.Time(), others); next > w.Current && !w.AtEnd {
			w.Current, batch.Marks = next, append(batch.Marks, flow.Mark{Row: row + 1, Time: next})
		}
	}
	w.set(split, s)
	return batch
}

// Silent notes how long a split has kept the source waiting.
func (w *Watermarks) Silent(split int, silence time.Duration) {
	s := w.splits[split]
	s.silence = silence
	w.set(split, s)
}

// End notes that a split has no more rows.
func (w *Watermarks) End(split int) {
	s := w.splits[split]
	s.ended = true
	w.set(split, s)
}

// Idled returns the mark, if any, that follows from the clock and from the calls to Silent and End.
func (w *Watermarks) Idled() []flow.Mark {
	next := w.lowest.least()
	switch {
	case w.Processing:
		next = w.now().UnixMilli() - 1
	case w.AtEnd:
		return nil
	case w.counting == 0:
		next = w.drift()
	}
	if next <= w.Current {
		return nil
	}
	w.Current = next
	return []flow.Mark{{Time: next}}
}

// drift advances the watermark by the time for which every open split has been idle.
func (w *Watermarks) drift() int64 {
	shortest := time.Duration(-1)
	for _, s := range w.splits {
		if !s.ended && (shortest < 0 || s.silence < shortest) {
			shortest = s.silence
		}
	}
	if !w.quiet {
		w.quiet, w.quietFrom = true, w.Current
		// Splits that fall idle at one tick never took turns as the least.
		for _, s := range w.splits {
			if w.quietFrom == window.MinTime {
				w.quietFrom = s.Time()
			} else if w.Current == window.MinTime && s.Time() != window.MinTime {
				w.quietFrom = min(w.quietFrom, s.Time())
			}
		}
	}
	if shortest < 0 || w.quietFrom == window.MinTime {
		return w.Current
	}
	return w.quietFrom + (shortest - w.Idle).Milliseconds()
}

// Resume gives a split the greatest time that it had at a checkpoint.
func (w *Watermarks) Resume(split int, greatest int64) {
	s := w.splits[split]
	s.Greatest = greatest
	w.set(split, s)
}

// Save returns the watermark and, for a stream that has no splits of its own, its greatest time.
func (w *Watermarks) Save() []byte {
	return binary.AppendVarint(binary.AppendVarint(nil, w.Current), w.splits[0].Greatest)
}

// Load takes what Save gave.
func (w *Watermarks) Load(saved []byte) error {
	values := bytes.NewReader(saved)
	current, err := binary.ReadVarint(values)
	if err != nil {
		return err
	}
	w.Current = current
	if len(w.splits) > 1 {
		return nil
	}
	greatest, err := binary.ReadVarint(values)
	w.Resume(0, greatest)
	return err
}
