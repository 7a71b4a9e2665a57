package streams_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/engine/sql"
	"github.com/transom/transom/window"
)

func asJSON(t *testing.T, stream engine.Stream, options ...engine.RunOption) []string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, stream.To(file.Writer(&text, file.Format("jsonl"))).Run(t.Context(), options...))
	return strings.Fields(text.String())
}

func counts(rows engine.Stream) engine.Results {
	return rows.Window(window.Tumbling(time.Second)).Aggregate(aggregate.Count())
}

func TestColumnsAreMatchedByName(t *testing.T) {
	type narrow struct {
		Key string
		N   int32
	}
	united := lines(t, `{"n":1.5,"key":"a","more":[1]}`).Union(slice(narrow{"b", 2}), lines(t, ""), lines(t, `{"key":null,"last":true}`))
	require.Equal(t, []string{
		`{"n":1.5,"key":"a","more":[1],"last":null}`, `{"n":2.0,"key":"b","more":null,"last":null}`, `{"n":null,"key":null,"more":null,"last":true}`,
	}, asJSON(t, united))
	require.Equal(t, []string{`{"k":1}`}, asJSON(t, lines(t, "").Union(lines(t, `{"k":1}`))))
	require.Empty(t, asJSON(t, lines(t, "").Union(lines(t, ""))))
}

func TestAColumnThatWidensInOneInputStaysWide(t *testing.T) {
	widening := strings.Repeat(`{"v":1}`+"\n", 20_000) + `{"v":0.5}`
	sum := lines(t, widening).Union(lines(t, `{"v":2}`)).WindowAll(window.Count(20_002)).Aggregate(aggregate.Sum("v"))
	require.Equal(t, []float64{20_002.5}, collect[float64](t, sum.Stream, engine.BatchSize(1000)))
}

func TestAMistakeInAUnionIsRefusedBeforeTheFirstRow(t *testing.T) {
	byKey := timed(engine.Slice([]event{{"a", 1, 1}})).KeyBy("Key")
	for reason, stream := range map[string]engine.Stream{
		`input 3 of the union: the column "v" holds utf8 here and int64 before`: lines(t, `{"v":1}`).Union(lines(t, `{"v":2}`), lines(t, `{"v":"x"}`)),
		"with none in common": lines(t, `{"a":1}`).Union(lines(t, `{"b":1}`)),
		"no source":           byKey.Union(engine.Stream{}),
		"cannot be named":     byKey.Union(byKey).Named("both"),
		"key":                 counts(byKey.Union(byKey.KeyBy("Value"))).Stream,
		"time":                counts(byKey.Union(slice(event{}).KeyBy("Key"))).Stream,
	} {
		require.ErrorContains(t, refusal(t, stream), reason)
	}
}

func TestKeysAndTimesOutlastAUnion(t *testing.T) {
	type other struct {
		User string
		When time.Time
		At   bool `transom:"-"`
	}
	type named struct{ User, Key string }
	first := timed(engine.Slice([]event{{"a", 1, 10}, {"a", 1, 1500}})).KeyBy("Key")
	second := slice(other{User: "a", When: time.UnixMilli(20)}).EventTime("When").KeyBy("User").Map(engine.Func(func(o other) named { return named{o.User, "other"} }))
	require.Equal(t, []string{`{"Key":"a","count":2}`, `{"Key":"a","count":1}`}, asJSON(t, counts(first.Union(second)).Select("Key", "count")))

	query := sql.NewCatalog().Table("t", first.Union(first)).Query("SELECT COUNT(*) FROM t GROUP BY TUMBLE(`At`, INTERVAL '1' SECOND)")
	require.Equal(t, []int64{2, 2}, collect[int64](t, query.Final()))
}

