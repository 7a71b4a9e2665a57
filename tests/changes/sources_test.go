package changes_test

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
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

// pipeOf gives some text, and then ends or stays silent.
func pipeOf(t *testing.T, text string, ends bool) engine.Source {
	reader, writer := io.Pipe()
	t.Cleanup(func() { _ = writer.Close() })
	go func() {
		if text != "" {
			_, _ = io.WriteString(writer, text)
		}
		if ends {
			_ = writer.Close()
		}
	}()
	return file.Reader("pipe.jsonl", reader)
}

// stopWhen runs a job until its latest checkpoint shows something.
func (s *service) stopWhen(job engine.Job, holds func(engine.CheckpointInfo) bool, more ...engine.RunOption) {
	stop, ended := make(chan struct{}), make(chan error, 1)
	options := s.options(append(more, engine.StopOn(stop), engine.CheckpointEvery(time.Millisecond))...)
	go func() { ended <- job.Run(s.t.Context(), options...) }()
	require.Eventually(s.t, func() bool {
		saved, _ := engine.Inspect(s.t.Context(), filepath.Join(s.folder, "state"))
		return len(ended) > 0 || saved != nil && holds(saved[0])
	}, time.Minute, time.Millisecond)
	close(stop)
	require.NoError(s.t, <-ended)
}

// hasWritten holds once a checkpoint has followed the first split's end, and some rows are in a file.
func (s *service) hasWritten(name string) func(engine.CheckpointInfo) bool {
	return func(saved engine.CheckpointInfo) bool { return saved.Splits[0].Ended && s.read(name) != "" }
}

func TestASourceThatIsSilentForARunLosesNothing(t *testing.T) {
	t.Parallel()
	s := newService(t)
	job := func(pipe engine.Source) func(engine.Stream) engine.Job {
		return func(rows engine.Stream) engine.Job {
			counts := sql.NewCatalog().Table("t", engine.From(pipe)).Query("SELECT v, COUNT(*) AS n FROM t GROUP BY v").RetractStream()
			return counts.To(s.file("counts.csv")).And(sums(rows, time.Minute).To(s.file("sums.jsonl")))
		}
	}
	const row = "{\"v\":7}\n"
	require.NoError(t, s.stopAfter(events(1, 2), job(pipeOf(t, "", false))))
	s.stopWhen(job(pipeOf(t, row, false))(engine.From(inboxOf(t, nil)).EventTime("ts")), func(saved engine.CheckpointInfo) bool { return saved.Splits[0].Position > 1 })
	require.NoError(t, s.stopAfter(events(3, 4), job(pipeOf(t, "", false))))
	require.NoError(t, s.finish(nil, job(pipeOf(t, row, true))))
	require.Equal(t, "op,v,n\n+I,7,1\n-U,7,1\n+U,7,2\n", strings.ReplaceAll(s.read("counts.csv"), "'", ""))
	require.Equal(t, []string{"4", "6"}, s.column("sums.jsonl", "s"))
}

func TestAPipeThatHasEndedHoldsNoResumeUp(t *testing.T) {
	t.Parallel()
	s := newService(t)
	job := func(pipe engine.Source, rows engine.Stream) engine.Job {
		total := sql.NewCatalog().Table("t", engine.From(pipe)).Query("SELECT SUM(v) AS s FROM t").Final()
		return total.To(s.file("total.jsonl")).And(rows.To(s.file("rows.jsonl")))
	}
	s.stopWhen(job(pipeOf(t, "{\"v\":7}\n", true), engine.From(inboxOf(t, nil)).EventTime("ts")), s.hasWritten("total.jsonl"))
	require.NoError(t, s.finish(events(1, 1), func(rows engine.Stream) engine.Job { return job(pipeOf(t, "", false), rows) }))
	require.Equal(t, []string{"7"}, s.column("total.jsonl", "s"))
	require.Equal(t, []string{"1"}, s.column("rows.jsonl", "v"))
}

func TestNothingInheritsTheEndOfAnotherSource(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"", "sums"} {
		s := newService(t)
		kept := func(rows engine.Stream) engine.Job { return rows.To(s.file("rows.jsonl")) }
		old := sums(engine.From(engine.Slice(events(1, 4))).EventTime("ts"), time.Minute).Named(name).To(s.file("old.jsonl"))
		s.stopWhen(old.And(kept(engine.From(inboxOf(t, nil)).EventTime("ts"))), s.hasWritten("old.jsonl"))

		late := make(chan event, 1)
		late <- event{"c", 9, 9}
		close(late)
		err := s.finish(events(1000, 1003), func(rows engine.Stream) engine.Job {
			return kept(rows).And(sums(rows, time.Minute).Named(name).To(s.file("new.jsonl")), engine.From(engine.Channel(late)).To(s.file("channel.jsonl")))
		}, engine.AllowDroppedState())
		if name != "" {
			require.ErrorContains(t, err, "the rows of another would all be late")
			continue
		}
		require.NoError(t, err)
		require.Equal(t, []string{"2002", "2004"}, s.column("new.jsonl", "s"))
		require.Equal(t, []string{"9"}, s.column("channel.jsonl", "v"))
	}
}

func TestANewSourceHasAWatermarkOfItsOwn(t *testing.T) {
	t.Parallel()
	s := newService(t)
	job := func(name string) func(engine.Stream) engine.Job {
		return func(rows engine.Stream) engine.Job {
			return sums(rows.Named(name), time.Minute).Named(name + " sums").To(s.file(name + ".jsonl"))
		}
	}
	require.NoError(t, s.stopAfter(events(10_000, 10_001), job("a")))
	require.NoError(t, s.stopAfter(events(1, 200), job("b"), engine.AllowDroppedState()))
	require.Len(t, s.column("b.jsonl", "s"), 6)
}

func TestStopsAtAnyMomentChangeNoByteOfEitherSourcesOutput(t *testing.T) {
	t.Parallel()
	job := func(s *service) engine.Job {
		totals := sql.NewCatalog().Table("t", engine.From(engine.Slice(events(0, 300)))).Query("SELECT k, SUM(v) AS s FROM t GROUP BY k ORDER BY s").Final()
		return totals.To(s.file("short.csv")).And(sums(engine.From(engine.Slice(events(1, 6000))).EventTime("ts"), 7*time.Second).To(s.file("long.csv")))
	}
	clean := newService(t)
	require.NoError(t, job(clean).Run(t.Context()))
	for round := range 4 {
		s := newService(t)
		for run := range 15 {
			stop := make(chan struct{})
			time.AfterFunc(time.Duration(run*round)*300*time.Microsecond, func() { close(stop) })
			require.NoError(t, job(s).Run(t.Context(), s.options(engine.BatchSize(5), engine.CheckpointEvery(time.Millisecond), engine.StopOn(stop))...))
		}
		require.NoError(t, job(s).Run(t.Context(), s.options()...))
		require.Equal(t, clean.read("short.csv"), s.read("short.csv"))
		require.Equal(t, clean.read("long.csv"), s.read("long.csv"))
	}
}
