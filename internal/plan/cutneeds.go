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

// unread is the source of a part that is never run.
var unread = Source{Open: func(context.Context, input.Options) ([]input.Split, error) { return nil, nil }}

// Needs opens all the stages after the cut to ask them, but no sink.
func (c *Cut) Needs(ctx context.Context, env operator.Env, in operator.Shape) (Needs, error) {
	after := c.After(unread, nil).WithoutSinks()
	source, next := after.Nodes[0], after.Nodes[1]
	env.Fates = &stats.Fates{}
	env.State = nil
	opened, _, err := after.Open(ctx, Opening{Sources: map[*Node]operator.Shape{source: in}, Env: func(*Node) operator.Env { return env }})
	needs := Needs{Shape: in}
	if err == nil {
		read := opened.Prune()
		needs.Columns = read[source.Index][operator.Main]
		needs.OnTime = make([]bool, len(needs.Columns))
		opened.flagNeeds(next.Inputs[0], needs.OnTime, Ports{operator.Main: read[next.Index][operator.Main]})
	}
	return needs, cmp.Or(err, opened.Close(ctx))
}

// WithoutSinks returns a copy of a plan with one source, which can be opened with no effect on its outputs, and cannot run.
func (p *Plan) WithoutSinks() *Plan {
	copied := p.Before(nil)
	for _, end := range copied.Ends() {
		if end.Output != nil {
			end.Open = func(_ context.Context, _ operator.Env, in operator.Shape) (operator.Stage, error) {
				if end.Output.Check == nil {
					return unopenedSink{}, nil
				}
				return unopenedSink{}, end.Output.Check(columns.SelectSchema(in.Schema, columns.Without(in.Schema, columns.IsOfPath)))
			}
		}
	}
	return copied
}

// An unopenedSink can only be asked what it needs.
type unopenedSink struct{ operator.Stage }

func (unopenedSink) Close(context.Context) error { return nil }

func (unopenedSink) Needs(in []bool, _ Ports) {
	for i := range in {
		in[i] = true
	}
}
