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

	LiveWindows, Restarts atomic.Int64

	mutex sync.Mutex
	held  Tallies
}

// Tallies are the counters that have names.
type Tallies struct {
	Spent   map[string]time.Duration
	Splits  map[string]SplitReport
	Counted map[[2]string]int64 // by function and name
	Workers map[int]int64       // bytes, by shard
	// Saved holds the latest checkpoint of each run, by its first split.
	Saved map[string]Saved
}

// A SplitReport says how far a split is.
type SplitReport struct{ Watermark, Lag int64 }

// Saved describes a checkpoint.
type Saved struct {
	Taken time.Time
	Bytes int64
}

func update[K comparable, V any](c *Counters, in *map[K]V, key K, change func(*V)) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if *in == nil {
		*in = map[K]V{}
	}
	value := (*in)[key]
	change(&value)
	(*in)[key] = value
}

func (c *Counters) spend(task string, spent time.Duration) {
	update(c, &c.held.Spent, task, func(total *time.Duration) { *total += spent })
}

func (c *Counters) count(function, name string, added int64) {
	update(c, &c.held.Counted, [2]string{function, name}, func(total *int64) { *total += added })
}

func (c *Counters) weigh(shard int, bytes int64) {
	update(c, &c.held.Workers, shard, func(to *int64) { *to = bytes })
}

func (c *Counters) saved(split string, taken time.Time, bytes int64) {
	update(c, &c.held.Saved, split, func(to *Saved) { *to = Saved{taken, bytes} })
}

// Tallies returns a copy.
func (c *Counters) Tallies() Tallies {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return Tallies{maps.Clone(c.held.Spent), maps.Clone(c.held.Splits), maps.Clone(c.held.Counted), maps.Clone(c.held.Workers), maps.Clone(c.held.Saved)}
}
