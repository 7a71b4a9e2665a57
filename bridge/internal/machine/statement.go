package machine

// flow says where to go after a statement.
type flow uint8

const (
	flowOn flow = iota
	flowBreak
	flowContinue
	flowReturn
	flowLeave
)

type statement func() flow

func onIf(ok bool) flow {
	if ok {
		return flowOn
	}
	return flowLeave
}

// body builds the statements of a function into a closure that gives its result.
func (b *builder) body(nodes []node) func() Value {
	if b.yields {
		return b.generator(nodes)
	}
	m, result := b.m, fixed(None())
	last := len(nodes) - 1
	if last >= 0 && nodes[last].Op == "return" && b.wellFormed(&nodes[last]) {
		result, nodes = b.expression(&nodes[last].Args[0]), nodes[:last]
	}
	if len(nodes) == 0 && result.run != nil {
		return result.run
	}
	steps := b.statements(nodes)
	return func() Value {
		switch runAll(steps) {
		case flowOn:
			return result.get()
		case flowReturn:
			return m.returned
		}
		return leave()
	}
}

func (b *builder) generator(nodes []node) func() Value {
	m, steps := b.m, b.statements(nodes)
	return func() Value {
		m.yielded = m.yielded[:0]
		if runAll(steps) == flowLeave {
			return leave()
		}
		return m.madeList(m.yielded)
	}
}

func (b *builder) statements(nodes []node) []statement {
	var steps []statement
	for i := range nodes {
		if nodes[i].Op == "block" {
			steps = append(steps, b.statements(nodes[i].Args)...)
		} else {
			steps = append(steps, b.statement(&nodes[i]))
		}
	}
	return steps
}

func runAll(steps []statement) flow {
	for _, step := range steps {
		next := step()
		if next != flowOn {
			return next
		}
	}
	return flowOn
}

func jump(to flow) statement { return func() flow { return to } }

func (b *builder) statement(n *node) statement {
	if !b.wellFormed(n) {
		return jump(flowLeave)
	}
	switch n.Op {
	case "assign":
		return b.assign(n)
	case "update":
		return b.update(n)
	case "if":
		return b.branch(n)
	case "for":
		return b.loop(n)
	case "break":
		return b.inLoop(flowBreak)
	case "continue":
		return b.inLoop(flowContinue)
	case "return":
		return b.giveBack(n)
	case "yield":
		return b.yield(n)
	case "eval":
		value := b.expression(&n.Args[0])
		return func() flow { return onIf(!value.get().left()) }
	case "leave":
		return jump(flowLeave)
	}
	b.fail("unknown statement %q", n.Op)
	return jump(flowLeave)
}

func (b *builder) branch(n *node) statement {
	test, then, otherwise := b.expression(&n.Args[0]), b.statements(n.Args[1:2]), b.statements(n.Args[2:])
	return func() flow {
		truth, ok := test.get().Truth()
		switch {
		case !ok:
			return flowLeave
		case truth:
			return runAll(then)
		}
		return runAll(otherwise)
	}
}

func (b *builder) loop(n *node) statement {
	m, store, iterable, cost := b.m, b.target(&n.Args[0]), b.expression(&n.Args[1]), costOf(n.Args)
	b.loops++
	steps := b.statements(n.Args[2:])
	b.loops--
	return func() flow {
		items, ok := iterable.get().sequence()
		if !ok {
			return flowLeave
		}
		for _, item := range items {
			if !m.spend(cost) || !store(item) {
				return flowLeave
			}
			next := runAll(steps)
			if next == flowBreak {
				break
			}
			if next >= flowReturn {
				return next
			}
		}
		return flowOn
	}
}

func (b *builder) inLoop(to flow) statement {
	if b.loops == 0 {
		b.fail("a break or continue is outside a loop")
	}
	return jump(to)
}

func (b *builder) giveBack(n *node) statement {
	m, value := b.m, b.expression(&n.Args[0])
	return func() flow {
		v := value.get()
		if v.left() {
			return flowLeave
		}
		m.returned = v
		return flowReturn
	}
}

func (b *builder) yield(n *node) statement {
	if !b.yields {
		b.fail("a yield is outside a generator")
	}
	m, value := b.m, b.expression(&n.Args[0])
	return func() flow {
		v := value.get()
		m.yielded = append(m.yielded, v)
		return onIf(!v.left())
	}
}
