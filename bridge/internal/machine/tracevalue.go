package machine

func (t *tracer) value(n *node) traced {
	const maxVisits = 2000
	t.visits++
	if t.visits > maxVisits {
		return traced{}
	}
	switch n.Op {
	case "none", "true", "false", "int", "float", "str", "constant":
		v, _ := t.literal(n)
		return t.constant(v)
	case "local":
		return t.frame[n.N]
	case "index", "attr":
		return t.member(t.value(&n.Args[0]), n)
	case "compare":
		return t.chain(n)
	case "and", "or", "choose":
		return t.choice(n)
	}
	args := make([]traced, len(n.Args))
	for i := range args {
		args[i] = t.value(&n.Args[i])
		if args[i].left() {
			return traced{}
		}
	}
	switch n.Op {
	case "binary":
		return t.arithmetic(n.S, args[0], args[1])
	case "unary", "builtin":
		return t.simple(n.S, args)
	case "call":
		return t.invoke(n.N, args)
	case "method":
		if n.S == "get" && args[0].kind == KindDict {
			return t.member(args[0], n)
		}
		return traced{}
	}
	return t.container(n, args)
}

func (t *tracer) container(n *node, args []traced) traced {
	var keys []string
	var values []Value
	var items []traced
	for i, arg := range args {
		switch {
		case n.Op != "dict" || i%2 == 1:
			values, items = append(values, arg.Value), append(items, arg)
		case arg.kind == KindStr && arg.origin == literal:
			keys = append(keys, arg.Str())
		default:
			return traced{}
		}
	}
	heap, v := t.m.heap, leave()
	switch n.Op {
	case "tuple":
		v = heap.Tuple(values...)
	case "list":
		v = heap.List(values...)
	case "dict":
		v = heap.Dict(keys, values...)
	case "new":
		v = heap.Instance(t.program.source.Classes[n.N], values...)
	case "blank":
		v = heap.newObject(KindInstance, t.program.source.Classes[n.N], nil, nil)
	}
	if v.left() || hasRepeats(keys) {
		return traced{}
	}
	return traced{Value: v, items: &items}
}

func (t *tracer) choice(n *node) traced {
	last := len(n.Args) - 1
	for i := range last {
		v := t.value(&n.Args[i])
		truth, ok := t.truth(v)
		switch {
		case !ok:
			return traced{}
		case n.Op == "choose" && truth:
			return t.value(&n.Args[1])
		case n.Op == "choose":
			return t.value(&n.Args[2])
		case truth == (n.Op == "or"):
			return v
		}
	}
	return t.value(&n.Args[last])
}

func (t *tracer) truth(v traced) (truth, ok bool) {
	switch {
	case v.origin == literal || v.items != nil || v.kind == KindNone:
		return v.Truth()
	case v.isNumber():
		return t.holds(v, t.constant(Int(0)), comparisons["!="])
	}
	return false, false
}

func (t *tracer) chain(n *node) traced {
	x := t.value(&n.Args[0])
	for i, name := range n.Names {
		y := t.value(&n.Args[i+1])
		truth, ok := t.test(name, x, y)
		if !ok || !truth {
			return t.constant(boolIf(false, ok))
		}
		x = y
	}
	return t.constant(Bool(true))
}

func (t *tracer) test(name string, x, y traced) (truth, ok bool) {
	wanted, isEquality := comparisons[name], name == "==" || name == "!="
	switch {
	case (name == "is" || name == "is not") && y.kind == KindNone:
		return (x.kind == KindNone) == (name == "is"), !x.left()
	case isEquality && x.kind == KindStr && x.origin == argument && y.kind == KindStr && y.origin == literal:
		found := equalIf(x.Str() == y.Str())
		t.path = append(t.path, step{action: action{op: opCompareText, a: x.register, name: y.Str(), relations: found}})
		return found&wanted != 0, true
	case wanted == unknown:
		return false, false
	}
	return t.holds(x, y, wanted)
}

// holds compares two numbers, and guards the outcome.
func (t *tracer) holds(x, y traced, wanted relation) (truth, ok bool) {
	if !x.isNumber() || !y.isNumber() {
		return false, false
	}
	truth = orderNumbers(x.Value, y.Value)&wanted != 0
	if !truth {
		wanted = ^wanted
	}
	op := opCompareInts
	if !x.isInt() || !y.isInt() {
		op, x, y = opCompareFloats, t.float(x), t.float(y)
	}
	t.path = append(t.path, step{action: action{op: op, a: x.register, b: y.register, relations: wanted}})
	return truth, !x.left() && !y.left()
}

// float returns a number as a float that is exactly equal to it.
func (t *tracer) float(v traced) traced {
	switch {
	case v.kind == KindFloat:
		return v
	case !v.isInt() || magnitude(v.Int()) > exactInts:
		return traced{}
	case v.origin == literal:
		return t.constant(Float(v.asFloat()))
	}
	return t.emit(action{op: opToFloat, a: v.register}, Float(v.asFloat()))
}

var (
	intOpcodes   = map[string]opcode{"+": opAddInts, "-": opSubtractInts, "*": opMultiplyInts}
	floatOpcodes = map[string]opcode{"+": opAddFloats, "-": opSubtractFloats, "*": opMultiplyFloats, "/": opDivideFloats}
)

func (t *tracer) arithmetic(symbol string, x, y traced) traced {
	if symbol == "**" && x.isInt() && y.origin == literal && y.Value == Int(2) {
		symbol, y = "*", x
	}
	op, known := intOpcodes[symbol]
	if !known || !x.isInt() || !y.isInt() {
		op, known = floatOpcodes[symbol]
		x, y = t.float(x), t.float(y)
	}
	if !known {
		return traced{}
	}
	return t.emit(action{op: op, a: x.register, b: y.register}, operators[symbol](t.m, x.Value, y.Value))
}

// simple records a unary operator or a builtin.
func (t *tracer) simple(name string, args []traced) traced {
	if len(args) == 0 {
		return traced{}
	}
	x := args[0]
	switch {
	case name == "not":
		truth, ok := t.truth(x)
		return t.constant(boolIf(!truth, ok))
	case name == "float":
		return t.float(x)
	case name == "-":
		return t.arithmetic("*", x, t.constant(Int(-1)))
	case name == "abs" && x.kind == KindFloat:
		return t.emit(action{op: opAbsoluteFloat, a: x.register}, absolute(t.m, []Value{x.Value}))
	case name == "min" && len(args) > 1:
		return t.extreme(args, less)
	case name == "max" && len(args) > 1:
		return t.extreme(args, greater)
	}
	return traced{}
}

func (t *tracer) extreme(items []traced, better relation) traced {
	best := items[0]
	for _, item := range items[1:] {
		isBetter, ok := t.holds(item, best, better)
		if !ok {
			return traced{}
		}
		if isBetter {
			best = item
		}
	}
	return best
}
