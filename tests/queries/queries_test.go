package queries_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/sql"
	"github.com/transom/transom/tests/internal/harness"
)

func query(t *testing.T, text string, flags ...string) harness.Outcome {
	t.Helper()
	f := harness.NewFolder(t, "t.csv", "k,v,big,ts\na,1,9007199254740993,1700000001000\nb,0,,1700000002000\na,3,,1700000003000\na,4,1,1700000004000\n")
	for _, name := range []string{"Plain", "Total", "Loud", "views", "shout", "highest"} {
		if strings.Contains(strings.ToLower(text), strings.ToLower(name)+"(") {
			flags = append(flags, "--udf", name+"="+harness.Root()+"/tests/queries/testdata/functions.py:"+name)
		}
	}
	return f.Transom(append([]string{"sql", text, "--table=t=t.csv", "--time=ts"}, flags...)...)
}

func TestQueries(t *testing.T) {
	const frame = " OVER (PARTITION BY k ORDER BY ts ROWS 1 PRECEDING) AS x FROM t"
	for text, want := range map[string]string{
		"SELECT views(v, 'n') AS x FROM t WHERE k = 'a'":         `{"all":[1,3,4],"counts":{"n":3},"price":1.50,"at":"2024-01-02T03:04:05.000Z"}`,
		"SELECT TOTAL(v) AS x FROM t WHERE v > 9":                "null",
		"select SHOUT(k, 2) as x from t where v < 2":             `"AA" "BB"`,
		"SELECT Plain(v)" + frame:                                "1 0 4 7",
		"SELECT Total(v)" + frame:                                "1 0 4 7",
		"SELECT FIRST_VALUE(v) * 10 + LAST_VALUE(v) AS x FROM t": "14",
		"SELECT DISTINCT k AS x FROM t ORDER BY x DESC":          `"b" "a"`,
		"SELECT Plain(v) AS x FROM TABLE(CUMULATE(TABLE t, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '4' SECOND)) GROUP BY window_start, window_end": "1 4 4 4",
	} {
		t.Run(text, func(t *testing.T) {
			t.Parallel()
			outcome := query(t, text)
			require.Equal(t, want, strings.Join(outcome.Column("x"), " "))
			require.Equal(t, strings.Count(text, "Plain(v) OVER"), strings.Count(outcome.Stderr, "slower"))
		})
	}
}

func TestAPandasAggregateKeepsIntegersExact(t *testing.T) {
	t.Parallel()
	outcome := query(t, "SELECT highest(big) AS x FROM t GROUP BY TUMBLE(ts, INTERVAL '1' HOUR)", "--python", harness.DataPython(t))
	require.Equal(t, []string{"9007199254740993"}, outcome.Column("x"))
}

func TestAFinalTableAsksForEachValueOnce(t *testing.T) {
	t.Parallel()
	require.Equal(t, 2, strings.Count(query(t, "SELECT k, Loud(v) FROM t GROUP BY k").OK().Stderr, "get_value"))
}

func TestExplainNamesEachCallsLanguage(t *testing.T) {
	t.Parallel()
	plan := query(t, "EXPLAIN SELECT k, Total(v), MAX(v) FROM t GROUP BY k").OK().Stdout
	require.Regexp(t, `(?i)total.*Python`, plan)
	require.Regexp(t, `(?i)max.*Go`, plan)
}

func TestMistakesSayWhere(t *testing.T) {
	for text, parts := range map[string][]string{
		"SELECT k\nFROM t WHERE > 1":                                            {"line 2", "FROM t WHERE > 1\n", "^"},
		"SELECT bgi FROM t":                                                     {"^", `"big"`},
		"SELECT COALECSE(v, 1) FROM t":                                          {"^", "COALESCE"},
		"SELECT v FROM t GROUP BY k":                                            {"^", "GROUP BY"},
		"SELECT * FROM t JOIN t AS u ON t.k = k":                                {"join"},
		"SELECT ABS(v, 1) FROM t":                                               {"^", "1 argument"},
		"SELECT Total(v, 1, 2) FROM t":                                          {"Total", "3 argument"},
		"SELECT big * big FROM t":                                               {"^", "overflow", "t.csv, line 2"},
		"SELECT 1 / v FROM t":                                                   {"^", "division by zero", "t.csv, line 3"},
		"SELECT SUM(9223372036854775807) FROM t GROUP BY k":                     {"overflow", "sum", `k="a"`},
		"SELECT Plain(n) FROM (SELECT k, COUNT(*) AS n FROM t GROUP BY k)":      {"Plain", "retract"},
		"SELECT Total(v) FROM t GROUP BY SESSION(ts, INTERVAL '1' SECOND)":      {"Total", "merge", "SESSION"},
		"SELECT " + strings.Repeat("(", 5000) + "1" + strings.Repeat(")", 5000): {"100"},
	} {
		outcome := query(t, text)
		require.NotZero(t, outcome.Status, text)
		require.Empty(t, outcome.Stdout)
		for _, part := range parts {
			require.Contains(t, strings.ToLower(outcome.Stderr), strings.ToLower(part))
		}
	}
}

