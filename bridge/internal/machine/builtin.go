package machine

import (
	"math"
	"unicode/utf8"
)

// callable is a builtin or a method. None of its arguments is unset, and a method's first is its receiver.
type callable struct {
	least, most int
	run         func(m *Machine, args []Value) Value
}

var builtins = map[string]callable{
	"min":           {1, many, func(m *Machine, args []Value) Value { return m.extreme(args, less) }},
	"max":           {1, many, func(m *Machine, args []Value) Value { return m.extreme(args, greater) }},
	"abs":           {1, 1, absolute},
	"round":         {1, 2, round},
	"len":           {1, 1, length},
	"int":           {1, 1, toInt},
	"float":         {1, 1, toFloat},
	"str":           {1, 1, (*Machine).concatenate},
	"bool":          {0, 1, toBool},
	"divmod":        {2, 2, divmod},
	"tuple":         {0, 1, fromSequence((*Machine).madeTuple)},
	"list":          {0, 1, fromSequence((*Machine).madeList)},
	"dict":          {0, 1, copyDict},
	"json.loads":    {1, 1, loadJSON},
	"math.floor":    {1, 1, func(_ *Machine, args []Value) Value { return whole(args[0], math.Floor) }},
	"math.ceil":     {1, 1, func(_ *Machine, args []Value) Value { return whole(args[0], math.Ceil) }},
	"math.trunc":    {1, 1, func(_ *Machine, args []Value) Value { return whole(args[0], math.Trunc) }},
	"math.sqrt":     ofFloat(func(x float64) Value { return computed(math.Sqrt(x)) }),
	"math.fabs":     ofFloat(func(x float64) Value { return computed(math.Abs(x)) }),
	"math.isnan":    ofFloat(func(x float64) Value { return Bool(math.IsNaN(x)) }),
	"math.isinf":    ofFloat(func(x float64) Value { return Bool(math.IsInf(x, 0)) }),
	"math.isfinite": ofFloat(func(x float64) Value { return Bool(math.Abs(x) <= math.MaxFloat64) }),
	"math.copysign": ofFloats(math.Copysign),
	"math.fmod":     ofFloats(math.Mod),
}

func (b *builder) builtin(n *node) func() Value {
	switch {
	case n.S == "isinstance":
		return b.isInstance(n)
	case n.S == "min" && len(n.Args) == 2:
		return b.extremeOfTwo(n, less)
	case n.S == "max" && len(n.Args) == 2:
		return b.extremeOfTwo(n, greater)
	}
	return b.applyNamed(n, builtins)
}

func (b *builder) method(n *node) func() Value {
	if n.S == "get" {
		return b.get(n)
	}
	return b.applyNamed(n, methods)
}

func (b *builder) applyNamed(n *node, known map[string]callable) func() Value {
	c, ok := known[n.S]
	if !ok {
		b.fail("unknown %s %q", n.Op, n.S)
	}
	b.takes(n, c.least, c.most)
	return b.apply(n.Args, c.run)
}

func (b *builder) get(n *node) func() Value {
	b.takes(n, 2, 3)
	at := new(finder)
	return b.apply(n.Args, func(m *Machine, args []Value) Value {
		if args[0].kind != KindDict {
			return leave()
		}
		position := m.findKey(args[0].object(), args[1], at)
		switch position {
		case uncertain:
			return leave()
		case absent:
			return optional(args, 2, None())
		}
		return args[0].object().items[position]
	})
}

func optional(args []Value, position int, byDefault Value) Value {
	if position < len(args) {
		return args[position]
	}
	return byDefault
}

// kindsByType has a bit for each kind that is an instance of the type.
var kindsByType = map[string]uint{
	"int": 1<<KindInt | 1<<KindBool, "float": 1 << KindFloat, "str": 1 << KindStr, "bool": 1 << KindBool,
	"tuple": 1 << KindTuple, "list": 1 << KindList, "dict": 1 << KindDict,
}

