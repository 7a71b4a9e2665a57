package doubt

import (
	"fmt"
	"log/slog"
	"sync/atomic"
)

// A Use has a flag for each thing that a job does with a column. Giving the event time is none of them.
type Use uint8

// The uses.
const (
	Shown    Use = 1 << iota // it reaches an output
	Key                      // rows are grouped by it, or its distinct values count
	Computed                 // it is aggregated, compared, sorted by or given to a function
	Remote                   // that function is in another language, where 1 and 1.0 may act differently
	Refused                  // the job cannot start, and the column may be why
)

// Has reports whether u has any of some uses.
func (u Use) Has(uses Use) bool { return u&uses != 0 }

// A Column is what all the splits of a source share about one of its columns. Any goroutine may use it.
type Column struct {
	Use
	Keys
	// HadIntegers is set once a batch has had the column as whole numbers.
	HadIntegers atomic.Bool
	// Long is one of those that has more digits than a float holds, or 0.
	Long atomic.Int64
	told atomic.Uint32
}

// NoteIntegers sets HadIntegers and Long.
func (c *Column) NoteIntegers(values []int64) {
	const exactInFloat = 1 << 53
	c.HadIntegers.Store(true)
	if c.Long.Load() != 0 {
		return
	}
	for _, value := range values {
		if uint64(value+exactInFloat) > 2*exactInFloat {
			c.Long.Store(value)
			return
		}
	}
}

// Unknown returns columns of which any use is possible, but that as a key.
func Unknown(count int) []*Column {
	columns := make([]*Column, count)
	for i := range columns {
		columns[i] = &Column{Use: Shown | Computed}
	}
	return columns
}

// Warn tells of a doubt, unless the column has had one on its topic. It reports whether it did.
func (c *Column) Warn(logger *slog.Logger, place, name string, d Doubt) bool {
	flag := uint32(1) << d.Topic
	if c.told.Or(flag)&flag != 0 {
		return false
	}
	logger.Warn(d.Warning(place, fmt.Sprintf("column %q", name)))
	return true
}

// IsTold reports whether the column has had a warning on a topic.
func (c *Column) IsTold(topic Topic) bool { return c.told.Load()&(1<<topic) != 0 }

// A Doubter is a split that guesses at its columns.
type Doubter interface {
	// Doubt comes before Project, with an entry for each column.
	Doubt(columns []*Column)
}
