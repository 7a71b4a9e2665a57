package operator

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/stats"
)

// Env is what a run offers a stage.
type Env struct {
	Host *aggregate.Host
	// Splits names those of the run's sources, and Live is set if any is live.
	Splits []string
	Live   bool
	// Counters belong to the whole run.
	Counters *stats.Counters
	// Fates is the run's own on the way to a source's first window or sink, and a throwaway elsewhere.
	Fates  *stats.Fates
	Limits Limits
	// Alarm is nil unless the stage awaits the clock, and rows will flow.
	Alarm *flow.Alarm
	// Stop, which may be nil, is closed when the run is to end between two batches.
	Stop <-chan struct{}
	// Parallelism is 0 for the default.
	Parallelism int
	// Shared is set if other runs of this process write to the same sinks. It must be held to write.
	Shared *sync.Mutex
	// Reject is nil if a bad row fails the run.
	Reject func(ctx context.Context, rows []flow.Rejection) error
	// DropsFailedWindows is set if a failure in a window's function ends only that window.
	DropsFailedWindows bool

	// Durable is set if the run takes checkpoints. State then has what the stage saved, while it opens.
	Durable bool
	State   map[string][]byte
	// DropsState is set if saved state that the stage has no use for may be thrown away.
	DropsState bool
	// Resumed is set if the stage goes on from a checkpoint in which it had begun.
	Resumed bool
	// Output is a sink's number, which stays while other outputs come and go.
	Output int
	// FirstRelease is set if the job began under that release, and so must go on storing times in its units.
	FirstRelease bool

	Neighbours
}

// Neighbours is what the plan says of the nodes around a stage.
type Neighbours struct {
	// Inputs has the shape of each.
	Inputs []Shape
	// Feeder is the stage whose rows reach this one unread and go nowhere else, or nil.
	Feeder Stage
	// Ports lists the stage's outputs that are read.
	Ports []string
	// Chained is set if functions, and not only sinks, may read the stage's output.
	Chained bool
	// Queries is nil unless nothing but SQL queries reads the stage's output.
	Queries []*Query
	// Lenient is set if all that reads the stage's main output, or the key that it sets, takes any value.
	Lenient bool
}

// Limits make a job that would take all memory fail quickly.
type Limits struct{ WindowsPerRow, LiveState, ChainedTimers int64 }

// CheckLive refuses more live windows, groups or waiting rows than the limit.
func (e Env) CheckLive(count int) error {
	if int64(count) > e.Limits.LiveState {
		return fmt.Errorf("one operator holds more than %d live windows, groups, rows or timers, or keys that it must remember, which is the limit; look for a key that never repeats or a watermark that never advances, or raise %s", e.Limits.LiveState, setting.MaxLiveState)
	}
	return nil
}

// WriteRejected is for the last stage of a branch, to which rejected rows travel with the others.
func (e Env) WriteRejected(ctx context.Context, rows []flow.Rejection) error {
	if len(rows) == 0 {
		return nil
	}
	e.CountRejected(rows)
	return e.Reject(ctx, rows)
}

// CountRejected counts each row once, however many windows it has taken with it.
func (e Env) CountRejected(rows []flow.Rejection) {
	var count int64
	for _, row := range rows {
		if row.Loss == nil || row.Loss.IsOfInputRow {
			count++
		}
	}
	e.Counters.Rejected.Add(count)
}

// Shards returns the number of shards for functions of the given runtimes.
func (e Env) Shards(runtimes ...any) int {
	switch {
	case e.Parallelism > 0:
		return e.Parallelism
	case slices.ContainsFunc(runtimes, startsWorkers):
		// Reading and keying keep about one core busy for each worker.
		return min(4, max(1, runtime.GOMAXPROCS(0)/2))
	}
	return 1
}

// startsWorkers is false of a runtime that borrows its workers. More shards would only crowd those.
func startsWorkers(runtime any) bool {
	borrower, mayBorrow := runtime.(interface{ IsPooled() bool })
	return IsRemote(runtime) && (!mayBorrow || !borrower.IsPooled())
}

// MostShards returns the number of workers that functions may grow to, if they hold the job up and that is safe.
func (e Env) MostShards() int { return cmp.Or(e.Parallelism, min(8, runtime.GOMAXPROCS(0))) }

// Timer starts timing a task for the profile, and returns the function that stops it.
func (e Env) Timer(task string) (stop func()) { return e.Counters.Timer(task) }
