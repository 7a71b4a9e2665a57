package machine

import (
	"cmp"
	"math"
	"strings"
)

// relation is how one value stands to another. A comparison is the set of the relations for which it is true.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unordered // a NaN and a number
	unequal   // values that have no order

	unknown relation = 0
)

var comparisons = map[string]relation{
	"==": equal, "!=": less | greater | unordered | unequal,
	"<": less, "<=": less | equal, ">": greater, ">=": greater | equal,
}

func (b *builder) compare(n *node) func() Value {
	if !b.takes(n, len(n.Names)+1, len(n.Names)+1) {
		return leave
	}
	m, args, tests := b.m, b.expressions(n.Args), make([]operator, len(n.Names))
	for i, name := range n.Names {
		tests[i] = b.comparison(name, &n.Args[i+1])
	}
	first, second, test := args[0], args[1], tests[0]
	if len(tests) == 1 {
		return func() Value { return test(m, first.get(), second.get()) }
	}
	return func() Value {
		x := first.get()
		for i, test := range tests {
			y := args[i+1].get()
			result := test(m, x, y)
			if !result.Bool() {
				return result
			}
			x = y
		}
		return Bool(true)
	}
}

func (b *builder) comparison(name string, right *node) operator {
	wanted := comparisons[name]
	switch name {
	case "==", "!=":
		return func(m *Machine, x, y Value) Value {
			found := m.equality(x, y, 0)
			return boolIf(found&wanted != 0, found != unknown)
		}
	case "<", "<=", ">", ">=":
		return func(m *Machine, x, y Value) Value {
			found := m.order(x, y, 0)
			return boolIf(found&wanted != 0, found != unknown)
		}
	case "is", "is not":
		same := name == "is"
		return func(_ *Machine, x, y Value) Value {
			return boolIf((x.kind == y.kind && x.bits == y.bits) == same, !x.left() && (y.kind == KindNone || y.kind == KindBool))
		}
	case "in", "not in", "in set", "not in set":
		return b.membership(right, !strings.HasPrefix(name, "not"), strings.HasSuffix(name, "set"))
	}
	b.fail("unknown comparison %q", name)
	return nil
}

func (b *builder) membership(right *node, wanted, hashed bool) operator {
	at, words := new(finder), b.vocabulary(right)
	return func(m *Machine, x, y Value) Value {
		if x.left() || (hashed && x.kind > KindStr) {
			return leave()
		}
		if words != nil && x.kind == KindStr {
			m.fuel -= len(x.Str())
			return Bool(words[x.Str()] == wanted)
		}
		found, ok := m.contains(y, x, at)
		return boolIf(found == wanted, ok)
	}
}

// vocabulary returns the members of a constant sequence of many strs, and nil for any other node.
func (b *builder) vocabulary(n *node) map[string]bool {
	const few = 4
	constant, _ := b.literal(n)
	if (constant.kind != KindTuple && constant.kind != KindList) || len(constant.Items()) <= few {
		return nil
	}
	words := map[string]bool{}
	for _, item := range constant.Items() {
		if item.kind != KindStr {
			return nil
		}
		words[item.Str()] = true
	}
	return words
}

func (m *Machine) contains(container, x Value, at *finder) (found, ok bool) {
	switch {
	case container.kind == KindStr:
		ok = x.kind == KindStr && m.spend(len(container.Str()))
		return ok && strings.Contains(container.Str(), x.Str()), ok
	case container.kind == KindDict:
		position := m.findKey(container.object(), x, at)
		return position >= 0, position != uncertain
	case container.kind == KindInstance && container.Class().Kind == ClassRow && len(container.Keys()) > 0:
		return x.kind == KindStr && m.findField(container.object(), x.Str(), at) >= 0, x.kind <= KindStr
	}
	items, ok := container.sequence()
	if !ok {
		return false, false
	}
	for _, item := range items {
		relation := m.memberEquality(item, x, 0)
		if relation == equal || relation == unknown {
			return true, relation == equal
		}
	}
	return false, true
}

