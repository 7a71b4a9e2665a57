package machine

// update builds an augmented assignment. The operators that change a container in place leave.
func (b *builder) update(n *node) statement {
	place := &n.Args[0]
	if !b.wellFormed(place) {
		return jump(flowLeave)
	}
	switch place.Op {
	case "local":
		return b.assign(&node{Args: []node{{Op: "binary", S: n.S, Args: n.Args}, *place}})
	case "index":
		return b.updateItem(n, b.expression(&place.Args[1]), (*Machine).position)
	case "attr":
		return b.updateItem(n, fixed(Str(place.S)), func(m *Machine, instance, name Value, at *finder) int {
			return m.attributePosition(instance, name.Str(), at)
		})
	}
	b.fail("unknown target %q of an update", place.Op)
	return jump(flowLeave)
}

// updateItem relies on an item's position never changing, though the value's helpers may add other items.
func (b *builder) updateItem(n *node, key expression, locate func(m *Machine, container, key Value, at *finder) int) statement {
	m, container, value, at := b.m, b.expression(&n.Args[0].Args[0]), b.expression(&n.Args[1]), new(finder)
	operate, isSum, isIndex := b.operator(n.S), n.S == "+", n.Args[0].Op == "index"
	return func() flow {
		c, k := container.get(), key.get()
		if !m.mayChange(c) {
			return flowLeave
		}
		o, position := c.object(), at.position
		isRecalled := isIndex && c.kind == KindDict && k.kind == KindStr && at.recall(o, k.Str()) != nil
		if !isRecalled {
			position = locate(m, c, k, at)
		}
		if position < 0 {
			return flowLeave
		}
		x := o.items[position]
		y := value.get()
		sum, isQuick := quickSum(x, y)
		v := Value{kind: x.kind, bits: sum}
		if !isSum || !isQuick {
			v = operate(m, x, y)
		}
		if v.left() {
			return flowLeave
		}
		o.items[position] = v
		return flowOn
	}
}