func TestGoValuesStayWhole(t *testing.T) {
	type parcel struct {
		ID     int
		secret string
	}
	a, b, c := parcel{1, "a"}, parcel{2, "b"}, parcel{3, "c"}
	rows := slice(a, b)
	require.Equal(t, []parcel{a, b, c}, collect[parcel](t, rows.Union(slice(c))))
	require.Equal(t, []parcel{a, a, b, b}, collect[parcel](t, rows.Union(rows)))
	type bare struct{ ID int }
	stripped := rows.Map(engine.Func(func(p parcel) bare { return bare{-p.ID} }))
	require.Equal(t, []parcel{a, {ID: -1}, b, {ID: -2}}, collect[parcel](t, rows.Union(stripped)))
}

func TestPythonGetsItsObjectsAndNoFieldThatARowLacks(t *testing.T) {
	t.Parallel()
	py := bridge.New(bridge.ManagedEnv())
	call := func(name string) engine.Stream {
		return lines(t, `{"v":1,"w":2}`).Map(py.Func("testdata/functions.py:" + name))
	}
	var kinds, fields []string
	objects := call("wrap").Union(call("wrap_in_tuple")).Map(py.Func("testdata/functions.py:describe"))
	rows := lines(t, `{"v":1,"a":null}`+"\n"+`{"v":2}`).Union(lines(t, `{"b":1,"V":3}`)).Map(py.Func("testdata/functions.py:fields"))
	require.NoError(t, objects.To(engine.Collect(&kinds)).And(rows.To(engine.Collect(&fields))).Run(t.Context()))
	require.Equal(t, []string{"Reading", "tuple"}, kinds)
	require.Equal(t, []string{"v a", "v", "v b"}, fields)
}

func TestLateRowsAndSideOutputsCanBeUnited(t *testing.T) {
	rows := timed(engine.Slice([]event{{"a", 1, 10}, {"a", 2, 2000}, {"a", 4, 20}})).KeyBy("Key")
	results := rows.Window(window.Tumbling(time.Second)).Process(aggregate.Process(func(_ string, c *aggregate.Context, sums []int64) ([]int64, error) {
		c.Output("negated", -sums[0])
		return sums, nil
	}), aggregate.Sum("Value"))
	number := func(column string, from engine.Stream) engine.Stream {
		return from.Map(engine.Func(func(v int64) int64 { return v }).On(column))
	}
	united := number("result", results.Stream).Union(number("Value", results.Late()), number("result", results.SideOutput("negated")))
	for _, size := range []int{1, 100} {
		require.Equal(t, []int64{1, -1, 4, 2, -2}, collect[int64](t, united, engine.BatchSize(size)))
	}
}

func TestRejectedRowsOfEveryInputAreCountedOnce(t *testing.T) {
	bad := lines(t, `{"v":1}`+"\nnot json\n")
	var rejected []struct{ Row string }
	rows := collect[int64](t, bad.Union(lines(t, `{"v":2}`+"\nnor this\n"), bad), engine.RejectTo(engine.Collect(&rejected)))
	require.Equal(t, []int64{1, 1, 2}, rows)
	require.ElementsMatch(t, []struct{ Row string }{{"not json"}, {"nor this"}}, rejected)
}

func TestTimesAfterAUnionHaveOneWatermark(t *testing.T) {
	united := slice(event{"a", 1, 10}, event{"a", 1, 5000}).Union(slice(event{"a", 1, 20}))
	run := func(options ...engine.TimeOption) (results []int64, log string) {
		var text strings.Builder
		rows := united.EventTime("At", append(options, engine.TimeUnit(time.Millisecond))...).KeyBy("Key")
		return collect[int64](t, counts(rows).Select("count"), engine.Logger(slog.New(slog.NewTextHandler(&text, nil)))), text.String()
	}
	results, log := run()
	require.Equal(t, []int64{1, 1}, results)
	require.Contains(t, log, "call EventTime on each input")
	results, log = run(engine.Unsorted())
	require.Equal(t, []int64{2, 1}, results)
	require.Empty(t, log)
}
