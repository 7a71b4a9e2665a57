package process_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/enginetest"
	"github.com/transom/transom/engine/process"
	"github.com/transom/transom/tests/internal/harness"
)

func echo(key string, _ *process.Context, _ command) ([]string, error) { return []string{key}, nil }

func TestMistakesAreRefusedBeforeTheFirstRow(t *testing.T) {
	t.Parallel()
	rows := engine.From(engine.Slice([]command{{Key: "a"}}))
	byKey := rows.KeyBy("Key")
	both := process.CoFunc(echo, echo, nil)
	for want, stream := range map[string]engine.Stream{
		"the stream has none; give it one with engine.Stream.KeyBy": rows.Process(scripted["Go"]).Stream,
		"a rolling reduce: its state belongs to a key":              rows.Reduce(aggregate.Count()),
		"keeping distinct rows: its state belongs to a key":         rows.Distinct(time.Second),
		"its state belongs to a key, and the stream has none":       byKey.Connect(rows).Process(both).Stream,
		"has no keyed state": rows.Map(py.Func(functions + "Numbered")),
		"the first has Key (utf8) and the second has Time (int64)":       byKey.Connect(rows.KeyBy("Time")).Process(both).Stream,
		"the second has Key (utf8), Order (utf8)":                        byKey.Connect(rows.KeyBy("Key", "Order")).Process(both).Stream,
		"the second has key (no declared type); take a key":              byKey.Connect(rows.KeyByFunc(py.Func(functions + "untyped_key"))).Process(both).Stream,
		"use process.Func for one stream":                                byKey.Process(both).Stream,
		"it is missing the method process_element1()":                    byKey.Connect(byKey).Process(scripted["Python"]).Stream,
		"the process function is the zero Spec":                          byKey.Process(process.Spec{}).Stream,
		`two states are named "count"`:                                   byKey.Process(process.Func(echo, nil, count, count)).Stream,
		"the time to live of Distinct is -1s; it must be a whole number": byKey.Distinct(-time.Second),
	} {
		var monitor engine.Monitor
		require.ErrorContains(t, failure(t, stream, engine.Watch(&monitor)), want)
		require.Zero(t, monitor.Stats().In)
	}
	annotated := rows.KeyByFunc(py.Func(functions + "typed_key"))
	require.Equal(t, []string{"a", "a"}, collect[string](t, byKey.Connect(annotated).Process(both).Stream))
}

var goFailing = process.Func(func(key string, c *process.Context, row command) ([]string, error) {
	if row.Order == "set" {
		c.SetTimer(process.EventTime, row.Number)
	}
	if row.Order == "fail" {
		return []string{key}, errors.New("a bad row")
	}
	return []string{key}, nil
}, func(string, *process.Context, process.Domain) ([]string, error) { panic("a bad timer") })

func TestAFailureNamesItsKeyAndRow(t *testing.T) {
	inBoth(t, goFailing, "Failing", func(t *testing.T, function process.Spec) {
		rows := []command{{"a", 0, "say", 0}, {"b", 1, "set", 5}, {"c", 2, "fail", 0}, {"d", 9, "say", 0}, {"e", 10, "fail", 0}}
		stream := timed(rows...).Process(function).Stream
		failed, isCall := errors.AsType[*aggregate.Error](failure(t, stream, engine.Parallelism(2)))
		require.True(t, isCall)
		require.Equal(t, []any{`Key="c"`, "slice", int64(3)}, []any{failed.Key, failed.Source, failed.SourcePosition})
		require.ErrorContains(t, failed, "a bad row")

		failed, _ = errors.AsType[*aggregate.Error](failure(t, stream, engine.SkipRow("slice", 3), engine.RejectTo(engine.Collect(new([]any)))))
		require.Equal(t, []string{`Key="b"`, ""}, []string{failed.Key, failed.Row})
		require.ErrorContains(t, failed, "a bad timer")
		require.NotEmpty(t, failed.Traceback)

		var monitor engine.Monitor
		var rejected []struct{ Reason string }
		options := []engine.RunOption{engine.DropFailedWindows(), engine.RejectTo(engine.Collect(&rejected)), engine.Watch(&monitor), engine.Parallelism(2)}
		require.Equal(t, []string{"a", "b", "d"}, collect[string](t, stream, options...))
		require.Len(t, rejected, 3)
		require.Regexp(t, `"c".*a bad row.*"b".*a bad timer.*"e".*a bad row`, fmt.Sprint(rejected))
		require.Equal(t, []int64{3, 2}, []int64{monitor.Stats().Used, monitor.Stats().Rejected})
	})
}

func TestAKeyThatIsNoKFailsItsRows(t *testing.T) {
	rows := engine.From(engine.Slice([]struct{ Key *string }{{nil}, {new("a")}})).KeyBy("Key")
	stream := rows.Process(process.Func(func(key string, _ *process.Context, _ any) ([]string, error) { return []string{key}, nil }, nil)).Stream
	require.ErrorContains(t, failure(t, stream), "(slice, row 1): its key")
	var rejected []struct{ Key string }
	var log strings.Builder
	logger := engine.Logger(slog.New(slog.NewTextHandler(&log, nil)))
	require.Equal(t, []string{"a"}, collect[string](t, stream, engine.DropFailedWindows(), engine.RejectTo(engine.Collect(&rejected)), logger))
	require.Equal(t, []struct{ Key string }{{`{"Key":null}`}}, rejected)
	require.NotContains(t, log.String(), "no effect")
}

