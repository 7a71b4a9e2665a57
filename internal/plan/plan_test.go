package plan_test

import (
	"context"
	"errors"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
)

func TestAPlanHasAnyNumberOfSourcesAndInputs(t *testing.T) {
	orders := readFile("orders.csv").Then(timedBy("ts"))
	prices := readFile("prices.csv").Named("prices")
	joined := plan.Join(operator.Spec{Name: "connect"}, orders, prices)
	sums := joined.Then(keyedBy("k")).Then(windowOf("1m", "sum"))
	p := mustBuild(t, sums.Then(filterBy("large")).Named("sums").Then(writeTo("out.csv")), sums.Port("late").Then(writeTo("late.csv")), orders.Then(writeTo("all.csv")))

	require.Equal(t, ` 1  source orders.csv  [id source]
 2  event time from ts
 3  source prices.csv  [id prices]
 4  connect, from 2 and 3  [id connect]
 5  key by k
 6  window 1m  [id sums]
      sum = sum(v)
      a note
 7  filter function large
 8  sink out.csv
 9  sink late.csv, from 6 (late)
10  sink all.csv, from 2
`, p.Explain(plan.Notes{p.Nodes[5]: {"a note"}}))
	require.Equal(t, []int{3, 2}, []int{p.Paths(p.Sources()[0]), p.Paths(p.Sources()[1])})
	require.Same(t, p.Nodes[1], plan.MergePoint(p.Sources()[0]))
	require.Same(t, p.Nodes[2], plan.MergePoint(p.Sources()[1]))
	require.Equal(t, map[*plan.Node]bool{p.Nodes[1]: true, p.Nodes[3]: true}, p.Accountants())
}

func TestAnIDDoesNotDependOnTheStatelessNodesAroundIt(t *testing.T) {
	idOf := func(h plan.Handle) string {
		record := mustBuild(t, h.Then(windowOf("1m", "sum"))).Record()
		return record[len(record)-1].ID
	}
	require.Regexp(t, `^window-[0-9a-f]{4}$`, idOf(readFile("a")))
	require.Equal(t, idOf(readFile("a")), idOf(readFile("b").Then(filterBy("f")).Then(keyedBy("k"))))
	require.Equal(t, idOf(readFile("a"))+"-2", idOf(readFile("a").Then(windowOf("1m"))))
}

func TestMistakesInAPlanAreRefused(t *testing.T) {
	sums := readFile("a").Then(windowOf("1m"))
	mistake := errors.New("a mistake")
	for want, ends := range map[string][]plan.Handle{
		"has no source":           {plan.Handle{}.Then(writeTo(""))},
		"start it with":           nil,
		"a mistake":               {plan.Handle{}.Then(operator.Fail(mistake)).Then(writeTo(""))},
		`named both "a" and "b"`:  {sums.Named("a").Then(filterBy("f")).Named("b").Then(writeTo(""))},
		`are both named "totals"`: {sums.Named("totals").Then(windowOf("1h")).Named("totals").Then(writeTo(""))},
	} {
		_, err := plan.Build(ends...)
		require.ErrorContains(t, err, want)
	}
	require.ErrorIs(t, mustBuild(t, sums.Then(operator.Fail(mistake)).Then(writeTo(""))).Check(), mistake)
}

// A reader passes its first input on, and reads one column of each input for itself.
type reader struct {
	operator.Stage
	shape operator.Shape
	reads []int
}

func reading(reads ...int) operator.Spec {
	return operator.Spec{Name: "reader", Stateless: true, Open: func(_ context.Context, _ operator.Env, in operator.Shape) (operator.Stage, error) {
		return reader{shape: in, reads: reads}, nil
	}}
}

func (r reader) Shape(string) operator.Shape { return r.shape }

func (r reader) Needs(in []bool, out map[string][]bool) {
	for column, isRead := range out[operator.Main] {
		in[column] = in[column] || isRead
	}
	in[r.reads[0]] = true
}

func (r reader) NeedsOf(input int, in []bool, _ map[string][]bool) { in[r.reads[input]] = true }

func TestPruningFollowsEveryBranchAndInput(t *testing.T) {
	left, right := readFile("left"), readFile("right")
	p := mustBuild(t, plan.Join(reading(0, 1), left, right).Then(reading(2)), right.Then(reading(3)))
	var fields []arrow.Field
	for _, name := range []string{"a", "b", "c", "d"} {
		fields = append(fields, columns.Field(name, arrow.PrimitiveTypes.Int64))
	}
	shape := operator.Shape{Schema: arrow.NewSchema(fields, nil)}
	sources := map[*plan.Node]operator.Shape{p.Nodes[0]: shape, p.Nodes[1]: shape}
	opened, _, err := p.Open(t.Context(), plan.Opening{Sources: sources, Env: func(*plan.Node) operator.Env { return operator.Env{} }})
	require.NoError(t, err)
	read := opened.Prune()
	require.Equal(t, []bool{true, false, true, false}, read[0][operator.Main])
	require.Equal(t, []bool{false, true, false, true}, read[1][operator.Main])
}
