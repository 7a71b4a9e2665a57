// Package window decides which windows a row belongs to and when they fire. It is arithmetic on
// time alone. Times are milliseconds since the Unix epoch.
//
// # Windows
//
// By time: [Tumbling], [Sliding] and [Cumulate], which an [Offset] shifts. By the calendar: [Days], [Weeks] and
// [Months]. By gaps: [Session] and [DynamicSession]. By rows: [Count] and [SlidingCount]. [Global] never ends.
// A window function is told its [Window], and the [Timing] of the firing.
//
// # Triggers
//
// [WatermarkTrigger], [CountTrigger] or [ContinuousTrigger] replaces a window's own rule for firing, and [Purging]
// empties the window each time.
//
// # For authors of windows and triggers
//
// A new window is an [Assigner] of some [Kind], and is also [Paned] if its windows overlap. A new [Trigger] keeps a
// [TriggerState] in its [TriggerContext], and returns an [Action]. [Watermark] is the arithmetic of event time's
// progress, from [MinTime] to [MaxTime].
package window

import (
	"fmt"
	"math"
	"time"
)

// The watermark is MinTime before the first row and MaxTime after the last.
const (
	MinTime int64 = math.MinInt64
	MaxTime int64 = math.MaxInt64
)

// A Window is the span of time [Start, End). A key's count window number n is [n, n+1), and the
// global window is [MinTime, MaxTime).
type Window struct {
	Start, End int64
}

// Last returns the last millisecond of the window. The window is finished when the watermark reaches it.
func (w Window) Last() int64 { return w.End - 1 }

// StartTime returns Start in UTC.
func (w Window) StartTime() time.Time { return time.UnixMilli(w.Start).UTC() }

// EndTime returns End in UTC.
func (w Window) EndTime() time.Time { return time.UnixMilli(w.End).UTC() }

// Touches reports whether two sessions overlap or meet, and so become one.
func (w Window) Touches(other Window) bool { return w.Start <= other.End && other.Start <= w.End }

// Cover returns the smallest window that holds both.
func (w Window) Cover(other Window) Window {
	return Window{min(w.Start, other.Start), max(w.End, other.End)}
}

// Kind says what a window's bounds mean.
type Kind uint8

// The kinds of window.
const (
	KindTime    Kind = iota // fixed spans of time
	KindSession             // spans of time that merge when they touch
	KindCount               // numbered runs of a key's rows
	KindGlobal              // one window for each key, with no end
)

// Timed reports whether windows of this kind have bounds in time.
func (k Kind) Timed() bool { return k == KindTime || k == KindSession }

// Describe writes a window of this kind for a person to read.
func (k Kind) Describe(w Window) string {
	switch k {
	case KindCount:
		return fmt.Sprintf("number %d", w.Start)
	case KindGlobal:
		return "global"
	default:
		return fmt.Sprintf("[%s, %s)", w.StartTime().Format(time.RFC3339Nano), w.EndTime().Format(time.RFC3339Nano))
	}
}

// Timing places a firing relative to the end of its window.
type Timing uint8

// The timings of a firing.
const (
	OnTime Timing = iota // the watermark reached the window's end, or a count window filled
	Early                // a trigger fired before that
	Late                 // a row joined a window that was already finished
)

// String returns "on_time", "early" or "late".
func (t Timing) String() string { return [...]string{"on_time", "early", "late"}[t] }
