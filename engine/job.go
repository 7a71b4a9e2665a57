package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/graph"
	"github.com/transom/transom/internal/stage"
)

const (
	defaultBatchSize = 32768
	maxBatchSize     = 1 << 20
	maxParallelism   = 256
)

// A Job is a pipeline with its outputs, ready to run.
type Job struct{ outputs []output }

type output struct {
	stream graph.Handle
	sink   Sink
}

// And adds the outputs of other jobs that start from the same call of [From].
func (j Job) And(others ...Job) Job {
	for _, other := range others {
		j.outputs = slices.Concat(j.outputs, other.outputs)
	}
	return j
}

// Run works until the source ends, and then fires the windows that are left. If ctx ends first,
// it fires nothing more and returns the cause. No goroutine or worker of the run outlives it.
//
// A failure in a user's function is an *aggregate.Error.
func (j Job) Run(ctx context.Context, options ...RunOption) error {
	settings := graph.Settings{Logger: slog.Default(), Now: time.Now, Counters: &graph.Counters{}, Host: &aggregate.Host{}}
	for _, option := range options {
		option.apply(&settings)
	}
	switch {
	case settings.BatchSize < 0 || settings.BatchSize > maxBatchSize:
		return fmt.Errorf("the batch size is %d; it must be from 1 to %d", settings.BatchSize, maxBatchSize)
	case settings.Parallelism < 0 || settings.Parallelism > maxParallelism:
		return fmt.Errorf("the parallelism is %d; it must be from 1 to %d", settings.Parallelism, maxParallelism)
	}
	settings.BatchSize = cmp.Or(settings.BatchSize, defaultBatchSize)
	ends := make([]graph.Handle, len(j.outputs))
	for i, output := range j.outputs {
		ends[i] = output.stream.Then(stage.Sink(opener(output.sink), i == 0))
	}
	return graph.Run(ctx, ends, settings)
}

func opener(sink Sink) stage.Opener {
	return func(ctx context.Context, env graph.Env, schema *arrow.Schema) (stage.Writer, error) {
		if sink == nil {
			return nil, errors.New("the sink is nil")
		}
		return sink.Open(ctx, schema, SinkOptions{Live: env.Live, Inputs: env.Inputs})
	}
}

// A RunOption adjusts one run.
type RunOption struct{ apply func(*graph.Settings) }

// Parallelism spreads keys over n shards, each with its own Python worker. The results and their
// order do not change. Go aggregates and window functions are then called from n goroutines at once,
// for different keys. The default is one shard for Go functions, and for Python one for every two
// CPUs, up to four.
func Parallelism(n int) RunOption {
	return RunOption{func(s *graph.Settings) { s.Parallelism = n }}
}

// BatchSize sets the most rows that travel together. It changes speed and memory, not results.
func BatchSize(rows int) RunOption {
	return RunOption{func(s *graph.Settings) { s.BatchSize = rows }}
}

// Logger receives warnings and whatever Python code prints. The default is slog.Default().
func Logger(logger *slog.Logger) RunOption {
	return RunOption{func(s *graph.Settings) { s.Logger = logger }}
}

// Clock replaces time.Now for processing time, idleness and the expiry of state.
func Clock(now func() time.Time) RunOption {
	return RunOption{func(s *graph.Settings) { s.Now = now }}
}

// RejectTo passes over rows that cannot be read, or that fail in a map, filter, key or time function,
// and writes them to sink with the columns source, position, reason and row. By default such a row
// fails the run.
func RejectTo(sink Sink) RunOption {
	return RunOption{func(s *graph.Settings) { s.OpenRejects = stage.Rejects(opener(sink)) }}
}

// OnHost makes the run take over a host, with the workers that it has started, and close it.
func OnHost(host *aggregate.Host) RunOption {
	return RunOption{func(s *graph.Settings) { s.Host = host }}
}

// Watch makes the run report to a monitor.
func Watch(monitor *Monitor) RunOption {
	return RunOption{func(s *graph.Settings) { s.Counters = &monitor.counters }}
}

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
