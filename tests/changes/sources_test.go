package changes_test

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/engine/sql"
)

func TestSourcesRunSideBySide(t *testing.T) {
	t.Parallel()
	s := newService(t)
	first := sums(engine.From(engine.Slice(events(1, 4))).EventTime("ts"), time.Minute).To(s.file("first.jsonl"))
	second := sums(engine.From(engine.Slice(events(100, 103))).EventTime("ts"), time.Minute).To(s.file("second.jsonl"))
	empty := engine.From(engine.Records()).To(s.file("empty.jsonl"))
	var monitor engine.Monitor
	require.NoError(t, first.And(second, empty).Run(t.Context(), engine.Watch(&monitor)))
	require.Equal(t, []string{"4", "6"}, s.column("first.jsonl", "s"))
	require.Equal(t, []string{"202", "204"}, s.column("second.jsonl", "s"))
	require.Empty(t, s.read("empty.jsonl"))
	require.Equal(t, []int64{8, 8}, []int64{monitor.Stats().In, monitor.Stats().Used})
}

func TestASourceThatHasEndedGivesItsFinalRowsOnce(t *testing.T) {
	t.Parallel()
	s := newService(t)
	job := func(inbox engine.Source) engine.Job {
		total := sql.NewCatalog().Table("t", engine.From(engine.Slice(events(1, 4)))).Query("SELECT SUM(v) AS s FROM t ORDER BY s").Final()
		return total.To(s.file("total.jsonl")).And(sums(engine.From(inbox).EventTime("ts"), time.Minute).To(s.file("sums.jsonl")))
	}
	ctx, crash := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- job(inboxOf(t, events(1, 2))).Run(ctx, s.options(engine.CheckpointEvery(time.Millisecond))...)
	}()
	require.Eventually(t, func() bool {
		saved, _ := engine.Inspect(t.Context(), filepath.Join(s.folder, "state"))
		return saved != nil && saved[0].Splits[1].Position == 3 && s.read("total.jsonl") != ""
	}, time.Minute, time.Millisecond)
	crash()
	require.ErrorIs(t, <-ended, context.Canceled)

	last := inboxOf(t, events(3, 4))
	last.Close()
	require.NoError(t, job(last).Run(t.Context(), s.options()...))
	require.Equal(t, []string{"10"}, s.column("total.jsonl", "s"))
	require.Equal(t, []string{"4", "6"}, s.column("sums.jsonl", "s"))
}

func TestCrashesChangeNoByteOfEitherSourcesOutput(t *testing.T) {
	t.Parallel()
	crash := errors.New("a crash")
	job := func(s *service, failAt int64, isSwapped bool) engine.Job {
		failing := engine.TryFunc(func(e event) (bool, error) {
			if e.V == failAt {
				return false, crash
			}
			return true, nil
		})
		short := sums(engine.From(engine.Slice(events(0, 900))).Named("short").Filter(failing).EventTime("ts"), 7*time.Second).To(s.file("short.csv"))
		long := sums(engine.From(engine.Slice(events(1, 3000))).Named("long").EventTime("ts").Filter(failing), 7*time.Second).To(s.file("long.csv"))
		if isSwapped {
			return long.And(short)
		}
		return short.And(long)
	}
	clean, s := newService(t), newService(t)
	require.NoError(t, job(clean, -1, false).Run(t.Context()))
	options := []engine.RunOption{engine.BatchSize(3), engine.CheckpointEvery(time.Millisecond)}
	for run, failAt := range []int64{300, 800, 1500, 2900} {
		require.ErrorIs(t, job(s, failAt, run%2 == 1).Run(t.Context(), s.options(slices.Clone(options)...)...), crash)
	}
	require.NoError(t, job(s, -1, false).Run(t.Context(), s.options(options...)...))
	require.Contains(t, s.log.String(), "resuming")
	require.Equal(t, clean.read("short.csv"), s.read("short.csv"))
	require.Equal(t, clean.read("long.csv"), s.read("long.csv"))
}

func TestAStopUsesOneSourcesRowsWhileAnotherIsSilent(t *testing.T) {
	t.Parallel()
	s := newService(t)
	silent, pipe := io.Pipe()
	job := func(rows engine.Stream) engine.Job {
		return engine.From(file.Reader("pipe.csv", silent)).To(s.file("pipe.jsonl")).And(sums(rows, time.Minute).To(s.file("sums.jsonl")))
	}
	require.NoError(t, s.stopAfter(events(1, 2), job))
	go func() {
		_, _ = io.WriteString(pipe, "v\n7\n")
		_ = pipe.Close()
	}()
	require.NoError(t, s.finish(events(3, 4), job))
	require.Equal(t, []string{"4", "6"}, s.column("sums.jsonl", "s"))
	require.Equal(t, []string{"7"}, s.column("pipe.jsonl", "v"))
}
