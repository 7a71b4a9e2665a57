package schedule

import (
	"fmt"
	"time"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/operator/windowing/remote"
	"github.com/transom/transom/internal/processing"
	"github.com/transom/transom/window"
)

// A chain follows the timers of one event, to find those that set each other for ever.
type chain struct {
	position int64
	// time and order are those of the furthest among them.
	time, order  int64
	roots, links int64
	// stopSeen is zero until a link comes after the call to stop.
	stopSeen time.Time
}

// note returns a failure for a decision that is one link too many. A link that moves a time window's timers forward
// does not count, since that window's end will come.
func (c *chain) note(decision *remote.Decision, trigger *Remote) *aggregate.Error {
	if decision.Cause == remote.ByRow {
		return nil
	}
	if decision.Position != c.position || c.roots == 0 {
		*c = chain{position: decision.Position, time: window.MinTime}
	}
	isBehind := decision.Time < c.time || decision.Time == c.time && decision.Order <= c.order
	if !isBehind {
		c.time = decision.Time
		c.order = decision.Order
	}
	if !decision.IsChained {
		c.roots++
		return nil
	}
	if !isBehind && trigger.Plan.Windows != window.KindGlobal {
		return nil
	}
	c.links++
	var outcome string
	switch {
	case c.links-processing.ChainedPerTimer*c.roots > trigger.ChainedTimers:
		outcome = fmt.Sprintf("at the end of the input the watermark is 2**63 - 1, so set no timer then, or raise %s if the chain does end", setting.MaxChainedTimers)
	case c.holdsUp(trigger.Stop):
		outcome = "the run was to stop, and has given up on them"
	default:
		return nil
	}
	method := "on_event_time"
	if decision.Cause == remote.ByClock {
		method = "on_processing_time"
	}
	err := fmt.Errorf("timers keep setting timers that are already due, and %d have fired in one advance of time; %s", c.roots+c.links, outcome)
	return &aggregate.Error{Function: trigger.Label, Method: method, Err: err}
}

// holdsUp reports whether the chain has gone on for too long since stop was closed.
func (c *chain) holdsUp(stop <-chan struct{}) bool {
	select {
	case <-stop:
	default:
		return false
	}
	if c.stopSeen.IsZero() {
		c.stopSeen = time.Now()
	}
	return time.Since(c.stopSeen) > processing.StopPatience
}
