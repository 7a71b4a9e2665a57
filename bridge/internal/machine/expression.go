package machine

import (
	"strconv"
)

// expression is a local or a constant, which is read with no call, or else a closure.
type expression struct {
	place *Value
	run   func() Value
}

func (e expression) get() Value {
	if e.place != nil {
		return *e.place
	}
	return e.run()
}

func fixed(v Value) expression { return expression{place: &v} }

func (b *builder) expression(n *node) expression {
	if !b.wellFormed(n) {
		return fixed(leave())
	}
	if n.Op == "local" {
		return expression{place: b.local(n)}
	}
	literal, ok := b.literal(n)
	if ok {
		return fixed(literal)
	}
	return expression{run: b.operation(n)}
}

// literal returns the value of a node that is the same in every call.
func (b *builder) literal(n *node) (Value, bool) {
	switch n.Op {
	case "none":
		return None(), true
	case "true", "false":
		return Bool(n.Op == "true"), true
	case "str":
		return Str(n.S), true
	case "int":
		number, err := strconv.ParseInt(n.S, 10, 64)
		if err != nil {
			b.fail("an int: %w", err)
		}
		return Int(number), true
	case "float":
		bits, err := strconv.ParseUint(n.S, 10, 64)
		if err != nil {
			b.fail("a float: %w", err)
		}
		return Value{kind: KindFloat, bits: bits}, true
	case "constant":
		if !b.within("constant", n.N, len(b.program.constants)) {
			return leave(), true
		}
		return b.program.constants[n.N], true
	case "tuple":
		items := make([]Value, len(n.Args))
		for i := range items {
			items[i], _ = b.literal(&n.Args[i])
			if items[i].left() {
				return leave(), false
			}
		}
		return tupleOf(items), true
	}
	return leave(), false
}

func (b *builder) operation(n *node) func() Value {
	switch n.Op {
	case "tuple":
		return b.tuple(n)
	case "list":
		return b.record(KindList, nil, nil, n.Args)
	case "dict":
		return b.dict(n)
	case "new", "blank":
		return b.instance(n)
	case "index":
		return b.index(n)
	case "slice":
		return b.apply(n.Args, (*Machine).slice)
	case "attr":
		return b.attribute(n)
	case "binary":
		return b.binary(n)
	case "unary":
		return b.unary(n)
	case "compare":
		return b.compare(n)
	case "and", "or":
		return b.shortCircuit(n)
	case "choose":
		return b.choose(n)
	case "join":
		return b.apply(n.Args, (*Machine).concatenate)
	case "call":
		return b.call(n)
	case "builtin":
		return b.builtin(n)
	case "method":
		return b.method(n)
	}
	b.fail("unknown expression %q", n.Op)
	return leave
}

func (b *builder) expressions(nodes []node) []expression {
	built := make([]expression, len(nodes))
	for i := range nodes {
		built[i] = b.expression(&nodes[i])
	}
	return built
}

// evaluate sets the values to those of the expressions, unless one leaves.
func evaluate(values []Value, expressions []expression) bool {
	for i, e := range expressions {
		v := e.get()
		if v.left() {
			return false
		}
		values[i] = v
	}
	return true
}

// apply calls f on the values of the nodes, none of which is unset.
func (b *builder) apply(nodes []node, f func(*Machine, []Value) Value) func() Value {
	m, args, values := b.m, b.expressions(nodes), make([]Value, len(nodes))
	return func() Value {
		if !evaluate(values, args) {
			return leave()
		}
		return f(m, values)
	}
}

func (b *builder) call(n *node) func() Value {
	f := b.function(n.N)
	b.takes(n, f.params, f.params)
	if b.err == nil && b.program.source.Functions[n.N].Yields {
		b.fail("function %d yields, and is called", n.N)
	}
	return b.apply(n.Args, func(m *Machine, args []Value) Value {
		if !m.spend(f.cost) {
			return leave()
		}
		f.enter(args)
		return f.run()
	})
}

func (b *builder) tuple(n *node) func() Value {
	m, args := b.m, b.expressions(n.Args)
	return func() Value {
		items := m.heap.values.take(len(args))
		for i := range items {
			v := args[i].get()
			if v.left() {
				return leave()
			}
			items[i] = v
		}
		return tupleOf(items)
	}
}

func (b *builder) dict(n *node) func() Value {
	if len(n.Args)%2 != 0 {
		b.fail("a dict has a key with no value")
		return leave
	}
	var keys []string
	var values []node
	seen := map[string]bool{}
	for i := 0; i < len(n.Args); i += 2 {
		key := &n.Args[i]
		if key.Op != "str" || seen[key.S] {
			return b.apply(n.Args, (*Machine).dictOfPairs)
		}
		seen[key.S] = true
		keys, values = append(keys, key.S), append(values, n.Args[i+1])
	}
	return b.record(KindDict, nil, keys, values)
}

func (m *Machine) dictOfPairs(pairs []Value) Value {
	dict := m.heap.Dict(nil)
	var at finder
	for i := 0; i < len(pairs); i += 2 {
		if !m.setItem(dict, pairs[i], pairs[i+1], &at) {
			return leave()
		}
	}
	return dict
}

func (b *builder) instance(n *node) func() Value {
	if !b.within("class", n.N, len(b.program.source.Classes)) {
		return leave
	}
	class := b.program.source.Classes[n.N]
	if n.Op == "blank" {
		if !class.hasDict() {
			b.fail("an instance of %s cannot be blank", class.Name)
		}
		return b.record(KindInstance, class, nil, nil)
	}
	if class.Kind != ClassRow || len(class.Fields) > 0 {
		b.takes(n, len(class.Fields), len(class.Fields))
	}
	return b.record(KindInstance, class, class.Fields, n.Args)
}

func (b *builder) record(kind Kind, class *Class, keys []string, values []node) func() Value {
	m, args := b.m, b.expressions(values)
	return func() Value {
		items := m.heap.values.take(len(args))
		if !evaluate(items, args) {
			return leave()
		}
		return m.heap.newObject(kind, class, keys, items)
	}
}

func (b *builder) shortCircuit(n *node) func() Value {
	args, decisive := b.expressions(n.Args), n.Op == "or"
	tested, last := args[:len(args)-1], args[len(args)-1]
	return func() Value {
		for _, arg := range tested {
			v := arg.get()
			truth, ok := v.Truth()
			if !ok {
				return leave()
			}
			if truth == decisive {
				return v
			}
		}
		return last.get()
	}
}

func (b *builder) choose(n *node) func() Value {
	test, then, otherwise := b.expression(&n.Args[0]), b.expression(&n.Args[1]), b.expression(&n.Args[2])
	return func() Value {
		truth, ok := test.get().Truth()
		switch {
		case !ok:
			return leave()
		case truth:
			return then.get()
		}
		return otherwise.get()
	}
}
