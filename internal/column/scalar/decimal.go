package scalar

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/transom/transom/internal/column/decimal"
)

// A decimal number has one of two forms. In the short one, Int is the unscaled value and Text is one
// byte, the scale. In the long one, Int is the scale and Text is the unscaled value as Arrow keeps
// it, in two's complement with the least byte first, so that reading a column copies nothing.

// scales holds the Text of every short decimal.
var scales = func() string {
	var all [math.MaxUint8 + 1]byte
	for i := range all {
		all[i] = byte(i)
	}
	return string(all[:])
}()

func short(kind Kind, unscaled int64, scale int) Value {
	return Value{Kind: kind, Int: unscaled, Text: scales[scale : scale+1]}
}

// OfDecimal returns a decimal.
func OfDecimal(x decimal.Value) Value {
	if unscaled, ok := x.Unscaled(); ok && x.Scale() < len(scales) {
		return short(Decimal, unscaled, x.Scale())
	}
	digits := x.UnscaledBig()
	size := max(digits.BitLen()/8+1, arrow.Decimal128SizeBytes)
	if digits.Sign() < 0 {
		digits = new(big.Int).Add(digits, modulus(size))
	}
	bytes := digits.FillBytes(make([]byte, size))
	slices.Reverse(bytes)
	return Value{Kind: Decimal, Int: int64(x.Scale()), Text: string(bytes)}
}

// OfUint returns an integer, or a decimal if x is too great for one.
func OfUint(x uint64) Value {
	if x <= math.MaxInt64 {
		return OfInt(int64(x))
	}
	var digits [arrow.Decimal128SizeBytes]byte
	binary.LittleEndian.PutUint64(digits[:], x)
	return Value{Kind: Decimal, Text: string(digits[:])}
}

// Uint undoes OfUint. It reports false for any other value but a decimal with no fraction that fits.
func (v Value) Uint() (uint64, bool) {
	if v.Kind != Int && v.Kind != Decimal {
		return 0, false
	}
	digits, scale, ok := v.Digits()
	return digits.LowBits(), ok && scale == 0 && digits.HighBits() == 0
}

// OfDuration returns a duration.
func OfDuration(d time.Duration) Value { return short(Duration, int64(d), nanosScale) }

// OfSeconds returns a duration, which may be longer than a time.Duration can be.
func OfSeconds(seconds decimal.Value) Value {
	v := OfDecimal(seconds)
	v.Kind = Duration
	return v
}

const nanosScale = 9

// Decimal returns a decimal or an integer, or the seconds of a duration or a time of day.
// A float gives its shortest spelling, and 0 if it is not finite.
func (v Value) Decimal() decimal.Value {
	switch {
	case v.Kind == Float:
		x, _ := decimal.FromFloat(v.Float())
		return x
	case v.Kind == Int || v.Text == "":
		return decimal.FromInt(v.Int)
	case len(v.Text) == 1:
		return decimal.New(v.Int, int(v.Text[0]))
	}
	bytes := []byte(v.Text)
	slices.Reverse(bytes)
	digits := new(big.Int).SetBytes(bytes)
	if int8(bytes[0]) < 0 {
		digits.Sub(digits, modulus(len(bytes)))
	}
	return decimal.NewBig(digits, int(v.Int))
}

// Digits returns the unscaled value and the scale of what Decimal would give for anything but a float.
// It allocates nothing, and reports false for some values that have more than 38 digits.
func (v Value) Digits() (digits decimal128.Num, scale int, ok bool) {
	switch {
	case v.Kind == Int:
		return decimal128.New(v.Int>>63, uint64(v.Int)), 0, true
	case len(v.Text) == 1:
		return decimal128.New(v.Int>>63, uint64(v.Int)), int(v.Text[0]), true
	case len(v.Text) == arrow.Decimal128SizeBytes:
		bytes := []byte(v.Text)
		return decimal128.New(int64(binary.LittleEndian.Uint64(bytes[8:])), binary.LittleEndian.Uint64(bytes)), int(v.Int), true
	}
	return digits, 0, false
}

func modulus(bytes int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*bytes)) }

// Duration returns a duration or a time of day. One of more than 292 years gives the longest that there is.
func (v Value) Duration() time.Duration {
	length, fits := v.ExactDuration()
	if !fits {
		return time.Duration(v.Decimal().Sign()) * math.MaxInt64
	}
	return length
}

// ExactDuration is Duration, but reports false for one that is too long.
func (v Value) ExactDuration() (time.Duration, bool) {
	nanos, fits := v.Decimal().Round(nanosScale, decimal.HalfUp).Unscaled()
	return time.Duration(nanos), fits
}

// Parts returns the fields that protobuf has for a timestamp or a duration. Only a duration has negative nanoseconds.
func (v Value) Parts() (seconds, nanos int64) {
	if v.Kind == Time {
		return v.unix()
	}
	length := v.Decimal()
	seconds, _ = length.Int64() // No column holds more.
	nanos, _ = length.Sub(decimal.FromInt(seconds)).Round(nanosScale, decimal.Down).Unscaled()
	return seconds, nanos
}
