// Package stats holds the counters of a run.
package stats

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

// A runtime counts the rows of a compiled function under these names, which are not the function's own.
const (
	CompiledRows = "\x00compiled"
	FallbackRows = "\x00fallback"
)

// Fates counts what became of the input's rows.
type Fates struct{ Added, Used, Filtered, Late atomic.Int64 }

// CountParents counts what has become of some rows, given the parent of each row that was made of them, in order.
func (f *Fates) CountParents(rows int, parents []uint32) {
	fruitful := 0
	for i, parent := range parents {
		if i == 0 || parent != parents[i-1] {
			fruitful++
		}
	}
	f.Filtered.Add(int64(rows - fruitful))
	f.Added.Add(int64(len(parents) - fruitful))
}

// Counters describe a run while it goes on.
type Counters struct {
	Fates
	In, Rejected, Out atomic.Int64
	// Disorder is the furthest that a row has been behind its split, in milliseconds.
	Disorder atomic.Int64

	LiveWindows, Restarts    atomic.Int64
	DroppedWindows, LostRows atomic.Int64

	mutex sync.Mutex
	held  Tallies
}

// Tallies are the counters that have names.
type Tallies struct {
	Spent   map[string]time.Duration
	Splits  map[string]Split
	Counted map[[2]string]int64 // by function and name
	Workers map[int]int64       // bytes, by shard
	// Saved holds the latest checkpoint of each run, by its first split.
	Saved map[string]Saved
}

// A Split says how far one is.
type Split struct{ Watermark, Lag int64 }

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

// Spend adds to a task's time.
func (c *Counters) Spend(task string, spent time.Duration) {
	update(c, &c.held.Spent, task, func(total *time.Duration) { *total += spent })
}

// Timer starts timing a task, and returns the function that stops it.
func (c *Counters) Timer(task string) (stop func()) {
	began := time.Now()
	return func() { c.Spend(task, time.Since(began)) }
}

// Count adds to one of a function's own counters.
func (c *Counters) Count(function, name string, added int64) {
	update(c, &c.held.Counted, [2]string{function, name}, func(total *int64) { *total += added })
}

// Weigh notes the memory of a shard's worker.
func (c *Counters) Weigh(shard int, bytes int64) {
	update(c, &c.held.Workers, shard, func(to *int64) { *to = bytes })
}

// NoteDisorder raises Disorder.
func (c *Counters) NoteDisorder(millis int64) {
	known := c.Disorder.Load()
	for millis > known && !c.Disorder.CompareAndSwap(known, millis) {
		known = c.Disorder.Load()
	}
}

// NoteSplit notes how far a split is.
func (c *Counters) NoteSplit(name string, split Split) {
	update(c, &c.held.Splits, name, func(to *Split) { *to = split })
}

// NoteSaved notes the latest checkpoint of the run that has this split first.
func (c *Counters) NoteSaved(split string, saved Saved) {
	update(c, &c.held.Saved, split, func(to *Saved) { *to = saved })
}

// Forget takes a run's splits out of counters that go on with other runs.
func (c *Counters) Forget(splits []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, name := range splits {
		delete(c.held.Splits, name)
		delete(c.held.Saved, name)
	}
}

// Tallies returns a copy.
func (c *Counters) Tallies() Tallies {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return Tallies{maps.Clone(c.held.Spent), maps.Clone(c.held.Splits), maps.Clone(c.held.Counted), maps.Clone(c.held.Workers), maps.Clone(c.held.Saved)}
}
