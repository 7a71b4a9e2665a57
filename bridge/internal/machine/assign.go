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
	if len(n.Args) == 2 && n.Args[1].Op == "index" && b.wellFormed(&n.Args[1]) {
		return b.assignItem(&n.Args[1], value)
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

func (b *builder) assignItem(place *node, value expression) statement {
	m, container, key, at := b.m, b.expression(&place.Args[0]), b.expression(&place.Args[1]), new(finder)
	return func() flow {
		v := value.get()
		if v.left() {
			return flowLeave
		}
		c, k := container.get(), key.get()
		if c.kind == KindDict && k.kind == KindStr && m.mayChange(c) {
			item := at.recall(c.object(), k.Str())
			if item != nil {
				*item = v
				return flowOn
			}
		}
		return onIf(m.setItem(c, k, v, at))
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
