package service_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/enginetest"
	"github.com/transom/transom/window"
)

const functions = "testdata/functions.py:"

var (
	compiling = bridge.New(bridge.ManagedEnv())
	inWorker  = bridge.New(bridge.ManagedEnv(), bridge.NoCompile())
)

// emptying is a sum whose result uses its accumulator up.
type emptying struct{ aggregate.OrderFree }

func (emptying) CreateAccumulator() []int64       { return nil }
func (emptying) Add(v int64, acc []int64) []int64 { return append(acc, v) }
func (emptying) Merge(a, b []int64) []int64       { return append(a, b...) }

func (emptying) GetResult(acc []int64) (total int64) {
	for _, v := range acc {
		total += v
	}
	clear(acc)
	return total
}

type inverse struct{ emptying }

func (i inverse) GetResult(acc []int64) int64 { return 60 / i.emptying.GetResult(acc) }

// A total is a result whose sum each kind of function gives.
type total struct {
	Key                          string
	WindowStart, WindowEnd       time.Time
	Builtin, Go, Compiled, Plain int64
}

func totalOf(key string, start, end, sum int64) total {
	return total{key, time.UnixMilli(start).UTC(), time.UnixMilli(end).UTC(), sum, sum, sum, sum}
}

// A model gives the windows of one key's rows, fired or not, in the order of their starts.
type model func(rows []event) []total

func sliding(size, slide int64) model {
	return func(rows []event) (windows []total) {
		for start := -size; start < 1000; start += slide {
			var sum int64
			for _, row := range rows {
				if start <= row.At && row.At < start+size {
					sum += row.V
				}
			}
			if sum > 0 {
				windows = append(windows, totalOf(rows[0].Key, start, start+size, sum))
			}
		}
		return windows
	}
}

func sessions(rows []event) (windows []total) {
	const gap = 15
	var start, end, sum int64
	for i, row := range slices.SortedFunc(slices.Values(rows), func(a, b event) int { return cmp.Compare(a.At, b.At) }) {
		if i == 0 || row.At > end {
			start, sum = row.At, 0
			windows = append(windows, total{})
		}
		end = row.At + gap
		sum += row.V
		windows[len(windows)-1] = totalOf(row.Key, start, end, sum)
	}
	return windows
}

func TestReadsMatchAModelAndChangeNoResult(t *testing.T) {
	const ms, bound = time.Millisecond, 40
	kinds := []struct {
		assigner window.Assigner
		model    model
	}{
		{window.Tumbling(20 * ms), sliding(20, 20)},
		{window.Sliding(30*ms, 10*ms), sliding(30, 10)},
		{window.Session(15 * ms), sessions},
	}
	h := enginetest.New(t)
	in := enginetest.NewInput[event](h)
	rows := keyed(in, engine.OutOfOrder(bound*ms))
	var job engine.Job
	var views []engine.View[string, total]
	var outputs []*enginetest.Output[total]
	for _, kind := range kinds {
		results := rows.Window(kind.assigner).Aggregate(aggregate.Sum("V").As("builtin"), aggregate.Of(emptying{}).On("V").As("go"),
			compiling.Aggregate(functions+"Total").On("V").As("compiled"), inWorker.Aggregate(functions+"Emptying").On("V").As("plain"))
		views = append(views, engine.NewView[string, total](results))
		outputs = append(outputs, enginetest.NewOutput[total]())
		job = job.And(results.To(outputs[len(outputs)-1]))
	}
	h.Start(job, engine.Parallelism(2))

	random := rand.New(rand.NewPCG(5, 6))
	byKey := map[string][]event{}
	var latest int64
	for step := range int64(60) {
		e := event{fmt.Sprint(random.IntN(3)), 5*step + random.Int64N(bound), 1 + random.Int64N(9)}
		latest = max(latest, e.At)
		byKey[e.Key] = append(byKey[e.Key], e)
		require.NoError(t, in.Inbox().Push(t.Context(), e))
		for i, kind := range kinds {
			open := slices.DeleteFunc(kind.model(byKey[e.Key]), func(w total) bool { return w.WindowEnd.UnixMilli() <= latest-bound })
			require.Equal(t, open, get(t, views[i], e.Key), "%s, step %d", kind.assigner, step)
		}
		if step%20 == 0 {
			h.Checkpoint()
		}
	}
	h.Finish()
	for i, kind := range kinds {
		assert.ElementsMatch(t, slices.Concat(kind.model(byKey["0"]), kind.model(byKey["1"]), kind.model(byKey["2"])), outputs[i].All())
	}
}

