package process_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/enginetest"
	"github.com/transom/transom/window"
)

func TestRowFunctionsAfterAKeyKeepState(t *testing.T) {
	t.Parallel()
	h := enginetest.New(t)
	in := enginetest.NewInput[command](h)
	mapped, kept, repeated := enginetest.NewOutput[string](), enginetest.NewOutput[command](), enginetest.NewOutput[string]()
	rejected := enginetest.NewOutput[struct{ Reason, Row string }]()
	byKey := engine.From(in).KeyBy("Key")
	job := byKey.Map(py.Func(functions+"Numbered")).Named("numbers").To(mapped).
		And(byKey.Filter(py.Func(functions+"EverySecond")).To(kept), byKey.FlatMap(py.Func(functions+"Repeated")).To(repeated))
	var monitor engine.Monitor
	h.Start(job, engine.RejectTo(rejected), engine.BatchSize(2))
	in.Push(command{Key: "a", Time: 1}, command{Key: "b", Time: 2}, command{Key: "a", Time: 3})
	h.Stop()
	h.Start(job, engine.RejectTo(rejected), engine.Watch(&monitor))
	in.Push(command{Key: "b", Time: 4, Order: "fail"}, command{Key: "a", Time: 5}, command{Key: "b", Time: 6})
	h.Finish()

	require.Equal(t, []string{"a1", "b1", "a2", "a3", "b2"}, mapped.Take())
	require.Equal(t, []command{{Key: "a", Time: 3}, {Key: "b", Time: 4, Order: "fail"}}, kept.Take())
	require.Equal(t, []string{"a", "b", "a", "a", "b", "b"}, repeated.Take())
	bad := rejected.Take()
	require.Len(t, bad, 1)
	require.Contains(t, bad[0].Reason, "ValueError: a bad row")
	require.JSONEq(t, `{"Key":"b","Time":4,"Order":"fail","Number":0}`, bad[0].Row)
	stats := monitor.Stats()
	require.Equal(t, []int64{3, 2, 1}, []int64{stats.In, stats.Used, stats.Rejected})
}

func TestTheSearchForStatePassesOverUnsetVariablesAndProxies(t *testing.T) {
	t.Parallel()
	require.Equal(t, []int64{7}, collect[int64](t, keyed(command{Key: "a", Number: 7}).Map(py.Func(functions+"unscaled"))))
}

func TestAFilterAfterTheCommandsKeyKeepsState(t *testing.T) {
	t.Parallel()
	folder := commandFolder(t)
	folder.Stdin = csvOf([]command{{Key: "a", Number: 1}, {Key: "b", Number: 2}, {Key: "a", Number: 3}})
	result := folder.Transom(strings.Fields("run - --key Key --filter functions.py:EverySecond --window count:1 --agg n=sum(Number)")...).OK()
	require.JSONEq(t, `{"Key":"a","n":3}`, result.Stdout)
}

func TestTheCommandResumesAMapWithStateOnAnEmptyPipe(t *testing.T) {
	t.Parallel()
	folder := commandFolder(t)
	args := strings.Fields("run - --format jsonl --key Key --map functions.py:Numbered --window count:2 --agg n=count() --checkpoint state")
	for _, folder.Stdin = range []string{`{"Key":"a","Order":""}`, ""} {
		folder.Transom(args...).OK()
	}
}

type payment struct {
	User  string
	Cents int64
	Time  int64
}

// totalsByModel forgets a key at the row that moves the watermark past its life.
func totalsByModel(rows []payment, ttl, bound int64) (totals []int64) {
	firsts, sums := map[string]int64{}, map[string]int64{}
	watermark := window.MinTime
	for _, row := range rows {
		if first, seen := firsts[row.User]; !seen || row.Time >= first+ttl {
			firsts[row.User] = row.Time
			sums[row.User] += row.Cents
			totals = append(totals, sums[row.User])
		}
		if row.Time-bound-1 <= watermark {
			continue
		}
		watermark = row.Time - bound - 1
		for user, first := range firsts {
			if first+ttl-1 <= watermark {
				delete(firsts, user)
			}
		}
	}
	return totals
}

