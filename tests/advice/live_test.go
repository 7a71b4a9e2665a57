package advice_test

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/sql"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

// A silentSource is live, and gives no row. Its lag counts how often it has been asked for that.
type silentSource struct {
	asked atomic.Int64
	ended chan struct{}
}

func (s *silentSource) Open(context.Context, engine.SourceOptions) ([]engine.Split, error) {
	return []engine.Split{s}, nil
}

func (*silentSource) Name() string { return "silent" }
func (*silentSource) Live() bool   { return true }
func (*silentSource) Close() error { return nil }
func (s *silentSource) Lag() int64 { return s.asked.Add(1) }

func (*silentSource) Schema(context.Context) (*arrow.Schema, error) {
	return arrow.NewSchema([]arrow.Field{{Name: "ts", Type: arrow.PrimitiveTypes.Int64}}, nil), nil
}

func (s *silentSource) Next(context.Context) (engine.Batch, error) {
	<-s.ended
	return engine.Batch{}, io.EOF
}

// logOfSilence runs a job on a clock that jumps a minute whenever it is read, until the run has reported on its input
// often enough to have seen a stall.
func logOfSilence(t *testing.T, job func(rows engine.Stream) engine.Stream, options ...engine.TimeOption) string {
	var minutes atomic.Int64
	var log strings.Builder
	var monitor engine.Monitor
	source := &silentSource{ended: make(chan struct{})}
	ended := make(chan error)
	go func() {
		results := job(engine.From(source).EventTime("ts", options...))
		ended <- results.To(engine.Collect(new([]map[string]any))).Run(t.Context(), engine.Watch(&monitor),
			engine.Clock(func() time.Time { return time.Unix(60*minutes.Add(1), 0) }),
			engine.Logger(slog.New(slog.NewTextHandler(&log, nil))))
	}()
	reports := map[int64]bool{}
	require.Eventually(t, func() bool {
		reports[monitor.Stats().Splits["silent"].Lag] = true
		return len(reports) > 3
	}, time.Minute, 10*time.Millisecond)
	close(source.ended)
	require.NoError(t, <-ended)
	return log.String()
}

func counting(assigner window.Assigner, options ...engine.WindowOption) func(engine.Stream) engine.Stream {
	return func(rows engine.Stream) engine.Stream {
		return rows.WindowAll(assigner, options...).Aggregate(aggregate.Count()).Stream
	}
}

func querying(text string) func(engine.Stream) engine.Stream {
	return func(rows engine.Stream) engine.Stream { return sql.NewCatalog().Table("t", rows).Query(text).Final() }
}

func TestAStallIsReportedOnlyWhereResultsWaitForTheWatermark(t *testing.T) {
	for name, c := range map[string]struct {
		job   func(engine.Stream) engine.Stream
		waits bool
	}{
		"tumbling":           {counting(window.Tumbling(time.Second)), true},
		"continuous trigger": {counting(window.Global(), engine.Trigger(window.ContinuousTrigger(time.Second))), true},
		"over":               {querying("SELECT COUNT(*) OVER (ORDER BY ts) FROM t"), true},
		"count":              {counting(window.Count(10)), false},
		"count trigger":      {counting(window.Global(), engine.Trigger(window.Purging(window.CountTrigger(10)))), false},
		"global":             {counting(window.Global()), false},
		"group by":           {querying("SELECT COUNT(*) FROM t"), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			log := logOfSilence(t, c.job)
			if c.waits {
				require.Contains(t, log, "silent holds the watermark back; if it may be silent, set engine.IdleTimeout")
			} else {
				require.Empty(t, log)
			}
		})
	}
}

func TestAnIdleTimeoutIsNotAdvisedWhenThereIsOne(t *testing.T) {
	t.Parallel()
	log := logOfSilence(t, counting(window.Tumbling(time.Second)), engine.IdleTimeout(time.Hour))
	require.Contains(t, log, "has not yet been silent for 1h")
	require.NotContains(t, log, "IdleTimeout")
}

func TestUnsortedIsNotAdvisedForAnInputWithNoEnd(t *testing.T) {
	f := harness.NewFolder(t, "in.csv", "ts\n2024-01-01 00:00:09\n2024-01-01 00:00:01\n2024-01-01 00:00:11\n")
	job := []string{"run", "in.csv", "--time=ts", "--window=tumbling:1s", "--agg=n=count()"}
	require.Contains(t, f.Transom(job...).OK().Summary(), "--out-of-order 8s would have kept them all, as would --unsorted")
	require.Len(t, f.Transom(append(job, "--out-of-order=8s")...).Column("n"), 3)
	require.Len(t, f.Transom(append(job, "--unsorted")...).Column("n"), 3)

	var said strings.Builder
	following := f.Command(harness.Binary(t), append(job, "--follow")...)
	following.Stderr = &said
	results, err := following.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, following.Start())
	_, err = results.Read(make([]byte, 1)) // The first result follows the last row.
	require.NoError(t, err)
	require.NoError(t, following.Process.Signal(syscall.SIGTERM))
	require.NoError(t, following.Wait())
	require.Contains(t, said.String(), "--out-of-order 8s would have kept them all\n")
}
