package triggers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/enginetest"
	"github.com/transom/transom/window"
)

type total struct {
	Key string
	Sum int64
}

func sums(stream engine.Stream, assigner window.Assigner, trigger window.Trigger) engine.Results {
	return stream.KeyBy("Key").Window(assigner, engine.Trigger(trigger)).Aggregate(aggregate.Sum("Value").As("sum"))
}

func value(key string, v int64) row { return row{Key: key, Value: v} }

func TestTimersOfTheClock(t *testing.T) {
	t.Parallel()
	py := python()
	h := enginetest.New(t)
	in := enginetest.NewInput[row](h)
	batches, seconds, throttled, minutes := enginetest.NewOutput[total](), enginetest.NewOutput[total](), enginetest.NewOutput[total](), enginetest.NewOutput[total]()
	rows := engine.From(in)
	var monitor engine.Monitor
	h.Start(sums(rows, window.Global(), py.Trigger("timed:FullOrStale")).To(batches).And(
		sums(rows, window.Global(), py.Trigger("timed:every_second")).To(seconds),
		sums(rows, window.Global(), py.Trigger("timed:OncePerSecond")).To(throttled),
		sums(rows.ProcessingTime(), window.Tumbling(time.Minute), py.Trigger("pyflink.datastream.window:ProcessingTimeTrigger")).To(minutes),
	), engine.Watch(&monitor))

	in.Push(value("a", 1), value("b", 10), value("a", 2), value("a", 3))
	require.Equal(t, []total{{"a", 6}}, batches.Take())
	require.Equal(t, []total{{"a", 1}, {"b", 10}}, throttled.Take())
	h.Advance(999 * time.Millisecond)
	in.Push(value("a", 4))
	require.Empty(t, append(batches.Take(), append(seconds.Take(), throttled.Take()...)...))
	h.Advance(time.Millisecond)
	require.Equal(t, []total{{"b", 10}}, batches.Take(), "the first timer of a was deleted")
	require.Equal(t, []total{{"a", 10}, {"b", 10}}, seconds.Take())
	require.EqualValues(t, 1, monitor.Stats().Counters[engine.Counter{Function: "timed:FullOrStale", Name: "stale"}])

	h.Stop()
	h.Advance(time.Second)
	h.Resume()
	require.Equal(t, []total{{"a", 4}}, batches.Take(), "its timer came due while the job was down")
	in.Push(value("a", 5))
	require.Equal(t, []total{{"a", 15}}, throttled.Take())
	require.Empty(t, minutes.Take())
	h.Advance(time.Minute)
	require.Equal(t, []total{{"a", 15}, {"b", 10}}, minutes.Take())
	require.Equal(t, []total{{"a", 5}}, seconds.Take())
	require.Equal(t, []total{{"a", 5}}, batches.Take())

	in.Push(value("c", 7))
	h.Finish()
	require.Empty(t, batches.Take(), "the end of the input does not move the clock")
	require.Equal(t, []total{{"c", 7}}, minutes.Take(), "but it ends every time window")
}

var twoKeys = []row{{"a", 1, 1}, {"b", 2, 2}}

func TestAFiniteChainOfTimersFiresAtTheEndOfTheInput(t *testing.T) {
	t.Parallel()
	py := python()
	untimed := engine.From(engine.Slice(twoKeys))
	timed := untimed.EventTime("Time")
	long := py.Trigger("timed:Chain", bridge.Args(1, 5000))
	var got [3][]total
	require.NoError(t, sums(timed, window.Global(), long).To(engine.Collect(&got[0])).And(
		sums(untimed, window.Global(), long).To(engine.Collect(&got[1])),
		sums(timed, window.Tumbling(time.Minute), py.Trigger("timed:Chain", bridge.Args(1, 20_000))).To(engine.Collect(&got[2])),
	).Run(t.Context(), engine.MaxChainedTimers(10_000)))
	for _, totals := range got {
		require.Equal(t, []total{{"a", 1}, {"b", 2}}, totals)
	}
}

func TestAChainOfTimersWithNoEndIsReported(t *testing.T) {
	t.Parallel()
	py := python()
	for _, c := range []struct {
		assigner window.Assigner
		trigger  window.Trigger
		method   string
	}{
		{window.Global(), py.Trigger("timed:Chain", bridge.Args(1000)), "on_event_time"},
		{window.Tumbling(time.Minute), py.Trigger("timed:Chain", bridge.Args(0)), "on_event_time"},
		{window.Global(), py.Trigger("timed:Restless"), "on_processing_time"},
	} {
		job := sums(engine.From(engine.Slice(twoKeys)).EventTime("Time"), c.assigner, c.trigger).To(engine.Collect(new([]total)))
		failure := failureOf(t, job.Run(t.Context(), engine.MaxChainedTimers(3000)))
		require.Equal(t, c.method, failure.Method)
		require.Contains(t, failure.Key, "Key=")
		require.ErrorContains(t, failure, "timers keep setting timers")
		require.ErrorContains(t, failure, "engine.MaxChainedTimers")
	}
}
