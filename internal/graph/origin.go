package graph

// Origin returns the value that the user described the stream's source with, or nil.
func (h Handle) Origin() any {
	for n := h.node; n != nil; n = n.input.node {
		if n.source != nil {
			return n.origin
		}
	}
	return nil
}

// Operators returns those that the stream's rows have passed, last first.
func (h Handle) Operators() (operators []Operator) {
	for n := h.node; n != nil && n.input.node != nil; n = n.input.node {
		operators = append(operators, n.operator)
	}
	return operators
}
