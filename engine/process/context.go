package process

import (
	"time"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/timers"
)

// A Domain is the kind of time that a timer waits for.
type Domain uint8

// A timer of EventTime waits for the watermark, and one of ProcessingTime for the run's clock.
const (
	EventTime Domain = iota
	ProcessingTime
)

// A Context describes one call for a row or a timer. It is valid during the call. Times are in epoch milliseconds.
type Context struct {
	// Time is that of the row or the timer. It is window.MinTime for a row of a stream with no times.
	Time int64
	// Watermark is window.MinTime before the first, and window.MaxTime at the end of the input.
	Watermark int64
	// Now is the run's clock.
	Now time.Time

	slot      aggregate.Slot
	order     uint64
	state     *store
	timers    [ProcessingTime + 1]timers.Several
	hasTimers bool
	sent      []sideValue
}

type sideValue struct {
	output string
	value  any
}

// SetTimer has the function called for this key once the watermark or the clock has reached a time.
// A key has one timer for each domain and time, however often it is set.
func (c *Context) SetTimer(domain Domain, time int64) {
	if !c.hasTimers {
		panic("it sets a timer, and was given no function for timers")
	}
	c.timers[domain].Add(timers.Timer{Owner: c.slot, Time: time, Order: c.order})
}

// DeleteTimer removes one of the key's timers, if it is set.
func (c *Context) DeleteTimer(domain Domain, time int64) { c.timers[domain].Delete(c.slot, time) }

// Output sends a value to a side output. It does nothing if the job does not read that output.
func (c *Context) Output(name string, value any) { c.sent = append(c.sent, sideValue{name, value}) }

func (c *Context) isEmpty(slot aggregate.Slot) bool {
	return !c.state.has(slot) && !c.timers[EventTime].Has(slot) && !c.timers[ProcessingTime].Has(slot)
}
