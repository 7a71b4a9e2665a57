package machine

// target stores a value that is not unset, and reports whether the call may go on.
type target func(Value) bool

func (b *builder) assign(n *node) statement {
	value := b.expression(&n.Args[0])
	if len(n.Args) == 2 && n.Args[1].Op == "local" {
		local := b.local(&n.Args[1])
		return func() flow {
			v := value.get()
			*local = v
			return onIf(!v.left())
		}
	}
	targets := b.targets(n.Args[1:])
	return func() flow {
		v := value.get()
		for _, store := range targets {
			if v.left() || !store(v) {
				return flowLeave
			}
		}
		return flowOn
	}
}

func (b *builder) targets(nodes []node) []target {
	built := make([]target, len(nodes))
	for i := range nodes {
		built[i] = b.target(&nodes[i])
	}
	return built
}

func (b *builder) target(n *node) target {
	if !b.wellFormed(n) {
		return nil
	}
	m, at := b.m, new(finder)
	switch n.Op {
	case "local":
		local := b.local(n)
		return func(v Value) bool {
			*local = v
			return true
		}
	case "index":
		container, key := b.expression(&n.Args[0]), b.expression(&n.Args[1])
		return func(v Value) bool { return m.setItem(container.get(), key.get(), v, at) }
	case "attr":
		instance, name := b.expression(&n.Args[0]), n.S
		return func(v Value) bool { return m.setAttribute(instance.get(), name, v, at) }
	case "unpack":
		return b.unpack(n)
	}
	b.fail("unknown target %q", n.Op)
	return nil
}

func (b *builder) unpack(n *node) target {
	targets, taken := b.targets(n.Args), make([]Value, len(n.Args))
	return func(v Value) bool {
		items, ok := v.sequence()
		if !ok || len(items) != len(targets) {
			return false
		}
		if v.kind != KindTuple { // A target may be one of the items.
			copy(taken, items)
			items = taken
		}
		for i, store := range targets {
			if !store(items[i]) {
				return false
			}
		}
		return true
	}
}

// update builds an augmented assignment. The operators that change a container in place leave.
func (b *builder) update(n *node) statement {
	m, place, operate, value := b.m, &n.Args[0], b.operator(n.S), b.expression(&n.Args[1])
	if !b.wellFormed(place) {
		return jump(flowLeave)
	}
	switch place.Op {
	case "local":
		local := b.local(place)
		return func() flow {
			v := operate(m, *local, value.get())
			*local = v
			return onIf(!v.left())
		}
	case "index":
		return b.updateItem(place, operate, value)
	case "attr":
		return b.updateAttribute(place, operate, value)
	}
	b.fail("unknown target %q of an update", place.Op)
	return jump(flowLeave)
}

func (b *builder) updateItem(place *node, operate operator, value expression) statement {
	m, container, key, at := b.m, b.expression(&place.Args[0]), b.expression(&place.Args[1]), new(finder)
	return func() flow {
		c, k := container.get(), key.get()
		position := m.position(c, k, at)
		if position < 0 || !m.mayChange(c) {
			return flowLeave
		}
		return m.updateAt(c.object(), position, operate, value)
	}
}

func (b *builder) updateAttribute(place *node, operate operator, value expression) statement {
	m, instance, name, at := b.m, b.expression(&place.Args[0]), place.S, new(finder)
	return func() flow {
		v := instance.get()
		position := m.attributePosition(v, name, at)
		if position < 0 || !m.mayChange(v) {
			return flowLeave
		}
		return m.updateAt(v.object(), position, operate, value)
	}
}

// updateAt relies on an item's position never changing, though the value's helpers may add other items.
func (m *Machine) updateAt(o *object, position int, operate operator, value expression) flow {
	old := o.items[position]
	v := operate(m, old, value.get())
	if v.left() {
		return flowLeave
	}
	o.items[position] = v
	return flowOn
}
