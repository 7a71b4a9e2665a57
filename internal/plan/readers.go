package plan

import (
	"slices"

	"github.com/transom/transom/internal/operator"
)

// neighbours says what reads a node. hasTypedKeys holds for those that resume with keys that are not dynamic.
func neighbours(node *Node, hasTypedKeys func(*Node) bool) (around operator.Neighbours) {
	calls := func(n *Node) bool { return len(n.Functions) > 0 }
	for _, reader := range node.Readers {
		if reader.Port == operator.Main && reader.To.LeadsTo(calls) {
			around.Chained = true
		}
		if !slices.Contains(around.Ports, reader.Port) {
			around.Ports = append(around.Ports, reader.Port)
		}
	}
	around.Queries = queries(node)
	if node.SetsKey {
		around.Lenient = keyIsTakenAsItComes(node, hasTypedKeys)
	} else {
		around.Lenient = allOf(node.Readers, func(e Edge) bool { return e.Port != operator.Main || takesAnyValue(e) })
	}
	return around
}

// queries returns those that read the node's columns as they are, or nil if anything else reads them too.
func queries(node *Node) (all []*operator.Query) {
	for _, reader := range node.Readers {
		var found []*operator.Query
		switch {
		case reader.To.Query != nil:
			found = []*operator.Query{reader.To.Query}
		case reader.To.KeepsColumns:
			found = queries(reader.To)
		}
		if found == nil {
			return nil
		}
		all = append(all, found...)
	}
	return all
}

// takesAnyValue reports whether a column may turn dynamic on its way along an edge.
func takesAnyValue(edge Edge) bool {
	n := edge.To
	readsColumnsItself := n.Functions == nil && (n.SetsKey || n.Policy != nil && !n.Policy.Processing)
	switch {
	case !n.Stateless: // Its other ports may repeat its input.
		return n.Lenient && allOf(n.Readers, func(e Edge) bool { return e.Port == operator.Main || takesAnyValue(e) })
	case readsColumnsItself, !allOf(n.Functions, operator.IsLenient):
		return false
	case n.Functions != nil && !n.KeepsColumns:
		return true
	}
	return allOf(n.Readers, takesAnyValue)
}

// keyIsTakenAsItComes reports whether all that uses the key of a node's rows takes a dynamic one.
func keyIsTakenAsItComes(node *Node, hasTypedKeys func(*Node) bool) bool {
	return allOf(node.Readers, func(edge Edge) bool {
		n := edge.To
		if n.Stateless {
			return n.SetsKey || keyIsTakenAsItComes(n, hasTypedKeys)
		}
		if n.LeadsTo(comparesKeys) {
			return false
		}
		return n.Keyed && !n.IsEnd() && !hasTypedKeys(n) && allOf(n.Readers, takesAnyValue)
	})
}

// comparesKeys holds for an operator that needs the keys of several inputs to be of one type.
func comparesKeys(n *Node) bool { return n.Keyed && len(n.Inputs) > 1 }

func allOf[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
