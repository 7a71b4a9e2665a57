package dropping_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

const ms = time.Millisecond

var shapes = map[string]shape{
	"tumbling":              {assigner: window.Tumbling(10 * ms)},
	"late firings":          {assigner: window.Tumbling(10 * ms), lateness: 6},
	"early firings":         {assigner: window.Tumbling(20 * ms), every: 2},
	"purges":                {assigner: window.Tumbling(20 * ms), every: 3, purges: true},
	"sliding":               {assigner: window.Sliding(12*ms, 4*ms)},
	"sliding and late":      {assigner: window.Sliding(12*ms, 4*ms), lateness: 5},
	"panes":                 {assigner: window.Sliding(12*ms, 4*ms), pane: 4},
	"cumulating panes":      {assigner: window.Cumulate(20*ms, 5*ms), pane: 5},
	"sessions":              {assigner: window.Session(3 * ms)},
	"late sessions":         {assigner: window.Session(3 * ms), lateness: 8},
	"counted sessions":      {assigner: window.Session(3 * ms), every: 2},
	"count":                 {assigner: window.Count(4), size: 4},
	"sliding count":         {assigner: window.SlidingCount(5, 2), size: 5},
	"global":                {assigner: window.Global(), every: 3},
	"global, for every row": {assigner: window.Global(), every: 1},
	"global with purges":    {assigner: window.Global(), every: 3, purges: true},
}

func (s shape) on(stream engine.Stream) engine.WindowedStream {
	options := []engine.WindowOption{engine.Lateness(time.Duration(s.lateness) * ms)}
	if s.every > 0 {
		trigger := window.CountTrigger(int64(s.every))
		if s.purges {
			trigger = window.Purging(trigger)
		}
		options = append(options, engine.Trigger(trigger))
	}
	return stream.Window(s.assigner, options...)
}

// A work is what a window computes. Its total is in the column "result".
type work struct {
	folds, processes bool
	apply            func(w engine.WindowedStream, isOrderFree bool) engine.Results
}

type totals struct{ Result int64 }

var goWorks = map[string]work{
	"an aggregate": {true, false, func(w engine.WindowedStream, free bool) engine.Results {
		return w.Aggregate(goTotal(free, failsInAdd, failsInOtherAdd).As("result"))
	}},
	"three aggregates": {true, false, func(w engine.WindowedStream, free bool) engine.Results {
		return w.Aggregate(aggregate.Sum("Value").As("result"), goTotal(free, failsInAdd, 0).As("a"), goTotal(free, failsInOtherAdd, 0).As("b"))
	}},
	"a function of rows": {false, true, func(w engine.WindowedStream, _ bool) engine.Results {
		return w.Process(numbered(func(e event) int64 { return e.Value }))
	}},
	"a function of aggregates": {true, true, func(w engine.WindowedStream, free bool) engine.Results {
		return w.Process(numbered(func(t totals) int64 { return t.Result }), goTotal(free, failsInAdd, 0).As("a"), goTotal(free, failsInOtherAdd, 0).As("result"))
	}},
}

func pythonWorks(py *bridge.Python) map[string]work {
	function := py.WindowFunction("testdata/poisoned.py:Numbered")
	return map[string]work{
		"an aggregate": {true, false, func(w engine.WindowedStream, free bool) engine.Results {
			return w.Aggregate(pythonTotal(py, free, failsInAdd, failsInOtherAdd).As("result"))
		}},
		"two aggregates": {true, false, func(w engine.WindowedStream, free bool) engine.Results {
			return w.Aggregate(pythonTotal(py, free, failsInAdd, 0).As("result"), pythonTotal(py, free, failsInOtherAdd, 0).As("b"))
		}},
		"a function of rows": {false, true, func(w engine.WindowedStream, _ bool) engine.Results { return w.Process(function) }},
		"a function of an aggregate": {true, true, func(w engine.WindowedStream, free bool) engine.Results {
			return w.Process(function, pythonTotal(py, free, failsInAdd, failsInOtherAdd))
		}},
		"a function of both languages": {true, true, func(w engine.WindowedStream, free bool) engine.Results {
			return w.Process(function, goTotal(free, failsInAdd, 0).As("a"), pythonTotal(py, free, failsInOtherAdd, 0).As("b"))
		}},
	}
}

var poisons = []int64{failsInFilter, failsInAdd, failsInOtherAdd, failsInResult, failsInMerge, failsInFunction}

// randomEvents has a key with no poison, one with nothing else for a while, and some with a little.
func randomEvents(random *rand.Rand, count int, favourite int64) (events []event) {
	for i := range count {
		e := event{ID: int64(i + 1), Key: string(rune('a' + random.IntN(4))), Time: int64(100 + i/2 - random.IntN(8)), Value: 1 + random.Int64N(9)}
		switch {
		case e.Key == "a":
		case e.Key == "b" && i%150 < 100:
			e.Value = favourite
		case random.IntN(7) == 0:
			e.Value = poisons[random.IntN(len(poisons))]
		}
		events = append(events, e)
	}
	return events
}

type rejectedRow struct {
	Source, Reason, Row, Key string
	Position                 int64
	Start                    *time.Time `transom:"window_start"`
	End                      *time.Time `transom:"window_end"`
	RowsLost                 int64      `transom:"rows_lost"`
}

func millis(at any) int64 {
	switch at := at.(type) {
	case time.Time:
		return at.UnixMilli()
	case *time.Time:
		if at != nil {
			return at.UnixMilli()
		}
	}
	return 0
}

// observed is what some runs of one job have given.
type observed struct {
	outcome
	reasons []string
}

