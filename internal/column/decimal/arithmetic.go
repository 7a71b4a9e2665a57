package decimal

import (
	"math"
	"math/big"
	"math/bits"
)

// A Mode says which way to round.
type Mode uint8

// The modes.
const (
	HalfUp  Mode = iota // to the nearest, and a tie away from zero
	Down                // toward zero
	Floor               // toward the lesser
	Ceiling             // toward the greater
)

// Add returns the sum, at the greater of the two scales.
func (v Value) Add(other Value) Value {
	a, b := aligned(v, other)
	sum := a.small + b.small
	if a.large == nil && b.large == nil && (sum > a.small) == (b.small > 0) {
		return Value{small: sum, scale: a.scale}
	}
	return NewBig(new(big.Int).Add(a.UnscaledBig(), b.UnscaledBig()), a.scale)
}

// Sub returns the difference, at the greater of the two scales.
func (v Value) Sub(other Value) Value { return v.Add(other.Neg()) }

// Neg returns -v.
func (v Value) Neg() Value {
	if v.large == nil && v.small != math.MinInt64 {
		return Value{small: -v.small, scale: v.scale}
	}
	return NewBig(new(big.Int).Neg(v.UnscaledBig()), v.scale)
}

// Mul returns the product, at the sum of the two scales.
func (v Value) Mul(other Value) Value {
	scale := v.scale + other.scale
	if v.large == nil && other.large == nil {
		if product, ok := multiply(v.small, other.small); ok {
			return Value{small: product, scale: scale}
		}
	}
	return NewBig(new(big.Int).Mul(v.UnscaledBig(), other.UnscaledBig()), scale)
}

// Rem returns the remainder, with the sign of v and the greater of the two scales. It panics if divisor is 0.
func (v Value) Rem(divisor Value) Value {
	a, b := aligned(v, divisor)
	if a.large == nil && b.large == nil {
		return Value{small: a.small % b.small, scale: a.scale}
	}
	return NewBig(new(big.Int).Rem(a.UnscaledBig(), b.UnscaledBig()), a.scale)
}

// Quo returns the quotient, rounded half up to scale. It panics if divisor is 0.
func (v Value) Quo(divisor Value, scale int) Value {
	shift := scale + divisor.scale - v.scale
	return divide(v.shifted(max(shift, 0), 0), divisor.shifted(max(-shift, 0), 0), HalfUp).withScale(scale)
}

// Round returns v with the given number of digits after the point, adding zeros if it has fewer.
// A negative scale rounds to tens, hundreds and so on, and gives a whole number.
func (v Value) Round(scale int, mode Mode) Value {
	if scale == v.scale {
		return v
	}
	return v.rescaled(scale, mode).withScale(scale)
}

// Reduced returns v without the zeros that end its fraction.
func (v Value) Reduced() Value {
	for v.scale > 0 && v.Rem(New(10, v.scale)).Sign() == 0 {
		v = v.Round(v.scale-1, Down)
	}
	return v
}

// rescaled returns the unscaled value that v has at a scale.
func (v Value) rescaled(scale int, mode Mode) Value {
	if scale >= v.scale {
		return v.shifted(scale-v.scale, 0)
	}
	// Any greater power of ten leaves the same quotient, and a remainder of under a half.
	dropped := min(v.scale-scale, v.Precision()+1)
	return divide(v, FromInt(1).shifted(dropped, 0), mode)
}

// withScale returns the value that has v's digits and another scale.
func (v Value) withScale(scale int) Value { return v.shifted(max(-scale, 0), max(scale, 0)) }

// shifted returns the value that has v's digits followed by some zeros, and the given scale.
func (v Value) shifted(zeros, scale int) Value {
	if zeros == 0 || v.Sign() == 0 {
		return Value{v.small, v.large, scale}
	}
	if v.large == nil && zeros < len(smallPowers) {
		if product, ok := multiply(v.small, smallPowers[zeros]); ok {
			return Value{small: product, scale: scale}
		}
	}
	return NewBig(new(big.Int).Mul(v.UnscaledBig(), Power(zeros)), scale)
}

func aligned(a, b Value) (Value, Value) {
	if a.scale == b.scale {
		return a, b
	}
	scale := max(a.scale, b.scale)
	return a.shifted(scale-a.scale, scale), b.shifted(scale-b.scale, scale)
}

func multiply(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64
}

// divide returns the whole quotient of two unscaled values.
func divide(a, b Value, mode Mode) Value {
	sign := int64(a.Sign() * b.Sign())
	if a.large == nil && b.large == nil && a.small != math.MinInt64 {
		quotient := a.small / b.small
		rest := magnitude(a.small % b.small)
		if rest != 0 && mode.roundsAway(sign, 2*rest >= magnitude(b.small)) {
			quotient += sign
		}
		return FromInt(quotient)
	}
	divisor := b.UnscaledBig()
	quotient, rest := new(big.Int).QuoRem(a.UnscaledBig(), divisor, new(big.Int))
	if rest.Sign() != 0 && mode.roundsAway(sign, rest.Lsh(rest, 1).CmpAbs(divisor) >= 0) {
		quotient.Add(quotient, big.NewInt(sign))
	}
	return NewBig(quotient, 0)
}

// roundsAway reports whether a number that lies between two steps goes to the one farther from zero.
func (m Mode) roundsAway(sign int64, halfOrMore bool) bool {
	return m == HalfUp && halfOrMore || m == Floor && sign < 0 || m == Ceiling && sign > 0
}
