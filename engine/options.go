package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/operator/sinks"
	"github.com/transom/transom/internal/run"
)

// A RunOption adjusts one run.
type RunOption run.Option

func runOption(apply func(*run.Settings)) RunOption { return RunOption(run.NewOption(apply)) }

// Parallelism spreads keys over n shards, each with its own Python worker. The results and their
// order do not change. Go aggregates and window functions are then called from n goroutines at once,
// for different keys. The default is one shard for Go functions. Python starts with one for every two
// CPUs, up to four, and grows to about one for each, up to eight, if its functions hold the job up and
// have no effect by which that could be seen. [Job.Examine] says whether a job may.
func Parallelism(n int) RunOption {
	return runOption(func(s *run.Settings) { s.Parallelism = n })
}

// BatchSize sets the most rows that travel together. It changes speed and memory, not results.
func BatchSize(rows int) RunOption {
	return runOption(func(s *run.Settings) { s.BatchSize = rows })
}

// Logger receives warnings and whatever Python code prints. The default is slog.Default().
func Logger(logger *slog.Logger) RunOption {
	return runOption(func(s *run.Settings) { s.Logger = logger })
}

// Clock replaces time.Now for processing time, idleness and the expiry of state. Any goroutine may call it.
// Package enginetest moves a clock, and waits for what follows.
func Clock(now func() time.Time) RunOption {
	return runOption(func(s *run.Settings) { s.Now = now })
}

// RejectTo passes over rows that cannot be read, or that fail in a map, filter, key or time function,
// and writes them to sink with the columns source, position, reason and row. By default such a row
// fails the run.
func RejectTo(sink Sink) RunOption {
	return runOption(func(s *run.Settings) {
		s.OpenRejects = sinks.Rejects(opener(sink))
		s.ReconfirmRejects = reconfirmOf(sink)
		s.Sinks = append(s.Sinks, sink)
	})
}

// DropFailedWindows makes a failure in a window's aggregate or window function drop that key's window, and not end the run.
// The window gives no more results. The output of [RejectTo], which this needs, gets the row, the error and the window's
// later rows, and has the further columns key, window_start, window_end and rows_lost. A window that is purged starts
// afresh, and so does a global one after its next firing. A GROUP BY with no window and an OVER are not covered.
func DropFailedWindows() RunOption {
	return runOption(func(s *run.Settings) { s.DropsFailedWindows = true })
}

// OnHost makes the run take over a host, with the workers that it has started, and close it.
func OnHost(host *aggregate.Host) RunOption {
	return runOption(func(s *run.Settings) { s.Host = host })
}

// Watch makes the run report to a monitor.
func Watch(monitor *Monitor) RunOption {
	return runOption(func(s *run.Settings) { s.Counters = &monitor.counters })
}

// Checkpoint saves the job's state in a folder, and resumes from what it finds there. After a run
// that reached the end of its source, another with the same folder does nothing.
func Checkpoint(dir string) RunOption {
	return runOption(func(s *run.Settings) {
		s.Checkpoints.Place = dir
		s.Checkpoints.Bucket = nil
	})
}

// A Bucket is an object store, such as the one of package s3. Its methods may be called from several
// goroutines, and each takes effect wholly or not at all.
type Bucket interface {
	// String names the bucket in messages.
	String() string
	// Read returns an error that wraps fs.ErrNotExist if there is no such object.
	Read(ctx context.Context, name string) ([]byte, error)
	// Create returns an error that wraps fs.ErrExist, and changes nothing, if there is such an object.
	Create(ctx context.Context, name string, data []byte) error
	// List returns the names that start with a prefix.
	List(ctx context.Context, prefix string) ([]string, error)
	Delete(ctx context.Context, name string) error
}

// CheckpointTo is [Checkpoint] for an object store.
func CheckpointTo(bucket Bucket) RunOption {
	return runOption(func(s *run.Settings) {
		s.Checkpoints.Place = bucket.String()
		s.Checkpoints.Bucket = bucket
	})
}

// CheckpointEvery sets the time between checkpoints. The default is 10 seconds, or 1 second
// where they commit Kafka transactions, and less while a [Receipt] waits for one.
func CheckpointEvery(interval time.Duration) RunOption {
	return runOption(func(s *run.Settings) { s.Checkpoints.Every = interval })
}

// AllowChangedAggregates resumes from a checkpoint even if a window has gained or lost an aggregate.
// A new one misses the rows that open windows already have.
func AllowChangedAggregates() RunOption {
	return runOption(func(s *run.Settings) { s.Checkpoints.Leave.ChangedAggregates = true })
}

// AllowDroppedState resumes from a checkpoint even if it has the state of an operator or a source that the job
// no longer has. That state is deleted for good with the next checkpoint.
func AllowDroppedState() RunOption {
	return runOption(func(s *run.Settings) { s.Checkpoints.Leave.DroppedState = true })
}

// StopOn ends the run when stop is closed: it takes in the rows that a live source has accepted,
// delivers the results so far, takes a last checkpoint if it takes any, and returns nil. No window
// fires early. If the rows in flight take over 5 seconds, and a resume can do them again with no
// result seen twice, it leaves the checkpoint before them as the last.
func StopOn(stop <-chan struct{}) RunOption {
	return runOption(func(s *run.Settings) { s.Stop = stop })
}

// SkipRow sends one input row to the output of [RejectTo], so that a job can resume past a row that
// an aggregate fails on. The aggregate.Error has both arguments.
func SkipRow(source string, position int64) RunOption {
	return runOption(func(s *run.Settings) { s.Skipped = append(s.Skipped, input.Row{Split: source, Position: position}) })
}

// MaxWindowsPerRow limits how many windows one row may belong to. The default is 100,000.
func MaxWindowsPerRow(limit int64) RunOption {
	return runOption(func(s *run.Settings) { s.Limits.WindowsPerRow = limit })
}

// MaxChainedTimers limits the timers that one advance of the watermark or the clock both sets and fires, as it does
// without end if a timer always sets the next. Each timer that was set before adds 32. The default is a million.
func MaxChainedTimers(limit int64) RunOption {
	return runOption(func(s *run.Settings) { s.Limits.ChainedTimers = limit })
}

// MaxLiveState limits the live windows, groups, waiting rows, or keys and timers of one operator. The default is 100 million.
func MaxLiveState(limit int64) RunOption {
	return runOption(func(s *run.Settings) { s.Limits.LiveState = limit })
}
