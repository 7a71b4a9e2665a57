package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/stats"
)

// A Cut is the place in a plan before which any process can take any row.
type Cut struct {
	// Next is the operator that needs each key's rows in one place.
	Next *Node
	// SourceKey lists the source's own columns that are part of its key.
	SourceKey []string
	// Idle is the stream's idle timeout.
	Idle time.Duration

	plan *Plan
}

// Cut returns nil for a plan that keeps no state, and refuses one that would need several cuts.
func (p *Plan) Cut() (*Cut, error) {
	if err := p.Check(); err != nil {
		return nil, err
	}
	if len(p.Sources()) > 1 {
		return nil, errors.New("a topic that is read by a group must be the job's only input")
	}
	stateful := p.where((*Node).KeepsState)
	if len(stateful) == 0 {
		return nil, nil
	}
	if len(stateful) > 1 {
		return nil, fmt.Errorf("a group runs one operator that keeps state, and this job has %q and %q; write the first to a topic, and read that in a second job",
			stateful[0].Name, stateful[1].Name)
	}
	cut := &Cut{Next: stateful[0], plan: p}
	untouched := true
	for _, node := range p.Nodes[:cut.Next.Index] {
		switch {
		case len(node.Readers) != 1:
			return nil, fmt.Errorf("in a group, every output must follow %q", cut.Next.Name)
		case node.Policy != nil:
			cut.Idle = node.Policy.Idle
		case node.SetsKey && untouched && cut.Next.Keyed && !cut.Next.OwnKey:
			cut.SourceKey = node.KeyColumns
		case node.SetsKey:
			cut.SourceKey = nil
		case node.Source == nil && !node.KeepsColumns:
			untouched = false
		}
	}
	return cut, nil
}

// Before returns the plan up to the cut, which ends in an operator.
func (c *Cut) Before(end operator.Spec) *Plan {
	edge := c.Next.Inputs[0]
	before, _ := Build(c.plan.handles(nil)[edge.From.Index].Port(edge.Port).Then(end)) // The whole was built.
	return before
}

// After returns the plan from the cut on, which reads a source.
func (c *Cut) After(source Source) *Plan {
	handles := c.plan.handles(map[Edge]Handle{c.Next.Inputs[0]: From(source)})
	var ends []Handle
	for _, end := range c.plan.Ends() {
		ends = append(ends, handles[end.Index])
	}
	after, _ := Build(ends...) // The whole was built.
	return after
}

// handles returns each node's main output, by its index, in a copy of the plan in which some edges lead from elsewhere.
func (p *Plan) handles(replaced map[Edge]Handle) []Handle {
	handles := make([]Handle, len(p.Nodes))
	for _, node := range p.Nodes {
		copied := &draft{spec: node.Spec, source: node.Source}
		for _, edge := range node.Inputs {
			from, isReplaced := replaced[edge]
			if !isReplaced {
				from = handles[edge.From.Index].Port(edge.Port)
			}
			copied.inputs = append(copied.inputs, from)
		}
		handles[node.Index] = Handle{draft: copied, name: node.Label}
	}
	return handles
}

// Needs flags the columns that the plan reads after the cut. It opens those stages to ask them, but no sink.
func (c *Cut) Needs(ctx context.Context, env operator.Env, in operator.Shape) (needed []bool, err error) {
	after := c.After(Source{Open: func(context.Context, input.Options) ([]input.Split, error) { return nil, nil }})
	for _, end := range after.Ends() {
		end.Open = func(context.Context, operator.Env, operator.Shape) (operator.Stage, error) {
			return unopenedSink{}, nil
		}
	}
	env.Fates = &stats.Fates{}
	env.State = nil
	source := after.Nodes[0]
	opened, _, err := after.Open(ctx, Opening{Sources: map[*Node]operator.Shape{source: in}, Env: func(*Node) operator.Env { return env }})
	if err == nil {
		needed = opened.Prune()[source.Index][operator.Main]
	}
	return needed, cmp.Or(err, opened.Close(ctx))
}

// An unopenedSink can only be asked what it needs.
type unopenedSink struct{ operator.Stage }

func (unopenedSink) Close(context.Context) error { return nil }

func (unopenedSink) Needs(in []bool, _ Ports) {
	for i := range in {
		in[i] = true
	}
}