func (b *builder) isInstance(n *node) func() Value {
	b.takes(n, 1, 1)
	var kinds uint
	for _, name := range n.Names {
		if kindsByType[name] == 0 {
			b.fail("unknown type %q", name)
		}
		kinds |= kindsByType[name]
	}
	return b.apply(n.Args, func(_ *Machine, args []Value) Value {
		kind := args[0].kind
		if args[0].isTuple() {
			kind = KindTuple
		}
		return Bool(kinds&(1<<kind) != 0)
	})
}

func (b *builder) extremeOfTwo(n *node, better relation) func() Value {
	m, first, second := b.m, b.expression(&n.Args[0]), b.expression(&n.Args[1])
	return func() Value {
		x, y := first.get(), second.get()
		switch {
		case x.kind != KindFloat || y.kind != KindFloat:
			return m.prefer(x, y, better)
		case (better == less && y.Float() < x.Float()) || (better == greater && y.Float() > x.Float()):
			return y
		}
		return x
	}
}

func (m *Machine) extreme(items []Value, better relation) Value {
	ok := true
	if len(items) == 1 {
		items, ok = items[0].sequence()
	}
	if !ok || len(items) == 0 || !m.spend(valueCost*len(items)) {
		return leave()
	}
	best := items[0]
	for _, item := range items[1:] {
		best = m.prefer(best, item, better)
		if m.fuel < 0 {
			return leave()
		}
	}
	return best
}

// prefer keeps the earlier value unless the later is strictly better.
func (m *Machine) prefer(earlier, later Value, better relation) Value {
	switch m.order(later, earlier, 0) {
	case unknown:
		return leave()
	case better:
		return later
	}
	return earlier
}

func absolute(_ *Machine, args []Value) Value {
	v := args[0]
	switch {
	case v.kind == KindFloat:
		return computed(math.Abs(v.Float()))
	case v.isInt() && v.Int() < 0:
		return negate(v)
	}
	return plus(v)
}

func length(m *Machine, args []Value) Value {
	v := args[0]
	switch v.kind {
	case KindStr:
		return intIf(int64(utf8.RuneCountInString(v.Str())), m.spend(len(v.Str())))
	case KindDict:
		return Int(int64(len(v.Items())))
	}
	items, ok := v.sequence()
	return intIf(int64(len(items)), ok)
}

func toBool(_ *Machine, args []Value) Value { return boolIf(optional(args, 0, None()).Truth()) }

func divmod(m *Machine, args []Value) Value {
	quotient, remainder := divideWhole(args[0], args[1])
	if quotient.left() || remainder.left() {
		return leave()
	}
	return m.heap.Tuple(quotient, remainder)
}

func fromSequence(build func(*Machine, []Value) Value) func(*Machine, []Value) Value {
	return func(m *Machine, args []Value) Value {
		items, ok := optional(args, 0, tupleOf(nil)).sequence()
		if !ok {
			return leave()
		}
		return build(m, items)
	}
}

func copyDict(m *Machine, args []Value) Value {
	if len(args) == 0 {
		return m.heap.Dict(nil)
	}
	if args[0].kind != KindDict || !m.spend(valueCost*len(args[0].Items())) {
		return leave()
	}
	return m.heap.Dict(args[0].Keys(), args[0].Items()...)
}

func copyMethod(m *Machine, args []Value) Value {
	if args[0].kind == KindList {
		return m.madeList(args[0].Items())
	}
	return copyDict(m, args)
}

func ofFloat(f func(float64) Value) callable {
	return callable{1, 1, func(_ *Machine, args []Value) Value {
		if !args[0].isNumber() {
			return leave()
		}
		return f(args[0].asFloat())
	}}
}

func ofFloats(f func(x, y float64) float64) callable {
	return callable{2, 2, func(_ *Machine, args []Value) Value {
		if !args[0].isNumber() || !args[1].isNumber() || args[1].isNaN() {
			return leave()
		}
		return computed(f(args[0].asFloat(), args[1].asFloat()))
	}}
}
