package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/row"
)

// EventTime takes each row's time from a column of timestamps, text or epoch numbers.
//
// After each row the watermark is the greatest time so far, less [OutOfOrder], less 1 ms. Each split
// of the source has its own, and the least counts.
func (s Stream) EventTime(column string, options ...TimeOption) Stream {
	return s.timed(options, func(t row.Time) operator.Spec { return t.Column(column) })
}

// EventTimeFunc is EventTime with the time that a function gives.
func (s Stream) EventTimeFunc(function transform.Spec, options ...TimeOption) Stream {
	return s.timed(options, func(t row.Time) operator.Spec { return t.Function(function) })
}

// ProcessingTime gives each row the time at which it arrives, by the run's [Clock]. For an [Inbox], that is when it was accepted.
func (s Stream) ProcessingTime() Stream { return s.then(row.ProcessingTime()) }

func (s Stream) timed(options []TimeOption, describe func(row.Time) operator.Spec) Stream {
	var settings row.Time
	for _, option := range options {
		if err := option.apply(&settings); err != nil {
			return s.then(operator.Fail(err))
		}
	}
	return s.then(describe(settings))
}

// A TimeOption adjusts how times are read, or how the watermark follows them.
type TimeOption struct{ apply func(*row.Time) error }

// OutOfOrder says how far a row may be behind the greatest time before it. The default is 0.
func OutOfOrder(bound time.Duration) TimeOption {
	return TimeOption{func(t *row.Time) error {
		t.Bound = bound.Milliseconds()
		return notNegative("the out-of-order bound", bound)
	}}
}

// Unsorted holds every window open until the input ends, so that no row is late. Memory then grows
// with the number of windows.
func Unsorted() TimeOption {
	return TimeOption{func(t *row.Time) error { t.AtEnd = true; return nil }}
}

// IdleTimeout stops a live split from holding back the watermark once it has been silent for d.
// While every split is idle, the watermark advances with the clock.
func IdleTimeout(d time.Duration) TimeOption {
	return TimeOption{func(t *row.Time) error {
		t.Idle = d
		return notNegative("the idle timeout", d)
	}}
}

// MaxAhead makes a time more than d ahead of the clock a bad row, which would otherwise make every
// later row late.
func MaxAhead(d time.Duration) TimeOption {
	return TimeOption{func(t *row.Time) error {
		t.MaxAhead = d
		return notNegative("the limit on times ahead of the clock", d)
	}}
}

// TimeUnit gives the unit of epoch numbers: a second, millisecond (the default), microsecond or nanosecond.
func TimeUnit(unit time.Duration) TimeOption {
	return TimeOption{func(t *row.Time) error {
		t.Unit = unit
		if !slices.Contains([]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}, unit) {
			return fmt.Errorf("the time unit is %s; it must be 1s, 1ms, 1µs or 1ns", unit)
		}
		return nil
	}}
}

// TimeZone applies to times that carry no zone. The default is UTC.
func TimeZone(zone *time.Location) TimeOption {
	return TimeOption{func(t *row.Time) error { t.Parser.Zone = zone; return nil }}
}

// TimeFormat says how times are spelt: "day-first", "month-first", a strptime pattern such as
// "%d/%m/%Y %H:%M", or a Go layout. The default accepts any spelling that is not ambiguous. A
// pattern of digits alone, such as "%Y%m%d", also reads a column of numbers.
func TimeFormat(format string) TimeOption {
	return TimeOption{func(t *row.Time) error {
		t.Parser.Layout = format
		t.Parser.Settings = setting.EventTimes
		return t.Parser.Check()
	}}
}

func notNegative(what string, d time.Duration) error {
	if d < 0 {
		return fmt.Errorf("%s is %s; it cannot be negative", what, d)
	}
	return nil
}
