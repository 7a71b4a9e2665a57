package window

import (
	"errors"
	"fmt"
	"time"
)

// A Trigger decides when a window fires. It replaces the window's own rule, so one that should
// also fire at the window's end must set a timer for it. One Trigger serves every key and window,
// and keeps what it must remember in the TriggerState. If it has a method Validate() error, the
// engine calls that before the first row.
type Trigger interface {
	// OnRow is called after a row with the given time has joined the window.
	OnRow(c *TriggerContext, time int64) Action
	// OnTimer is called when an advance of the watermark reaches the timer, which is then unset.
	OnTimer(c *TriggerContext, time int64) Action
	// OnMerge is called when sessions join or one grows, before OnRow. The context starts with an
	// empty state, and is given each earlier session's state in turn.
	OnMerge(c *TriggerContext, earlier TriggerState)
}

// A TriggerContext is a trigger's view of one window of one key, valid during a call.
type TriggerContext struct {
	Window    Window
	Watermark int64
	TriggerState
}

// Finished reports whether the watermark has reached the window's end.
func (c *TriggerContext) Finished() bool { return c.Window.Last() <= c.Watermark }

// TriggerState is what a trigger remembers about one window of one key. It starts as zero.
type TriggerState struct {
	// Count and Value are the trigger's to use.
	Count, Value int64
	// Timer is when OnTimer is due, if TimerSet.
	Timer    int64
	TimerSet bool
}

// SetTimer asks for OnTimer at an event time, in place of any earlier request. Within OnTimer,
// the time must be later than the one that has just come.
func (s *TriggerState) SetTimer(time int64) {
	s.Timer = time
	s.TimerSet = true
}

// An Action is a trigger's decision.
type Action uint8

// The actions. A window with no rows emits nothing when it fires.
const (
	Continue     Action = 0
	Fire         Action = 1 // emit the window's result and keep its rows
	Purge        Action = 2 // drop the window's rows
	FireAndPurge        = Fire | Purge
)

// WatermarkTrigger returns the trigger that time windows have by default. It fires when the
// watermark reaches the window's end, and again for each row that joins after that.
func WatermarkTrigger() Trigger { return watermarkTrigger{} }

type watermarkTrigger struct{}

func (watermarkTrigger) OnRow(c *TriggerContext, _ int64) Action {
	if c.Finished() {
		return Fire
	}
	c.SetTimer(c.Window.Last())
	return Continue
}

func (watermarkTrigger) OnTimer(*TriggerContext, int64) Action { return Fire }
func (watermarkTrigger) OnMerge(*TriggerContext, TriggerState) {}

// CountTrigger fires after every n rows, and not at the window's end. Joined sessions add up their counts.
func CountTrigger(n int64) Trigger { return countTrigger(n) }

type countTrigger int64

func (n countTrigger) Validate() error {
	if n <= 0 {
		return fmt.Errorf("a count trigger's count must be greater than zero, not %d", n)
	}
	return nil
}

func (n countTrigger) OnRow(c *TriggerContext, _ int64) Action {
	c.Count++
	if c.Count < int64(n) {
		return Continue
	}
	c.Count = 0
	return Fire
}

func (countTrigger) OnTimer(*TriggerContext, int64) Action           { return Continue }
func (countTrigger) OnMerge(c *TriggerContext, earlier TriggerState) { c.Count += earlier.Count }

// ContinuousTrigger fires at each multiple of interval in event time, from the window's first row
// on, and at the window's end. A global window fires once more when the input ends.
func ContinuousTrigger(interval time.Duration) Trigger { return continuousTrigger(interval) }

// continuousTrigger keeps its next firing in Value, and sets Count to 1 once it has one.
type continuousTrigger time.Duration

func (t continuousTrigger) Validate() error { return checkSpan("trigger interval", time.Duration(t)) }

func (t continuousTrigger) OnRow(c *TriggerContext, time int64) Action {
	if c.Finished() {
		return Fire
	}
	if c.Count == 0 {
		t.scheduleAfter(c, time)
	}
	return Continue
}

