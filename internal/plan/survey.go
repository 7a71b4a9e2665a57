package plan

import (
	"cmp"
	"context"

	"github.com/transom/transom/internal/operator"
)

// A survey has what no part of a plan with several inputs could find alone, since it sees the columns of only some.
type survey struct {
	// unions has the shape of each, and needs what is read along each edge into an operator that keeps state.
	unions map[*Node]operator.Shape
	needs  map[Edge]Needs
	// dry holds the nodes that no columns reach.
	dry map[*Node]bool
}

// NeedsSurvey reports whether Survey must come before the plan is divided into parts.
func (p *Plan) NeedsSurvey() bool { return len(p.Sources()) > 1 || len(p.Joins()) > 0 }

// Survey opens the whole plan but its sinks, on the shapes of its sources, and notes what its parts will need to know.
func (p *Plan) Survey(ctx context.Context, env operator.Env, sources map[*Node]operator.Shape) error {
	whole, copies := p.copyWith(func(node *Node, inputs []Handle) Handle {
		for at, input := range inputs {
			if node.KeepsState() {
				inputs[at] = input.Then(crossing)
			}
		}
		return Join(withoutSink(node.Spec), inputs...)
	})
	opening := Opening{Sources: map[*Node]operator.Shape{}, Env: func(*Node) operator.Env { return env }}
	for source, shape := range sources {
		opening.Sources[copies[source]] = shape
	}
	opened, _, err := whole.Open(ctx, opening)
	if err == nil {
		p.survey = opened.surveyOf(copies)
	}
	return cmp.Or(err, opened.Close(ctx))
}

// crossing stands where rows change process, so that the steps on both sides open as they do in their parts.
var crossing = operator.Spec{Name: "crossing", Open: func(_ context.Context, _ operator.Env, in operator.Shape) (operator.Stage, error) {
	return &operator.Stateless{Out: in, Passes: in.Schema.NumFields()}, nil
}}

func (o *Opened) surveyOf(copies map[*Node]*Node) survey {
	found := survey{unions: map[*Node]operator.Shape{}, needs: map[Edge]Needs{}, dry: map[*Node]bool{}}
	read := o.Prune()
	for node, copied := range copies {
		found.dry[node] = !o.Flows(copied)
		switch {
		case node.KeepsState():
			for at, edge := range node.Inputs {
				found.needs[edge] = o.needsAlong(copied.Inputs[at], read)
			}
		case node.IsJoin():
			found.unions[node] = o.Shape(copied, operator.Main)
		}
	}
	return found
}

// IsDry reports whether the survey has found that no columns reach a node, since its sources have ended with none.
func (p *Plan) IsDry(node *Node) bool { return p.survey.dry[node] }

// Surveyed returns what is read at the cut, or nil if the plan has had no survey.
func (c *Cut) Surveyed() *Needs {
	if needs, isKnown := c.plan.survey.needs[c.Next.Inputs[c.Input]]; isKnown {
		return &needs
	}
	return nil
}
