// Package spreading_test checks that a slow aggregate takes more workers, and that its results do not show it.
package spreading_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

func TestMain(m *testing.M) {
	runtime.GOMAXPROCS(2)
	harness.Main(m)
}

var python = bridge.New(bridge.ManagedEnv())

type event struct {
	Key   string `transom:"key"`
	Value int64  `transom:"value"`
	At    int64  `transom:"at"`
}

type result struct {
	Key    string  `transom:"key"`
	Values []int64 `transom:"values"`
	Rows   int64   `transom:"rows"`
}

const (
	keys = 23
	// A round has an event for each millisecond. It is more than an aggregate is first given at once.
	round = 300
	// Each window spans rounds, so that some are open whenever the aggregate spreads.
	windowSize = 1000
)

func eventAt(at int64) event { return event{fmt.Sprint("k", at*at/3%keys), at, at} }

// A feed gives a job its events a round at a time.
type feed struct {
	sent    int64
	results []result
	log     bytes.Buffer
}

// run sends rounds until the aggregate has some workers, and then some more. It returns how many it ended with.
func (f *feed) run(t *testing.T, build func(engine.Stream) engine.Stream, workers, more int, stops bool, options ...engine.RunOption) int {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute) // It only guards against hanging.
	defer cancel()
	var monitor engine.Monitor
	opened := func() (count int) {
		for _, each := range monitor.Stats().Counters {
			count += int(each)
		}
		return count
	}
	inbox := engine.NewInbox[event](round)
	stop := make(chan struct{})
	options = append(options, engine.Watch(&monitor), engine.StopOn(stop), engine.BatchSize(round), engine.Logger(slog.New(slog.NewTextHandler(&f.log, nil))))
	job := build(engine.From(inbox).KeyBy("key").EventTime("at", engine.TimeUnit(time.Millisecond))).To(engine.Each(func(row result) error {
		f.results = append(f.results, row)
		return nil
	}))
	ended := make(chan error, 1)
	go func() { ended <- job.Run(ctx, options...) }()
	for more > 0 {
		if opened() >= workers {
			more--
		}
		for range round {
			if err := inbox.Push(ctx, eventAt(f.sent)); err != nil {
				require.FailNow(t, "the job has ended", "%v", <-ended)
			}
			f.sent++
		}
	}
	if stops {
		close(stop)
	} else {
		inbox.Close()
	}
	require.NoError(t, <-ended)
	return opened()
}

// model gives the results of tumbling windows, which fire in the order of their ends and then of their first rows.
func (f *feed) model(size int64) (results []result) {
	for start := int64(0); start < f.sent; start += size {
		values := map[string][]int64{}
		for at := start; at < min(start+size, f.sent); at++ {
			values[eventAt(at).Key] = append(values[eventAt(at).Key], at)
		}
		for _, key := range slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Compare(values[a][0], values[b][0]) }) {
			results = append(results, result{key, values[key], int64(len(values[key]))})
		}
	}
	return results
}

func windows(assigner window.Assigner, mapper, class string) func(engine.Stream) engine.Stream {
	return func(events engine.Stream) engine.Stream {
		values := python.Aggregate("testdata/slow.py:" + class).As("values")
		mapped := events.Map(python.Func("testdata/slow.py:"+mapper, bridge.Value("dict")))
		return mapped.Window(assigner).Aggregate(values, aggregate.Count().As("rows")).Stream
	}
}

var tumbling = window.Tumbling(windowSize * time.Millisecond)

func TestASlowAggregateTakesAWorkerForEachCPU(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var f feed
	require.Equal(t, 4, f.run(t, windows(tumbling, "same", "Values"), 4, 2, false))
	require.Equal(t, f.model(windowSize), f.results)
}

func TestSessionsMoveWithTheirKeys(t *testing.T) {
	t.Parallel()
	var f feed
	require.Equal(t, 2, f.run(t, windows(window.Session(time.Hour), "same", "Values"), 2, 2, false))
	require.ElementsMatch(t, f.model(f.sent), f.results)
}

func TestACheckpointFromBeforeOrAfterSpreadingResumes(t *testing.T) {
	t.Parallel()
	var f feed
	build, folder := windows(tumbling, "same", "Values"), engine.Checkpoint(t.TempDir())
	require.Equal(t, 1, f.run(t, build, 0, 1, true, folder, engine.Parallelism(1)))
	require.Equal(t, 2, f.run(t, build, 2, 1, true, folder))
	f.run(t, build, 0, 1, false, folder)
	require.Equal(t, f.model(windowSize), f.results)
}

func TestWhatKeepsAJobOnOneWorker(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mapper, class string
		options       []engine.RunOption
	}{
		"a count on self":           {"same", "CountsOnSelf", nil},
		"another function's global": {"counted", "Values", nil},
		"a given parallelism":       {"same", "Values", []engine.RunOption{engine.Parallelism(1)}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var f feed
			require.Equal(t, 1, f.run(t, windows(tumbling, c.mapper, c.class), 0, 7, false, c.options...))
			require.Equal(t, f.model(windowSize), f.results)
		})
	}
}

func TestAccumulatorsThatCannotBeSavedStay(t *testing.T) {
	t.Parallel()
	var f feed
	f.run(t, windows(tumbling, "same", "CannotBeSaved"), 0, 8, false)
	require.Equal(t, f.model(windowSize), f.results)
	require.Contains(t, f.log.String(), "generator")
}
