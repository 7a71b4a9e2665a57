package workers_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/tests/internal/harness"
)

// withPid adds the worker's process to each result, and keeps the aggregate in that.
const withPid = "import os\ndef report(sums):\n    return [sums.n, os.getpid()]"

// atZero has the map run a statement at the row whose n is 0.
func atZero(statement string) string {
	return "import ctypes, os, signal, time\ndef version(n):\n    if n == 0:\n        print('at zero')\n        " + statement + "\n    return VERSION"
}

func newPool(t *testing.T, options ...bridge.Option) bridge.Option {
	pool := bridge.NewPool(1, append(options, bridge.ManagedEnv())...)
	t.Cleanup(func() { require.NoError(t, pool.Close()) })
	return bridge.InPool(pool)
}

func TestPipelinesInOneWorkerHaveTheirOwnCodeAndGlobals(t *testing.T) {
	t.Parallel()
	counting := "import os\nseen = []\ndef report(sums):\n    seen.append(sums)\n    return [sums.added, len(seen), os.getpid()]"
	ones, tens := newFolder(t, rules(1, counting)), newFolder(t, rules(10, counting))
	all := []*pipeline{start(ones, pooled(), tallied), start(ones, pooled(), tallied), start(tens, pooled(), tallied)}
	all[0].push(1)
	pid := all[0].next()[2]
	all[1].gives(1, 1, 1, pid)
	all[2].gives(1, 10, 1, pid)
	require.NoError(t, all[0].reload(rules(100, counting)))
	all[0].gives(1, 101, 2, pid) // The reload has asked for one result.
	all[1].gives(1, 2, 2, pid)
	all[0].finish()
	all[2].gives(1, 20, 2, pid)
}

func TestAModuleOfOnePipelineMayHaveTheNameOfAnothersLibrary(t *testing.T) {
	t.Parallel()
	importing := rules(1, "def report(sums):\n    import colorsys\n    return [int(hasattr(colorsys, 'rgb_to_hsv'))]")
	own := newFolder(t, importing)
	own.Write("colorsys.py", "")
	library := start(newFolder(t, importing), pooled(), tallied)
	library.gives(1, 1)
	start(own, pooled(), tallied).gives(1, 0)
	library.gives(1, 1)
}

func TestEachPipelineHearsOnlyFromItsOwnFunctions(t *testing.T) {
	t.Parallel()
	talking := tally + `
    def open(self, context):
        import logging
        logging.basicConfig(level=logging.INFO, format=f"logged {rules.VERSION} %(message)s")
        self.rows = context.get_metrics_group().counter("rows")
    def get_result(self, sums):
        import logging, os, warnings
        self.rows.inc(rules.VERSION)
        print(f"printed {rules.VERSION}", end="")
        os.write(2, b"written %d\n" % rules.VERSION)
        warnings.warn(f"warned {rules.VERSION}")
        logging.info("it")
        return [sums.n]
`
	var all []*pipeline
	for version := range 2 {
		all = append(all, start(harness.NewFolder(t, "tally.py", talking, "rules.py", rules(version+1)), pooled(), tallied))
	}
	for round := range 3 {
		for _, p := range all {
			p.gives(1, round+1)
		}
	}
	for i, p := range all {
		p.finish()
		for word, times := range map[string]int{"printed": 3, "written": 3, "logged": 3, "warned": 1} {
			require.Equal(t, times, strings.Count(p.log(), fmt.Sprint(word, " ", i+1)), p.log())
			require.NotContains(t, p.log(), fmt.Sprint(word, " ", 2-i))
		}
		counter := engine.Counter{Function: filepath.Join(p.Path, "tally.py:Tally"), Name: "rows"}
		require.Equal(t, map[engine.Counter]int64{counter: int64(3 * (i + 1))}, p.monitor.Stats().Counters)
	}
}

func TestOnesCrashCostsAnotherNothing(t *testing.T) {
	t.Parallel()
	crashes := map[string]string{"os._exit(3)": "status 3"}
	if harness.Full {
		crashes["ctypes.string_at(0)"] = "SIGSEGV"
		crashes["time.sleep(600)"] = "in one call"
	}
	inPool := newPool(t)
	innocent := start(newFolder(t, rules(1, uncompiled)), bridge.New(inPool), tallied)
	rows := 0
	for crash, says := range crashes {
		culprit := start(newFolder(t, rules(1, atZero(crash))), bridge.New(inPool, bridge.CallTimeout(2*time.Second)), tallied)
		culprit.push(0)
		for len(culprit.log()) == 0 || culprit.monitor.Stats().WorkerRestarts == 0 {
			rows++
			innocent.gives(1, rows, rows, rows)
		}
		var failure *aggregate.Error
		require.ErrorAs(t, culprit.wait(), &failure)
		require.ErrorContains(t, failure, says)
		rows++
		innocent.gives(1, rows, rows, rows)
	}
	innocent.finish()
	require.Zero(t, innocent.monitor.Stats().WorkerRestarts)
	require.NotContains(t, innocent.log(), "WARN")
	require.Equal(t, len(crashes), strings.Count(innocent.log(), "another pipeline"))
}

