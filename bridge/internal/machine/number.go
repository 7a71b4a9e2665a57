package machine

import (
	"math"
	"strconv"
	"strings"
)

const (
	nanBits = 0x7ff8 << 48 // of float("nan"), which are not those of math.NaN

	// maxNumeral is the longest text that is read as a number. Python refuses an int of thousands of digits.
	maxNumeral = 400
)

func nan() Value { return Value{kind: KindFloat, bits: nanBits} }

// whole returns a number as an int, with the given rounding for a float.
func whole(v Value, rounding func(float64) float64) Value {
	if v.kind != KindFloat {
		return plus(v)
	}
	x := rounding(v.Float())
	return intIf(int64(x), x >= math.MinInt64 && x < -math.MinInt64)
}

// numeral returns the text of a number without the space around it, or nothing if it is too long.
func numeral(s string) string {
	if len(s) > maxNumeral {
		return ""
	}
	return strings.Trim(s, " \t\n\v\f\r")
}

func toInt(_ *Machine, args []Value) Value {
	if args[0].kind != KindStr {
		return whole(args[0], math.Trunc)
	}
	n, err := strconv.ParseInt(numeral(args[0].Str()), 10, 64)
	return intIf(n, err == nil)
}

func toFloat(_ *Machine, args []Value) Value {
	switch {
	case args[0].isNumber():
		return Float(args[0].asFloat())
	case args[0].kind == KindStr:
		return parseFloat(numeral(args[0].Str()))
	}
	return leave()
}

// parseFloat reads the forms that Go and Python share: not hexadecimal, nor underscores, nor a NaN with a sign.
func parseFloat(s string) Value {
	for i := range len(s) {
		if s[i] == '_' || s[i] == 'x' || s[i] == 'X' {
			return leave()
		}
	}
	x, err := strconv.ParseFloat(s, 64)
	switch {
	case err != nil && !math.IsInf(x, 0):
		return leave()
	case math.IsNaN(x):
		return nan()
	}
	return Float(x)
}

func round(m *Machine, args []Value) Value {
	v, digits := args[0], optional(args, 1, None())
	switch {
	case digits.kind == KindNone:
		return whole(v, math.RoundToEven)
	case !digits.isInt() || !v.isNumber() || v.isNaN():
		return leave()
	case digits.Int() < 0:
		return roundToTens(v, digits.Int())
	case v.isInt():
		return plus(v)
	}
	return m.roundToDecimals(v.Float(), digits.Int())
}

// roundToDecimals rounds the exact value of x to the nearest decimal, or the even one of two, and that to a float.
func (m *Machine) roundToDecimals(x float64, decimals int64) Value {
	const (
		exactPowers = 22  // the powers of ten that a float holds
		allDecimals = 323 // past which CPython does not round
	)
	if decimals > allDecimals || math.Abs(x) >= exactInts {
		return Float(x)
	}
	if decimals <= exactPowers {
		// Rounding the product cannot take it past a half, only onto one.
		scale := math.Pow10(int(decimals))
		scaled := float64(x * scale)
		nearest := math.RoundToEven(scaled)
		if math.Abs(scaled) < exactInts/2 && math.Abs(scaled-nearest) != 0.5 {
			return Float(nearest / scale)
		}
	}
	if !m.spend(valueCost * int(decimals)) {
		return leave()
	}
	m.text = strconv.AppendFloat(m.text[:0], x, 'f', int(decimals), 64)
	return parseFloat(asString(m.text))
}

// roundToTens is round with digits below zero.
func roundToTens(v Value, digits int64) Value {
	truncated := whole(v, math.Trunc)
	if digits < -18 || truncated.left() {
		return leave()
	}
	unit, size := uint64(math.Pow10(int(-digits))), magnitude(truncated.Int())
	units, rest := size/unit, size%unit
	hasFraction := v.kind == KindFloat && v.Float() != math.Trunc(v.Float())
	if rest > unit/2 || (rest == unit/2 && (hasFraction || units%2 == 1)) {
		units++
	}
	switch {
	case v.kind == KindFloat:
		return Float(math.Copysign(float64(units*unit), v.Float()))
	case v.Int() < 0:
		return intIf(product(-int64(units), int64(unit)))
	}
	return intIf(product(int64(units), int64(unit)))
}
