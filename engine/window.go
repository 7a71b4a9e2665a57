package engine

import (
	"time"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/operator/windowing"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/window"
)

// A WindowedStream is a stream divided into windows.
type WindowedStream struct {
	input  Stream
	window windowing.Window
}

// Window divides the rows of each key into windows.
func (s Stream) Window(assigner window.Assigner, options ...WindowOption) WindowedStream {
	windowed := s.WindowAll(assigner, options...)
	windowed.window.Keyed = true
	return windowed
}

// WindowAll divides all the rows into windows, whatever their keys.
func (s Stream) WindowAll(assigner window.Assigner, options ...WindowOption) WindowedStream {
	windowed := WindowedStream{s, windowing.Window{Assigner: assigner}}
	windowed.window.ByClock = plan.Handle(s).HasProcessingTime()
	for _, option := range options {
		if option.apply != nil {
			option.apply(&windowed.window)
		}
	}
	return windowed
}

// A WindowOption adjusts when windows fire.
type WindowOption struct{ apply func(*windowing.Window) }

// Trigger replaces the window's own rule for firing. Package bridge gives one that is written in Python.
func Trigger(trigger window.Trigger) WindowOption {
	return WindowOption{func(w *windowing.Window) { w.Trigger = trigger }}
}

// Lateness keeps a window for d after it is finished. A row that joins it then fires it again.
func Lateness(d time.Duration) WindowOption {
	return WindowOption{func(w *windowing.Window) { w.Lateness = d }}
}

// WithTiming adds the column "timing" after the window's bounds: "early", "on_time" or "late".
func WithTiming() WindowOption {
	return WindowOption{func(w *windowing.Window) { w.Timing = true }}
}

// Aggregate gives a row for each firing: the key columns, window_start and window_end (unless the
// window is a count or global one), and a column for each aggregate.
func (w WindowedStream) Aggregate(aggregates ...aggregate.Spec) Results {
	w.window.Specs = aggregates
	return Results{w.input.then(w.window.Operator())}
}

// Process passes each firing to a window function, and gives a row for each value that it returns,
// with the column "result" in place of the aggregates. The function gets their result or, if there
// are none, the window's rows.
func (w WindowedStream) Process(function aggregate.WindowSpec, aggregates ...aggregate.Spec) Results {
	w.window.WindowFunction = &function
	return w.Aggregate(aggregates...)
}

// Results is the output of a window. Each row has the time of its window's last millisecond, so it
// can be keyed and windowed again.
type Results struct{ Stream }

// Named is [Stream.Named] for the window.
func (r Results) Named(name string) Results { return Results{r.Stream.Named(name)} }

// Late returns the input rows that came too late for every window.
func (r Results) Late() Stream { return Stream(plan.Handle(r.Stream).Port(windowing.LatePort)) }

// SideOutput returns the values that the window function sends to the named output, in rows like
// those of its results.
func (r Results) SideOutput(name string) Stream {
	return Stream(plan.Handle(r.Stream).Port(windowing.SidePort + name))
}
