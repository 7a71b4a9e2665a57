package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/stats"
)

// A Cut is the place before an operator that keeps state, where rows may have to change process.
type Cut struct {
	// Next is the operator, which needs each key's rows in one place.
	Next *Node
	// Previous is the last cut that the rows have passed, or nil.
	Previous *Cut
	// SourceKey lists the source's own columns that are part of the operator's key.
	SourceKey []string
	// Idle is the idle timeout of the step that gave the rows their times.
	Idle time.Duration
	// HasNewTimes is set if that step lies after the previous cut.
	HasNewTimes bool

	plan *Plan
}

// Cuts returns one for each operator that keeps state, in the plan's order.
func (p *Plan) Cuts() ([]*Cut, error) {
	if err := p.Check(); err != nil {
		return nil, err
	}
	if len(p.Sources()) > 1 {
		return nil, errors.New("a topic that is read by a group must be the job's only input")
	}
	var cuts []*Cut
	before := map[*Node]*Cut{}
	for _, node := range p.where((*Node).KeepsState) {
		if len(node.Inputs) > 1 {
			return nil, fmt.Errorf("a group cannot run %q, which has several inputs", node.Name)
		}
		steps, start := stepsTo(node)
		cut := &Cut{Next: node, Previous: before[start], plan: p}
		cut.findTimes(steps)
		if cut.Previous == nil && node.Keyed && !node.OwnKey {
			cut.SourceKey = sourceKey(steps)
		}
		before[node] = cut
		cuts = append(cuts, cut)
	}
	return cuts, nil
}

// stepsTo returns the stateless nodes that lead to one, in order, and the node that they follow.
func stepsTo(node *Node) (steps []*Node, start *Node) {
	for start = node.Inputs[0].From; start.Stateless; start = start.Inputs[0].From {
		steps = append(steps, start)
	}
	slices.Reverse(steps)
	return steps, start
}

func (c *Cut) findTimes(steps []*Node) {
	if c.Previous != nil {
		c.Idle = c.Previous.Idle
	}
	for _, step := range steps {
		if step.Policy != nil {
			c.Idle = step.Policy.Idle
			c.HasNewTimes = true
		}
	}
}

func sourceKey(steps []*Node) (key []string) {
	untouched := true
	for _, step := range steps {
		switch {
		case step.Policy != nil:
		case step.SetsKey && untouched:
			key = step.KeyColumns
		case step.SetsKey:
			key = nil
		case !step.KeepsColumns:
			untouched = false
		}
	}
	return key
}

// Functions lists those that may read the rows after the cut.
func (c *Cut) Functions() []any { return c.After(unread, nil).Functions() }

// Ends has the operator that takes the place of all that follows a cut. A part runs on through any cut that has none.
type Ends map[*Cut]operator.Spec

// Before returns the part of the plan that reads its source.
func (p *Plan) Before(ends Ends) *Plan {
	source := p.Nodes[0]
	return p.part(source, From(*source.Source).Named(source.Label), ends)
}

// After returns the part of the plan that starts at the cut, and reads a source there.
func (c *Cut) After(source Source, ends Ends) *Plan {
	first := From(source).Then(c.plan.specInPart(c.Next)).Named(c.Next.Label)
	first.draft.id = c.plan.Record()[c.Next.Index].ID
	return c.plan.part(c.Next, first, ends)
}

// part copies the nodes that follow a first one, of which it is given the copy.
func (p *Plan) part(first *Node, copied Handle, ends Ends) *Plan {
	endAt := map[*Node]operator.Spec{}
	for cut, end := range ends {
		endAt[cut.Next] = end
	}
	handles := map[*Node]Handle{first: copied}
	var last []Handle
	for _, node := range p.Nodes[first.Index+1:] {
		edge := node.Inputs[0]
		from, isReached := handles[edge.From]
		if !isReached {
			continue
		}
		if end, isCut := endAt[node]; isCut {
			last = append(last, from.Port(edge.Port).Then(end))
			continue
		}
		handles[node] = from.Port(edge.Port).Then(p.specInPart(node)).Named(node.Label)
		if node.IsEnd() {
			last = append(last, handles[node])
		}
	}
	part, _ := Build(last...) // The whole was built.
	return part
}

// specInPart keeps a node from counting the fates of rows only because it comes first in its part.
func (p *Plan) specInPart(node *Node) operator.Spec {
	spec := node.Spec
	if !p.Accountants()[node] {
		spec.Open = func(ctx context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
			env.Fates = &stats.Fates{}
			return node.Open(ctx, env, in)
		}
	}
	return spec
}
