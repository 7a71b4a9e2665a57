// Package triggers_test runs triggers that are written in Python.
package triggers_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

// pool spares the quick tests a worker's start for each run.
var pool = bridge.NewPool(1, bridge.ManagedEnv())

func TestMain(m *testing.M) { harness.Main(m, func() { _ = pool.Close() }) }

func alone() *bridge.Python { return bridge.New(bridge.ManagedEnv(), bridge.ImportPath("testdata")) }

func python() *bridge.Python {
	if harness.Full {
		return alone()
	}
	return bridge.New(bridge.InPool(pool), bridge.ImportPath("testdata"))
}

type row struct {
	Key         string
	Time, Value int64
}

// A recordedRow is an array in JSON.
type recordedRow row

func (r recordedRow) MarshalJSON() ([]byte, error) {
	return json.Marshal([]any{r.Key, r.Time, r.Value})
}

func (r *recordedRow) UnmarshalJSON(text []byte) error {
	return json.Unmarshal(text, &[]any{&r.Key, &r.Time, &r.Value})
}

type windows struct {
	Kind  string `json:"kind"`
	Size  int64  `json:"size_ms"`
	Slide int64  `json:"slide_ms"`
	Gap   int64  `json:"gap_ms"`
}

var everyKind = []windows{{Kind: "tumbling", Size: 30}, {Kind: "sliding", Size: 30, Slide: 10}, {Kind: "session", Gap: 7}, {Kind: "global"}}

func ms(count int64) time.Duration { return time.Duration(count) * time.Millisecond }

func (w windows) assigner() window.Assigner {
	switch w.Kind {
	case "tumbling":
		return window.Tumbling(ms(w.Size))
	case "sliding":
		return window.Sliding(ms(w.Size), ms(w.Slide))
	case "session":
		return window.Session(ms(w.Gap))
	}
	return window.Global()
}

// A job is in the format of the conformance cases, with the answer of Flink or of the model.
type job struct {
	Name     string                  `json:"name"`
	Window   windows                 `json:"window"`
	Bound    int64                   `json:"out_of_orderness_ms"`
	Lateness int64                   `json:"allowed_lateness_ms"`
	Trigger  struct{ Target string } `json:"trigger"`
	Rows     []recordedRow           `json:"rows"`
	Expected []struct {
		Key    [1]string
		Start  int64
		Result []int64
	} `json:"expected"`
	Late []recordedRow `json:"late"`
}

// drawJob gives a job with the chaotic trigger, and no answer.
func drawJob(seed uint64, w windows, rows int) job {
	random := rand.New(rand.NewPCG(seed, 0))
	j := job{Name: fmt.Sprintf("%s, seed %d", w.Kind, seed), Window: w, Bound: random.Int64N(15)}
	j.Trigger.Target = "chaotic:Chaotic"
	if w.Kind != "global" {
		j.Lateness = random.Int64N(3) * 9
	}
	for number := range int64(rows) {
		key := string(rune('a' + random.IntN(5)))
		j.Rows = append(j.Rows, recordedRow{key, 100 + 2*number - random.Int64N(40), number})
	}
	return j
}

// modelled gives jobs the answers of the model.
func modelled(t *testing.T, jobs ...job) []job {
	var lines bytes.Buffer
	for _, j := range jobs {
		require.NoError(t, json.NewEncoder(&lines).Encode(j))
	}
	f := &harness.Folder{T: t, Path: "testdata", Stdin: lines.String(), Env: []string{"PYTHONPATH=" + harness.Root() + "/python"}}
	return harness.Lines[job](t, f.Exec(harness.PythonWith(t), "-B", "model.py").OK().Stdout)
}

func plain(recorded []recordedRow) (rows []row) {
	for _, r := range recorded {
		rows = append(rows, row(r))
	}
	return rows
}

func (j job) keyed(source engine.Source) engine.Stream {
	return engine.From(source).EventTime("Time", engine.OutOfOrder(ms(j.Bound))).KeyBy("Key")
}

func (j job) windowed(stream engine.Stream, trigger window.Trigger) engine.WindowedStream {
	return stream.Window(j.Window.assigner(), engine.Trigger(trigger), engine.Lateness(ms(j.Lateness)), engine.WithTiming())
}

func (j job) results(py *bridge.Python, source engine.Source) engine.Results {
	values := py.Aggregate("chaotic:Values", bridge.Returns[[]int64]()).As("values")
	return j.windowed(j.keyed(source), py.Trigger(j.Trigger.Target)).Aggregate(values)
}

// A firing of a global window starts at 0.
type firing struct {
	Key         string
	WindowStart time.Time
	Timing      string
	Values      []int64
}

func (j job) collect(into *[]firing) engine.Sink {
	if j.Window.Kind != "global" {
		return engine.Collect(into)
	}
	return engine.Each(func(f struct {
		Key, Timing string
		Values      []int64
	}) error {
		*into = append(*into, firing{f.Key, time.UnixMilli(0), f.Timing, f.Values})
		return nil
	})
}

// byWindow keeps only the order within each key and window, which is all that Flink promises of timers for one time.
func byWindow(firings []firing) map[string][]string {
	grouped := map[string][]string{}
	for _, f := range firings {
		place := fmt.Sprint(f.Key, " ", f.WindowStart.UnixMilli())
		grouped[place] = append(grouped[place], fmt.Sprint(f.Values))
	}
	return grouped
}

func (j job) check(t *testing.T, got []firing) {
	t.Helper()
	var want []firing
	for _, e := range j.Expected {
		want = append(want, firing{Key: e.Key[0], WindowStart: time.UnixMilli(e.Start), Values: e.Result})
	}
	require.NotEmpty(t, want, j.Name)
	require.Equal(t, byWindow(want), byWindow(got), j.Name)
}

// together makes one job of many, which then share their workers.
func together(jobs []engine.Job) engine.Job { return jobs[0].And(jobs[1:]...) }

// checkAll runs jobs, compares them with their answers, and returns their firings.
func checkAll(t *testing.T, jobs []job, options ...engine.RunOption) [][]firing {
	py := python()
	firings := make([][]firing, len(jobs))
	late := make([][]row, len(jobs))
	var outputs []engine.Job
	for i, j := range jobs {
		results := j.results(py, engine.Slice(plain(j.Rows)))
		outputs = append(outputs, results.To(j.collect(&firings[i])), results.Late().To(engine.Collect(&late[i])))
	}
	require.NoError(t, together(outputs).Run(t.Context(), options...))
	for i, j := range jobs {
		j.check(t, firings[i])
		require.Equal(t, plain(j.Late), late[i], j.Name)
	}
	return firings
}

// lines describes each result by the given columns.
func lines(into *[]string, columns ...string) engine.Sink {
	return engine.Each(func(result map[string]any) error {
		var parts []string
		for _, column := range columns {
			parts = append(parts, fmt.Sprint(result[column]))
		}
		*into = append(*into, strings.Join(parts, " "))
		return nil
	})
}
