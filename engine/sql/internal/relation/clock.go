package relation

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/transom/transom/engine/sql/internal/expr"
	"github.com/transom/transom/engine/sql/internal/wallclock"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/operator"
)

// A Clock is the local time zone of one query.
type Clock struct {
	Zone *time.Location
	// IsChosen is set unless Zone is UTC by default.
	IsChosen bool
	// Input is the zone that the table's times were read in, or nil.
	Input *time.Location

	warned sync.Once
}

// isDoubtful reports whether the user may take the input's zone for the query's.
func (c *Clock) isDoubtful() bool { return !c.IsChosen && c.Input.String() != time.UTC.String() }

// inputZone is that of the table's times that carry none, apart from the event time. It is nil if they are taken as UTC.
func (c *Clock) inputZone() *time.Location {
	zone := cmp.Or(c.Input, c.Zone)
	if !c.IsChosen || c.Zone == time.UTC && zone.String() == time.UTC.String() {
		return nil
	}
	return zone
}

func (c *Clock) context(env operator.Env) expr.Context {
	warn := func(message string) { env.Host.Logger.Warn(message) }
	return expr.Context{Zone: c.Zone, InputZone: c.inputZone(), Micros: env.FirstRelease, Warn: warn}
}

// read is called for what depends on the zone.
func (c *Clock) read(env operator.Env) {
	if !c.isDoubtful() {
		return
	}
	c.warned.Do(func() {
		env.Host.Logger.Warn(fmt.Sprintf("the input's times are read in %s, but this query's days and hours are those of UTC; for that zone's, add %s",
			c.Input, setting.LocalTimeZone.With(c.Input.String())))
	})
}

// lay is read for windows, which may be nil.
func (c *Clock) lay(env operator.Env, grid wallclock.Grid) {
	if grid != nil && c.isDoubtful() && wallclock.Moves(grid, c.Input, env.Host.Now().Year()) {
		c.read(env)
	}
}
