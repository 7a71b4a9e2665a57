// Package decimal is exact decimal arithmetic. It allocates only for numbers whose digits outgrow an int64.
package decimal

import (
	"cmp"
	"math/big"
)

// A Value is an integer, its unscaled value, divided by ten to the power of its scale. It never changes.
// The zero Value is 0. Compare values with Cmp, and not with ==.
type Value struct {
	small int64
	// large is nil if the unscaled value fits small.
	large *big.Int
	// scale is never negative.
	scale int
}

// New returns unscaled × 10^-scale.
func New(unscaled int64, scale int) Value {
	if scale < 0 {
		return Value{small: unscaled}.shifted(-scale, 0)
	}
	return Value{small: unscaled, scale: scale}
}

// NewBig is New for any integer. The caller must not change unscaled afterwards.
func NewBig(unscaled *big.Int, scale int) Value {
	switch {
	case unscaled.IsInt64():
		return New(unscaled.Int64(), scale)
	case scale < 0:
		return Value{large: unscaled}.shifted(-scale, 0)
	}
	return Value{large: unscaled, scale: scale}
}

// FromInt returns a whole number.
func FromInt(whole int64) Value { return Value{small: whole} }

// FromUint returns a whole number.
func FromUint(whole uint64) Value {
	if int64(whole) >= 0 {
		return FromInt(int64(whole))
	}
	return Value{large: new(big.Int).SetUint64(whole)}
}

// Scale returns the number of digits after the point. It is never negative: 1e3 is 1000.
func (v Value) Scale() int { return v.scale }

// Unscaled returns the digits as an integer, or false if they do not fit.
func (v Value) Unscaled() (int64, bool) { return v.small, v.large == nil }

// UnscaledBig returns the digits as an integer, which the caller must not change.
func (v Value) UnscaledBig() *big.Int {
	if v.large != nil {
		return v.large
	}
	return big.NewInt(v.small)
}

// Sign returns -1, 0 or +1.
func (v Value) Sign() int {
	if v.large != nil {
		return v.large.Sign()
	}
	return cmp.Compare(v.small, 0)
}

// Cmp returns -1, 0 or +1 as v is less than, equal to or greater than other. 1.0 equals 1.00.
func (v Value) Cmp(other Value) int {
	a, b := aligned(v, other)
	switch {
	case a.large == nil && b.large == nil:
		return cmp.Compare(a.small, b.small)
	case a.large == nil:
		return -b.Sign()
	case b.large == nil:
		return a.Sign()
	}
	return a.large.Cmp(b.large)
}

// Precision returns the number of digits in the unscaled value, as Java does: 1 for 0.001, and for 0.
func (v Value) Precision() int {
	if v.large == nil {
		digits := 1
		size := magnitude(v.small)
		for digits < len(smallPowers) && size >= uint64(smallPowers[digits]) {
			digits++
		}
		return digits
	}
	const digitsPerBit = 0.30102999 // a little under log10(2)
	digits := int(float64(v.large.BitLen()-1)*digitsPerBit) + 1
	for v.large.CmpAbs(Power(digits)) >= 0 {
		digits++
	}
	return digits
}

// Fits reports whether v, rounded half up to scale, is a value of DECIMAL(precision, scale).
func (v Value) Fits(precision, scale int) bool {
	return v.digitsAt(scale).Precision() <= precision
}

// digitsAt returns the unscaled value that v has at a scale, rounded half up.
func (v Value) digitsAt(scale int) Value {
	if scale == v.scale {
		return Value{small: v.small, large: v.large}
	}
	return v.rescaled(scale, HalfUp)
}

func magnitude(x int64) uint64 {
	if x < 0 {
		return -uint64(x)
	}
	return uint64(x)
}

var smallPowers = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

var largePowers = func() (powers [2*MaxPrecision256 + 1]*big.Int) {
	for i := range powers {
		powers[i] = computePower(i)
	}
	return powers
}()

// Power returns 10^exponent, which the caller must not change.
func Power(exponent int) *big.Int {
	if exponent < len(largePowers) {
		return largePowers[exponent]
	}
	return computePower(exponent)
}

func computePower(exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}
