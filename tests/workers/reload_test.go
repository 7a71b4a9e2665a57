package workers_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

// uncompiled keeps the map and get_result in Python.
const uncompiled = `
import operator
def version(n):
    return operator.itemgetter(0)([VERSION])
def report(sums):
    return list(map(abs, sums))`

func TestEveryRowMeetsOneVersionInAllFunctions(t *testing.T) {
	t.Parallel()
	for seed, options := range [][]engine.RunOption{nil, {engine.Parallelism(2), engine.Checkpoint(t.TempDir()), engine.BatchSize(7)}} {
		const versions = 4
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		p := start(newFolder(t, rules(1)), pooled(), tallied, options...)
		reloaded := make(chan error, 1)
		go func() {
			var err error
			for version := 2; version <= versions && err == nil; version++ {
				err = p.reload(rules(version, strings.Repeat(uncompiled, version%2)))
			}
			reloaded <- err
		}()
		var keys []string
		for len(reloaded) == 0 && len(keys) < cap(p.results)-1 {
			keys = append(keys, fmt.Sprint(random.IntN(20)))
			require.NoError(t, p.inbox.Push(t.Context(), event{Key: keys[len(keys)-1], N: 1}))
		}
		require.NoError(t, <-reloaded)
		keys = append(keys, "a")
		p.push(1)
		p.finish()

		counts, sums, latest := map[string]int{}, map[string]int{}, 1
		for _, key := range keys {
			result := p.next()
			counts[key]++
			version := result[1] - sums[key]
			require.GreaterOrEqual(t, version, latest)
			latest = version
			sums[key] += version
			require.Equal(t, []int{counts[key], sums[key], sums[key]}, result)
		}
		require.Equal(t, versions, latest)
	}
}

func TestARowThatWasAcceptedBeforeAReloadMeetsTheOldCode(t *testing.T) {
	t.Parallel()
	slow := "import time\ndef version(n):\n    time.sleep(0.002)\n    return VERSION"
	p := start(newFolder(t, rules(1, slow)), pooled(), tallied, engine.BatchSize(1))
	for range 100 {
		p.push(1)
	}
	require.NoError(t, p.reload(rules(1000)))
	for range 100 {
		p.next()
	}
	p.gives(1, 101, 1100, 1100)
}

func TestAReloadSeesAChangeThatKeepsAFilesSizeAndTime(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "tally.py", tally)
	write := func(version int) {
		require.NoError(t, os.Chtimes(f.Write("rules.py", rules(version)), time.Unix(1, 0), time.Unix(1, 0)))
	}
	write(1)
	f.Exec(os.Getenv("TRANSOM_PYTHON"), "-m", "py_compile", "rules.py").OK()
	p := start(f, pooled(), tallied)
	write(2)
	require.NoError(t, p.py.Reload(t.Context()))
	p.gives(1, 1, 2, 2)
}

func TestTheNewCodeIsCompiledOrNotByItself(t *testing.T) {
	t.Parallel()
	p := start(newFolder(t, rules(1, uncompiled)), pooled(), tallied)
	p.gives(1, 1, 1, 1)
	require.Empty(t, p.monitor.Stats().Fallback)
	require.NoError(t, p.reload(rules(2)))
	p.gives(1, 2, 3, 3)
	require.Len(t, p.monitor.Stats().Fallback, 4)
	require.NoError(t, p.reload(rules(3, "def version(n):\n    print('mapping', n)\n    return VERSION")))
	p.gives(7, 9, 6, 6)
	p.finish()
	require.Equal(t, 1, strings.Count(p.log(), "mapping 7"))
}

func TestAReloadCutsBetweenTheRowsOfSeveralFiles(t *testing.T) {
	t.Parallel()
	const files, rows = 3, 6000
	f := newFolder(t, rules(1))
	for number := range files {
		var text strings.Builder
		for row := range rows {
			fmt.Fprintf(&text, `{"Key":"a","N":1,"At":%d}`+"\n", number*rows+row)
		}
		f.Write(fmt.Sprintf("in/%d.jsonl", number), text.String())
	}
	py := pooled()
	reloaded := make(chan error, 1)
	var last []int
	sink := engine.Each(func(row struct{ Result []int }) error {
		if last == nil {
			f.Write("rules.py", rules(2))
			go func() { reloaded <- py.Reload(t.Context()) }()
		}
		if len(reloaded) == 0 && row.Result[0]%10 == 0 { // The input must outlast the reload.
			time.Sleep(20 * time.Millisecond)
		}
		last = row.Result
		return nil
	})
	source := file.Source(filepath.Join(f.Path, "in"))
	require.NoError(t, tallied(py, filepath.Join(f.Path, "tally.py"), engine.From(source)).To(sink).Run(t.Context(), engine.BatchSize(10)))
	require.NoError(t, <-reloaded)
	require.Equal(t, files*rows, last[0])
	require.Greater(t, last[1], files*rows)
	require.Equal(t, last[1], last[2])
}

