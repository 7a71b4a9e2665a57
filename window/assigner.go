package window

import (
	"cmp"
	"fmt"
	"time"
)

// An Assigner decides which windows a row belongs to. If it has a method String, a checkpoint
// resumes only under the same text. If it has a method Overlap() int64, which gives the most windows
// that one row can belong to, the engine holds that against its limit before the first row.
//
// One of KindCount needs a method Size() int64, the number of rows that fill a window. One of
// KindSession gives each row one window. A window of time must end after it starts.
type Assigner interface {
	// Kind says what the windows' bounds mean.
	Kind() Kind
	// Validate reports a mistake in the assigner's settings. The engine calls it before Assign.
	Validate() error
	// Assign appends the windows of the row at a position, latest start first. The position is the
	// row's time or, for count windows, the number of rows that its key has had before it.
	Assign(windows []Window, position int64) []Window
	// Disjoint reports whether all the positions in a window belong to that window alone.
	Disjoint() bool
}

// An Option adjusts tumbling, sliding or cumulate windows.
type Option func(*grid)

// Offset shifts the windows' starts, which are otherwise multiples of their spacing from the epoch.
func Offset(d time.Duration) Option { return func(g *grid) { g.offset = d } }

// grid is a series of evenly spaced starts.
type grid struct {
	spacing, offset time.Duration
}

func newGrid(spacing time.Duration, options []Option) grid {
	g := grid{spacing: spacing}
	for _, option := range options {
		option(&g)
	}
	return g
}

// floor returns the last start at or before t.
func (g grid) floor(t int64) int64 {
	return t - modulo(t-g.offset.Milliseconds(), g.spacing.Milliseconds())
}

func (g grid) shift() string {
	if g.offset == 0 {
		return ""
	}
	return " offset " + g.offset.String()
}

func modulo(a, b int64) int64 {
	r := a % b
	if r < 0 {
		return r + b
	}
	return r
}

// Tumbling returns windows of one size, each starting where the last one ends.
func Tumbling(size time.Duration, options ...Option) Assigner {
	return Sliding(size, size, options...)
}

// Sliding returns windows of one size that start every slide. If the slide is the greater, rows
// between windows belong to none.
func Sliding(size, slide time.Duration, options ...Option) Assigner {
	return sliding{size, newGrid(slide, options)}
}

type sliding struct {
	size time.Duration
	grid
}

func (sliding) Kind() Kind       { return KindTime }
func (s sliding) Disjoint() bool { return s.size <= s.spacing }

func (s sliding) Validate() error {
	return cmp.Or(checkSpan("window size", s.size), checkSpan("window slide", s.spacing), checkWhole("window offset", s.offset))
}

func (s sliding) Overlap() int64 { return int64((s.size-1)/s.spacing) + 1 }

func (s sliding) String() string {
	if s.size == s.spacing {
		return fmt.Sprintf("tumbling:%s%s", s.size, s.shift())
	}
	return fmt.Sprintf("sliding:%s/%s%s", s.size, s.spacing, s.shift())
}

func (s sliding) Assign(windows []Window, t int64) []Window {
	size, slide := s.size.Milliseconds(), s.spacing.Milliseconds()
	for start := s.floor(t); start > t-size; start -= slide {
		windows = append(windows, Window{start, start + size})
	}
	return windows
}

// Cumulate returns windows that share a start and grow by step until they reach size, when the
// next series starts.
func Cumulate(size, step time.Duration, options ...Option) Assigner {
	return cumulate{step, newGrid(size, options)}
}

type cumulate struct {
	step time.Duration
	grid
}

func (cumulate) Kind() Kind     { return KindTime }
func (cumulate) Disjoint() bool { return false }

func (c cumulate) Validate() error {
	if err := cmp.Or(checkSpan("window size", c.spacing), checkSpan("window step", c.step), checkWhole("window offset", c.offset)); err != nil {
		return err
	}
	if c.spacing%c.step != 0 {
		return fmt.Errorf("a cumulate window's size (%s) must be a multiple of its step (%s)", c.spacing, c.step)
	}
	return nil
}

func (c cumulate) Overlap() int64 { return int64(c.spacing / c.step) }
func (c cumulate) String() string {
	return fmt.Sprintf("cumulate:%s/%s%s", c.spacing, c.step, c.shift())
}

func (c cumulate) Assign(windows []Window, t int64) []Window {
	start := c.floor(t)
	step := c.step.Milliseconds()
	for size := (t-start)/step*step + step; size <= c.spacing.Milliseconds(); size += step {
		windows = append(windows, Window{start, start + size})
	}
	return windows
}

// Global returns one window for each key. It never ends, so only a trigger fires it.
func Global() Assigner { return global{} }

type global struct{}

func (global) Kind() Kind      { return KindGlobal }
func (global) Validate() error { return nil }
func (global) Disjoint() bool  { return true }
func (global) String() string  { return "global" }

func (global) Assign(windows []Window, _ int64) []Window {
	return append(windows, Window{MinTime, MaxTime})
}

func checkSpan(what string, d time.Duration) error {
	if d <= 0 {
		return fmt.Errorf("the %s must be greater than zero, not %s", what, d)
	}
	return checkWhole(what, d)
}

func checkWhole(what string, d time.Duration) error {
	if d%time.Millisecond != 0 {
		return fmt.Errorf("the %s must be a whole number of milliseconds, not %s", what, d)
	}
	return nil
}

// A Paned assigner has overlapping windows that are made of shared pieces, the panes.
type Paned interface {
	// Pane returns the span around t whose times all belong to the same windows.
	Pane(t int64) Window
}

func (s sliding) Pane(t int64) Window {
	size, slide := s.size.Milliseconds(), s.spacing.Milliseconds()
	// Between two starts lies at most one end.
	start := s.floor(t)
	if end := start + size%slide; t >= end {
		return Window{end, start + slide}
	}
	return Window{start, start + size%slide}
}

// Ends gives the ends of the windows that hold t, which are step apart. With Ending, it lets the
// engine reach a few of them without listing them all.
func (s sliding) Ends(t int64) (first, last, step int64) {
	step = s.spacing.Milliseconds()
	last = s.floor(t) + s.size.Milliseconds()
	return last - (last-1-t)/step*step, last, step
}

func (s sliding) Ending(end int64) Window { return Window{end - s.size.Milliseconds(), end} }

func (c cumulate) Ends(t int64) (first, last, step int64) {
	return c.Pane(t).End, c.floor(t) + c.spacing.Milliseconds(), c.step.Milliseconds()
}

func (c cumulate) Ending(end int64) Window { return Window{c.floor(end - 1), end} }

func (c cumulate) Pane(t int64) Window {
	start := grid{c.step, c.offset}.floor(t)
	return Window{start, start + c.step.Milliseconds()}
}
