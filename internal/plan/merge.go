package plan

import (
	"slices"

	"github.com/transom/transom/internal/text/eventtime"
)

// MergePoint returns the node after which a source's splits become one stream: the one that gives rows
// their times, if every row passes it before any state, and otherwise the source itself.
func MergePoint(source *Node) *Node {
	for node := source; len(node.Readers) == 1 && node.Readers[0].To.isSimpleStep(); {
		node = node.Readers[0].To
		if node.Policy != nil {
			return node
		}
	}
	return source
}

// BeforeMerge returns the steps that a source's rows pass while its splits are apart.
func BeforeMerge(source *Node) (steps []*Node) {
	for node := MergePoint(source); node != source; node = node.Inputs[0].From {
		steps = append(steps, node)
	}
	return steps
}

func (n *Node) isSimpleStep() bool { return n.Stateless && len(n.Inputs) == 1 }

// SharesSplits reports whether rows reach the node from one source, with no state on the way.
func (n *Node) SharesSplits() bool {
	return n.Source != nil || n.isSimpleStep() && n.Inputs[0].From.SharesSplits()
}

// Spelling returns how the first step that reads times from the source's rows does so, or nil.
func (p *Plan) Spelling(source *Node) *eventtime.Spelling {
	for _, node := range p.Nodes {
		if node.Spelling != nil && slices.Contains(node.Roots(), source) {
			return node.Spelling
		}
	}
	return nil
}

// Accountants returns the nodes that count what becomes of the input's rows: those on the way from each source
// to its first operator with state or, if it has none, to its first sink.
func (p *Plan) Accountants() map[*Node]bool {
	counting := map[*Node]bool{}
	for _, edge := range p.countedEdges() {
		counting[edge.To] = true
	}
	return counting
}

// IsCounted reports whether an edge lies on one of those ways.
func (p *Plan) IsCounted(edge Edge) bool { return slices.Contains(p.countedEdges(), edge) }

func (p *Plan) countedEdges() (edges []Edge) {
	for _, node := range p.Sources() {
		if !node.Source.isRepeat {
			edges = append(edges, countedEdgesFrom(node)...)
		}
	}
	return edges
}

func countedEdgesFrom(source *Node) (edges []Edge) {
	leadsToState := func(e Edge) bool { return e.To.LeadsTo((*Node).KeepsState) }
	for node := source; !node.IsEnd() && (node.Source != nil || node.Stateless || node.PassesRows); {
		edge := node.Readers[max(0, slices.IndexFunc(node.Readers, leadsToState))]
		edges = append(edges, edge)
		node = edge.To
	}
	return edges
}

// Paths returns the number of ways from a node to the ends of the plan.
func (p *Plan) Paths(from *Node) int {
	paths := make([]int, len(p.Nodes))
	for _, node := range slices.Backward(p.Nodes) {
		if node.IsEnd() {
			paths[node.Index] = 1
		}
		for _, reader := range node.Readers {
			paths[node.Index] += paths[reader.To.Index]
		}
	}
	return paths[from.Index]
}