func adder(name string) process.Spec {
	total := process.NewState[int64](name)
	return process.Func(func(_ string, c *process.Context, row command) ([]command, error) {
		*total.Of(c) += row.Number
		return []command{{Key: row.Key, Number: *total.Of(c)}}, nil
	}, nil, total)
}

func TestStateGoesWithItsNameOrIsRefused(t *testing.T) {
	h := enginetest.New(t)
	in, out := enginetest.NewInput[command](h), enginetest.NewOutput[command]()
	byKey := engine.From(in).KeyBy("Key")
	add := func(stream engine.Processed, number int64, options ...engine.RunOption) int64 {
		h.Start(stream.To(out), options...)
		in.Push(command{Key: "a", Number: number})
		h.Stop()
		return out.Take()[0].Number
	}
	h.Start(byKey.Process(adder("old")).To(out))
	in.Push(command{Key: "a", Number: 100}, command{Key: "b"})
	h.Stop()
	out.Take()
	require.EqualValues(t, 101, add(byKey.Process(adder("new")).Process(adder("old")), 1))

	renamed := byKey.Process(adder("new")).Process(adder("other"))
	require.ErrorContains(t, h.Try(func() { h.Start(renamed.To(out)) }), `it no longer has the state "old"`)
	require.EqualValues(t, 2, add(renamed, 1, engine.AllowDroppedState()))
	require.EqualValues(t, 5, add(renamed, 1))
}

func commandFolder(t *testing.T) *harness.Folder {
	folder := harness.NewFolder(t)
	folder.Exec("cp", harness.Root()+"/tests/process/testdata/functions.py", harness.Root()+"/tests/process/testdata/scripted.py", ".").OK()
	return folder
}

func csvOf(rows []command) string {
	var text strings.Builder
	text.WriteString("Key,Time,Order,Number\n")
	for _, row := range rows {
		fmt.Fprintf(&text, "%s,%d,%s,%d\n", row.Key, row.Time, row.Order, row.Number)
	}
	return text.String()
}

func resultsIn(t *testing.T, text string) (results []string) {
	for _, row := range harness.Lines[struct{ Key, Result string }](t, text) {
		require.True(t, strings.HasPrefix(row.Result, row.Key+" "))
		results = append(results, row.Result)
	}
	return results
}

func TestTheCommandLosesNothingToKills(t *testing.T) {
	t.Parallel()
	rows := randomCommands(9, 700, 20)
	folder := commandFolder(t)
	folder.Write("in.csv", csvOf(rows))
	args := strings.Fields(`run in.csv --key Key --time Time --time-unit ms --out-of-order 15ms --process functions.py:Mortal(folder=".") -o out.jsonl
		--side-output aside=aside.jsonl --checkpoint state --checkpoint-every 20ms --batch-size 10`)
	for _, covered := range []int64{150, 400} {
		running := folder.Command(harness.Binary(t), args...)
		require.NoError(t, running.Start())
		require.Eventually(t, func() bool {
			saved, _ := engine.Inspect(t.Context(), folder.Path+"/state")
			return len(saved) > 0 && saved[0].Splits[0].Position > covered
		}, time.Minute, 5*time.Millisecond)
		require.NoError(t, running.Process.Kill())
		_ = running.Wait()
	}
	folder.Transom(args...).OK()
	require.Equal(t, modelled(rows), answer{resultsIn(t, folder.Read("out.jsonl")), resultsIn(t, folder.Read("aside.jsonl"))})
}

func TestTheCommandRefusesWhatGoesWithAWindow(t *testing.T) {
	folder := harness.NewFolder(t, "in.csv", "k\na\n")
	folder.Transom("run", "in.csv", "--process=f.py:F").Fails(2, "give --key COL or --key-fn F")
	folder.Transom("run", "in.csv", "--key=k", "--process=f.py:F", "--window=global").Fails(2, "cannot be given with --window")
	folder.Transom("run", "in.csv", "--key=k").Fails(2, "--window", "--process")
}

func TestASlowEndlessChainDoesNotOutlastAStop(t *testing.T) {
	if !harness.Full {
		t.Skip("it waits out the patience of a stop")
	}
	inGo := process.Func(onCommand, func(_ string, c *process.Context, _ process.Domain) ([]string, error) {
		time.Sleep(100 * time.Millisecond)
		c.SetTimer(process.EventTime, c.Time)
		return nil, nil
	}, count)
	inBoth(t, inGo, "Stuck", func(t *testing.T, function process.Spec) {
		inbox := engine.NewInbox[command](2)
		require.NoError(t, inbox.Push(t.Context(), command{"a", 0, "set", 1}))
		require.NoError(t, inbox.Push(t.Context(), command{"a", 100, "say", 0}))
		stopped := make(chan struct{})
		close(stopped)
		stream := engine.From(inbox).EventTime("Time").KeyBy("Key").Process(function).Stream
		require.ErrorContains(t, failure(t, stream, engine.StopOn(stopped), quiet), "its timers were still firing long after the stop")
	})
}
