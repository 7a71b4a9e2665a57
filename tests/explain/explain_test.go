// Package explain_test checks what --explain and Job.Examine say of Python functions.
package explain_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	mayGrow = "The job may take more workers, if Python holds it up."
	orders  = "run orders.txt --format=text --map=job.py:parse --filter=job.py:keep --time-fn=job.py:stamp --window=tumbling:1s "
	prices  = "run prices.csv --key=user --window=global "
)

func folder(t *testing.T) *harness.Folder {
	job, err := os.ReadFile("testdata/job.py")
	require.NoError(t, err)
	return harness.NewFolder(t, "job.py", string(job), "orders.txt", `{"user": "a", "price": 2, "ms": 1700000000000}`+"\n", "prices.csv", "user,price\na,2\n")
}

// place gives the file and line of some code in the job.
func place(t *testing.T, code string) string {
	before, _, found := strings.Cut(folder(t).Read("job.py"), code)
	require.True(t, found)
	return fmt.Sprintf("job.py:%d: ", strings.Count(before, "\n")+1)
}

func TestWhatExplainSays(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		command string
		says    []string
	}{
		"all compiles": {orders + "--key-fn=job.py:user --agg=job.py:Count", []string{
			"parse: compiled", "fused in one pass: parse, keep, stamp, user", "keep: compiled", "stamp: compiled", "user: compiled",
			"Count.add: compiled", "Count.get_result: compiled", mayGrow,
		}},
		"one holds back its pass": {orders + "--key-fn=job.py:cohort --agg=job.py:Count", []string{
			"parse: not compiled: its pass compiles as a whole, and cohort does not", "cohort: not compiled: " + place(t, "zlib.crc32"),
			"Count.add: not compiled: it reads the objects that parse makes in Python", mayGrow,
		}},
		"a declared type ends a pass": {"run orders.txt --format=text --map=job.py:parse --map=job.py:price --filter=job.py:loud --window=global --agg=job.py:Count", []string{
			"fused in one pass: parse, price\n", "price: compiled", "loud: not compiled: " + place(t, "print("), "Count.add: compiled",
			"Step 4 takes no more workers: loud, " + place(t, "print(") + "it calls print.", "Step 5 takes no more workers: it has no key.",
		}},
		"a result in Python": {prices + "--agg=job.py:Middle(price)", []string{
			"Middle.add: compiled", "Middle.get_result: not compiled: " + place(t, "statistics.median"),
		}},
		"a window function": {prices + "--agg=job.py:Count(price) --window-fn=job.py:Report", []string{
			"Count.add: compiled", "Count.get_result: not compiled: it runs beside the window function", "Report: not compiled: it is a window function",
		}},
		"a count on self": {prices + "--agg=job.py:Count(price) --agg=job.py:Tally(price)", []string{
			"Count.add: not compiled: an operator's aggregates compile together, and Tally does not", "Tally.add: not compiled: " + place(t, "self.seen +="),
			"The job takes no more workers: Tally, " + place(t, "self.seen +=") + "it changes self.seen.",
		}},
		"vectorised": {prices + "--agg=job.py:Batched(price)", []string{"Batched: not compiled: it takes whole batches"}},
		"flags": {orders + "--key-fn=job.py:user --agg=job.py:Count --no-compile --parallelism=2", []string{
			"parse: not compiled: --no-compile is given", "fused in one pass: parse, keep, stamp, user", "Count: not compiled: --no-compile is given",
			"The job takes no more workers: --parallelism is given.",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := folder(t)
			explained := f.Transom(strings.Fields(c.command + " --explain")...).OK().Stdout
			for _, line := range c.says {
				require.Contains(t, explained, line)
			}
		})
	}
}

func TestExplainCallsNeitherOpenNorCloseAndLeavesAPipeUnread(t *testing.T) {
	t.Parallel()
	f := folder(t)
	left := f.Shell(`cat prices.csv | (transom run - --key=user --window=global --agg='job.py:Marks(price)' -o out.csv --checkpoint=state --explain >plan; cat)`).OK()
	require.Equal(t, f.Read("prices.csv"), left.Stdout)
	require.Contains(t, f.Read("plan"), "Marks.add: ")
	require.Contains(t, f.Read("plan"), "its columns are not known yet")
	files := slices.DeleteFunc(strings.Fields(f.Shell("ls").OK().Stdout), func(name string) bool { return name == "__pycache__" })
	require.Equal(t, []string{"job.py", "orders.txt", "plan", "prices.csv"}, files)
}

func TestAQueryIsExplainedWhetherOrNotItsFunctionsLoad(t *testing.T) {
	t.Parallel()
	f := folder(t)
	explain := func(flags ...string) string {
		return f.Transom(append([]string{"sql", "SELECT user, N(price) FROM t GROUP BY user", "--table=t=prices.csv", "--explain"}, flags...)...).OK().Stdout
	}
	require.Contains(t, explain("--udf=N=job.py:Count"), "Count.add: compiled")
	require.Regexp(t, `group by .*\n +cannot be examined: .*there is no file absent.py`, explain("--udf=N=absent.py:Count"))
	require.Regexp(t, `group by .*\n +cannot be examined: .*no-python`, explain("--udf=N=job.py:Count", "--python=no-python"))
}

func TestExamineAgreesWithARunAndTakesNothingFromAnInbox(t *testing.T) {
	t.Parallel()
	for key, isCompiled := range map[string]bool{"user": true, "cohort": false} {
		py := bridge.New(bridge.ManagedEnv())
		inbox := engine.NewInbox[string](1)
		require.NoError(t, inbox.Push(t.Context(), `{"user": "a"}`))
		inbox.Close()
		var results []map[string]any
		orders := engine.From(inbox).Map(py.Func("testdata/job.py:parse")).KeyByFunc(py.Func("testdata/job.py:" + key))
		job := orders.Window(window.Count(1)).Aggregate(py.Aggregate("testdata/job.py:Count")).To(engine.Collect(&results))

		examined, err := job.Examine(t.Context())
		require.NoError(t, err)
		require.Equal(t, isCompiled, strings.Contains(examined, "parse: compiled"), examined)

		var monitor engine.Monitor
		require.NoError(t, job.Run(t.Context(), engine.Watch(&monitor)))
		require.Len(t, results, 1)
		_, ranCompiled := monitor.Stats().Fallback["testdata/job.py:parse"]
		require.Equal(t, isCompiled, ranCompiled)
	}
}

func TestTheProfileCallsCompiledWhatExplainDoes(t *testing.T) {
	t.Parallel()
	profile := func(key string) string {
		return folder(t).Transom(strings.Fields(orders + "--profile --agg=job.py:Count --key-fn=job.py:" + key)...).OK().Stderr
	}
	require.Contains(t, profile("user"), "0.00%  job.py:Count")
	require.NotContains(t, profile("cohort"), "compiled")
}
