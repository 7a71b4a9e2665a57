package plan

import (
	"github.com/transom/transom/internal/reading"
)

// Desk returns that of the node whose output this is, or nil.
func (h Handle) Desk() *reading.Desk {
	if h.draft == nil {
		return nil
	}
	return h.draft.spec.Desk
}

// Desks returns those of all that the ends need, even if that makes no plan.
func Desks(ends ...Handle) (desks []*reading.Desk) {
	for _, d := range draftsOf(ends) {
		if d.spec.Desk != nil {
			desks = append(desks, d.spec.Desk)
		}
	}
	return desks
}

// PathsTo returns the number of ways from one node to another.
func (p *Plan) PathsTo(from, to *Node) int {
	paths := make([]int, len(p.Nodes))
	paths[from.Index] = 1
	for _, node := range p.Nodes[from.Index:] {
		for _, reader := range node.Readers {
			paths[reader.To.Index] += paths[node.Index]
		}
	}
	return paths[to.Index]
}