// numbered is the Go twin of the Python class, but for its count of all firings.
func numbered[In any](valueOf func(In) int64) aggregate.WindowSpec {
	firings := aggregate.KeyState[map[int]bool]("firings")
	return aggregate.Process(func(_ string, c *aggregate.Context, inputs []In) ([]int64, error) {
		c.Output("side", 1)
		if *firings.Of(c) == nil {
			*firings.Of(c) = map[int]bool{}
		}
		earlier := *firings.Of(c)
		result := 1000 * int64(len(earlier))
		earlier[len(earlier)] = true
		for _, input := range inputs {
			result += valueOf(input)
		}
		return []int64{result}, nil
	}, firings)
}

func TestAWindowFunctionIsReadOnCopiesOfItsState(t *testing.T) {
	type result struct{ Result int64 }
	h := enginetest.New(t)
	in := enginetest.NewInput[event](h)
	pairs := engine.From(in).KeyBy("Key").Window(window.Count(2))
	inGo := numbered(func(total int64) int64 { return total })
	inPython := compiling.WindowFunction(functions+"Numbered", bridge.Returns[int64]())
	compiled := compiling.Aggregate(functions + "Total").On("V")
	kinds := []struct {
		engine.Results
		// later is what the function adds to its second firing.
		later int64
	}{
		{pairs.Process(numbered(func(e event) int64 { return e.V })), 1000},
		{pairs.Process(inGo, compiled), 1000},
		{pairs.Process(inPython), 1_001_000},
		{pairs.Process(inPython, aggregate.Sum("V")), 1_001_000},
		{pairs.Process(inPython, compiled), 1_001_000},
	}
	sides := enginetest.NewOutput[map[string]any]()
	job := kinds[0].SideOutput("side").To(sides)
	var outputs []*enginetest.Output[result]
	for i, kind := range kinds {
		outputs = append(outputs, enginetest.NewOutput[result]())
		job = job.And(kind.To(outputs[i]))
	}
	h.Start(job, engine.Parallelism(1))
	for v := range int64(4) {
		in.Push(event{"a", 0, 1 << v})
		for i, kind := range slices.Concat(kinds, kinds) {
			want := [][]result{{{1}}, nil, {{4 + kind.later}}, nil}[v]
			assert.Equal(t, want, get(t, engine.NewView[string, result](kind.Results), "a"), "kind %d", i)
		}
	}
	for i, kind := range kinds {
		assert.Equal(t, []result{{3}, {12 + kind.later}}, outputs[i].All(), "kind %d", i)
	}
	assert.Len(t, sides.All(), 2)
}

func TestAResultThatFailsIsTheReadersError(t *testing.T) {
	for name, options := range map[string][]engine.RunOption{"by default": nil, "dropping": {engine.DropFailedWindows(), engine.RejectTo(discard())}} {
		t.Run(name, func(t *testing.T) {
			h := enginetest.New(t)
			in := enginetest.NewInput[event](h)
			windows := keyed(in).Window(window.Sliding(2*time.Second, time.Second))
			inGo := windows.Aggregate(aggregate.Of(inverse{}).On("V").As("sum"))
			inPython := windows.Aggregate(compiling.Aggregate(functions + "Inverse").On("V").As("sum"))
			out := enginetest.NewOutput[sum]()
			h.Start(inGo.To(out).And(inPython.To(out)), append(options, engine.Parallelism(1))...)
			in.Push(event{"a", 0, 1}, event{"a", 0, -1}, event{"b", 0, 2})
			for _, results := range []engine.Results{inGo, inPython} {
				view := engine.NewView[string, sum](results)
				_, err := view.Page(t.Context(), "", 2)
				var failure *aggregate.Error
				require.ErrorAs(t, err, &failure)
				assert.Equal(t, `Key="a"`, failure.Key)
				assert.Contains(t, failure.Window, "1969-12-31T23:59:59Z")
				assert.Equal(t, []sum{{"b", 30}, {"b", 30}}, get(t, view, "b"))
			}
			in.Push(event{"a", 0, 3})
			h.Finish()
			assert.ElementsMatch(t, slices.Repeat([]sum{{"a", 20}, {"b", 30}}, 4), out.All())
		})
	}
}

