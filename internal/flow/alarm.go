package flow

import (
	"math"
	"sync/atomic"
	"time"
)

// Never is the time of an Alarm that is off.
const Never = math.MaxInt64

// An Alarm says when, by the run's clock, an operator next has work that no row brings. A source then sends a Tick,
// so that the work has its place among the rows and the barriers. Any goroutine may call its methods.
type Alarm struct{ due atomic.Int64 }

// NewAlarm returns one that is off.
func NewAlarm() *Alarm {
	a := &Alarm{}
	a.Set(Never)
	return a
}

// Set takes a time in epoch milliseconds, in place of any other. It does nothing to a nil Alarm.
func (a *Alarm) Set(due int64) {
	if a != nil {
		a.due.Store(due)
	}
}

// IsDue is Ring, but leaves the alarm as it is.
func (a *Alarm) IsDue(now time.Time) bool { return a.due.Load() <= now.UnixMilli() }

// Ring reports whether the alarm is due, and if so turns it off. The operator sets it again after the Tick.
func (a *Alarm) Ring(now time.Time) bool {
	due := a.due.Load()
	return due <= now.UnixMilli() && a.due.CompareAndSwap(due, Never)
}
