package fold

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"math/bits"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
)

// An exact is the number digits / (2^twos × 10^tens). Any integer, decimal or finite float is one, and so
// are their sums and products. Its size depends on the range of what it sums, and not on how many there are.
type exact struct {
	digits     big.Int
	twos, tens int
}

// set takes a finite number.
func (e *exact) set(value scalar.Value) *exact {
	if value.Kind == scalar.Float {
		return e.setFloat(value.Float())
	}
	return e.setDecimal(value.Decimal())
}

func (e *exact) setDecimal(x decimal.Value) *exact {
	if unscaled, ok := x.Unscaled(); ok {
		e.digits.SetInt64(unscaled)
	} else {
		e.digits.Set(x.UnscaledBig())
	}
	e.twos = 0
	e.tens = x.Scale()
	return e
}

func (e *exact) setFloat(x float64) *exact {
	const mantissaBits = 53
	fraction, exponent := math.Frexp(x)
	mantissa := int64(fraction * (1 << mantissaBits))
	zeros := min(bits.TrailingZeros64(uint64(mantissa)), mantissaBits)
	exponent += zeros - mantissaBits
	e.digits.SetInt64(mantissa >> zeros)
	e.twos = max(-exponent, 0)
	e.tens = 0
	if exponent > 0 {
		e.digits.Lsh(&e.digits, uint(exponent))
	}
	return e
}

func (e *exact) copy(from *exact) *exact {
	e.digits.Set(&from.digits)
	e.twos = from.twos
	e.tens = from.tens
	return e
}

func (e *exact) setProduct(a, b *exact) *exact {
	e.digits.Mul(&a.digits, &b.digits)
	e.twos = a.twos + b.twos
	e.tens = a.tens + b.tens
	return e
}

// add adds term if sign is +1, and subtracts it if sign is -1. term keeps its value, in another form.
func (e *exact) add(term *exact, sign int64) {
	e.extend(term)
	term.extend(e)
	if sign < 0 {
		e.digits.Sub(&e.digits, &term.digits)
	} else {
		e.digits.Add(&e.digits, &term.digits)
	}
	// A tiny value that has been taken back must not leave its length behind.
	if spare := min(int(e.digits.TrailingZeroBits()), e.twos); spare >= 2*bits.UintSize {
		e.digits.Rsh(&e.digits, uint(spare))
		e.twos -= spare
	}
}

// extend makes e's denominator a multiple of another's.
func (e *exact) extend(like *exact) {
	if like.twos > e.twos {
		e.digits.Lsh(&e.digits, uint(like.twos-e.twos))
		e.twos = like.twos
	}
	if like.tens > e.tens {
		e.digits.Mul(&e.digits, decimal.Power(like.tens-e.tens))
		e.tens = like.tens
	}
}

// decimal returns a sum that holds no float.
func (e *exact) decimal() decimal.Value {
	return decimal.NewBig(new(big.Int).Set(&e.digits), e.tens)
}

// A rounder turns exact numbers into floats. It keeps its memory from one to the next.
type rounder struct{ dividend, divisor, factor, quotient, rest big.Int }

// nearest returns the float nearest to e divided by some positive counts.
func (r *rounder) nearest(e *exact, counts ...int64) float64 {
	digits := &e.digits
	exponent := -e.twos
	inexact := false
	if e.tens > 0 || len(counts) > 0 {
		r.divisor.Set(decimal.Power(e.tens))
		for _, count := range counts {
			r.divisor.Mul(&r.divisor, r.factor.SetInt64(count))
		}
		shift := max(64+r.divisor.BitLen()-digits.BitLen(), 0)
		digits, _ = r.quotient.QuoRem(r.dividend.Lsh(digits, uint(shift)), &r.divisor, &r.rest)
		exponent -= shift
		inexact = r.rest.Sign() != 0
	}
	// The leading 63 bits round as all of them would, once the last says whether any more are set.
	dropped := max(digits.BitLen()-63, 0)
	leading := r.rest.Rsh(r.rest.Abs(digits), uint(dropped)).Int64()
	if inexact || int(digits.TrailingZeroBits()) < dropped {
		leading |= 1
	}
	return math.Ldexp(float64(leading*int64(digits.Sign())), exponent+dropped)
}

// MarshalBinary keeps the stored format apart from big.Int's fields.
func (e *exact) MarshalBinary() ([]byte, error) {
	data := binary.LittleEndian.AppendUint32(nil, uint32(e.twos))
	data = binary.LittleEndian.AppendUint32(data, uint32(e.tens))
	return append(append(data, byte(e.digits.Sign())), e.digits.Bytes()...), nil
}

// longestScale bounds the exponents in saved state, so that damage cannot ask for endless digits.
const longestScale = 1 << 20

var errDamaged = errors.New("a saved number is damaged")

// UnmarshalBinary reads what MarshalBinary wrote.
func (e *exact) UnmarshalBinary(data []byte) error {
	const signAt = 8
	if len(data) <= signAt {
		return errDamaged
	}
	twos := binary.LittleEndian.Uint32(data)
	tens := binary.LittleEndian.Uint32(data[4:])
	if max(twos, tens) > longestScale {
		return errDamaged
	}
	e.twos = int(twos)
	e.tens = int(tens)
	e.digits.SetBytes(data[signAt+1:])
	if int8(data[signAt]) < 0 {
		e.digits.Neg(&e.digits)
	}
	return nil
}

// asSpelt returns a finite float as its shortest decimal. Once a column of decimals has widened, the 0.1
// that was added is retracted as a float, so an accumulator that has held decimals takes all floats this way.
func asSpelt(float scalar.Value) scalar.Value { return scalar.OfDecimal(float.Decimal()) }