// equality returns equal, unknown, or any other relation for values that differ.
func (m *Machine) equality(a, b Value, depth int) relation {
	switch {
	case a.kind == KindStr && b.kind == KindStr:
		m.fuel -= len(a.Str())
		return equalIf(a.Str() == b.Str())
	case a.isNumber() && b.isNumber():
		return orderNumbers(a, b)
	case isOpaque(a) || isOpaque(b):
		return unknown
	case areLikeSequences(a, b):
		if len(a.Items()) != len(b.Items()) {
			return unequal
		}
		_, found := m.firstDifference(a.Items(), b.Items(), depth)
		return found
	case a.kind == KindDict && b.kind == KindDict:
		return m.dictEquality(a.object(), b.object(), depth)
	}
	return equalIf(a.kind == KindNone && b.kind == KindNone)
}

func equalIf(same bool) relation {
	if same {
		return equal
	}
	return unequal
}

func isOpaque(v Value) bool { return v.left() || (v.kind == KindInstance && !v.isTuple()) }

func areLikeSequences(a, b Value) bool {
	return (a.isTuple() && b.isTuple()) || (a.kind == KindList && b.kind == KindList)
}

// memberEquality is equality inside a container, where an object equals itself even if it is a NaN.
func (m *Machine) memberEquality(a, b Value, depth int) relation {
	if depth > maxDepth || !m.spend(valueCost) || a.isNaN() || b.isNaN() {
		return unknown
	}
	return m.equality(a, b, depth+1)
}

func (m *Machine) firstDifference(a, b []Value, depth int) (int, relation) {
	for i := range min(len(a), len(b)) {
		found := m.memberEquality(a[i], b[i], depth)
		if found != equal {
			return i, found
		}
	}
	return 0, equal
}

func (m *Machine) dictEquality(a, b *object, depth int) relation {
	if len(a.keys) != len(b.keys) {
		return unequal
	}
	for i, key := range a.keys {
		position := m.find(b, key, &finder{position: i})
		switch position {
		case absent:
			return unequal
		case uncertain:
			return unknown
		}
		found := m.memberEquality(a.items[i], b.items[position], depth)
		if found != equal {
			return found
		}
	}
	return equal
}

// order returns how a stands to b for <, <=, > and >=. The bytes of UTF-8 are in the order of the code points.
func (m *Machine) order(a, b Value, depth int) relation {
	switch {
	case a.isNumber() && b.isNumber():
		return orderNumbers(a, b)
	case a.kind == KindStr && b.kind == KindStr:
		m.fuel -= len(a.Str())
		return bySign(strings.Compare(a.Str(), b.Str()))
	case !areLikeSequences(a, b):
		return unknown
	}
	x, y := a.Items(), b.Items()
	i, found := m.firstDifference(x, y, depth)
	switch found {
	case unknown:
		return unknown
	case equal:
		return bySign(cmp.Compare(len(x), len(y)))
	}
	return m.order(x[i], y[i], depth+1)
}

func bySign(sign int) relation { return less << (sign + 1) }

func orderNumbers(a, b Value) relation {
	if a.kind != KindFloat && b.kind != KindFloat {
		return bySign(cmp.Compare(a.Int(), b.Int()))
	}
	x, y := a.asFloat(), b.asFloat()
	switch {
	case x != y || a.kind == b.kind:
		return orderFloats(x, y)
	case a.kind == KindFloat:
		return bySign(-compareToRounded(b.Int(), x))
	}
	return bySign(compareToRounded(a.Int(), y))
}

func orderFloats(x, y float64) relation {
	switch {
	case x < y:
		return less
	case x > y:
		return greater
	case x == y:
		return equal
	}
	return unordered
}

// compareToRounded compares an int with the float to which it rounds.
func compareToRounded(n int64, rounded float64) int {
	if rounded >= -math.MinInt64 {
		return -1
	}
	return cmp.Compare(n, int64(rounded))
}
