package fold

import (
	"math/bits"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
)

// A Total keeps integers, decimals and durations exactly and apart from floats, so that only a result can overflow.
type Total struct {
	count int64
	// high and low are a sum in 128 bits, with scale digits after the point.
	high int64
	low  uint64
	// floats sums the floats that are never retracted, from left to right.
	floats float64
	// rest is nil until it is needed.
	rest        *rest
	scale       int32
	hasFloats   bool
	hasDecimals bool
}

// rest is what a Total's own fields cannot hold.
type rest struct {
	// spilled sums the integers and decimals that did not fit.
	spilled exact
	floats  floatSum
}

func (t *Total) more() *rest {
	if t.rest == nil {
		t.rest = &rest{}
	}
	return t.rest
}

// addDigits reports false, and changes nothing, if the scale is another or the sum would not fit.
func (t *Total) addDigits(high int64, low uint64, scale int32) bool {
	if scale != t.scale && (t.high != 0 || t.low != 0) {
		return false
	}
	low, carry := bits.Add64(t.low, low, 0)
	sum := t.high + high + int64(carry)
	if (t.high^sum)&(high^sum) < 0 {
		return false
	}
	t.high = sum
	t.low = low
	t.scale = scale
	return true
}

// addExact adds a value that is not a float if sign is +1, and subtracts it if sign is -1.
func (t *Total) addExact(value scalar.Value, sign int64) {
	t.hasDecimals = t.hasDecimals || value.Kind == scalar.Decimal
	digits, scale, ok := value.Digits()
	if sign < 0 {
		ok = ok && digits.Negate().Sign() == -digits.Sign()
		digits = digits.Negate()
	}
	if !ok || !t.addDigits(digits.HighBits(), digits.LowBits(), int32(scale)) {
		t.more().spilled.add(new(exact).set(value), sign)
	}
}

func (t *Total) merge(from *Total) {
	t.count += from.count
	t.floats += from.floats
	t.hasFloats = t.hasFloats || from.hasFloats
	t.hasDecimals = t.hasDecimals || from.hasDecimals
	if (from.high != 0 || from.low != 0) && !t.addDigits(from.high, from.low, from.scale) {
		t.more().spilled.add(new(exact).setDecimal(from.digits()), +1)
	}
	if from.rest != nil {
		into := t.more()
		into.spilled.add(new(exact).copy(&from.rest.spilled), +1)
		into.floats.merge(&from.rest.floats)
	}
}

func (t *Total) digits() decimal.Value {
	return decimal.From128(decimal128.New(t.high, t.low), int(t.scale))
}

// exactPart returns the sum of all but the floats.
func (t *Total) exactPart() decimal.Value {
	if t.rest == nil || t.rest.spilled.digits.Sign() == 0 {
		return t.digits()
	}
	return t.digits().Add(t.rest.spilled.decimal())
}

func (t *Total) holdsFloats() bool { return t.hasFloats || t.rest != nil && t.rest.floats.count > 0 }