var quiet = engine.Logger(slog.New(slog.DiscardHandler))

func (o *observed) add(t *testing.T, results engine.Results, options ...engine.RunOption) {
	var rows []map[string]any
	var rejected []rejectedRow
	var monitor engine.Monitor
	options = append(options, engine.DropFailedWindows(), engine.RejectTo(engine.Collect(&rejected)), engine.Watch(&monitor), quiet)
	require.NoError(t, results.To(engine.Collect(&rows)).Run(t.Context(), options...))
	for _, row := range rows {
		o.results = append(o.results, result{row["Key"].(string), millis(row["window_start"]), millis(row["window_end"]), row["result"].(int64)})
	}
	for _, line := range rejected {
		var row, key event
		require.True(t, line.Row == "" || json.Unmarshal([]byte(line.Row), &row) == nil, line.Row)
		require.True(t, line.Key == "" || json.Unmarshal([]byte(line.Key), &key) == nil, line.Key)
		o.losses = append(o.losses, loss{row.ID, key.Key, millis(line.Start), millis(line.End), line.RowsLost})
		o.reasons = append(o.reasons, line.Reason)
	}
	stats := monitor.Stats()
	require.Equal(t, stats.In, stats.Used+stats.Late+stats.Rejected)
	o.used += stats.Used
	o.late += stats.Late
	o.rejected += stats.Rejected
	o.droppedWindows += stats.DroppedWindows
	o.lostRows += stats.LostRows
}

// A draw is one job on one input.
type draw struct {
	shape  shape
	work   work
	events []event
	random *rand.Rand
}

func newDraw(seed int, s shape, w work) draw {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	favourite := poisons[1+random.IntN(len(poisons)-1)]
	if !w.folds {
		s.pane = 0
		favourite = failsInFunction
	}
	return draw{s, w, randomEvents(random, 300, favourite), random}
}

func timed(source engine.Source) engine.Stream {
	return engine.From(source).EventTime("Time", engine.OutOfOrder(outOfOrder*ms), engine.TimeUnit(ms)).Filter(wholesome).KeyBy("Key")
}

func (d draw) results(source engine.Source) engine.Results {
	return d.work.apply(d.shape.on(timed(source)), d.shape.pane > 0)
}

func (d draw) expected() outcome {
	return model{shape: d.shape, folds: d.work.folds, processes: d.work.processes}.run(d.events)
}

// inParts runs the job with a stop and a resume between the parts, each with its own batch size and parallelism.
func (d draw) inParts(t *testing.T, parts, mostShards int) (got observed) {
	folder, stopped := t.TempDir(), make(chan struct{})
	close(stopped)
	for part := range slices.Chunk(d.events, len(d.events)/parts) {
		inbox := engine.NewInbox[event](len(part))
		for _, e := range part {
			require.NoError(t, inbox.Push(t.Context(), e))
		}
		batchSize := []int{1, 7, 1000}[d.random.IntN(3)]
		options := []engine.RunOption{engine.Checkpoint(folder), engine.BatchSize(batchSize), engine.Parallelism(1 + d.random.IntN(mostShards))}
		if part[len(part)-1].ID == int64(len(d.events)) {
			inbox.Close()
		} else {
			options = append(options, engine.StopOn(stopped))
		}
		got.add(t, d.results(inbox), options...)
	}
	return got
}

func (d draw) whole(t *testing.T) (got observed) {
	got.add(t, d.results(engine.Slice(d.events)))
	return got
}

func TestGoFunctionsLoseWhatTheModelDoes(t *testing.T) {
	seeds := 1
	if harness.Full {
		seeds = 20
	}
	seed := 0
	for _, shapeName := range slices.Sorted(maps.Keys(shapes)) {
		for _, workName := range slices.Sorted(maps.Keys(goWorks)) {
			for range seeds {
				seed++
				d := newDraw(seed, shapes[shapeName], goWorks[workName])
				t.Run(fmt.Sprintf("%s/%s/seed %d", shapeName, workName, seed), func(t *testing.T) {
					whole := d.whole(t)
					require.Equal(t, d.expected(), whole.outcome)
					require.Positive(t, whole.droppedWindows)
					if harness.Full || d.random.IntN(3) == 0 {
						require.Equal(t, whole, d.inParts(t, 3, 3))
					}
				})
			}
		}
	}
}

type choice struct {
	work     string
	compiles bool
}

var quickInPython = map[string]choice{
	"panes":                 {"an aggregate", true},
	"late sessions":         {"two aggregates", false},
	"early firings":         {"a function of an aggregate", true},
	"global":                {"a function of rows", false},
	"global, for every row": {"a function of both languages", true},
}

func TestPythonFunctionsLoseWhatTheModelDoes(t *testing.T) {
	seed := 0
	for mode, py := range []*bridge.Python{bridge.New(bridge.ManagedEnv()), bridge.New(bridge.ManagedEnv(), bridge.NoCompile())} {
		works := pythonWorks(py)
		for _, shapeName := range slices.Sorted(maps.Keys(shapes)) {
			for _, workName := range slices.Sorted(maps.Keys(works)) {
				seed++
				if quickInPython[shapeName] != (choice{workName, mode == 0}) && !harness.Full {
					continue
				}
				d := newDraw(seed, shapes[shapeName], works[workName])
				t.Run(fmt.Sprintf("%s/%s/seed %d", shapeName, workName, seed), func(t *testing.T) {
					whole := d.whole(t)
					require.Equal(t, d.expected(), whole.outcome)
					if harness.Full {
						require.Equal(t, whole, d.inParts(t, 2, 2))
					}
				})
			}
		}
	}
}
