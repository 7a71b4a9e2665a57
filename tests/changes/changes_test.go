// Package changes_test changes jobs between runs, and runs jobs that have several sources.
package changes_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

func TestMain(m *testing.M) { harness.Main(m) }

type event struct {
	K  string `json:"k"`
	V  int64  `json:"v"`
	TS int64  `json:"ts"`
}

// events gives one for each second from first to last, whose value is its number.
func events(first, last int64) (all []event) {
	for second := first; second <= last; second++ {
		all = append(all, event{string(rune('a' + second%2)), second, second * 1000})
	}
	return all
}

func sums(rows engine.Stream, size time.Duration) engine.Results {
	return rows.KeyBy("k").Window(window.Tumbling(size)).Aggregate(aggregate.Sum("v").As("s"))
}

// A service runs the versions of one job in turn, in one folder.
type service struct {
	t      *testing.T
	folder string
	log    bytes.Buffer
}

func newService(t *testing.T) *service { return &service{t: t, folder: t.TempDir()} }

func (s *service) file(name string) engine.Sink { return file.Sink(filepath.Join(s.folder, name)) }

func (s *service) read(name string) string {
	content, err := os.ReadFile(filepath.Join(s.folder, name))
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(s.t, err)
	}
	return string(content)
}

func (s *service) column(name, column string) (values []string) {
	for _, row := range harness.Lines[map[string]any](s.t, s.read(name)) {
		values = append(values, fmt.Sprint(row[column]))
	}
	return values
}

func (s *service) options(more ...engine.RunOption) []engine.RunOption {
	s.log.Reset()
	return append(more, engine.Checkpoint(filepath.Join(s.folder, "state")), engine.Logger(slog.New(slog.NewTextHandler(&s.log, nil))))
}

func inboxOf(t *testing.T, rows []event) *engine.Inbox[event] {
	inbox := engine.NewInbox[event](len(rows))
	for _, row := range rows {
		require.NoError(t, inbox.Push(t.Context(), row))
	}
	return inbox
}

// stopAfter runs a job on some rows, and stops it once it has had them.
func (s *service) stopAfter(rows []event, job func(engine.Stream) engine.Job, more ...engine.RunOption) error {
	stop := make(chan struct{})
	close(stop)
	return job(engine.From(inboxOf(s.t, rows)).EventTime("ts")).Run(s.t.Context(), s.options(append(more, engine.StopOn(stop))...)...)
}

// finish runs a job on its last rows.
func (s *service) finish(rows []event, job func(engine.Stream) engine.Job, more ...engine.RunOption) error {
	inbox := inboxOf(s.t, rows)
	inbox.Close()
	return job(engine.From(inbox).EventTime("ts")).Run(s.t.Context(), s.options(more...)...)
}
