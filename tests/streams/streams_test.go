// Package streams_test covers operators with several inputs.
package streams_test

import (
	"errors"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	harness.Main(m)
}

type event struct {
	Key       string
	Value, At int64
}

func timed(source engine.Source, options ...engine.TimeOption) engine.Stream {
	return engine.From(source).EventTime("At", append(options, engine.TimeUnit(time.Millisecond))...)
}

func slice[T any](values ...T) engine.Stream { return engine.From(engine.Slice(values)) }

func lines(t *testing.T, text string) engine.Stream {
	return engine.From(file.Source(harness.NewFolder(t).Write("in.jsonl", text)))
}

// collect also checks that every row is accounted for.
func collect[T any](t *testing.T, stream engine.Stream, options ...engine.RunOption) (rows []T) {
	t.Helper()
	var monitor engine.Monitor
	require.NoError(t, stream.To(engine.Collect(&rows)).Run(t.Context(), append(options, engine.Watch(&monitor))...))
	s := monitor.Stats()
	require.Equal(t, s.In+s.Added, s.Used+s.Filtered+s.Late+s.Rejected, "%+v", s)
	return rows
}

func refusal(t *testing.T, stream engine.Stream) error {
	return stream.To(engine.Each(func(any) error { return errors.New("a row has flowed") })).Run(t.Context())
}

var errCrash = errors.New("a crash")

// throughCrashes runs a stream of one column that gives so many rows, with checkpoints, failures and changing batch sizes.
func throughCrashes(t *testing.T, random *rand.Rand, rows int, build func() engine.Stream) []string {
	t.Helper()
	folder := t.TempDir()
	run := func(failAfter int) error {
		passed := 0
		failing := engine.TryFunc(func(any) (bool, error) {
			passed++
			if passed == failAfter {
				time.Sleep(5 * time.Millisecond) // Lets the commit under way end.
				return false, errCrash
			}
			return true, nil
		})
		return build().Filter(failing).To(file.Sink(filepath.Join(folder, "out.csv"))).Run(t.Context(),
			engine.Checkpoint(filepath.Join(folder, "state")), engine.CheckpointEvery(time.Millisecond), engine.BatchSize(1+random.IntN(1+rows/40)))
	}
	for range 3 {
		if err := run(1 + random.IntN(1+rows/3)); err != nil {
			require.ErrorIs(t, err, errCrash)
		}
	}
	require.NoError(t, run(0))
	written, err := os.ReadFile(filepath.Join(folder, "out.csv"))
	require.NoError(t, err)
	return strings.Fields(string(written))[1:]
}
