package triggers_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

func failureOf(t *testing.T, err error) *aggregate.Error {
	t.Helper()
	failure, ok := errors.AsType[*aggregate.Error](err)
	require.True(t, ok, "%v", err)
	return failure
}

// runSessions gives the key b a session that grows once.
func runSessions(t *testing.T, trigger window.Trigger, options ...engine.RunOption) error {
	rows := engine.From(engine.Slice([]row{{"a", 1, 1}, {"b", 100, 2}, {"b", 105, 3}, {"a", 500, 4}})).EventTime("Time")
	return sums(rows, window.Session(ms(10)), trigger).To(engine.Collect(new([]total))).Run(t.Context(), options...)
}

func TestAnExceptionNamesItsKeyWindowAndRow(t *testing.T) {
	t.Parallel()
	const first, grown = "[1970-01-01T00:00:00.1Z, 1970-01-01T00:00:00.11Z)", "[1970-01-01T00:00:00.1Z, 1970-01-01T00:00:00.115Z)"
	for method, want := range map[string][2]string{
		"on_element":    {first, "Time=100, Value=2"},
		"on_merge":      {grown, "Time=105, Value=3"},
		"clear":         {grown, "Time=105, Value=3"},
		"on_event_time": {grown, ""},
	} {
		failure := failureOf(t, runSessions(t, python().Trigger("faulty:Raises", bridge.Args(method))))
		require.Equal(t, []string{"faulty:Raises", method, `Key="b"`, want[0]}, []string{failure.Function, failure.Method, failure.Key, failure.Window})
		require.Contains(t, failure.Row, want[1])
		require.Equal(t, want[1] == "", failure.Row == "", failure.Row)
		require.EqualError(t, failure.Err, "ZeroDivisionError: no good")
		require.Contains(t, failure.Traceback, "faulty.py")
		require.NotContains(t, failure.Traceback, "_worker")
	}
}

func TestARowThatEndsEveryWorkerIsNamed(t *testing.T) {
	t.Parallel()
	failure := failureOf(t, runSessions(t, alone().Trigger("faulty:Crashes")))
	require.Equal(t, `Key="b"`, failure.Key)
	require.Contains(t, failure.Row, "Value=2")
}

type wrapper struct{ window.Trigger }

func TestMistakesAreExplained(t *testing.T) {
	t.Parallel()
	py := python()
	does := func(expression string) window.Trigger { return py.Trigger("faulty:Does", bridge.Args(expression)) }
	for says, trigger := range map[string]window.Trigger{
		"it returned None; return a TriggerResult":       py.Trigger("faulty:Forgetful"),
		"it returned a bool":                             does("True"),
		"whole number of milliseconds, not 1.5":          does("ctx.register_event_time_timer(1.5)"),
		"must fit in 64 bits":                            does("ctx.register_processing_time_timer(2**63)"),
		"needs a state descriptor, not str":              does("ctx.get_partitioned_state('count')"),
		"ValueStateDescriptor cannot be merged":          does("ctx.merge_partitioned_state(VALUE)"),
		"a can_merge() that returns True":                py.Trigger("faulty:OnlyRows"),
		"clear(window) cannot take 2 argument(s)":        py.Trigger("faulty:TooFewParameters"),
		"it is missing the method on_element()":          py.Trigger("chaotic:Values"),
		"it cannot be constructed":                       py.Trigger("faulty:Raises"),
		"is a Python trigger, which Go code cannot call": wrapper{py.Trigger("faulty:OnlyRows")},
	} {
		require.ErrorContains(t, runSessions(t, trigger), says)
	}
	unsaveable := does("ctx.get_partitioned_state(VALUE).update(lock)")
	require.ErrorContains(t, runSessions(t, unsaveable, engine.Checkpoint(t.TempDir()), engine.BatchSize(1)), "saving its state")
}

func TestAMethodMayBeLeftOutUnlessItIsCalled(t *testing.T) {
	t.Parallel()
	var got []total
	run := func(target string) error {
		rows := engine.From(engine.Slice(twoKeys)).EventTime("Time")
		return sums(rows, window.Tumbling(ms(10)), python().Trigger(target)).To(engine.Collect(&got)).Run(t.Context())
	}
	require.NoError(t, run("faulty:OnlyRows"))
	require.Equal(t, []total{{"a", 1}, {"b", 2}}, got)
	require.ErrorContains(t, run("faulty:Misspelt"), "Misspelt does not define on_event_time()")
}
