package decimal

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/decimal256"
)

// The most digits that Flink's DECIMAL and Arrow's decimal128 hold, and that decimal256 does.
const (
	MaxPrecision    = 38
	MaxPrecision256 = 76
)

// Type returns the narrower of Arrow's two decimal types that holds the precision.
func Type(precision, scale int) arrow.DataType {
	if precision > MaxPrecision {
		return &arrow.Decimal256Type{Precision: int32(precision), Scale: int32(scale)}
	}
	return &arrow.Decimal128Type{Precision: int32(precision), Scale: int32(scale)}
}

// Shape returns the precision and scale of a type, or false if it is not a decimal.
func Shape(t arrow.DataType) (precision, scale int, ok bool) {
	typed, ok := t.(arrow.DecimalType)
	if !ok {
		return 0, 0, false
	}
	return int(typed.GetPrecision()), int(typed.GetScale()), true
}

// From128 returns the value of a cell in a column of the given scale.
func From128(cell decimal128.Num, scale int) Value {
	low := int64(cell.LowBits())
	if cell.HighBits() == low>>63 {
		return New(low, scale)
	}
	return NewBig(cell.BigInt(), scale)
}

// To256 returns v, rounded half up, as a cell of decimal256(precision, scale), or false if it does not fit.
// The low half of a cell of up to 38 digits is that of a decimal128.
func (v Value) To256(precision, scale int) (decimal256.Num, bool) {
	switch digits := v.digitsAt(scale); {
	case digits.Precision() > min(precision, MaxPrecision256):
		return decimal256.Num{}, false
	case digits.large != nil:
		return decimal256.FromBigInt(digits.large), true
	default:
		return decimal256.FromI64(digits.small), true
	}
}
