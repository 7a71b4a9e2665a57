package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

var (
	few      = []event{{"a", 1, 0}, {"b", 2, 10}, {"a", 3, 999}, {"a", 4, 1000}}
	bySecond = window.Tumbling(time.Second)
)

func TestEverySourceGivesTheSameRows(t *testing.T) {
	channel := make(chan event, len(few))
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	builder := array.NewRecordBuilder(allocator, arrow.NewSchema([]arrow.Field{
		{Name: "Key", Type: arrow.BinaryTypes.LargeString}, {Name: "Value", Type: arrow.PrimitiveTypes.Int32}, {Name: "At", Type: arrow.FixedWidthTypes.Timestamp_ms},
	}, nil))
	for _, e := range few {
		channel <- e
		builder.Field(0).(*array.LargeStringBuilder).Append(e.Key)
		builder.Field(1).(*array.Int32Builder).Append(int32(e.Value))
		builder.Field(2).(*array.TimestampBuilder).Append(arrow.Timestamp(e.At))
	}
	close(channel)
	record := builder.NewRecord()
	reader, err := array.NewRecordReader(record.Schema(), []arrow.Record{record})
	require.NoError(t, err)
	for _, source := range []engine.Source{engine.Slice(few), engine.Channel(channel), engine.Iterator(slices.Values(few)), engine.Records(record), engine.RecordReader(reader)} {
		out := keyed(source).Window(bySecond).Aggregate(python("Total", bridge.Args(10), bridge.Kwargs(map[string]any{"plus": 1})).As("result"))
		require.Equal(t, []int{41, 21, 41}, results[int](t, out))
	}
	reader.Release()
	record.Release()
	builder.Release()
	allocator.AssertSize(t, 0)
}

func TestCompositeKeysDoNotRunTogether(t *testing.T) {
	type row struct {
		A, B string
		N    *int
	}
	zero := 0
	rows := []row{{"ab", "c", nil}, {"a", "bc", nil}, {"ab", "c", &zero}, {"ab", "c", nil}}
	out := engine.From(engine.Slice(rows)).KeyBy("A", "B", "N").Window(window.Global(), engine.Trigger(window.CountTrigger(1))).Aggregate(aggregate.Count().As("result"))
	require.Equal(t, []int{1, 1, 1, 2}, results[int](t, out))
}

func TestALargeIntegerAndANullReachPythonExactly(t *testing.T) {
	large := int64(1<<53 + 1)
	out := engine.From(engine.Slice([]struct{ Value *int64 }{{&large}, {nil}})).WindowAll(window.Count(2)).Aggregate(python("Reprs").As("result"))
	require.Equal(t, [][]string{{"9007199254740993", "None"}}, results[[]string](t, out))
}

type inverse struct{ total }

func (inverse) Add(value, acc int64) int64 { return acc + 100/value }

func TestAFailureInAddIsTyped(t *testing.T) {
	for _, c := range []struct {
		spec                       aggregate.Spec
		function, method, evidence string
	}{
		{python("Inverse"), "Inverse", "add", "100 // value"},
		{aggregate.Of(inverse{}).On("Value"), "inverse", "Add", "api_test.go"},
	} {
		events := []event{{"a", 1, 0}, {"b", 0, 1500}}
		err := keyed(engine.Slice(events)).Window(bySecond).Aggregate(c.spec).To(engine.Collect(new([]windowed))).Run(t.Context(), engine.Parallelism(2))
		failure, ok := errors.AsType[*aggregate.Error](err)
		require.True(t, ok, "%v", err)
		require.Contains(t, failure.Function, c.function)
		require.Equal(t, []string{c.method, `Key="b"`}, []string{failure.Method, failure.Key})
		require.Contains(t, failure.Window, "1970-01-01T00:00:01")
		require.Regexp(t, `Value=0 .*row 2`, failure.Row)
		require.Contains(t, failure.Traceback, c.evidence)
	}
}

func TestCancellingEndsACallThatWouldLastAnHour(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	events := make(chan event)
	go func() {
		events <- event{"a", time.Hour.Milliseconds(), 0}
		time.Sleep(200 * time.Millisecond)
		cancel()
	}()
	var rows []windowed
	require.ErrorIs(t, keyed(engine.Channel(events)).Window(bySecond).Aggregate(python("Sleepy")).To(engine.Collect(&rows)).Run(ctx), context.Canceled)
	require.Empty(t, rows)
}

var (
	runningTotal = aggregate.KeyState[int64]("total").TTL(time.Hour)
	firings      = aggregate.WindowState[int]("firings")
	goRunning    = aggregate.Process(running, runningTotal, firings)
)

func running(key string, c *aggregate.Context, inputs []int64) ([]string, error) {
	*firings.Of(c)++
	*runningTotal.Of(c) += sum(inputs)
	if *runningTotal.Of(c) > 5 {
		c.Output("high", *runningTotal.Of(c))
	}
	return []string{fmt.Sprintf("%s %d %s #%d %d", key, c.Window.Start, c.Timing, *firings.Of(c), *runningTotal.Of(c))}, nil
}