type sale struct {
	Shop         string
	Price, Units int
}

type revenue struct{}

func (revenue) CreateAccumulator() int                        { return 0 }
func (revenue) Add(s struct{ Price, Units int }, acc int) int { return acc + s.Price*s.Units }
func (revenue) GetResult(acc int) int                         { return acc }
func (revenue) Merge(a, b int) int                            { return a + b }

func TestParametersStayText(t *testing.T) {
	const hostile = "x' OR 'a' = 'a"
	sales := sql.NewCatalog().Aggregate("revenue", aggregate.Of(revenue{})).Table("sales", engine.From(engine.Slice([]sale{{"a", 1, 1}, {hostile, 2, 3}, {hostile, 4, 1}}))).From("sales")
	var changes []struct {
		Op    string
		Total int
	}
	table := sales.Where("shop = ?", hostile).GroupBy("shop").Aggregate("revenue(price, units) AS total")
	require.NoError(t, table.UpsertStream().To(engine.Collect(&changes)).Run(t.Context()))
	require.Equal(t, "[{+I 6} {+U 10}]", fmt.Sprint(changes))
}

func TestAnIdleKeyIsForgotten(t *testing.T) {
	var minutes atomic.Int64
	sales, counts := make(chan sale), make(chan int)
	var seen []int
	go func() {
		defer close(sales)
		for _, pause := range []int64{0, 59, 59, 61} {
			minutes.Add(pause)
			sales <- sale{Shop: "a"}
			seen = append(seen, <-counts)
		}
	}()
	table := sql.NewCatalog().StateTTL(time.Hour).Table("t", engine.From(engine.Channel(sales))).Query("SELECT shop, COUNT(*) AS n FROM t GROUP BY shop")
	sink := engine.Each(func(row struct{ N int }) error { counts <- row.N; return nil })
	require.NoError(t, table.UpsertStream().To(sink).Run(t.Context(), engine.Clock(func() time.Time { return time.Unix(60*minutes.Load(), 0) })))
	require.Equal(t, []int{1, 2, 3, 1}, seen)
}

func FuzzAQueryNeverPanics(f *testing.F) {
	for _, seed := range []string{
		"SELECT shop, SUM(price) FILTER (WHERE units > 1) AS s FROM t GROUP BY shop HAVING COUNT(DISTINCT units) > 0 ORDER BY 1 DESC LIMIT 2",
		"SELECT CASE WHEN shop LIKE 'a%' THEN CAST(price AS DOUBLE) / 2 END, `units` IN (1, NULL), SUBSTRING(shop FROM 1 FOR 2) FROM (SELECT * FROM t) u",
		"SELECT window_end, MAX(units) FROM TABLE(HOP(TABLE t, DESCRIPTOR(price), INTERVAL '1' SECOND, INTERVAL '2' SECONDS)) GROUP BY window_start, window_end",
		"SELECT TUMBLE_END(price, INTERVAL '1' DAY), COUNT(*) FROM t GROUP BY TUMBLE(price, INTERVAL '1' DAY) -- note",
		"EXPLAIN SELECT AVG(units) OVER w FROM t WINDOW w AS (PARTITION BY shop ORDER BY price ROWS BETWEEN 2 PRECEDING AND CURRENT ROW);",
	} {
		f.Add(seed)
	}
	catalog := sql.NewCatalog().Table("t", engine.From(engine.Slice([]sale{{"a", 1, 2}, {"", 2, 0}})).EventTime("Price", engine.TimeUnit(time.Second)))
	f.Fuzz(func(t *testing.T, text string) {
		table := catalog.Query(text)
		err := table.Final().To(engine.Collect(new([]map[string]any))).Run(t.Context())
		if table.Err() != nil {
			require.Error(t, err)
		}
	})
}
