package machine

import (
	"math"
	"math/bits"
)

// operator is a binary operator. Either operand may be unset.
type operator func(m *Machine, a, b Value) Value

var operators = map[string]operator{
	"+": add, "-": subtract, "*": multiply, "/": divide, "//": floorDivide, "%": modulo, "**": power,
	"&":  bitwise(func(a, b uint64) uint64 { return a & b }),
	"|":  bitwise(func(a, b uint64) uint64 { return a | b }),
	"^":  bitwise(func(a, b uint64) uint64 { return a ^ b }),
	"<<": shiftLeft, ">>": shiftRight,
}

func (b *builder) operator(symbol string) operator {
	operate := operators[symbol]
	if operate == nil {
		b.fail("unknown operator %q", symbol)
	}
	return operate
}

func (b *builder) unary(n *node) func() Value {
	operate, x := unaryOperators[n.S], b.expression(&n.Args[0])
	if operate == nil {
		b.fail("unknown operator %q", n.S)
	}
	return func() Value { return operate(x.get()) }
}

var unaryOperators = map[string]func(Value) Value{"-": negate, "+": plus, "~": invert, "not": not}

func negate(v Value) Value {
	switch {
	case v.kind == KindFloat:
		return computed(-v.Float())
	case v.isInt() && v.Int() != math.MinInt64:
		return Int(-v.Int())
	}
	return leave()
}

func plus(v Value) Value {
	switch {
	case v.kind == KindFloat:
		return computed(v.Float())
	case v.isInt():
		return Int(v.Int())
	}
	return leave()
}

// invert leaves for a bool, about which newer Pythons warn.
func invert(v Value) Value {
	if v.kind != KindInt {
		return leave()
	}
	return Int(^v.Int())
}

func not(v Value) Value {
	truth, ok := v.Truth()
	return boolIf(!truth, ok)
}

func boolIf(truth, ok bool) Value {
	if !ok {
		return leave()
	}
	return Bool(truth)
}

func intIf(n int64, ok bool) Value {
	if !ok {
		return leave()
	}
	return Int(n)
}

// computed returns the result of float arithmetic. The bits of a NaN depend on the processor.
func computed(x float64) Value {
	if math.IsNaN(x) {
		return leave()
	}
	return Float(x)
}

// quickSum returns the bits of the usual sum, of two ints or two floats. It is small enough to be inlined.
func quickSum(a, b Value) (sum uint64, ok bool) {
	if a.kind == KindFloat {
		x := math.Float64frombits(a.bits) + math.Float64frombits(b.bits)
		return math.Float64bits(x), b.kind == KindFloat && x <= math.MaxFloat64
	}
	sum = a.bits + b.bits
	return sum, a.kind == KindInt && b.kind == KindInt && int64((sum^a.bits)&(sum^b.bits)) >= 0
}

func add(m *Machine, a, b Value) Value {
	switch {
	case a.isInt() && b.isInt():
		return intIf(sum(a.Int(), b.Int()))
	case a.isNumber() && b.isNumber():
		return computed(float64(a.asFloat() + b.asFloat()))
	case a.kind == KindStr && b.kind == KindStr:
		return m.addStrs(a.Str(), b.Str())
	}
	return leave()
}

func subtract(_ *Machine, a, b Value) Value {
	switch {
	case a.isInt() && b.isInt():
		return intIf(difference(a.Int(), b.Int()))
	case a.isNumber() && b.isNumber():
		return computed(float64(a.asFloat() - b.asFloat()))
	}
	return leave()
}

func multiply(m *Machine, a, b Value) Value {
	switch {
	case a.isInt() && b.isInt():
		return intIf(product(a.Int(), b.Int()))
	case a.isNumber() && b.isNumber():
		return computed(float64(a.asFloat() * b.asFloat()))
	case a.kind == KindStr && b.isInt():
		return m.repeat(a.Str(), b.Int())
	case a.isInt() && b.kind == KindStr:
		return m.repeat(b.Str(), a.Int())
	}
	return leave()
}

// sum, difference and product are not ok if they overflow.
func sum(a, b int64) (int64, bool) { return a + b, ((a+b)^a)&((a+b)^b) >= 0 }