func (t continuousTrigger) OnTimer(c *TriggerContext, time int64) Action {
	endless := c.Window.End == MaxTime && c.Watermark == MaxTime
	if time < c.Window.Last() && !endless {
		t.schedule(c, time)
	}
	return Fire
}

func (continuousTrigger) OnMerge(c *TriggerContext, earlier TriggerState) {
	if earlier.Count != 0 && (c.Count == 0 || earlier.Value < c.Value) {
		c.Count = 1
		c.Value = earlier.Value
		c.SetTimer(c.Value)
	}
}

func (t continuousTrigger) scheduleAfter(c *TriggerContext, rowTime int64) {
	t.schedule(c, grid{spacing: time.Duration(t)}.floor(rowTime))
}

func (t continuousTrigger) schedule(c *TriggerContext, previous int64) {
	c.Count = 1
	c.Value = t.next(previous, c.Window.Last())
	c.SetTimer(c.Value)
}

// next returns the firing after previous in a window whose last millisecond is last.
func (t continuousTrigger) next(previous, last int64) int64 {
	interval := time.Duration(t).Milliseconds()
	if previous > MaxTime-interval {
		return last
	}
	return min(previous+interval, last)
}

// sleep passes over the firings of a window that has been emptied, which would emit nothing. Value
// stays behind the timer, to keep their rhythm.
func (continuousTrigger) sleep(c *TriggerContext, now int64) {
	c.Value = now
	if c.TimerSet {
		c.SetTimer(c.Window.Last())
	}
}

// wake sets the timer of a sleeping window to its first firing after the watermark.
func (t continuousTrigger) wake(s *TriggerState, watermark int64) {
	if !s.TimerSet || s.Value >= s.Timer {
		return
	}
	sincePrevious := modulo(watermark-s.Value, time.Duration(t).Milliseconds())
	s.Value = t.next(watermark-sincePrevious, s.Timer)
	s.SetTimer(s.Value)
}

// Purging makes a trigger drop the window's rows each time it fires.
func Purging(trigger Trigger) Trigger { return purging{trigger} }

type purging struct{ Trigger }

// Purges lets the engine find a trigger that runs outside Go.
func (p purging) Purges() Trigger { return p.Trigger }

func (p purging) Validate() error {
	if p.Trigger == nil {
		return errors.New("a purging trigger needs a trigger to wrap")
	}
	if inner, ok := p.Trigger.(interface{ Validate() error }); ok {
		return inner.Validate()
	}
	return nil
}

func (p purging) OnRow(c *TriggerContext, time int64) Action {
	if continuous, ok := p.Trigger.(continuousTrigger); ok {
		continuous.wake(&c.TriggerState, c.Watermark)
	}
	return purgeOnFire(p.Trigger.OnRow(c, time))
}

func (p purging) OnTimer(c *TriggerContext, time int64) Action {
	action := p.Trigger.OnTimer(c, time)
	if continuous, ok := p.Trigger.(continuousTrigger); ok {
		continuous.sleep(c, time)
	}
	return purgeOnFire(action)
}

func (p purging) OnMerge(c *TriggerContext, earlier TriggerState) {
	if continuous, ok := p.Trigger.(continuousTrigger); ok {
		continuous.wake(&earlier, c.Watermark)
	}
	p.Trigger.OnMerge(c, earlier)
}

func purgeOnFire(action Action) Action {
	if action&Fire != 0 {
		return FireAndPurge
	}
	return action
}

func (watermarkTrigger) String() string    { return "watermark" }
func (n countTrigger) String() string      { return fmt.Sprintf("count:%d", int64(n)) }
func (t continuousTrigger) String() string { return "every:" + time.Duration(t).String() }

func (p purging) String() string {
	if named, ok := p.Trigger.(fmt.Stringer); ok {
		return "purging " + named.String()
	}
	return fmt.Sprintf("purging %T", p.Trigger)
}
