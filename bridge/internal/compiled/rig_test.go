package compiled_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/stats"
)

// A side is one worker, which runs the functions of testdata/simple.py in one mode.
type side struct {
	t        testing.TB
	python   *bridge.Python
	host     *aggregate.Host
	counters stats.Counters

	mutex sync.Mutex
	log   bytes.Buffer
}

func newSide(t testing.TB, options ...bridge.Option) *side {
	s := &side{t: t, python: bridge.New(append(options, bridge.ManagedEnv(), bridge.FS(os.DirFS("testdata")))...), host: aggregate.NewHost()}
	timeless := func(_ []string, attribute slog.Attr) slog.Attr {
		if attribute.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return attribute
	}
	s.host.Logger = slog.New(slog.NewTextHandler(s, &slog.HandlerOptions{Level: slog.LevelWarn, ReplaceAttr: timeless}))
	s.host.Count = s.counters.Count
	s.host.Restarted = func() { s.counters.Restarts.Add(1) }
	t.Cleanup(func() { require.NoError(t, s.host.Close()) })
	return s
}

// bothSides returns one that compiles, and one whose answers are CPython's.
func bothSides(t *testing.T) (compiling, plain *side) {
	t.Parallel()
	return newSide(t), newSide(t, bridge.NoCompile())
}

func (s *side) Write(line []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.log.Write(line)
}

func (s *side) warnings() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.log.String()
}

// rows returns how many a function has run compiled, and how many fell back.
func (s *side) rows(name string) (ran, fellBack int) {
	counted := s.counters.Tallies().Counted
	return int(counted[[2]string{"simple.py:" + name, stats.CompiledRows}]), int(counted[[2]string{"simple.py:" + name, stats.FallbackRows}])
}

// plan adds to a plan a call for each name, on all its columns. A name in lower case is a reduce.
func (s *side) plan(plan aggregate.Plan, names []string, options ...bridge.FunctionOption) aggregate.Plan {
	plan.Host = s.host
	for _, name := range names {
		describe := s.python.Aggregate
		if name == strings.ToLower(name) {
			describe = s.python.Reduce
		}
		call := aggregate.Call{Name: name, Function: describe("simple.py:"+name, options...).Function()}
		for column := range plan.Args.NumFields() {
			call.Columns = append(call.Columns, column)
		}
		plan.Calls = append(plan.Calls, call)
	}
	return plan
}

func (s *side) open(plan aggregate.Plan) aggregate.Instance {
	instance, err := s.python.Aggregate("").Runtime().Open(s.t.Context(), plan)
	require.NoError(s.t, err)
	return instance
}

// call runs a row function on a column, and returns its results and the rows that failed.
func (s *side) call(name string, plan transform.Plan, column arrow.Array) (results arrow.Array, failed map[int]bool) {
	ctx, spec, args := s.t.Context(), s.python.Func("simple.py:"+name), record(column)
	plan.Host, plan.Function, plan.Args, plan.Rejects = s.host, spec.Function(), args.Schema(), true
	instance, err := spec.Runtime().Open(ctx, plan)
	require.NoError(s.t, err)
	applied, err := instance.Apply(ctx, args, nil)(ctx)
	require.NoError(s.t, err)
	require.NoError(s.t, instance.Close(ctx))
	failed = map[int]bool{}
	for _, failure := range applied.Failures {
		failed[failure.Position] = true
	}
	return applied.Values, failed
}

func (s *side) killWorker() {
	ids, _ := s.call("worker_id", transform.Plan{Role: transform.Map}, ints(0))
	worker, err := os.FindProcess(int(ids.(*array.Int64).Value(0)))
	require.NoError(s.t, err)
	require.NoError(s.t, worker.Kill())
}

var intSchema = record(ints()).Schema()

func ints(values ...int64) arrow.Array {
	builder := array.NewInt64Builder(memory.DefaultAllocator)
	builder.AppendValues(values, nil)
	return builder.NewArray()
}

func record(column arrow.Array) arrow.Record {
	return columns.Record([]string{"v"}, []arrow.Array{column}, column.Len())
}

// spell shows every bit of a value, and the whole of a cell.
func spell(column arrow.Array, row int) string {
	if column.IsNull(row) {
		return fmt.Sprint(column.DataType(), " null")
	}
	cells, isDynamic := column.(*dynamic.Array)
	if isDynamic {
		// One release of Python pickles a Row's kind in a way of its own.
		cell, _, _ := bytes.Cut(cells.Cell(row), []byte("\x80\x05\x95"))
		if !bytes.Contains(cells.Cell(row), []byte("RowKind")) {
			cell = cells.Cell(row)
		}
		return fmt.Sprintf("%q", cell)
	}
	return fmt.Sprint(column.DataType(), array.NewSlice(column, int64(row), int64(row+1)))
}

// outcome waits for a step, and spells its rows or its failure.
func (s *side) outcome(wait aggregate.Pending) (lines []string) {
	results, err := wait(s.t.Context())
	failure, failed := errors.AsType[*aggregate.Error](err)
	if failed {
		// Each worker has the file in a folder of its own.
		_, traceback, _ := strings.Cut(failure.Traceback, "simple.py")
		return []string{fmt.Sprint("failed: ", failure.Function, failure.Method, failure.Position, failure.Err, traceback)}
	}
	require.NoError(s.t, err)
	for row, firing := range results.Main.Firings {
		for _, column := range results.Main.Record.Columns() {
			lines = append(lines, fmt.Sprint(firing, " ", spell(column, row)))
		}
	}
	return lines
}

func (s *side) apply(instance aggregate.Instance, step *aggregate.Step) []string {
	return s.outcome(instance.Apply(s.t.Context(), step))
}
