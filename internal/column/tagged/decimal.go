package tagged

import (
	"encoding/binary"
	"math"

	"github.com/transom/transom/internal/column/decimal"
)

// floatDigits is how many digits every float gives back.
const floatDigits = 15

// AppendDecimal appends the integer or float that a decimal equals, if there is one, and otherwise its digits.
// Arithmetic on a column of whole numbers gives decimals, and floats once that column has widened, and both are one key.
func AppendDecimal(dst []byte, x decimal.Value) []byte {
	x = x.Reduced()
	if whole, fits := x.Unscaled(); fits && x.Scale() == 0 {
		return AppendInt(dst, whole)
	}
	if x.Precision() <= floatDigits {
		return AppendFloat(dst, x.Float64())
	}
	text := x.String()
	return append(binary.AppendUvarint(append(dst, Decimal), uint64(len(text))), text...)
}

// CutDecimal reads any number, for a column of the given scale.
func CutDecimal(src string, scale int) (x decimal.Value, rest string, ok bool) {
	switch src[0] {
	case Int:
		whole, rest, ok := CutInt(src)
		return decimal.FromInt(whole), rest, ok
	case Decimal:
		digits, rest, ok := cutSized(src, Decimal)
		x, err := decimal.Parse(digits)
		return x, rest, ok && err == nil
	}
	float, rest, ok := CutFloat(src)
	if !ok {
		return x, "", false
	}
	if scaled := float * math.Pow10(scale); math.Abs(scaled) < 1e14 { // This spares the search for the shortest digits.
		return decimal.New(int64(math.Round(scaled)), scale), rest, true
	}
	x, ok = decimal.FromFloat(float)
	return x, rest, ok
}
