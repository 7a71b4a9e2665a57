package engine

import (
	"time"

	"github.com/transom/transom/internal/stats"
)

// A Monitor follows one run. The zero value is ready to use.
type Monitor struct{ counters stats.Counters }

// Stats says what a run has done. Once it has ended well, In + Added = Used + Filtered + Late + Rejected,
// counted on the way to its first window. After a stop, the left side also has the rows that were left in flight.
type Stats struct {
	// In counts the source's rows, and Added the further rows that flat maps made of them, or that joined them by another input.
	In, Added int64
	// Filtered includes the rows that fell between windows.
	Used, Filtered, Late, Rejected int64
	// DroppedWindows counts those that [DropFailedWindows] has dropped, and LostRows their rows, once for each such window.
	// The rows that a window had before it failed are also in Used, and the others in Rejected.
	DroppedWindows, LostRows int64
	// Out counts the rows of the job's first output.
	Out int64
	// Disorder is the furthest that a row was behind an earlier one of its split. With this
	// OutOfOrder, no row would have been late.
	Disorder time.Duration
	// Time holds the time spent on each task, such as "source" or a Python function. Tasks overlap.
	Time map[string]time.Duration
	// Splits describes the splits that are being read, by name. Those that share one are numbered, as "inbox" and
	// "inbox 2", or take the name of their source, if [Stream.Named] has given it one.
	Splits      map[string]SplitStats
	LiveWindows int64
	// WorkerBytes sums the peak resident memory of the workers, and WorkerRestarts counts those replaced.
	WorkerBytes, WorkerRestarts int64
	// Checkpointed is when the latest checkpoint was taken, or zero. In a Kafka group it is the oldest
	// of this process's partitions, and CheckpointBytes their sum.
	Checkpointed    time.Time
	CheckpointBytes int64
	// Counters holds those of PyFlink's metric groups.
	Counters map[Counter]int64
	// Fallback holds, for each compiled function, the share of its rows that ran in a worker all the same.
	Fallback map[string]float64
}

// SplitStats says how far a split is.
type SplitStats struct {
	// Watermark is in epoch milliseconds, or window.MinTime.
	Watermark int64
	// Lag is how many positions a [Lagger] is behind.
	Lag int64
}

// A Counter names one of a function's own counters.
type Counter struct{ Function, Name string }

// Stats may be called from any goroutine, during the run or after it.
func (m *Monitor) Stats() Stats {
	c := &m.counters
	tallies := m.counters.Tallies()
	now := Stats{
		In: c.In.Load(), Added: c.Added.Load(), Used: c.Used.Load(), Filtered: c.Filtered.Load(), Late: c.Late.Load(),
		Rejected: c.Rejected.Load(), Out: c.Out.Load(), Time: tallies.Spent, LiveWindows: c.LiveWindows.Load(), WorkerRestarts: c.Restarts.Load(),
		DroppedWindows: c.DroppedWindows.Load(), LostRows: c.LostRows.Load(),
		Splits: map[string]SplitStats{}, Counters: map[Counter]int64{}, Fallback: map[string]float64{},
		Disorder: time.Duration(min(c.Disorder.Load(), time.Duration(1<<63-1).Milliseconds())) * time.Millisecond,
	}
	for name, split := range tallies.Splits {
		now.Splits[name] = SplitStats(split)
	}
	for name, count := range tallies.Counted {
		function := name[0]
		switch name[1] {
		case stats.CompiledRows:
			fellBack := tallies.Counted[[2]string{function, stats.FallbackRows}]
			now.Fallback[function] = float64(fellBack) / float64(max(count+fellBack, 1))
		case stats.FallbackRows:
		default:
			now.Counters[Counter{function, name[1]}] = count
		}
	}
	for _, bytes := range tallies.Workers {
		now.WorkerBytes += bytes
	}
	for _, saved := range tallies.Saved {
		now.CheckpointBytes += saved.Bytes
		if now.Checkpointed.IsZero() || saved.Taken.Before(now.Checkpointed) {
			now.Checkpointed = saved.Taken
		}
	}
	return now
}