func TestAPipelineThatHangsOnceGoesOnInAWorkerOfItsOwn(t *testing.T) {
	t.Parallel()
	inPool := newPool(t)
	hangsOnce := atZero(`os.path.exists(__file__ + "!") or (open(__file__ + "!", "w"), time.sleep(600))`)
	culprit := start(newFolder(t, rules(1, hangsOnce, withPid)), bridge.New(inPool, bridge.CallTimeout(time.Second)), tallied)
	innocent := start(newFolder(t, rules(1, uncompiled, withPid)), bridge.New(inPool), tallied)
	culprit.push(5)
	culprit.next()
	culprit.push(0)
	culprit.awaitLog("at zero")
	innocent.push(7)
	own, shared := culprit.next(), innocent.next()
	require.Equal(t, []int{5, 7}, []int{own[0], shared[0]})
	require.NotEqual(t, own[1], shared[1])
	require.Zero(t, innocent.monitor.Stats().WorkerRestarts)
}

func TestAPipelineThatIsCancelledInACallLetsGoOfTheWorker(t *testing.T) {
	t.Parallel()
	freed := "class Witness:\n    def __del__(self, mark=__file__ + '.freed', open=open):\n        open(mark, 'w').close()\nwitness = Witness()"
	inPool := newPool(t)
	other := start(newFolder(t, rules(1, withPid)), bridge.New(inPool), tallied)
	other.push(1)
	pid := other.next()[1]
	for i, call := range []string{"time.sleep(600)", "while True: pass"} {
		rejected := engine.RejectTo(engine.Collect(new([]map[string]any)))
		stuck := start(newFolder(t, rules(1, atZero(call), freed)), bridge.New(inPool), tallied, rejected)
		for range 50 {
			stuck.push(0)
		}
		stuck.awaitLog("at zero")
		stuck.cancel()
		require.ErrorIs(t, stuck.wait(), context.Canceled)
		other.gives(1, i+2, pid)
		require.FileExists(t, filepath.Join(stuck.Path, "rules.py.freed"))
	}
	if harness.Full {
		deaf := start(newFolder(t, rules(1, atZero("signal.signal(signal.SIGUSR1, signal.SIG_IGN); time.sleep(600)"))), bridge.New(inPool), tallied)
		deaf.push(0)
		deaf.awaitLog("at zero")
		deaf.cancel()
		other.push(1)
		require.Equal(t, 4, other.next()[0])
	}
}

func TestCheckpointsPassBetweenPooledAndUnpooledRuns(t *testing.T) {
	t.Parallel()
	f := newFolder(t, rules(1, uncompiled))
	start(newFolder(t, rules(5)), pooled(), tallied).gives(1, 1, 5, 5)
	for i, py := range []*bridge.Python{pooled(), alone(), pooled()} {
		stop := make(chan struct{})
		p := start(f, py, tallied, engine.Checkpoint(filepath.Join(f.Path, "state")), engine.StopOn(stop), engine.Parallelism(1))
		p.gives(1, i+1, i+1, i+1)
		close(stop)
		require.NoError(t, p.wait())
	}
}

func TestSettingsThatDisagreeWithThePoolAreRefused(t *testing.T) {
	t.Parallel()
	inPool := bridge.InPool(bridge.NewPool(1, bridge.Env("A=1")))
	for says, options := range map[string][]bridge.Option{
		`bridge.Interpreter("other") disagrees`:      {inPool, bridge.Interpreter("other")},
		`bridge.Requirements("pandas") disagrees`:    {bridge.Requirements("pandas"), inPool},
		`bridge.RequirementsFile("r.txt") disagrees`: {inPool, bridge.RequirementsFile("r.txt")},
		`bridge.Env("A=...") disagrees`:              {inPool, bridge.Env("A=2")},
		`bridge.ManagedEnv() disagrees`:              {inPool, bridge.Env("A=1"), bridge.ManagedEnv()},
		`bridge.NoRecovery cannot be used`:           {inPool, bridge.NoRecovery()},
		`at least 1`:                                 {bridge.InPool(bridge.NewPool(0))},
		`cannot be in another`:                       {bridge.InPool(bridge.NewPool(1, inPool))},
	} {
		require.ErrorContains(t, runOnce(t, bridge.New(options...)), says)
	}
}

func runOnce(t *testing.T, py *bridge.Python) error {
	rows := engine.From(engine.Slice([]event{{}}))
	return rows.Map(py.Func("builtins:str")).To(engine.Collect(new([]string))).Run(t.Context())
}

func TestAClosedPoolEndsWithItsLastPipeline(t *testing.T) {
	t.Parallel()
	pool := bridge.NewPool(1, bridge.ManagedEnv(), bridge.Env("SHARED=4"))
	exiting := "import atexit\natexit.register(open, __file__ + '.exited', 'w')\nVERSION = int(os.environ['SHARED'])"
	p := start(newFolder(t, rules(1, withPid, exiting)), bridge.New(bridge.InPool(pool)), tallied)
	require.NoError(t, pool.Close())
	require.ErrorContains(t, runOnce(t, bridge.New(bridge.InPool(pool))), "is closed")
	p.push(1)
	pid := p.next()[1]
	p.finish()
	require.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
	_, err := os.Stat(filepath.Join(p.Path, "rules.py.exited"))
	require.NoError(t, err)
}
