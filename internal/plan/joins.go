package plan

import "slices"

// IsJoin reports whether the node has several inputs.
func (n *Node) IsJoin() bool { return len(n.Inputs) > 1 }

// Joins returns the nodes that have several inputs.
func (p *Plan) Joins() []*Node { return p.where((*Node).IsJoin) }

// JoinsAfter returns those that a node's rows reach.
func (p *Plan) JoinsAfter(from *Node) []*Node {
	return p.where(func(n *Node) bool { return n.IsJoin() && n != from && slices.Contains(n.ancestry(), from) })
}

// ancestry returns the node and all that its rows have passed, each once, first inputs first.
func (n *Node) ancestry() (nodes []*Node) {
	seen := map[*Node]bool{}
	var visit func(*Node)
	visit = func(node *Node) {
		if seen[node] {
			return
		}
		seen[node] = true
		nodes = append(nodes, node)
		for _, input := range node.Inputs {
			visit(input.From)
		}
	}
	visit(n)
	return nodes
}

// Roots returns the sources of the node's rows, in the order of its inputs.
func (n *Node) Roots() []*Node {
	return slices.DeleteFunc(n.ancestry(), func(node *Node) bool { return node.Source == nil })
}

// HoldsResults reports whether the node, or one before it under the same watermarks, awaits them or has timers that may.
func (n *Node) HoldsResults() bool {
	return n.AwaitsTime || n.Policy == nil && slices.ContainsFunc(n.Inputs, func(e Edge) bool { return e.From.HoldsResults() })
}

// FollowsUntimedUnion reports whether a node's rows come from several inputs, with no times and no state on the way.
func (n *Node) FollowsUntimedUnion() bool {
	before := n.ancestry()[1:]
	return slices.ContainsFunc(before, (*Node).IsJoin) && !slices.ContainsFunc(before, func(node *Node) bool { return node.Policy != nil || node.KeepsState() })
}

// A Meeting is two or more sources whose rows meet each other, directly or through others of them.
type Meeting struct {
	Sources []*Node
	// KeepsState is set if some of them meet in an operator that does.
	KeepsState bool
}

// Meetings returns the plan's. Their sources are in the order of the inputs by which they meet.
func (p *Plan) Meetings() (meetings []Meeting) {
	for _, join := range p.Joins() {
		joined := Meeting{join.Roots(), join.KeepsState()}
		if len(joined.Sources) == 1 {
			continue
		}
		has := func(source *Node) bool { return slices.Contains(joined.Sources, source) }
		var apart []Meeting
		for _, earlier := range meetings {
			if !slices.ContainsFunc(earlier.Sources, has) {
				apart = append(apart, earlier)
				continue
			}
			joined.Sources = append(joined.Sources, slices.DeleteFunc(earlier.Sources, has)...)
			joined.KeepsState = joined.KeepsState || earlier.KeepsState
		}
		apart = append(apart, joined)
		meetings = apart
	}
	return meetings
}
