// Package queries_test tries SQL, on the command line and in Go.
package queries_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/engine/sql"
	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// grammar holds the part of SQL on which Flink and DuckDB agree. A rule's name is in braces.
var grammar = map[string][]string{
	"int": {"a", "b", "a", "b", "3", "-2", "({int} + {int})", "({int} - {int})", "a * b", "ABS({int})", "MOD({int}, 3)", "COALESCE({int}, {int})",
		"CASE WHEN {bool} THEN {int} ELSE {int} END", "CASE k WHEN 'ab' THEN {int} END", "NULLIF({int}, 1)", "LENGTH({text})"},
	"float": {"x", "x", "(x * {int})", "({float} / 4)", "CAST({int} AS DOUBLE)", "FLOOR(x)", "COALESCE(x, 0.5)"},
	"text":  {"k", "k", "k", "'b'", "UPPER({text})", "({text} || {text})", "SUBSTRING({text}, 2, 1)", "CAST({int} AS VARCHAR)", "COALESCE(k, '-')"},
	"bool": {"{int} < {int}", "a = b", "a <> 1", "{float} >= {int}", "{text} > 'b'", "{int} IS NULL", "x IS NOT NULL", "a IN (1, 2, b)", "b NOT IN (0, a)",
		"{int} BETWEEN -1 AND b", "k LIKE 'a%'", "k NOT LIKE '_b'", "NOT ({bool})", "({bool} OR {bool})", "{bool} and {bool}"},
	"plain": {"COUNT(*)", "count({text})", "SUM({int})", "SUM({float})", "MIN({int})", "MAX({float})", "MAX({text})", "AVG({float})", "VAR_POP({float})", "STDDEV_SAMP({float})"},
	"call":  {"{plain}", "{plain}", "{plain} FILTER (WHERE {bool})", "COUNT(DISTINCT {int})", "SUM(DISTINCT {int})"},
	"where": {"", "WHERE {bool}"},
	"frame": {"ROWS BETWEEN 3 PRECEDING AND CURRENT ROW", "RANGE BETWEEN INTERVAL '9' SECOND PRECEDING AND CURRENT ROW", "ROWS UNBOUNDED PRECEDING"},
	"query": {
		"SELECT {int} AS p, {text} AS q, {bool} AS r FROM t {where}",
		"SELECT k AS p, {call} AS q, {call} AS r FROM t {where} GROUP BY k",
		"SELECT a + 1 AS p, {call} AS q, b AS r FROM t {where} GROUP BY a, b HAVING COUNT(*) > 1",
		"SELECT {call} AS p, {call} AS q, 1 AS r FROM t {where}",
		"SELECT b AS p, {call} AS q, {call} AS r FROM (SELECT k, SUM({int}) AS a, MOD(COUNT(*), 3) AS b, MAX(x) AS x FROM t GROUP BY k, t.a) AS u {where} GROUP BY b",
		"SELECT k AS p, {plain} OVER (PARTITION BY k ORDER BY ts {frame}) AS q, a AS r FROM t {where}",
		"SELECT k AS p, {call} AS q, a AS r FROM t GROUP BY k, a ORDER BY p DESC NULLS LAST, r NULLS FIRST LIMIT 5",
		"SELECT k AS p, total({int}) AS q, total(b) FILTER (WHERE {bool}) AS r FROM (SELECT k, MIN(a) AS a, COUNT(*) AS b, SUM(x) AS x FROM t GROUP BY k, t.b) AS u GROUP BY k",
	},
}

func expand(random *rand.Rand, rule string, depth int) string {
	choices := grammar[rule]
	if depth > 4 && rule != "bool" {
		choices = choices[:2]
	}
	text := choices[random.IntN(len(choices))]
	for {
		before, rest, found := strings.Cut(text, "{")
		if !found {
			return text
		}
		inner, after, _ := strings.Cut(rest, "}")
		text = before + expand(random, inner, depth+1) + after
	}
}

func randomTable(random *rand.Rand) string {
	table := "k,a,b,x,ts\n"
	for i := range 120 {
		for _, cell := range []any{[]string{"ab", "b", "Ab", "ac"}[random.IntN(4)], random.IntN(7) - 3, random.IntN(4), fmt.Sprintf("%.2f", float64(random.IntN(40)-20)/4)} {
			if random.IntN(6) > 0 {
				table += fmt.Sprint(cell)
			}
			table += ","
		}
		table += fmt.Sprintf("2024-03-01 09:%02d:%02d\n", i/60, i%60)
	}
	return table
}

const askDuckDB = `
import duckdb, json, sys
db = duckdb.connect()
db.execute("CREATE TABLE t AS FROM 't.csv'")
for query in json.load(sys.stdin):
    print(json.dumps(db.execute(query.replace("total(", "SUM(")).fetchall(), default=float))
`

func spell(values ...any) string {
	for i, value := range values {
		if number, ok := value.(json.Number); ok {
			value, _ = number.Float64()
		}
		if whole, ok := value.(int64); ok {
			value = float64(whole)
		}
		if x, ok := value.(float64); ok {
			values[i] = fmt.Sprintf("%.5f", x+1.2345e-6) // The shift keeps round numbers away from ties.
		}
	}
	return fmt.Sprintf("%#v", values)
}

func TestRandomQueriesEqualDuckDB(t *testing.T) {
	type change struct {
		Op      string
		P, Q, R any
	}
	total := bridge.New(bridge.ManagedEnv()).Aggregate("testdata/functions.py:Total")
	for seed := range map[bool]uint64{false: 1, true: 6}[harness.Full] {
		random := rand.New(rand.NewPCG(seed, 9))
		f := harness.NewFolder(t, "t.csv", randomTable(random))
		queries := make([]string, 150)
		for i := range queries {
			queries[i] = expand(random, "query", 0)
		}
		listed, _ := json.Marshal(queries)
		f.Stdin = string(listed)
		answers := harness.Lines[[][]any](t, f.Exec(harness.DataPython(t), "-c", askDuckDB).OK().Stdout)
		catalog := sql.NewCatalog().Table("t", engine.From(file.Source(f.Path+"/t.csv")).EventTime("ts")).Aggregate("total", total)
		for i, query := range queries {
			var want, final, replayed []string
			for _, row := range answers[i] {
				want = append(want, spell(row...))
			}
			options := []engine.RunOption{engine.BatchSize([]int{1, 7, 0}[i%3]), engine.Parallelism([]int{1, 2, 1, 5}[i%4])}
			require.NoError(t, catalog.Query(query).Final().To(engine.Each(func(c struct{ P, Q, R any }) error {
				final = append(final, spell(c.P, c.Q, c.R))
				return nil
			})).Run(t.Context(), options...), query)
			require.ElementsMatch(t, want, final, query)
			require.NoError(t, catalog.Query(query).RetractStream().To(engine.Each(func(c change) error {
				if row := spell(c.P, c.Q, c.R); c.Op[0] == '+' {
					replayed = append(replayed, row)
				} else {
					replayed = slices.Delete(replayed, slices.Index(replayed, row), slices.Index(replayed, row)+1)
				}
				return nil
			})).Run(t.Context(), options...), query)
			require.ElementsMatch(t, want, replayed, query)
		}
	}
}
