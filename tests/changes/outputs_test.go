package changes_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
)

// A hidden sink does not show what it wraps.
type hidden struct{ inner engine.Sink }

func (h hidden) Open(ctx context.Context, schema *arrow.Schema, options engine.SinkOptions) (engine.Writer, error) {
	return h.inner.Open(ctx, schema, options)
}

func TestAFileThatReturnsKeepsItsRows(t *testing.T) {
	t.Parallel()
	for name, sinks := range map[string]func(s *service) (first, later engine.Sink){
		"the same": func(s *service) (_, _ engine.Sink) { return s.file("raw.jsonl"), s.file("raw.jsonl") },
		"hidden":   func(s *service) (_, _ engine.Sink) { return hidden{s.file("raw.jsonl")}, hidden{s.file("raw.jsonl")} },
		"by another path": func(s *service) (_, _ engine.Sink) {
			require.NoError(t, os.Symlink(s.folder, filepath.Join(s.folder, "link")))
			return s.file("raw.jsonl"), s.file("link/raw.jsonl")
		},
	} {
		s := newService(t)
		with := func(raw engine.Sink) func(engine.Stream) engine.Job {
			return func(rows engine.Stream) engine.Job {
				return rows.To(raw).And(sums(rows, time.Minute).To(s.file("sums.jsonl")))
			}
		}
		first, later := sinks(s)
		require.NoError(t, s.stopAfter(events(1, 2), with(first)), name)
		require.NoError(t, s.stopAfter(events(3, 4), func(rows engine.Stream) engine.Job { return sums(rows, time.Minute).To(s.file("sums.jsonl")) }), name)
		require.NoError(t, s.finish(events(5, 6), with(later)), name)
		require.Equal(t, []string{"1", "2", "5", "6"}, s.column("raw.jsonl", "v"), name)
	}
}

func TestAMovedFileGoesOnWhenItsWindowIsReplaced(t *testing.T) {
	t.Parallel()
	s := newService(t)
	require.NoError(t, s.stopAfter(events(0, 12), func(rows engine.Stream) engine.Job { return sums(rows, 10*time.Second).To(s.file("a.jsonl")) }))
	require.NoError(t, os.Rename(filepath.Join(s.folder, "a.jsonl"), filepath.Join(s.folder, "b.jsonl")))
	require.NoError(t, os.WriteFile(filepath.Join(s.folder, "c.jsonl"), []byte("{}\n"), 0o600))
	require.NoError(t, s.finish(events(13, 14), func(rows engine.Stream) engine.Job {
		return sums(rows, time.Hour).To(s.file("b.jsonl")).And(rows.To(s.file("c.jsonl")))
	}, engine.AllowDroppedState()))
	require.Equal(t, []string{"20", "25", "13", "14"}, s.column("b.jsonl", "s"))
	require.Contains(t, s.log.String(), "c.jsonl is a new output of the job, so what it holds is replaced")
}

func TestAnOutputTakesAnothersPlaceOnlyIfAllowed(t *testing.T) {
	t.Parallel()
	s := newService(t)
	into := func(name string) func(engine.Stream) engine.Job {
		return func(rows engine.Stream) engine.Job { return sums(rows, 10*time.Second).To(s.file(name)) }
	}
	require.NoError(t, s.stopAfter(events(0, 12), into("a.jsonl")))
	require.ErrorContains(t, s.stopAfter(nil, into("b.jsonl")), "the job was writing")
	require.NoError(t, s.finish(events(13, 14), into("b.jsonl"), engine.AllowDroppedState()))
	require.Equal(t, []string{"20", "25"}, s.column("a.jsonl", "s"))
	require.Equal(t, []string{"36", "24"}, s.column("b.jsonl", "s"))
}

// A ledger is a user's own exactly-once sink, which notes the state that it resumes with.
type ledger struct {
	name    string
	resumed map[string]string
}

func (l ledger) Open(_ context.Context, _ *arrow.Schema, options engine.SinkOptions) (engine.Writer, error) {
	l.resumed[l.name] = string(options.Resume)
	return l, nil
}

func (ledger) Write(context.Context, arrow.Record) error { return nil }
func (ledger) Commit() error                             { return nil }
func (ledger) Abort()                                    {}
func (l ledger) Checkpoint() ([]byte, error)             { return []byte("state of " + l.name), nil }

func TestAUsersSinkNeverGetsAnothersState(t *testing.T) {
	t.Parallel()
	s, resumed := newService(t), map[string]string{}
	both := func(newName string) func(engine.Stream) engine.Job {
		return func(rows engine.Stream) engine.Job {
			return rows.To(ledger{"new", resumed}).Named(newName).And(rows.To(ledger{"old", resumed}), rows.To(file.Sink(os.DevNull)))
		}
	}
	require.NoError(t, s.stopAfter(events(1, 2), func(rows engine.Stream) engine.Job { return rows.To(ledger{"old", resumed}) }))
	require.ErrorContains(t, s.stopAfter(nil, both("")), "engine.Job.Named")
	require.NoError(t, s.stopAfter(events(3, 4), both("new")))
	require.Equal(t, map[string]string{"old": "state of old", "new": ""}, resumed)

	clear(resumed)
	require.NoError(t, s.finish(nil, func(rows engine.Stream) engine.Job { return rows.To(ledger{"new", resumed}).Named("new") }))
	require.Equal(t, map[string]string{"new": "state of new"}, resumed)
}
