package engine

import (
	"time"

	"github.com/transom/transom/internal/graph"
)

// A Monitor follows one run. The zero value is ready to use.
type Monitor struct{ counters graph.Counters }

// Stats says what a run has done. Once it has ended well, In + Added = Used + Filtered + Late + Rejected,
// counted on the way to its first window.
type Stats struct {
	// In counts the source's rows, and Added the further rows that flat maps made of them.
	In, Added int64
	// Filtered includes the rows that fell between windows.
	Used, Filtered, Late, Rejected int64
	// Out counts the rows of the job's first output.
	Out int64
	// Disorder is the furthest that a row was behind an earlier one of its split. With this
	// OutOfOrder, no row would have been late.
	Disorder time.Duration
	// Time holds the time spent on each task, such as "source" or a Python function. Tasks overlap.
	Time map[string]time.Duration
}

// Stats may be called from any goroutine, during the run or after it.
func (m *Monitor) Stats() Stats {
	c := &m.counters
	return Stats{
		In: c.In.Load(), Added: c.Added.Load(), Used: c.Used.Load(), Filtered: c.Filtered.Load(), Late: c.Late.Load(),
		Rejected: c.Rejected.Load(), Out: c.Out.Load(), Time: c.Spent(),
		Disorder: time.Duration(min(c.Disorder.Load(), time.Duration(1<<63-1).Milliseconds())) * time.Millisecond,
	}
}
