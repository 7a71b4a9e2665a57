package enginetest_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/enginetest"
	"github.com/transom/transom/window"
)

type event struct {
	Key   string
	At, V int64
}

type sum struct {
	Key string
	Sum int64
}

func sums(stream engine.Stream) engine.Results {
	return stream.KeyBy("Key").Window(window.Tumbling(time.Second)).Aggregate(aggregate.Sum("V").As("sum"))
}

func TestEveryOutputHasItsRowsWhenACallReturns(t *testing.T) {
	h := enginetest.New(t)
	in := enginetest.NewInput[event](h)
	results := enginetest.NewOutput[struct{ Result int64 }]()
	sides := enginetest.NewOutput[struct{ Result string }]()
	late := enginetest.NewOutput[event]()
	rejected := enginetest.NewOutput[enginetest.Rejected]()
	valid := engine.TryFunc(func(e event) (bool, error) {
		if e.V < 0 {
			return false, errors.New("negative")
		}
		return true, nil
	})
	echo := aggregate.Process(func(key string, c *aggregate.Context, totals []int64) ([]int64, error) {
		c.Output("keys", key)
		return totals, nil
	})
	windows := engine.From(in).Filter(valid).EventTime("At", engine.OutOfOrder(time.Hour)).KeyBy("Key").
		Window(window.Tumbling(time.Second)).Process(echo, aggregate.Sum("V"))
	h.Start(windows.To(results).And(windows.Late().To(late), windows.SideOutput("keys").To(sides)), engine.RejectTo(rejected))

	in.Push(event{"a", 0, 1}, event{"a", 10, -1}, event{"a", 999, 2}, event{"a", 1000, 4})
	require.Len(t, rejected.All(), 1)
	assert.EqualValues(t, 2, rejected.All()[0].Position)
	h.Watermark(time.UnixMilli(998))
	assert.Empty(t, results.Take())
	h.Watermark(time.UnixMilli(999))
	assert.Equal(t, []struct{ Result int64 }{{3}}, results.Take())
	assert.Equal(t, []struct{ Result string }{{"a"}}, sides.Take())
	in.Push(event{"b", 5, 8})
	assert.Equal(t, []event{{"b", 5, 8}}, late.Take())
	h.Finish()
	assert.Equal(t, []struct{ Result int64 }{{3}, {4}}, results.All())
}

func TestEachInputHasItsOwnWatermark(t *testing.T) {
	timed := func(source engine.Source) engine.Stream { return engine.From(source).EventTime("At") }
	for name, join := range map[string]func(a, b engine.Source) engine.Stream{
		"union": func(a, b engine.Source) engine.Stream { return timed(a).Union(timed(b)) },
		"merge": func(a, b engine.Source) engine.Stream { return timed(engine.Merge(a, b)) },
	} {
		t.Run(name, func(t *testing.T) {
			h := enginetest.New(t)
			first, second := enginetest.NewInput[event](h), enginetest.NewInput[event](h)
			out := enginetest.NewOutput[sum]()
			h.Start(sums(join(first, second)).To(out))
			first.Push(event{"a", 1, 1}, event{"a", 1500, 2})
			second.Push(event{"a", 2, 4})
			first.Watermark(time.UnixMilli(5000))
			assert.Empty(t, out.Take())
			second.Watermark(time.UnixMilli(1000))
			assert.Equal(t, []sum{{"a", 5}}, out.Take())
			second.Close()
			assert.Equal(t, []sum{{"a", 2}}, out.Take())
			h.Finish()
		})
	}
}

func TestTheWatermarkMovesWhereTimesAreReadAfterAFork(t *testing.T) {
	h := enginetest.New(t)
	in := enginetest.NewInput[event](h)
	out := enginetest.NewOutput[sum]()
	rows := engine.From(in)
	h.Start(sums(rows.EventTime("At")).To(out).And(rows.To(enginetest.NewOutput[event]())))
	in.Push(event{"a", 1, 1})
	in.Watermark(time.UnixMilli(1000))
	assert.Equal(t, []sum{{"a", 1}}, out.Take())
}

