package process

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/transom/transom/internal/advice/setting"
)

// A chain counts the timers of one advance.
type chain struct {
	fired, allowed int64
	// overdueSince is zero until a timer fires after the plan is overdue.
	overdueSince time.Time
}

// check returns the reason to fire no more timers, or nil.
func (c *chain) check(overdue context.Context) error {
	switch {
	case c.fired == c.allowed:
		return endlessChain(c.fired)
	case overdue.Err() == nil:
	case c.overdueSince.IsZero():
		c.overdueSince = time.Now()
	case time.Since(c.overdueSince) > time.Second:
		return errors.New("its timers were still firing long after the stop; look for one that always sets another")
	}
	return nil
}

func endlessChain(count int64) error {
	return fmt.Errorf("timers keep setting timers that are already due, and %d have fired in one advance of time; "+
		"set each for a later time, and none at the end of the input, when the watermark is window.MaxTime; or raise %s if the chain does end", count, setting.MaxChainedTimers)
}
