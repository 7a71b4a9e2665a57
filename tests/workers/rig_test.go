package workers_test

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

// common is for the tests that end no worker, and so need not start one.
var common = bridge.NewPool(1, bridge.ManagedEnv())

func TestMain(m *testing.M) { harness.Main(m, func() { _ = common.Close() }) }

//go:embed testdata/tally.py
var tally string

// rules returns the module that tally.py imports. What more defines takes the place of the usual.
func rules(version int, more ...string) string {
	text := fmt.Sprintf(`
from typing import NamedTuple
VERSION = %d
class Sums(NamedTuple):
    n: int
    mapped: int
    added: int
def version(n):
    return VERSION
def report(sums):
    return [sums.n, sums.mapped, sums.added]
`, version)
	for _, definition := range more {
		text += definition + "\n"
	}
	return text
}

// diesOnce has the map end its worker at the row whose n is 0, unless it has before.
const diesOnce = `
import os
def version(n):
    mark = __file__ + ".died"
    if n == 0 and not os.path.exists(mark):
        open(mark, "w").close()
        os._exit(3)
    return VERSION`

type event struct {
	Key string
	N   int
	At  int64
}

// A shape makes a stream's results, which have the column "result".
type shape func(py *bridge.Python, file string, rows engine.Stream) engine.Stream

// tallied gives a result for each row.
func tallied(py *bridge.Python, file string, rows engine.Stream) engine.Stream {
	keyed := rows.Map(py.Func(file + ":parse")).EventTimeFunc(py.Func(file + ":stamp")).KeyByFunc(py.Func(file + ":key"))
	return keyed.Window(window.Global(), engine.Trigger(window.CountTrigger(1))).Aggregate(py.Aggregate(file + ":Tally").As("result")).Stream
}

// A pipeline is a running job that a test pushes rows to.
type pipeline struct {
	*harness.Folder
	py      *bridge.Python
	inbox   *engine.Inbox[event]
	results chan []int
	monitor engine.Monitor
	cancel  context.CancelFunc
	wait    func() error

	mutex sync.Mutex
	said  bytes.Buffer
}

func newFolder(t *testing.T, rules string) *harness.Folder {
	return harness.NewFolder(t, "tally.py", tally, "rules.py", rules)
}

// start runs the folder's tally.py.
func start(f *harness.Folder, py *bridge.Python, shape shape, options ...engine.RunOption) *pipeline {
	return startFile(f, py, filepath.Join(f.Path, "tally.py"), shape, options...)
}

func startFile(f *harness.Folder, py *bridge.Python, file string, shape shape, options ...engine.RunOption) *pipeline {
	p := &pipeline{Folder: f, py: py, inbox: engine.NewInbox[event](64), results: make(chan []int, 1<<16)}
	job := shape(py, file, engine.From(p.inbox)).To(engine.Each(func(row struct{ Result []int }) error {
		p.results <- row.Result
		return nil
	}))
	ctx, cancel := context.WithCancel(f.T.Context())
	p.cancel = cancel
	ended := make(chan error, 1)
	p.wait = sync.OnceValue(func() error { return <-ended })
	options = append(options, engine.Watch(&p.monitor), engine.Logger(slog.New(slog.NewTextHandler(logWriter{p}, nil))))
	go func() {
		defer close(p.results)
		ended <- job.Run(ctx, options...)
	}()
	f.T.Cleanup(func() { _ = p.wait() })
	if p.inbox.Ready(ctx) != nil {
		require.NoError(f.T, p.wait())
	}
	return p
}

type logWriter struct{ *pipeline }

func (w logWriter) Write(line []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.said.Write(line)
}

func (p *pipeline) log() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.said.String()
}

func (p *pipeline) push(n int) {
	p.T.Helper()
	require.NoError(p.T, p.inbox.Push(p.T.Context(), event{Key: "a", N: n}))
}

func (p *pipeline) next() []int {
	p.T.Helper()
	result, isOpen := <-p.results
	if !isOpen {
		require.Fail(p.T, "the job has ended", "%v", p.wait())
	}
	return result
}

// gives pushes a row, and checks its result.
func (p *pipeline) gives(n int, want ...int) {
	p.T.Helper()
	p.push(n)
	require.Equal(p.T, want, p.next())
}

func (p *pipeline) reload(rules string) error {
	p.Write("rules.py", rules)
	return p.py.Reload(p.T.Context())
}

func (p *pipeline) finish() {
	p.T.Helper()
	p.inbox.Close()
	require.NoError(p.T, p.wait())
}

func pooled(options ...bridge.Option) *bridge.Python {
	return bridge.New(append(options, bridge.InPool(common))...)
}

func alone(options ...bridge.Option) *bridge.Python {
	return bridge.New(append(options, bridge.ManagedEnv())...)
}