func TestAnInputFallsIdleByTheClock(t *testing.T) {
	h := enginetest.New(t)
	busy, silent := enginetest.NewInput[event](h), enginetest.NewInput[event](h)
	out := enginetest.NewOutput[sum]()
	h.Start(sums(engine.From(engine.Merge(busy, silent)).EventTime("At", engine.IdleTimeout(time.Minute))).To(out))
	h.Advance(59 * time.Second)
	busy.Push(event{"a", 0, 1}, event{"a", 1000, 2})
	assert.Empty(t, out.Take())
	h.Advance(time.Second)
	assert.Equal(t, []sum{{"a", 1}}, out.Take())
	h.Advance(59*time.Second + 999*time.Millisecond) // The watermark is 999 when the busy one falls idle too, and drifts from there.
	assert.Empty(t, out.Take())
	h.Advance(time.Millisecond)
	assert.Equal(t, []sum{{"a", 2}}, out.Take())
}

func TestStateExpiresByTheClock(t *testing.T) {
	h := enginetest.New(t)
	in := enginetest.NewInput[event](h)
	out := enginetest.NewOutput[struct{ Result int }]()
	seen := aggregate.KeyState[int]("seen").TTL(time.Hour)
	count := aggregate.Process(func(_ string, c *aggregate.Context, _ []event) ([]int, error) {
		*seen.Of(c)++
		return []int{*seen.Of(c)}, nil
	}, seen)
	h.Start(engine.From(in).KeyBy("Key").Window(window.Count(1)).Process(count).To(out))
	for _, pause := range []time.Duration{0, time.Hour - time.Millisecond, time.Hour} {
		h.Advance(pause)
		in.Push(event{Key: "a"})
	}
	assert.Equal(t, []struct{ Result int }{{1}, {2}, {1}}, out.All())
}

func TestACrashLosesWhatFollowsTheLastCheckpoint(t *testing.T) {
	h := enginetest.New(t)
	in := enginetest.NewInput[event](h)
	out := enginetest.NewOutput[sum]()
	h.Start(sums(engine.From(in).EventTime("At")).To(out), engine.CheckpointEvery(time.Nanosecond))
	in.Push(event{"a", 0, 1})
	h.Checkpoint()
	in.Push(event{"a", 0, 2})
	h.Crash()
	h.Resume()
	in.Push(event{"a", 0, 4})
	h.Finish()
	assert.Equal(t, []sum{{"a", 5}}, out.All())
}

func TestBoundedSourcesAndChannelsAreSettled(t *testing.T) {
	h := enginetest.New(t)
	out := enginetest.NewOutput[event]()
	channel := make(chan event, 100)
	h.Start(engine.From(engine.Slice(make([]event, 1000))).To(out).And(engine.From(engine.Channel(channel)).To(out)), engine.BatchSize(7))
	assert.Len(t, out.Take(), 1000)
	for rows := range 20 {
		for range rows {
			channel <- event{}
		}
		h.Settle()
		assert.Len(t, out.Take(), rows)
	}
	close(channel)
	h.Finish()
}

func TestTryReturnsTheJobsFailure(t *testing.T) {
	h := enginetest.New(t)
	in := enginetest.NewInput[event](h)
	out := enginetest.NewOutput[int64]()
	inverse := engine.From(in).Map(engine.Func(func(e event) int64 { return 6 / e.V }))
	assert.ErrorContains(t, h.Try(func() { h.Start(inverse.KeyBy("missing").To(out)) }), "missing")
	h.Start(inverse.To(out))
	assert.ErrorContains(t, h.Try(func() { h.Watermark(h.Now()) }), "no watermark to move")
	var failure *aggregate.Error
	require.ErrorAs(t, h.Try(func() { in.Push(make([]event, 5000)...) }), &failure)
	h.Resume()
	require.NoError(t, h.Try(func() { in.Push(event{V: 2}) }))
	assert.Equal(t, []int64{3}, out.All())
}

// A verdict is a test that notes why it has failed.
type verdict struct {
	testing.TB
	message string
}

func (v *verdict) Fatal(args ...any) { v.Fatalf("%s", fmt.Sprint(args...)) }

