package queries_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

// If the work doubled with each level, none of these would ever end.
func TestDeepNestingEnds(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ level, innermost, want string }{
		{"NULLIF(%s, 0)", "v", "1 null 3 4"},
		{"COALESCE(NULL, %s, 7)", "v", "1 0 3 4"},
		{"CASE %s WHEN 0 THEN 0 WHEN 1 THEN 1 ELSE 0 END", "0", "0 0 0 0"},
		{"(%s BETWEEN TRUE AND TRUE)", "(v > 0)", "true false true true"},
		{"(%s IN (NULL, TRUE))", "(v > 0)", "true null true true"},
	} {
		expression := c.innermost
		for range 80 {
			expression = fmt.Sprintf(c.level, expression)
		}
		require.Equal(t, c.want, strings.Join(query(t, "SELECT "+expression+" AS x FROM t").Column("x"), " "), c.level)
	}
}

func TestDeepSubqueriesEndWithCheckpoints(t *testing.T) {
	t.Parallel()
	text := "SELECT v AS x FROM t"
	for range 80 {
		text = "SELECT GREATEST(x, x) AS x FROM (" + text + ")"
	}
	require.Equal(t, []string{"0", "1", "3", "4"}, query(t, text+" ORDER BY x", "--checkpoint=state").Column("x"))
}

func TestManyColumns(t *testing.T) {
	t.Parallel()
	names := make([]string, 20_000)
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	table := strings.Join(names, ",") + "\n" + strings.Repeat("7,", len(names)-1) + "8\n"
	f := harness.NewFolder(t, "t.csv", table)
	f.Transom("sql", "SELECT DISTINCT * FROM t ORDER BY C19999", "--table=t=t.csv", "-o", "out.csv").OK()
	require.Equal(t, table, f.Read("out.csv"))
}

func TestRepeatedNamesAreNumbered(t *testing.T) {
	t.Parallel()
	require.JSONEq(t, `{"v":1,"v1":"a","v0":1,"v2":1,"v00":"a"}`, query(t, "SELECT v, k AS v1, v, v, k AS v0 FROM t LIMIT 1").OK().Stdout)
}