func distinctTotals(source engine.Source) engine.Stream {
	byUser := engine.From(source).EventTime("Time", engine.OutOfOrder(10*time.Second)).KeyBy("User")
	totals := byUser.Distinct(time.Minute).Reduce(aggregate.Sum("Cents"))
	return totals
}

func TestDistinctAndReduceGiveTheModelsAnswer(t *testing.T) {
	t.Parallel()
	draw := rand.New(rand.NewPCG(3, 0))
	var rows []payment
	for i := range 1500 {
		rows = append(rows, payment{fmt.Sprint("u", draw.IntN(60)), draw.Int64N(100), 1000 * int64(i-draw.IntN(90))})
	}
	want := totalsByModel(rows, 60_000, 10_000)
	for _, batch := range []int{1, 13, 0} {
		var monitor engine.Monitor
		require.Equal(t, want, collect[int64](t, distinctTotals(engine.Slice(rows)), engine.BatchSize(batch), engine.Parallelism(1+batch%3), engine.Watch(&monitor)))
		stats := monitor.Stats()
		require.Equal(t, []int{len(want), len(rows) - len(want)}, []int{int(stats.Used), int(stats.Filtered)})
	}

	h := enginetest.New(t)
	in, out := enginetest.NewInput[payment](h), enginetest.NewOutput[int64]()
	for from := 0; from < len(rows); from += 100 {
		h.Start(distinctTotals(in).To(out), quiet)
		in.Push(rows[from : from+100]...)
		h.Stop()
	}
	require.Equal(t, want, out.Take())
}

func TestDistinctForgetsKeys(t *testing.T) {
	t.Parallel()
	var rows []payment
	for i := range int64(5000) {
		rows = append(rows, payment{fmt.Sprint(i), 1, 1000 * i})
	}
	stream := engine.From(engine.Slice(rows)).EventTime("Time").KeyBy("User")
	require.Equal(t, rows, collect[payment](t, stream.Distinct(time.Minute), engine.MaxLiveState(62), engine.BatchSize(100)))
	require.ErrorContains(t, failure(t, stream.Distinct(0), engine.MaxLiveState(62)), "more than 62")

	h := enginetest.New(t)
	in, out := enginetest.NewInput[payment](h), enginetest.NewOutput[payment]()
	h.Start(engine.From(in).KeyBy("User").Distinct(time.Minute).To(out))
	for cents, pause := range []time.Duration{0, time.Minute - time.Millisecond, time.Millisecond, time.Second} {
		h.Advance(pause)
		in.Push(payment{User: "a", Cents: int64(cents)})
	}
	require.Equal(t, []payment{{User: "a"}, {User: "a", Cents: 2}}, out.Take())
}

func TestAWindowAfterDistinctCountsItsLateRows(t *testing.T) {
	rows := []payment{{"a", 1, 5000}, {"a", 1, 5001}, {"b", 1, 0}}
	var monitor engine.Monitor
	stream := engine.From(engine.Slice(rows)).EventTime("Time").KeyBy("User").Distinct(time.Minute)
	collect[any](t, stream.Window(window.Tumbling(time.Second)).Aggregate(aggregate.Count()).Stream, engine.Watch(&monitor), quiet)
	stats := monitor.Stats()
	require.Equal(t, []int64{1, 1, 1}, []int64{stats.Used, stats.Filtered, stats.Late})
}

func TestARollingResultCanHaveItsKey(t *testing.T) {
	type total struct {
		User string
		Sum  int64
	}
	byUser := engine.From(engine.Slice([]payment{{"a", 1, 0}, {"b", 2, 0}, {"a", 4, 0}})).KeyBy("User")
	require.Equal(t, []total{{"a", 1}, {"b", 2}, {"a", 5}}, collect[total](t, byUser.Reduce(aggregate.Sum("Cents"), engine.AsResults())))
}