func TestAReloadCutsBetweenTheRowsOfSourcesThatTakeTurns(t *testing.T) {
	t.Parallel()
	const rows = 6000
	f := newFolder(t, rules(1))
	py := pooled()
	function := func(name string) transform.Spec { return py.Func(filepath.Join(f.Path, "tally.py") + ":" + name) }
	input := func() engine.Stream {
		events := make([]event, rows)
		for at := range events {
			events[at] = event{"a", 1, int64(at)}
		}
		return engine.From(engine.Slice(events)).Map(function("parse")).EventTimeFunc(function("stamp"))
	}
	reloaded := make(chan error, 1)
	versions := map[int]int{}
	sink := engine.Each(func(row struct{ Value struct{ Version int } }) error {
		if len(versions) == 0 {
			f.Write("rules.py", rules(2))
			go func() { reloaded <- py.Reload(t.Context()) }()
		}
		if len(reloaded) == 0 && versions[1]%10 == 0 { // The input must outlast the reload.
			time.Sleep(20 * time.Millisecond)
		}
		if row.Value.Version == 1 && versions[2] > 0 {
			return errors.New("a row of the old code follows one of the new")
		}
		versions[row.Value.Version]++
		return nil
	})
	require.NoError(t, input().Union(input()).To(sink).Run(t.Context(), engine.BatchSize(50)))
	require.NoError(t, <-reloaded)
	require.Equal(t, 2*rows, versions[1]+versions[2])
	require.Positive(t, versions[2])
}

func TestTheOldCodeGoesOnIfTheNewIsRefused(t *testing.T) {
	t.Parallel()
	p := start(newFolder(t, rules(1)), pooled(), tallied)
	p.gives(1, 1, 1, 1)
	refusals := []struct{ rules, tally, says string }{
		{rules: "def (", says: "syntax error"},
		{rules: rules(2, "raise KeyError('broken')"), says: "broken"},
		{tally: "    def open(self, context):\n        raise OSError('no model')", says: "no model"},
		{tally: "del key", says: "has no 'key'"},
		{tally: "    def get_result(self, sums) -> int:\n        return 0", says: "had no declared type, and now have the type int64"},
		{tally: "def key(value) -> str:\n    return ''", says: "tally.py:key: its results had"},
		{rules: strings.ReplaceAll(rules(2), "Sums", "Totals"), says: "rules.Sums, which is gone"},
		{rules: rules(2, "def report(sums):\n    return sums.mean"), says: "cannot read an accumulator"},
	}
	for i, refusal := range refusals {
		p.Write("tally.py", tally+refusal.tally)
		if refusal.rules == "" {
			refusal.rules = rules(2)
		}
		require.ErrorContains(t, p.reload(refusal.rules), refusal.says)
		p.gives(1, i+2, i+2, i+2)
	}
	require.NoError(t, p.reload(rules(100)))
	rows := len(refusals) + 1
	p.gives(1, rows+1, rows+100, rows+100)
}

func TestAReloadThatIsCancelledLeavesTheOldCode(t *testing.T) {
	t.Parallel()
	p := start(newFolder(t, rules(1)), pooled(), tallied)
	p.Write("rules.py", rules(2, "import time\nprint('stuck')\ntime.sleep(600)"))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		p.awaitLog("stuck")
	}()
	require.ErrorIs(t, p.py.Reload(ctx), context.Canceled)
	p.gives(1, 1, 1, 1)
}

func (p *pipeline) awaitLog(text string) {
	for !strings.Contains(p.log(), text) && p.T.Context().Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
}

func TestAnAccumulatorThatTheOldCodeCannotReadEitherIsNoObstacle(t *testing.T) {
	t.Parallel()
	inPairs := func(py *bridge.Python, file string, rows engine.Stream) engine.Stream {
		return rows.Map(py.Func(file + ":parse")).WindowAll(window.Count(2)).Aggregate(py.Aggregate(file + ":Tally").As("result")).Stream
	}
	needsTwo := "def report(sums):\n    return [sums.added // (sums.n - 1)]"
	p := start(newFolder(t, rules(1, needsTwo)), pooled(), inPairs)
	p.push(1)
	require.NoError(t, p.reload(rules(10, needsTwo)))
	p.gives(1, 11)
}

