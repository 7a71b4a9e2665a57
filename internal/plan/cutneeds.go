package plan

import (
	"cmp"
	"context"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/stats"
)

// Needs says what a plan reads of the rows at a cut.
type Needs struct {
	operator.Shape
	// Columns flags those that are read of any row, and OnTime those that are read of one that is not late.
	Columns, OnTime []bool
}

// unread gives the source of a part that is never run.
func unread(*Cut) Source {
	return Source{Open: func(context.Context, input.Options) ([]input.Split, error) { return nil, nil }}
}

// Needs opens all the stages after the cut to ask them, but no sink, unless a survey has done so.
func (c *Cut) Needs(ctx context.Context, env operator.Env, in operator.Shape) (needs Needs, _ error) {
	if surveyed := c.Surveyed(); surveyed != nil {
		return *surveyed, nil
	}
	after := c.After(unread, nil).WithoutSinks()
	source, next := after.Nodes[0], after.Nodes[1]
	env.Fates = &stats.Fates{}
	env.State = nil
	opened, _, err := after.Open(ctx, Opening{Sources: map[*Node]operator.Shape{source: in}, Env: func(*Node) operator.Env { return env }})
	if err == nil {
		needs = opened.needsAlong(next.Inputs[0], opened.Prune())
	}
	return needs, cmp.Or(err, opened.Close(ctx))
}

// needsAlong takes what Prune gave, and an edge from a node that has no other reader.
func (o *Opened) needsAlong(edge Edge, read []Ports) Needs {
	needs := Needs{Shape: o.Shape(edge.From, edge.Port), Columns: read[edge.From.Index][edge.Port]}
	needs.OnTime = make([]bool, len(needs.Columns))
	if o.Carries(edge) {
		o.flagNeeds(edge, needs.OnTime, Ports{operator.Main: read[edge.To.Index][operator.Main]})
	}
	return needs
}

// WithoutSinks returns a copy of a plan, which can be opened with no effect on its outputs, and cannot run.
func (p *Plan) WithoutSinks() *Plan {
	copied, _ := p.copyWith(func(node *Node, inputs []Handle) Handle { return Join(withoutSink(node.Spec), inputs...) })
	return copied
}

// withoutSink returns any spec but a sink's as it is.
func withoutSink(spec operator.Spec) operator.Spec {
	output := spec.Output
	if output == nil {
		return spec
	}
	spec.Open = func(_ context.Context, _ operator.Env, in operator.Shape) (operator.Stage, error) {
		if output.Check == nil {
			return unopenedSink{}, nil
		}
		return unopenedSink{}, output.Check(columns.SelectSchema(in.Schema, columns.Without(in.Schema, columns.IsOfPath)))
	}
	return spec
}

// An unopenedSink can only be asked what it needs.
type unopenedSink struct{ operator.Stage }

func (unopenedSink) Shape(string) operator.Shape { return operator.Shape{} }
func (unopenedSink) Close(context.Context) error { return nil }

func (unopenedSink) Needs(in []bool, _ Ports) {
	for i := range in {
		in[i] = true
	}
}
