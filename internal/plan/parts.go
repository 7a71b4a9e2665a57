package plan

import (
	"context"
	"slices"

	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/union"
	"github.com/transom/transom/internal/stats"
)

// Ends has the operator that takes the place of all that follows a cut. A part runs on through any cut that has none,
// which must be its operator's only one.
type Ends map[*Cut]operator.Spec

// Before returns the part of the plan that reads one of its sources.
func (p *Plan) Before(source *Node, ends Ends) *Plan {
	return p.part(source, From(*source.Source).Named(source.Label), ends)
}

// After returns the part of the plan that starts with the cut's operator. It has a source for each of that operator's cuts, in their order.
func (c *Cut) After(sourceAt func(*Cut) Source, ends Ends) *Plan {
	ways := make([][]Handle, len(c.Next.Inputs))
	for _, cut := range c.Siblings {
		source := sourceAt(cut)
		source.isRepeat = len(c.Siblings) > 1 && !cut.isCounted()
		ways[cut.Input] = append(ways[cut.Input], From(source))
	}
	inputs := make([]Handle, len(ways))
	for at, sources := range ways {
		inputs[at] = sources[0]
		if len(sources) > 1 {
			inputs[at] = Join(union.To(c.plan.survey.needs[c.Next.Inputs[at]].Shape), sources...)
		}
	}
	first := Join(c.plan.specInPart(c.Next), inputs...).Named(c.Next.Label)
	first.draft.id = c.plan.Record()[c.Next.Index].ID
	return c.plan.part(c.Next, first, ends)
}

// isCounted reports whether the fates of a source's rows are counted by the operator after the cut.
func (c *Cut) isCounted() bool {
	return c.Previous == nil && slices.Contains(countedEdgesFrom(c.Origin), c.Next.Inputs[c.Input])
}

// part copies the nodes that follow a first one, of which it is given the copy. A union keeps the inputs that the part has.
func (p *Plan) part(first *Node, copied Handle, ends Ends) *Plan {
	handles := map[*Node]Handle{first: copied}
	var last []Handle
	for _, node := range p.Nodes[first.Index+1:] {
		var inputs []Handle
		for _, edge := range node.Inputs {
			from, isReached := handles[edge.From]
			if !isReached {
				continue
			}
			if end, isCut := ends.at(edge, handles); isCut {
				last = append(last, from.Port(edge.Port).Then(end))
			} else {
				inputs = append(inputs, from.Port(edge.Port))
			}
		}
		if inputs == nil {
			continue
		}
		handles[node] = Join(p.specInPart(node), inputs...).Named(node.Label)
		if node.IsEnd() {
			last = append(last, handles[node])
		}
	}
	part, _ := Build(last...) // The whole was built.
	return part
}

// at returns the end for the rows that a part, which has some nodes, sends along an edge.
func (e Ends) at(edge Edge, part map[*Node]Handle) (_ operator.Spec, isCut bool) {
	for cut, end := range e {
		if _, isOwn := part[cut.Origin]; isOwn && cut.Next.Inputs[cut.Input] == edge {
			return end, true
		}
	}
	return operator.Spec{}, false
}

// specInPart gives a union the columns that it has in the whole. It also keeps a node from counting the fates
// of rows only because it comes first in its part.
func (p *Plan) specInPart(node *Node) operator.Spec {
	spec := node.Spec
	if node.IsJoin() && node.Stateless {
		spec = union.To(p.survey.unions[node])
	}
	open := spec.Open
	if !p.Accountants()[node] {
		spec.Open = func(ctx context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
			env.Fates = &stats.Fates{}
			return open(ctx, env, in)
		}
	}
	return spec
}

// copyWith builds a plan of the same nodes, each made by a function from the copies of its inputs. It also returns each node's copy.
func (p *Plan) copyWith(remake func(node *Node, inputs []Handle) Handle) (_ *Plan, copies map[*Node]*Node) {
	b := builder{plan: &Plan{}, nodes: map[*draft]*Node{}}
	handles := map[*Node]Handle{}
	copies = map[*Node]*Node{}
	for _, node := range p.Nodes {
		var inputs []Handle
		for _, edge := range node.Inputs {
			inputs = append(inputs, handles[edge.From].Port(edge.Port))
		}
		if node.Source != nil {
			handles[node] = From(*node.Source)
		} else {
			handles[node] = remake(node, inputs)
		}
		copies[node], _ = b.add(handles[node].Named(node.Label)) // The original was built.
	}
	return b.plan, copies
}
