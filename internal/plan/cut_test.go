package plan_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/union"
	"github.com/transom/transom/internal/plan"
)

func mustCut(t *testing.T, ends ...plan.Handle) (*plan.Plan, []*plan.Cut) {
	t.Helper()
	whole := mustBuild(t, ends...)
	cuts, err := whole.Cuts()
	require.NoError(t, err)
	return whole, cuts
}

// outline gives each node's name, with its target, its label and the port that it reads.
func outline(p *plan.Plan) (lines []string) {
	for _, node := range p.Nodes {
		line := node.Name
		if node.Output != nil {
			line = node.Output.Target
		}
		if node.Label != "" {
			line += " named " + node.Label
		}
		if node.Source == nil && node.Inputs[0].Port != operator.Main {
			line += " by " + node.Inputs[0].Port
		}
		lines = append(lines, line)
	}
	return lines
}

func TestEachNodeIsInOnePart(t *testing.T) {
	rows := readFile("in").Then(timedBy("ts"))
	first := rows.Then(keyedBy("a")).Then(windowOf("1s")).Named("first")
	whole, cuts := mustCut(t,
		rows.Then(writeTo("raw")),
		first.Then(writeTo("between")),
		first.Then(keyedBy("b")).Then(windowOf("2s")).Then(writeTo("last")),
		first.Port("late").Then(windowOf("3s")).Then(writeTo("late")),
		rows.Then(keyedBy("c")).Then(windowOf("4s")).Then(writeTo("beside")),
	)
	ends := plan.Ends{}
	var previous []*plan.Cut
	for _, cut := range cuts {
		ends[cut] = operator.Spec{Name: "to " + cut.Next.Name}
		previous = append(previous, cut.Previous)
	}
	require.Equal(t, []*plan.Cut{nil, cuts[0], cuts[0], nil}, previous)

	relay := func(*plan.Cut) plan.Source { return *whole.Nodes[0].Source }
	require.Equal(t, []string{"source", "event time from ts", "raw", "key by a", "to window 1s", "key by c", "to window 4s"}, outline(whole.Before(whole.Nodes[0], ends)))
	for at, want := range [][]string{
		{"source", "window 1s named first", "between", "key by b", "to window 2s", "to window 3s by late"},
		{"source", "window 2s", "last"},
		{"source", "window 3s", "late"},
		{"source", "window 4s", "beside"},
	} {
		require.Equal(t, want, outline(cuts[at].After(relay, ends)))
	}

	delete(ends, cuts[0])
	require.Equal(t, []string{
		"source", "event time from ts", "raw", "key by a", "window 1s named first", "between", "key by b", "to window 2s", "to window 3s by late", "key by c", "to window 4s",
	}, outline(whole.Before(whole.Nodes[0], ends)))
	require.Equal(t, outline(whole), outline(whole.Before(whole.Nodes[0], nil)))
}

func TestOnlyAKeyOfUntouchedColumnsIsTheSources(t *testing.T) {
	mapped := operator.Spec{Name: "map function", Stateless: true}
	for name, c := range map[string]struct {
		steps []operator.Spec
		want  []string
	}{
		"after a filter and times": {[]operator.Spec{filterBy("f"), timedBy("ts"), keyedBy("k")}, []string{"k"}},
		"before a map":             {[]operator.Spec{keyedBy("k"), mapped}, []string{"k"}},
		"after a map":              {[]operator.Spec{keyedBy("k"), mapped, keyedBy("k")}, nil},
		"after a window":           {[]operator.Spec{keyedBy("k"), windowOf("1s"), keyedBy("k")}, nil},
	} {
		rows := readFile("in")
		for _, step := range c.steps {
			rows = rows.Then(step)
		}
		_, cuts := mustCut(t, rows.Then(windowOf("5s")).Then(writeTo("out")))
		require.Equal(t, c.want, cuts[len(cuts)-1].SourceKey, name)
	}
}

func TestACutHasTheIdleTimeoutOfItsRowsTimes(t *testing.T) {
	idleAfter := func(d time.Duration) operator.Spec {
		return operator.Spec{Name: "time function", Stateless: true, Policy: &watermark.Policy{Idle: d}}
	}
	rows := readFile("in").Then(idleAfter(time.Second)).Then(windowOf("1s")).Then(windowOf("2s"))
	_, cuts := mustCut(t, rows.Then(idleAfter(time.Minute)).Then(windowOf("3s")).Then(writeTo("out")))
	require.Equal(t, []time.Duration{time.Second, time.Second, time.Minute}, []time.Duration{cuts[0].Idle, cuts[1].Idle, cuts[2].Idle})
	require.Equal(t, []bool{true, false, true}, []bool{cuts[0].HasNewTimes, cuts[1].HasNewTimes, cuts[2].HasNewTimes})
}

func TestAnOperatorHasACutForEachInputAndOrigin(t *testing.T) {
	a, b := readFile("a"), readFile("b")
	results := a.Then(windowOf("1s"))
	united := plan.Join(union.Spec(), a, b, results, a).Then(keyedBy("k"))
	whole, cuts := mustCut(t, plan.Join(operator.Spec{Name: "join"}, united, b).Then(writeTo("out")))
	ends := plan.Ends{}
	var described []string
	for _, cut := range cuts {
		name := fmt.Sprintf("%s to %s %d", cmp.Or(cut.Origin.Detail, cut.Origin.Name), cut.Next.Name, cut.Input)
		ends[cut] = operator.Spec{Name: name}
		described = append(described, name)
	}
	require.Equal(t, []string{"a to window 1s 0", "a to join 0", "b to join 0", "window 1s to join 0", "b to join 1"}, described)

	relay := func(*plan.Cut) plan.Source { return *whole.Nodes[0].Source }
	require.Equal(t, []string{"source", "a to window 1s 0", "union", "key by k", "a to join 0"}, outline(whole.Before(whole.Sources()[0], ends)))
	require.Equal(t, []string{"source", "union", "key by k", "b to join 0", "b to join 1"}, outline(whole.Before(whole.Sources()[1], ends)))
	require.Equal(t, []string{"source", "window 1s", "union", "key by k", "window 1s to join 0"}, outline(cuts[0].After(relay, ends)))
	require.Equal(t, []string{"source", "source", "source", "union", "source", "join", "out"}, outline(cuts[1].After(relay, ends)))
}
