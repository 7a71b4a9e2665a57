package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/window"
)

var errLimit = errors.New("over the limit")

func texts(t *testing.T, values ...string) arrow.Record {
	builder, err := gomap.NewBuilder[struct{ Text string }]()
	require.NoError(t, err)
	for _, value := range values {
		require.NoError(t, builder.Append(struct{ Text string }{value}))
	}
	return builder.NewRecord()
}

func newScheduler(t *testing.T, assigner window.Assigner, limit int, config Config) *Scheduler {
	var err error
	config.Windows, err = Inspect(assigner)
	require.NoError(t, err)
	config.CheckOverlap = func(int64) error { return nil }
	config.CheckLive = func(count int) error {
		if count > limit {
			return errLimit
		}
		return nil
	}
	return New(config)
}

// feed gives a scheduler rows whose text is both their key and their argument, each followed by its watermark.
// apply gives the results of each step.
func feed(t *testing.T, s *Scheduler, keys []string, times []int64, apply func(Step) aggregate.Results) error {
	record := texts(t, keys...)
	in := Input{Batch: flow.Batch{Record: record, Keys: record, Times: times}, Args: record}
	for row, time := range times {
		in.Marks = append(in.Marks, flow.Mark{Row: row + 1, Time: time - 1})
	}
	_, err := s.Schedule(t.Context(), in, func(step Step) error {
		s.Ledger().Acknowledge(step.Step, apply(step))
		return nil
	})
	return err
}

func noResults(Step) aggregate.Results { return aggregate.Results{} }

func TestStepsAreBoundedInBytes(t *testing.T) {
	wide := strings.Repeat("x", 5000)
	s := newScheduler(t, window.Sliding(time.Hour, time.Second), 10_000, Config{})
	var adds, firings int
	require.NoError(t, feed(t, s, []string{wide, wide, wide}, []int64{0, 1000, 1e9}, func(step Step) aggregate.Results {
		added := 0
		for run := range step.Runs() {
			if run.Op == aggregate.OpAdd {
				added += len(run.Slots)
			}
		}
		require.LessOrEqual(t, (added+len(step.Firings())-1)*len(wide), keyed.MaxStepBytes)
		adds += added
		firings += len(step.Firings())
		return aggregate.Results{}
	}))
	require.Equal(t, []int{3 * 3600, 3601}, []int{adds, firings})
}

func TestLargeResultsKeepStepsShort(t *testing.T) {
	result := strings.Repeat("x", keyed.MaxStepBytes/20)
	s := newScheduler(t, window.Sliding(time.Minute, time.Second), 1000, Config{OrderFree: true})
	firings := 0
	require.NoError(t, feed(t, s, []string{"a", "a"}, []int64{0, 1e9}, func(step Step) aggregate.Results {
		var results []string
		for range step.Firings() {
			results = append(results, result)
		}
		require.LessOrEqual(t, len(results), 20)
		firings += len(results)
		return aggregate.Results{Main: aggregate.Rows{Record: texts(t, results...), Firings: step.Emits()}}
	}))
	require.Equal(t, 60, firings)
}

func TestTheLimitIsCheckedBeforeWindowsAreMade(t *testing.T) {
	s := newScheduler(t, window.Sliding(24*time.Hour, time.Second), 1000, Config{OrderFree: true})
	require.ErrorIs(t, feed(t, s, []string{"a", "b"}, []int64{0, 0}, noResults), errLimit)
	require.Zero(t, s.created)
}

func TestOneBatchReusesItsSlots(t *testing.T) {
	var keys []string
	var times []int64
	for i := range int64(300) {
		keys = append(keys, "a")
		times = append(times, i*1e7)
	}
	s := newScheduler(t, window.Sliding(time.Minute, time.Second), 1000, Config{OrderFree: true})
	large := texts(t, strings.Repeat("x", keyed.MaxStepBytes))
	var greatest aggregate.Slot
	require.NoError(t, feed(t, s, keys, times, func(step Step) aggregate.Results {
		for run := range step.Runs() {
			greatest = max(greatest, slices.Max(run.Slots))
		}
		return aggregate.Results{Main: aggregate.Rows{Record: large, Firings: []uint32{0}}} // It keeps the steps short.
	}))
	require.Less(t, int(greatest), 1000)
}

func TestFinishedKeysAndStaleTimersAreFreed(t *testing.T) {
	counts := newScheduler(t, window.Count(2), 10, Config{})
	purged := newScheduler(t, window.Global(), 10, Config{Trigger: window.Purging(window.ContinuousTrigger(time.Second))})
	for i := range int64(3000) {
		key := fmt.Sprint(i)
		require.NoError(t, feed(t, counts, []string{key, key}, []int64{i, i}, noResults))
		require.NoError(t, feed(t, purged, []string{"a", "b"}, []int64{10_000 * i, 10_000*i + 5000}, noResults))
	}
	require.Less(t, counts.store.Span(), 10)
	require.LessOrEqual(t, purged.store.Timers.Len(), purged.live)
}
