package triggers_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

func read(t *testing.T, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(text)
}

func TestPyFlinksAnswers(t *testing.T) {
	t.Parallel()
	checkAll(t, harness.Lines[job](t, read(t, "flink.jsonl")), engine.BatchSize(7))
}

// PyFlink's watermark is periodic, and the job ends before the first.
func TestTheClassesOfAPyFlinkJobPrintItsLines(t *testing.T) {
	t.Parallel()
	type crate struct {
		Depot        string
		Weight, Time int64
	}
	crates := []crate{
		{"north", 40, 100}, {"south", 100, 200}, {"north", 70, 300}, {"north", 10, 400}, {"north", 20, 999},
		{"north", 95, 1000}, {"south", 5, 1500}, {"north", 5, 1600}, {"south", 6, 1700}, {"north", 1, 3200},
	}
	py := python()
	var got []string
	require.NoError(t, engine.From(engine.Slice(crates)).EventTimeFunc(py.Func("testdata/vans.py:Third"), engine.Unsorted()).KeyBy("Depot").
		Window(window.Tumbling(time.Second), engine.Trigger(py.Trigger("testdata/vans.py:FullOrClosing", bridge.Args(100)))).
		Process(py.WindowFunction("testdata/vans.py:Manifest")).To(lines(&got, "result")).Run(t.Context()))
	require.Equal(t, read(t, "vans.txt"), strings.Join(got, "\n")+"\n")
}

func TestTheModelsAnswersInOneOrderAtAnyBatchSizeAndParallelism(t *testing.T) {
	t.Parallel()
	seeds, settings := uint64(2), [][2]int{{4096, 1}, {3, 2}}
	if harness.Full {
		seeds, settings = 25, append(settings, [2]int{1, 1}, [2]int{50, 5})
	}
	var jobs []job
	for seed := range seeds {
		for _, w := range everyKind {
			jobs = append(jobs, drawJob(seed, w, 200))
		}
	}
	jobs = modelled(t, jobs...)
	first := checkAll(t, jobs, engine.BatchSize(settings[0][0]), engine.Parallelism(settings[0][1]))
	for _, setting := range settings[1:] {
		require.Equal(t, first, checkAll(t, jobs, engine.BatchSize(setting[0]), engine.Parallelism(setting[1])), setting)
	}
}

// The triggers of package window give Flink's answers in tests/conformance.
func TestPyFlinksOwnTriggersFireAsThoseInGoDo(t *testing.T) {
	t.Parallel()
	py := python()
	const own = "pyflink.datastream.window:"
	twins := [][2]window.Trigger{
		{window.WatermarkTrigger(), py.Trigger(own + "EventTimeTrigger")},
		{window.CountTrigger(3), py.Trigger(own+"CountTrigger", bridge.Args(3))},
		{window.Purging(window.CountTrigger(2)), window.Purging(py.Trigger(own+"CountTrigger", bridge.Args(2)))},
		{window.ContinuousTrigger(ms(8)), py.Trigger(own+"ContinuousEventTimeTrigger", bridge.Args(8))},
	}
	var outputs []engine.Job
	got := map[string]*[2][]string{}
	for seed, pair := range twins {
		for _, w := range everyKind {
			j := drawJob(uint64(seed), w, 150)
			both := new([2][]string)
			got[fmt.Sprint(pair[0], " on ", j.Name)] = both
			for i, trigger := range pair {
				results := j.windowed(j.keyed(engine.Slice(plain(j.Rows))), trigger).Aggregate(aggregate.Sum("Value").As("sum"))
				outputs = append(outputs, results.To(lines(&both[i], "Key", "window_start", "window_end", "sum")))
			}
		}
	}
	require.NoError(t, together(outputs).Run(t.Context(), engine.BatchSize(40)))
	for name, both := range got {
		require.NotEmpty(t, both[0], name)
		require.Equal(t, both[0], both[1], name)
	}
}
