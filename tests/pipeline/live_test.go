package pipeline_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

const year2022 = 1_640_995_200_000

// A liveJob reads a channel that stays open until the test ends.
type liveJob[T any] struct {
	t       *testing.T
	events  chan event
	rows    chan T
	monitor engine.Monitor
}

func start[T any](t *testing.T, build func(engine.Source) engine.Stream, options ...engine.RunOption) *liveJob[T] {
	job, ended := &liveJob[T]{t: t, events: make(chan event), rows: make(chan T, 100)}, make(chan error)
	sink := engine.Each(func(row T) error { job.rows <- row; return nil })
	go func() {
		ended <- build(engine.Channel(job.events)).To(sink).Run(t.Context(), append(options, engine.Watch(&job.monitor))...)
	}()
	t.Cleanup(func() { assert.ErrorIs(t, <-ended, context.Canceled) })
	return job
}

func (j *liveJob[T]) next() (row T) {
	j.t.Helper()
	select {
	case row = <-j.rows:
	case <-time.After(time.Minute):
		require.Fail(j.t, "no result came")
	}
	return row
}

type counted struct {
	WindowStart time.Time
	Count       int
}

func TestAQuietStreamEmitsAndResumes(t *testing.T) {
	var clock atomic.Int64
	job := start[counted](t, func(s engine.Source) engine.Stream {
		return keyed(s, engine.IdleTimeout(500*time.Millisecond)).Window(bySecond).Aggregate(aggregate.Count()).Stream
	}, engine.Clock(func() time.Time { return time.UnixMilli(clock.Load()) }))
	for round := range int64(3) {
		job.events <- event{"a", 1, year2022 + clock.Load()}
		require.Eventually(t, func() bool { return job.monitor.Stats().Used == round+1 }, time.Minute, time.Millisecond)
		time.Sleep(50 * time.Millisecond)
		require.Empty(t, job.rows)
		began := clock.Add(10_000) - 10_000
		require.Equal(t, counted{time.UnixMilli(year2022 + began).UTC(), 1}, job.next())
	}
	require.Zero(t, job.monitor.Stats().Late)
}

func TestASilentSplitStopsHoldingTheOthersBack(t *testing.T) {
	job := start[counted](t, func(s engine.Source) engine.Stream {
		both := engine.Merge(s, engine.Channel(make(chan event)))
		return keyed(both, engine.IdleTimeout(100*time.Millisecond)).Window(window.Tumbling(time.Hour)).Aggregate(aggregate.Count()).Stream
	})
	job.events <- event{"a", 1, year2022}
	job.events <- event{"a", 1, year2022 + time.Hour.Milliseconds()}
	require.Equal(t, 1, job.next().Count)
}

func TestASlowAddIsNotIdleness(t *testing.T) {
	t.Parallel()
	events := make(chan event, 100)
	events <- event{"a", 2000, year2022}
	for i := range int64(99) {
		events <- event{"a", 0, year2022 + i}
	}
	close(events)
	out := keyed(engine.Channel(events), engine.IdleTimeout(500*time.Millisecond)).Window(bySecond).Aggregate(python("Sleepy").As("result"))
	require.Equal(t, []int{100}, results[int](t, out, engine.BatchSize(1)))
}

func TestProcessingTimeFollowsTheClock(t *testing.T) {
	var clock atomic.Int64
	job := start[counted](t, func(s engine.Source) engine.Stream {
		return engine.From(s).ProcessingTime().WindowAll(bySecond).Aggregate(aggregate.Count()).Stream
	}, engine.Clock(func() time.Time { return time.UnixMilli(year2022 + clock.Load()) }))
	job.events <- event{}
	job.events <- event{}
	require.Eventually(t, func() bool { return job.monitor.Stats().Used == 2 }, time.Minute, time.Millisecond)
	clock.Store(1001)
	require.Equal(t, counted{time.UnixMilli(year2022).UTC(), 2}, job.next())
}

func TestPausesChangeNoWindow(t *testing.T) {
	events := randomEvents(7, 60)
	for i := range events {
		events[i].At += year2022
	}
	slowly := func(yield func(event) bool) {
		for _, e := range events {
			time.Sleep(8 * time.Millisecond)
			if !yield(e) {
				return
			}
		}
	}
	run := func(source engine.Source) []map[string]any {
		return collect[map[string]any](t, keyed(source).Window(bySecond).Aggregate(python("Values")).Stream)
	}
	require.Equal(t, run(engine.Slice(events)), run(engine.Iterator(slowly)))
}

func TestACallbackDoesNotWaitForACheckpoint(t *testing.T) {
	job := start[counted](t, func(s engine.Source) engine.Stream {
		return keyed(s).Window(window.Tumbling(100 * time.Millisecond)).Aggregate(aggregate.Count()).Stream
	}, engine.Checkpoint(t.TempDir()), engine.CheckpointEvery(time.Hour))
	job.events <- event{"a", 1, 0}
	job.events <- event{"a", 1, 100}
	require.Equal(t, 1, job.next().Count)
}

func TestAnInboxReportsFullAndEndedAndLosesNothing(t *testing.T) {
	inbox, release, ended := engine.NewInbox[event](2), make(chan struct{}), make(chan error)
	delivered := 0
	sink := engine.Each(func(event) error { <-release; delivered++; return nil })
	go func() { ended <- engine.From(inbox).To(sink).Run(t.Context(), engine.BatchSize(4)) }()
	require.NoError(t, inbox.Ready(t.Context()))
	accepted := -1
	var err error
	for ; err == nil && accepted < 10_000; accepted++ {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		err = inbox.Push(ctx, event{})
		cancel()
	}
	require.ErrorIs(t, err, engine.ErrFull, "a slow sink must slow the source")
	close(release)
	inbox.Close()
	require.NoError(t, <-ended)
	require.Equal(t, accepted, delivered)
	require.ErrorIs(t, inbox.Push(t.Context(), event{}), engine.ErrEnded)
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) { l <- string(line); return len(line), nil }

func TestTheLogNamesTheSplitThatHoldsTheWatermarkBack(t *testing.T) {
	var clock atomic.Int64
	lines := make(logLines, 10)
	job := start[counted](t, func(s engine.Source) engine.Stream {
		return keyed(engine.Merge(s, engine.NewInbox[event](1))).Window(bySecond).Aggregate(aggregate.Count()).Stream
	}, engine.Clock(func() time.Time { return time.Unix(clock.Add(1), 0) }), engine.Logger(slog.New(slog.NewTextHandler(lines, nil))))
	job.events <- event{"a", 1, year2022}
	require.Eventually(t, func() bool { clock.Add(60); return len(lines) > 0 }, time.Minute, 10*time.Millisecond)
	require.Contains(t, <-lines, "inbox holds the watermark back")
}