func (v *verdict) Fatalf(format string, args ...any) {
	v.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestAMisuseFailsTheTest(t *testing.T) {
	type steps func(h *enginetest.Harness, in *enginetest.Input[event])
	for message, misuse := range map[string]steps{
		"running already":          func(h *enginetest.Harness, _ *enginetest.Input[event]) { h.Resume() },
		"cannot go back":           func(h *enginetest.Harness, _ *enginetest.Input[event]) { h.Advance(-time.Second) },
		"is not running":           func(h *enginetest.Harness, in *enginetest.Input[event]) { h.Stop(); in.Push(event{}) },
		"does not read this input": func(h *enginetest.Harness, _ *enginetest.Input[event]) { enginetest.NewInput[int](h).Push(1) },
		"the input is closed":      func(_ *enginetest.Harness, in *enginetest.Input[event]) { in.Close(); in.Push(event{}) },
		"cannot finish":            func(h *enginetest.Harness, _ *enginetest.Input[event]) { h.Finish() },
		"takes no checkpoints":     func(h *enginetest.Harness, _ *enginetest.Input[event]) { h.Checkpoint() },
	} {
		v := &verdict{TB: t}
		done := make(chan struct{})
		go func() {
			defer close(done)
			h := enginetest.New(v)
			in := enginetest.NewInput[event](h)
			h.Start(engine.From(engine.Merge(in, engine.NewInbox[event](1))).To(enginetest.NewOutput[event]()), engine.Checkpoint(""))
			misuse(h, in)
		}()
		<-done
		assert.Contains(t, v.message, message)
	}
}

const python = `
from transom import AggregateFunction

def positive(row):
    return row["V"] > 0

class Sum(AggregateFunction):
    def create_accumulator(self):
        return 0
    def add(self, value, total):
        return total + value
    def get_result(self, total) -> int:
        return total
    def merge(self, a, b):
        return a + b
`

func TestProcessingTimeMatchesAModelAfterEveryStep(t *testing.T) {
	py := bridge.New(bridge.ManagedEnv(), bridge.FS(fstest.MapFS{"job.py": {Data: []byte(python)}}), bridge.NoCompile())
	positive := engine.Func(func(e event) bool { return e.V > 0 })
	for name, kind := range map[string]struct {
		job      func(rows engine.Stream, out engine.Sink) engine.Job
		restarts bool
	}{
		"go": {restarts: true, job: func(rows engine.Stream, out engine.Sink) engine.Job {
			return sums(rows.Filter(positive).ProcessingTime()).To(out)
		}},
		"after a fork": {restarts: true, job: func(rows engine.Stream, out engine.Sink) engine.Job {
			return sums(rows.Filter(positive).ProcessingTime()).To(out).And(rows.To(enginetest.NewOutput[event]()))
		}},
		"python": {job: func(rows engine.Stream, out engine.Sink) engine.Job {
			return rows.Filter(py.Func("job.py:positive")).ProcessingTime().KeyBy("Key").
				Window(window.Tumbling(time.Second)).Aggregate(py.Aggregate("job.py:Sum").On("V").As("sum")).To(out)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			h := enginetest.New(t)
			in := enginetest.NewInput[event](h)
			out := enginetest.NewOutput[sum]()
			h.Start(kind.job(engine.From(in), out))
			var open []sum
			for step := range 150 {
				var want []sum
				switch action := random.IntN(20); {
				case action < 12:
					e := event{Key: fmt.Sprint(random.IntN(3)), V: random.Int64N(5)}
					in.Push(e)
					if at := slices.IndexFunc(open, func(s sum) bool { return s.Key == e.Key }); at >= 0 {
						open[at].Sum += e.V
					} else if e.V > 0 {
						open = append(open, sum{e.Key, e.V})
					}
				case action < 19:
					second := h.Now().Unix()
					h.Advance(time.Duration(random.IntN(5)) * 250 * time.Millisecond)
					if h.Now().Unix() > second {
						want, open = open, nil
					}
				case kind.restarts:
					h.Stop()
					h.Resume()
				}
				require.Equal(t, want, out.Take(), "step %d", step)
			}
		})
	}
}
