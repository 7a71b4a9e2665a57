package decimal

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// longestShift bounds exponents, so that a short text cannot stand for millions of digits.
const longestShift = 1000

var (
	errSyntax   = errors.New("it is not a decimal number")
	errExponent = errors.New("its exponent is out of range")
)

// Parse reads a number such as -12.50, .5 or 1.2e-3, with no spaces. It keeps the zeros that end a fraction.
func Parse(text string) (Value, error) {
	text, negative := cutSign(text)
	whole, text := cutDigits(text)
	var fraction string
	if rest, ok := strings.CutPrefix(text, "."); ok {
		fraction, text = cutDigits(rest)
	}
	if whole == "" && fraction == "" {
		return Value{}, errSyntax
	}
	exponent, err := parseExponent(text)
	if err != nil {
		return Value{}, err
	}
	v := parseDigits(whole, fraction).withScale(len(fraction) - exponent)
	if negative {
		return v.Neg(), nil
	}
	return v, nil
}

func cutSign(text string) (rest string, negative bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func cutDigits(text string) (digits, rest string) {
	end := 0
	for end < len(text) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	return text[:end], text[end:]
}

func parseExponent(text string) (int, error) {
	if text == "" {
		return 0, nil
	}
	exponent, err := strconv.Atoi(text[1:])
	switch {
	case text[0] != 'e' && text[0] != 'E', errors.Is(err, strconv.ErrSyntax):
		return 0, errSyntax
	case exponent < -longestShift || exponent > longestShift:
		return 0, errExponent
	}
	return exponent, nil
}

func parseDigits(whole, fraction string) Value {
	if len(whole)+len(fraction) >= len(smallPowers) {
		digits, _ := new(big.Int).SetString(whole+fraction, 10) // there are only digits
		return NewBig(digits, 0)
	}
	var digits int64
	for _, part := range [...]string{whole, fraction} {
		for i := range len(part) {
			digits = 10*digits + int64(part[i]-'0')
		}
	}
	return FromInt(digits)
}

// String writes every digit, and no exponent.
func (v Value) String() string {
	var buffer [48]byte
	return string(v.Append(buffer[:0]))
}

// Append is String, into dst.
func (v Value) Append(dst []byte) []byte {
	start := len(dst)
	if v.Sign() < 0 {
		start++
	}
	if v.large != nil {
		dst = v.large.Append(dst, 10)
	} else {
		dst = strconv.AppendInt(dst, v.small, 10)
	}
	if v.scale == 0 {
		return dst
	}
	for len(dst)-start <= v.scale {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-v.scale, '.')
}

// FromFloat returns the shortest decimal that reads back as x, or false for NaN and the infinities.
func FromFloat(x float64) (Value, bool) {
	var buffer [32]byte
	v, err := Parse(string(strconv.AppendFloat(buffer[:0], x, 'e', -1, 64)))
	return v, err == nil
}

// Float64 returns the nearest float, or an infinity.
func (v Value) Float64() float64 {
	const (
		exactDigits = 1 << 53
		exactPower  = 22
	)
	if v.large == nil && v.scale == 0 || v.large == nil && magnitude(v.small) <= exactDigits && v.scale <= exactPower {
		return float64(v.small) / math.Pow10(v.scale)
	}
	x, _ := strconv.ParseFloat(v.String(), 64) // out of range gives an infinity
	return x
}

// Int64 cuts off the fraction. It reports false if the rest does not fit.
func (v Value) Int64() (int64, bool) { return v.Round(0, Down).Unscaled() }

// Uint64 cuts off the fraction. It reports false if the rest does not fit.
func (v Value) Uint64() (uint64, bool) {
	whole := v.Round(0, Down)
	if whole.large != nil {
		return whole.large.Uint64(), whole.large.IsUint64()
	}
	return uint64(whole.small), whole.small >= 0
}

// Rat returns v as a fraction.
func (v Value) Rat() *big.Rat { return new(big.Rat).SetFrac(v.UnscaledBig(), Power(v.scale)) }

// BeyondFloat returns the value of a number in JSON that is long and whole, or whose digits a float would
// change. It reports false for what may be the spelling of a float, such as 0.1 or 0.10000000000000001.
func BeyondFloat(text string) (Value, bool) {
	const (
		alwaysKept  = 15
		floatDigits = 17
	)
	if len(text) <= alwaysKept {
		return Value{}, false
	}
	mantissa := text
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		mantissa = text[:at]
	}
	if strings.ContainsAny(text, ".eE") {
		significant := strings.Trim(mantissa, "-0.")
		digits := len(significant) - strings.Count(significant, ".")
		if digits <= alwaysKept || digits <= floatDigits && spellsFloat(text, significant, digits) {
			return Value{}, false
		}
	}
	v, err := Parse(text)
	return v, err == nil
}

// spellsFloat reports whether the float nearest to text has the same significant digits.
func spellsFloat(text, significant string, digits int) bool {
	x, _ := strconv.ParseFloat(text, 64) // out of range gives an infinity
	want := strings.Replace(significant, ".", "", 1)
	for _, places := range [...]int{-1, digits - 1} {
		spelling := strconv.FormatFloat(math.Abs(x), 'e', places, 64)
		if strings.HasPrefix(strings.Replace(spelling, ".", "", 1), want+"e") {
			return true
		}
	}
	return false
}