func difference(a, b int64) (int64, bool) { return a - b, (a^b)&((a-b)^a) >= 0 }

func product(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	signedHigh := int64(high) - (a>>63)&b - (b>>63)&a
	return int64(low), signedHigh == int64(low)>>63
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

// exactInts is the size up to which a float holds every int.
const exactInts = 1 << 53

func divide(_ *Machine, a, b Value) Value {
	switch {
	case !a.isNumber() || !b.isNumber() || b.asFloat() == 0:
		return leave()
	case a.isInt() && b.isInt() && a.Int() != 0 && max(magnitude(a.Int()), magnitude(b.Int())) > exactInts:
		return Float(math.Copysign(ratio(magnitude(a.Int()), magnitude(b.Int())), float64(a.Int()^b.Int())))
	}
	return computed(float64(a.asFloat() / b.asFloat()))
}

// ratio returns a / b, rounded once. The quotient has bits to spare, and the last stands for any remainder.
func ratio(a, b uint64) float64 {
	aShift, bShift := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a, b = a<<aShift, b<<bShift
	quotient, remainder := bits.Div64(a>>1, a<<63, b)
	return math.Ldexp(float64(quotient|min(remainder, 1)), bShift-aShift-63)
}

func floorDivide(_ *Machine, a, b Value) Value {
	quotient, _ := divideWhole(a, b)
	return quotient
}

func modulo(_ *Machine, a, b Value) Value {
	_, remainder := divideWhole(a, b)
	return remainder
}

// divideWhole returns a // b and a % b.
func divideWhole(a, b Value) (quotient, remainder Value) {
	if !a.isNumber() || !b.isNumber() || b.asFloat() == 0 {
		return leave(), leave()
	}
	if !a.isInt() || !b.isInt() {
		q, r := divideFloats(a.asFloat(), b.asFloat())
		return computed(q), computed(r)
	}
	x, y := a.Int(), b.Int()
	q, r := x/y, x%y
	if r != 0 && (r < 0) != (y < 0) {
		q, r = q-1, r+y
	}
	return intIf(q, x != math.MinInt64 || y != -1), Int(r)
}

// divideFloats rounds at the same steps as CPython, which is why its quotient is not just the floor of x / y.
func divideFloats(x, y float64) (quotient, remainder float64) {
	remainder = math.Mod(x, y)
	nearlyWhole := float64(float64(x-remainder) / y)
	switch {
	case remainder == 0:
		remainder = math.Copysign(0, y)
	case (remainder < 0) != (y < 0):
		remainder += y
		nearlyWhole--
	}
	if nearlyWhole == 0 {
		return math.Copysign(0, x/y), remainder
	}
	quotient = math.Floor(nearlyWhole)
	if nearlyWhole-quotient > 0.5 {
		quotient++
	}
	return quotient, remainder
}

func power(_ *Machine, a, b Value) Value {
	if !a.isInt() || !b.isInt() || b.Int() < 0 {
		return leave()
	}
	result, base, ok := int64(1), a.Int(), true
	for exponent := b.Int(); exponent > 0 && ok; exponent >>= 1 {
		if exponent&1 == 1 {
			result, ok = product(result, base)
		}
		if exponent > 1 && ok {
			base, ok = product(base, base)
		}
	}
	return intIf(result, ok)
}

func bitwise(combine func(a, b uint64) uint64) operator {
	return func(_ *Machine, a, b Value) Value {
		if !a.isInt() || !b.isInt() {
			return leave()
		}
		return Value{kind: max(a.kind, b.kind), bits: combine(a.bits, b.bits)} // a bool if both are
	}
}

func shiftLeft(_ *Machine, a, b Value) Value {
	if !a.isInt() || !b.isInt() || b.bits > 63 {
		return leave()
	}
	shifted := a.Int() << b.bits
	return intIf(shifted, shifted>>b.bits == a.Int())
}

func shiftRight(_ *Machine, a, b Value) Value {
	return intIf(a.Int()>>b.bits, a.isInt() && b.isInt() && b.Int() >= 0)
}