func TestWindowFunctionsFollowAggregatesOfEitherLanguage(t *testing.T) {
	for _, function := range []aggregate.WindowSpec{goRunning, py.WindowFunction(functions + "Running")} {
		for _, spec := range []aggregate.Spec{python("Total"), aggregate.Sum("Value")} {
			out := keyed(engine.Slice(append(few[:4:4], event{"a", 5, 500}))).Window(bySecond, engine.Lateness(time.Second)).Process(function, spec)
			var lines []struct{ Result string }
			var high []struct{ Result int }
			require.NoError(t, out.To(engine.Collect(&lines)).And(out.SideOutput("high").To(engine.Collect(&high))).Run(t.Context(), engine.Parallelism(2)))
			require.Equal(t, "[{a 0 on_time #1 4} {b 0 on_time #1 2} {a 0 late #2 13} {a 1000 on_time #1 17}] [{13} {17}]", fmt.Sprint(lines, high))
		}
	}
}

func TestKeyStateExpires(t *testing.T) {
	for _, function := range []aggregate.WindowSpec{goRunning, py.WindowFunction(functions + "Running")} {
		var minutes atomic.Int64
		job := start[struct{ Result string }](t, func(s engine.Source) engine.Stream {
			return keyed(s).Window(bySecond).Process(function, aggregate.Sum("Value")).Stream
		}, engine.Clock(func() time.Time { return time.Unix(60*minutes.Load(), 0) }))
		job.events <- event{"a", 1, 0}
		for i, want := range []string{"a 0 on_time #1 1", "a 1000 on_time #1 2", "a 2000 on_time #1 1"} {
			minutes.Add(int64(40 * i))
			job.events <- event{"a", 1, int64(i+1) * 1000}
			require.Equal(t, want, job.next().Result)
		}
	}
}

func TestRowFunctionsAndReduceMixLanguages(t *testing.T) {
	for _, reduce := range []aggregate.Spec{aggregate.Reduce(func(a, b int64) int64 { return max(a, b) }), py.Reduce(functions + "larger").As("result")} {
		out := engine.From(engine.Slice([]string{"1 2 3", "", "4 5"})).
			FlatMap(engine.Func(strings.Fields)).
			Map(engine.Func(func(word string) int64 { return int64(word[0] - '0') })).
			Map(py.Func(functions + "times_ten")).
			Filter(engine.Func(func(n int64) bool { return n != 50 })).
			KeyByFunc(engine.Func(func(n int64) bool { return n%20 == 0 })).
			Window(window.Count(2)).Aggregate(reduce)
		require.Equal(t, []int{30, 40}, results[int](t, out))
	}
}

// atTime also fires for a row at 10 ms.
type atTime struct{ window.Trigger }

func (a atTime) OnRow(c *window.TriggerContext, time int64) window.Action {
	action := a.Trigger.OnRow(c, time)
	if time != 10 {
		return action
	}
	return window.Fire
}

func TestAUsersTriggerFiresEarly(t *testing.T) {
	out := keyed(engine.Slice(few)).Window(bySecond, engine.Trigger(atTime{window.WatermarkTrigger()}), engine.WithTiming()).Aggregate(aggregate.Count())
	require.Equal(t, "[{b early} {a on_time} {b on_time} {a on_time}]", fmt.Sprint(collect[struct{ Key, Timing string }](t, out.Stream)))
}

func TestAnHourThatSlidesEachSecond(t *testing.T) {
	for _, spec := range []aggregate.Spec{python("NeverMerged"), aggregate.Sum("Value")} {
		sums := results[int64](t, keyed(engine.Slice(few)).Window(window.Sliding(time.Hour, time.Second)).Aggregate(spec.As("result")))
		require.Len(t, sums, 3601+3600)
		require.EqualValues(t, 10*3600, sum(sums))
	}
}

func TestNonsenseIsRefusedBeforeTheFirstRow(t *testing.T) {
	rows, session := keyed(engine.Channel(make(chan event))), window.Session(time.Second)
	for want, out := range map[string]engine.Results{
		"drop the lateness":       rows.Window(window.Count(2), engine.Lateness(time.Second)).Aggregate(aggregate.Count()),
		"global_state":            rows.Window(session).Process(py.WindowFunction(functions+"Running"), aggregate.Count()),
		"use KeyState":            rows.Window(session).Process(goRunning, aggregate.Count()),
		"size":                    rows.Window(window.Tumbling(0)).Aggregate(aggregate.Count()),
		"Key, Value, At":          rows.Window(bySecond).Aggregate(aggregate.Sum("Valeu")),
		"engine.MaxWindowsPerRow": rows.Window(window.Sliding(24*time.Hour, time.Millisecond)).Aggregate(aggregate.Count()),
	} {
		err := out.To(engine.Collect(new([]map[string]any))).Run(t.Context())
		require.Error(t, err, want)
		require.Contains(t, strings.ReplaceAll(err.Error(), `"`, ""), want)
	}
}
