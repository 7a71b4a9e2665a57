// Package sql runs queries in Flink's dialect over streams, as text or as a chain of calls.
//
//	catalog := sql.NewCatalog().
//		Table("sensor", engine.From(file.Source("readings.csv"))).
//		Aggregate("avgTemp", py.Aggregate("udafs.py:AvgTemp"))
//	err := catalog.Query("SELECT id, avgTemp(temp) AS avgtemp FROM sensor GROUP BY id").
//		RetractStream().To(file.Stdout()).Run(ctx)
//
// As in package engine, mistakes are reported by Run, before the first row flows.
//
// # Queries
//
// [NewCatalog] gives a [Catalog], which names streams and functions: [Catalog.Table], [Catalog.Aggregate] and
// [Catalog.Function]. [Catalog.Query] reads SQL, and [Catalog.From] starts a chain of calls. Either gives a [Table].
//
// # Results
//
// [Table.Final] gives the rows once the input has ended. [Table.RetractStream] and [Table.UpsertStream] give each
// change as it comes. [Table.Explain] shows the steps.
package sql

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/sql/internal/planner"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/plan"
)

// A Catalog names tables and functions. Its methods that register return the catalog itself.
// Names match in any letter case, and a registered function hides a built-in.
type Catalog struct{ names planner.Catalog }

// NewCatalog returns a catalog that has only the built-in functions.
func NewCatalog() *Catalog {
	return &Catalog{planner.Catalog{Tables: map[string]plan.Handle{}, Aggregates: map[string]aggregate.Spec{}, Functions: map[string]transform.Spec{}}}
}

// Table registers a stream. Windows and OVER need it to have event times. If a column gave them, it
// is a timestamp in queries; otherwise write rowtime where a window asks for the time.
func (c *Catalog) Table(name string, rows engine.Stream) *Catalog {
	c.names.Tables[name] = plan.Handle(rows)
	return c
}

// Aggregate registers an aggregate of either language and style. Each call gives it its arguments.
func (c *Catalog) Aggregate(name string, function aggregate.Spec) *Catalog {
	c.names.Aggregates[strings.ToUpper(name)] = function
	c.names.Names = append(c.names.Names, name)
	return c
}

// Function registers a scalar function. A Go function takes several arguments as a struct.
func (c *Catalog) Function(name string, function transform.Spec) *Catalog {
	c.names.Functions[strings.ToUpper(name)] = function
	c.names.Names = append(c.names.Names, name)
	return c
}

// StateTTL makes a GROUP BY with no window forget a key that has had no row for d, by the run's
// clock. The key's last result stands, and its next row starts a new group.
func (c *Catalog) StateTTL(d time.Duration) *Catalog {
	c.names.TTL = d
	return c
}

// LocalTimeZone sets the zone in which queries read, show and take apart times, and in which windows of
// a day start at midnight, as Flink's table.local-time-zone does. The default is UTC, and so is nil.
func (c *Catalog) LocalTimeZone(zone *time.Location) *Catalog {
	c.names.Zone = zone
	if zone != nil && zone.String() == "UTC" {
		c.names.Zone = time.UTC
	}
	return c
}

// InputTimeZone names the zone that the tables' event times were read in. With a LocalTimeZone, which is its default,
// their other times without a zone are read in it too. Without one, a query draws a warning if that could matter.
func (c *Catalog) InputTimeZone(zone *time.Location) *Catalog {
	c.names.InputZone = zone
	return c
}

// snapshot keeps later registrations from changing a table.
func (c *Catalog) snapshot() planner.Catalog {
	names := c.names
	names.Tables = maps.Clone(names.Tables)
	names.Aggregates = maps.Clone(names.Aggregates)
	names.Functions = maps.Clone(names.Functions)
	names.Names = slices.Clone(names.Names)
	return names
}