type picky struct{ emptying }

func (picky) Add(v int64, acc []int64) []int64 { return append(acc, 60/v) }

func TestADroppedWindowGivesNoRowAndStaysDropped(t *testing.T) {
	for _, assigner := range []window.Assigner{window.Tumbling(time.Second), window.Sliding(2*time.Second, time.Second), window.Global()} {
		h := enginetest.New(t)
		in := enginetest.NewInput[event](h)
		results := keyed(in).Window(assigner).Aggregate(aggregate.Count(), aggregate.Of(picky{}).On("V").As("sum"))
		view := engine.NewView[string, sum](results)
		out := enginetest.NewOutput[sum]()
		h.Start(results.To(out), engine.DropFailedWindows(), engine.RejectTo(discard()))
		in.Push(event{"a", 0, 0}, event{"b", 0, 2})
		for range 2 {
			assert.Empty(t, get(t, view, "a"), assigner)
			in.Push(event{"a", 0, 1})
			assert.Empty(t, get(t, view, "a"), assigner)
			assert.Contains(t, get(t, view, "b"), sum{"b", 30}, assigner)
			h.Stop()
			h.Resume()
		}
		h.Finish()
		assert.NotContains(t, out.All(), sum{"a", 120}, assigner)
	}
}

func TestATriggerHearsNothingOfARead(t *testing.T) {
	for _, trigger := range []window.Trigger{window.Purging(window.CountTrigger(2)), inWorker.Trigger(functions + "EverySecondRow")} {
		h := enginetest.New(t)
		in := enginetest.NewInput[event](h)
		results := keyed(in).Window(window.Tumbling(time.Second), engine.Trigger(trigger)).Aggregate(aggregate.Sum("V").As("sum"))
		view := engine.NewView[string, sum](results)
		out := enginetest.NewOutput[sum]()
		h.Start(results.To(out), engine.Parallelism(1))
		for v, want := range [][]sum{{{"a", 1}}, nil, {{"a", 4}}, nil} {
			in.Push(event{"a", 0, 1 << v})
			assert.Equal(t, want, get(t, view, "a"))
		}
		assert.Equal(t, []sum{{"a", 3}, {"a", 12}}, out.All())
	}
}

func TestKeysThatPythonMakesAreFoundByTheirJSON(t *testing.T) {
	type result struct{ Sum int64 }
	h := enginetest.New(t)
	in := enginetest.NewInput[event](h)
	five := window.Count(5)
	results := engine.From(in).KeyByFunc(inWorker.Func(functions + "any_key")).Window(five).Aggregate(aggregate.Sum("V").As("sum"))
	numbers := enginetest.NewInput[event](h)
	fused := engine.From(numbers).Map(inWorker.Func(functions + "value_of")).KeyByFunc(inWorker.Func(functions + "parity"))
	parities := fused.Window(five).Aggregate(inWorker.Aggregate(functions + "Total").As("sum"))
	h.Start(results.To(discard()).And(parities.To(discard())), engine.Parallelism(1))
	view := engine.NewView[any, result](results)
	for i, c := range []struct {
		kind string
		key  any
	}{
		{"text", "text"}, {"number", 7.0}, {"tuple", []any{"x", 1}}, {"date", "2024-03-01"}, {"object", map[string]any{"floor": 1, "site": "x"}},
	} {
		assert.Empty(t, get(t, view, c.key))
		in.Push(event{c.kind, 0, int64(i)})
		assert.Equal(t, []result{{int64(i)}}, get(t, view, c.key), c.kind)
	}
	type place struct {
		Site  string `json:"site"`
		Floor int    `json:"floor"`
	}
	assert.Equal(t, []result{{4}}, get(t, engine.NewView[place, result](results), place{"x", 1}))
	assert.Equal(t, []result{{0}}, get(t, engine.NewView[string, result](results), "text"))
	numbers.Push(event{V: 1}, event{V: 2}, event{V: 3})
	assert.Equal(t, []result{{4}}, get(t, engine.NewView[int, result](parities), 1))
}
