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

// Leader returns the map or flat map whose pass a row function may join, or nil. Its runtime has the last word:
// the values on the way must have no declared type, and after a time function only those with no effect join.
func (n *Node) Leader() *Node {
	from := n.Feeder()
	if !n.Follows || from == nil {
		return nil
	}
	if leader := from.Leader(); leader != nil {
		return leader
	}
	if from.Leads {
		return from
	}
	return nil
}
