package compiled_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/sql"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

// A batch is programs that read one input. They run side by side, to share the start of a worker.
type batch struct {
	Programs []program
	Lines    []string
	Rows     []map[string]*string

	folder *harness.Folder
	source string
}

type program struct {
	Steps []step
	// End is "aggregate" if the last step is one, and otherwise where the rows go: "sink" or "window".
	End  string
	Text string
	// Inside is set if all its functions and methods are in the subset, but for those that show a value.
	Inside bool
}

type step struct {
	Role, Name, Shape string
	Columns           []string
	// Outside is set if the function must not be compiled.
	Outside bool
}

// A recipe is the arguments of testdata/generate.py.
type recipe struct {
	source                      string
	programs, ordinary, awkward int
	raises                      bool
}

// generate draws a batch, whose seed includes the name of the test.
func generate(t *testing.T, r recipe) *batch {
	t.Helper()
	b := &batch{folder: harness.NewFolder(t), source: r.source}
	seed := cmp.Or(os.Getenv("TRANSOM_SEED"), "1") + t.Name()
	args := []string{"-B", filepath.Join(harness.Root(), "tests", "compiled", "testdata", "generate.py"), b.folder.Path, seed, r.source}
	args = append(args, strconv.Itoa(r.programs), strconv.Itoa(r.ordinary), strconv.Itoa(r.awkward))
	if r.raises {
		args = append(args, "raises")
	}
	printed := b.folder.Exec(cmp.Or(os.Getenv("TRANSOM_PYTHON"), "python3"), args...).OK().Stdout
	require.NoError(t, json.Unmarshal([]byte(printed), b))
	return b
}

func (b *batch) target(name string) string {
	return filepath.Join(b.folder.Path, "job.py") + ":" + name
}

func (b *batch) options(s step) []bridge.FunctionOption {
	switch s.Shape {
	case "":
		return nil
	case "Reading":
		return []bridge.FunctionOption{bridge.Value(b.target(s.Shape))}
	}
	return []bridge.FunctionOption{bridge.Value(s.Shape)}
}

// stream builds a program. Its number chooses the window.
func (b *batch) stream(py *bridge.Python, rows engine.Stream, number int) engine.Stream {
	p, isKeyed := b.Programs[number], false
	for _, s := range p.Steps {
		function := py.Func(b.target(s.Name), b.options(s)...)
		switch s.Role {
		case "map":
			rows = rows.Map(function)
		case "flat_map":
			rows = rows.FlatMap(function)
		case "filter":
			rows = rows.Filter(function)
		case "time":
			rows = rows.EventTimeFunc(function, engine.OutOfOrder(disorder))
		case "key":
			rows, isKeyed = rows.KeyByFunc(function), true
		}
	}
	if p.End == "sink" {
		return rows
	}
	if !isKeyed {
		rows = rows.EventTime("t", engine.OutOfOrder(disorder)).KeyBy("k")
	}
	if p.End == "window" {
		return rows.Window(window.Tumbling(time.Second)).Process(py.WindowFunction(b.target("Show"))).Stream
	}
	return b.aggregated(py, rows, p.Steps[len(p.Steps)-1], number)
}

const disorder = 400 * time.Millisecond

var windows = []window.Assigner{
	window.Tumbling(time.Second),
	window.Sliding(2*time.Second, time.Second),
	window.Session(150 * time.Millisecond),
	window.Count(7),
	window.Tumbling(time.Minute),
}

func (b *batch) aggregated(py *bridge.Python, rows engine.Stream, s step, number int) engine.Stream {
	spec := py.Aggregate(b.target(s.Name), b.options(s)...)
	if s.Role == "reduce" {
		spec = py.Reduce(b.target(s.Name), b.options(s)...)
	}
	if len(s.Columns) > 0 && number%3 == 0 {
		return retracting(rows, spec, s.Columns)
	}
	if len(s.Columns) > 0 {
		spec = spec.On(s.Columns...)
	}
	windowed := rows.Window(windows[number%len(windows)])
	if number%4 == 1 {
		return windowed.Process(py.WindowFunction(b.target("Show")), spec).Stream
	}
	return windowed.Aggregate(spec).Stream
}

// retracting aggregates the latest row of each key and truth value, and so takes the older ones back.
func retracting(rows engine.Stream, spec aggregate.Spec, columns []string) engine.Stream {
	latest, names := "", ""
	for _, column := range columns {
		latest += fmt.Sprintf(", LAST_VALUE(`%s`) AS `%[1]s`", column)
		names += fmt.Sprintf(", `%s`", column)
	}
	query := fmt.Sprintf("SELECT k, f(%s) AS f FROM (SELECT k, b AS lane%s FROM input GROUP BY k, b) GROUP BY k", names[2:], latest)
	return sql.NewCatalog().Table("input", rows).Aggregate("f", spec).Query(query).RetractStream()
}

// An outcome is all that a run shows.
type outcome struct {
	// results holds the rows of each program.
	results  [][]string
	rejected []string
	err      error
	fallback map[string]float64
	logged   []string
}

func (b *batch) run(t *testing.T, source engine.Source, compiles bool, options ...engine.RunOption) *outcome {
	t.Helper()
	py := bridge.New(bridge.ManagedEnv(), bridge.NoCompile())
	if compiles {
		py = bridge.New(bridge.ManagedEnv())
	}
	o := &outcome{results: make([][]string, len(b.Programs))}
	rows, jobs := engine.From(source), []engine.Job{}
	for number := range b.Programs {
		jobs = append(jobs, b.stream(py, rows, number).To(keep(&o.results[number])))
	}
	monitor, log := &engine.Monitor{}, &notebook{}
	options = append(options, engine.Watch(monitor), engine.Logger(slog.New(log)), engine.Parallelism(1), engine.BatchSize(250))
	o.err = jobs[0].And(jobs[1:]...).Run(t.Context(), options...)
	o.fallback, o.logged = monitor.Stats().Fallback, log.messages
	return o
}

// keep writes down each row with the types of its columns.
func keep(into *[]string) engine.Sink {
	return engine.EachRecord(func(record arrow.Record) error {
		for row := range int(record.NumRows()) {
			text := ""
			for _, column := range record.Columns() {
				text += column.DataType().Name() + " " + column.ValueStr(row) + "; "
			}
			*into = append(*into, text)
		}
		return nil
	})
}

// A notebook keeps the warnings of a run.
type notebook struct {
	mutex    sync.Mutex
	messages []string
}

func (*notebook) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (n *notebook) WithAttrs([]slog.Attr) slog.Handler             { return n }
func (n *notebook) WithGroup(string) slog.Handler                  { return n }

func (n *notebook) Handle(_ context.Context, record slog.Record) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.messages = append(n.messages, record.Message)
	return nil
}
