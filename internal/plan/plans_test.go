package plan_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
)

// These describe nodes that are never opened.

func readFile(name string) plan.Handle {
	return plan.From(plan.Source{Detail: name, Open: func(context.Context, input.Options) ([]input.Split, error) { return nil, nil }})
}

func filterBy(function string) operator.Spec {
	return operator.Spec{Name: "filter function", Detail: function, Stateless: true, KeepsColumns: true}
}

func keyedBy(column string) operator.Spec {
	return operator.Spec{Name: "key by " + column, Stateless: true, KeepsColumns: true, SetsKey: true, KeyColumns: []string{column}}
}

func timedBy(column string) operator.Spec {
	return operator.Spec{Name: "event time from " + column, Stateless: true, Policy: &watermark.Policy{}}
}

func windowOf(size string, aggregates ...string) operator.Spec {
	spec := operator.Spec{Name: "window " + size, Keyed: true, AwaitsTime: true, Aggregates: map[string]string{}}
	for _, name := range aggregates {
		spec.Aggregates[name] = name + "(v)"
	}
	return spec
}

// writeTo gives a sink of a file that exists, or a callback for "".
func writeTo(target string) operator.Spec {
	return operator.Spec{Name: "sink", Detail: fmt.Sprint(target == ""), Output: &operator.Output{Target: target, IsOccupied: target != ""}}
}

func mustBuild(t *testing.T, ends ...plan.Handle) *plan.Plan {
	t.Helper()
	built, err := plan.Build(ends...)
	require.NoError(t, err)
	return built
}

// checkpointOf gives every node some state, but for callbacks.
func checkpointOf(job checkpoint.Job, removed ...checkpoint.Node) *checkpoint.Checkpoint {
	saved := &checkpoint.Checkpoint{Manifest: checkpoint.Manifest{Job: job, Removed: removed}, State: checkpoint.State{}}
	for _, node := range job {
		if node.Source != nil {
			node.Source.Columns = []checkpoint.Column{{Name: "v", Type: "int64"}}
		}
		if node.Kind != checkpoint.KindOutput || node.Target != "" {
			saved.State[node.Owner] = map[string][]byte{"key": {1}}
		}
	}
	return saved
}