func TestAWorkerThatIsReplacedGetsTheCodeOfTheOneBefore(t *testing.T) {
	t.Parallel()
	late := "def report(sums):\n    if sums.n > 1:\n        import late\n        return [*sums, late.VERSION]\n    return list(sums)"
	f := newFolder(t, rules(1, diesOnce, late))
	f.Write("late.py", "VERSION = 1")
	p := start(f, alone(), tallied, engine.Parallelism(1))
	p.gives(1, 1, 1, 1)
	f.Write("late.py", "VERSION = 2")
	require.NoError(t, os.Remove(filepath.Join(f.Path, "tally.py")))
	require.ErrorContains(t, p.reload(rules(2)), "there is no file")
	require.NoError(t, os.Remove(filepath.Join(f.Path, "rules.py")))
	p.gives(0, 1, 2, 2)
	p.gives(1, 2, 3, 3, 1)

	f.Write("tally.py", tally)
	require.NoError(t, os.Remove(filepath.Join(f.Path, "rules.py.died")))
	require.NoError(t, p.reload(rules(10, diesOnce, late)))
	f.Write("rules.py", rules(100))
	p.gives(0, 2, 13, 13, 2)
	require.EqualValues(t, 2, p.monitor.Stats().WorkerRestarts)
}

const remembering = `
from pyflink.common import Types
from pyflink.datastream import ProcessWindowFunction
from pyflink.datastream.state import ValueStateDescriptor

class Remember(ProcessWindowFunction):
    def process(self, key, context, rows):
        total = context.global_state().get_state(ValueStateDescriptor("total", Types.LONG()))
        total.update((total.value() or 0) + rules.VERSION)
        yield [total.value(), *(row["version"] for row in rows)]
`

func remembered(py *bridge.Python, file string, rows engine.Stream) engine.Stream {
	keyed := rows.Map(py.Func(file + ":parse")).KeyByFunc(py.Func(file + ":key"))
	return keyed.Window(window.Count(2)).Process(py.WindowFunction(file + ":Remember")).Stream
}

func TestAWindowFunctionKeepsItsRowsAndItsState(t *testing.T) {
	t.Parallel()
	for _, py := range []*bridge.Python{pooled(), alone(bridge.NoRecovery())} {
		f := harness.NewFolder(t, "tally.py", tally+remembering, "rules.py", rules(1))
		stop := make(chan struct{})
		durable := engine.Checkpoint(filepath.Join(f.Path, "state"))
		p := start(f, py, remembered, durable, engine.StopOn(stop), engine.Parallelism(1))
		p.push(1)
		p.gives(1, 1, 1, 1)
		p.push(1)
		require.NoError(t, p.reload(rules(10)))
		p.gives(1, 11, 1, 10)
		p.push(1)
		require.NoError(t, p.reload(rules(100)))
		close(stop)
		require.NoError(t, p.wait())
		start(f, pooled(), remembered, durable).gives(1, 111, 10, 100)
	}
}

func TestAReloadTakesACheckpointAtItsCut(t *testing.T) {
	t.Parallel()
	f := newFolder(t, rules(1))
	options := []engine.RunOption{engine.Checkpoint(filepath.Join(f.Path, "state")), engine.CheckpointEvery(time.Hour)}
	p := start(f, pooled(), tallied, options...)
	p.gives(1, 1, 1, 1)
	require.NoError(t, p.reload(rules(10)))
	p.cancel()
	require.ErrorIs(t, p.wait(), context.Canceled)
	start(f, pooled(), tallied, options...).gives(1, 2, 11, 11)
}

func TestReloadFSChangesTheProgramsOwnFiles(t *testing.T) {
	t.Parallel()
	files := func(rules string) fstest.MapFS {
		return fstest.MapFS{"tally.py": {Data: []byte(tally)}, "rules.py": {Data: []byte(rules)}}
	}
	py := pooled(bridge.FS(files(rules(1))))
	require.ErrorIs(t, py.ReloadFS(t.Context(), files(rules(2))), bridge.ErrNotRunning)
	p := startFile(harness.NewFolder(t), py, "tally.py", tallied)
	p.gives(1, 1, 1, 1)
	require.NoError(t, py.ReloadFS(t.Context(), files(rules(10))))
	require.Error(t, py.ReloadFS(t.Context(), files("def (")))
	require.NoError(t, py.Reload(t.Context()))
	p.gives(1, 2, 11, 11)
	p.finish()
	require.ErrorIs(t, py.Reload(t.Context()), bridge.ErrNotRunning)
	startFile(harness.NewFolder(t), py, "tally.py", tallied).gives(1, 1, 10, 10)
}

func TestTheCodeThatIsSetAsideIsClosed(t *testing.T) {
	t.Parallel()
	closing := tally + "    def close(self):\n        print('closed', rules.VERSION)"
	p := start(harness.NewFolder(t, "tally.py", closing, "rules.py", rules(1)), pooled(), tallied)
	p.gives(1, 1, 1, 1)
	require.Error(t, p.reload(rules(2, "report = None")))
	require.NoError(t, p.reload(rules(3)))
	require.Regexp(t, `(?s)closed 2.*closed 1`, p.log())
	p.finish()
	require.Equal(t, 3, strings.Count(p.log(), "closed"))
}
