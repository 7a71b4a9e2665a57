package plan

import "github.com/transom/transom/internal/operator"

// Feeder returns the node whose rows reach this one unread and go nowhere else, or nil. Only then can the two
// share a pass, or the rows stay objects in a worker.
func (n *Node) Feeder() *Node {
	if len(n.Inputs) != 1 || n.Inputs[0].Port != operator.Main {
		return nil
	}
	from := n.Inputs[0].From
	switch {
	case len(from.Readers) > 1:
		return nil
	case !n.Stateless && from.Policy != nil && from.Policy.Processing:
		return from.Feeder()
	}
	return from
}
