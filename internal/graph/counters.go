package graph

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

// Fates counts what became of the input's rows.
type Fates struct{ Added, Used, Filtered, Late atomic.Int64 }

// Counters describe a run while it goes on.
type Counters struct {
	Fates
	In, Rejected, Out atomic.Int64
	// Disorder is the furthest that a row has been behind its split, in milliseconds.
	Disorder atomic.Int64

	mutex sync.Mutex
	spent map[string]time.Duration
}

// Spend adds to the time of a task.
func (c *Counters) Spend(task string, spent time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.spent == nil {
		c.spent = map[string]time.Duration{}
	}
	c.spent[task] += spent
}

// Spent returns the time of each task.
func (c *Counters) Spent() map[string]time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return maps.Clone(c.spent)
}
