package columnar

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/decimal"
)

// usualScale is the one that Flink gives a decimal with no declared scale.
const usualScale = 18

// digits has the most that some exact numbers have before the point, and after it.
type digits struct{ whole, fraction int }

func (d *digits) see(number decimal.Value) {
	d.whole = max(d.whole, number.Precision()-number.Scale())
	d.fraction = max(d.fraction, number.Scale())
}

func (d digits) fit(t arrow.DataType) bool {
	precision, scale, isDecimal := decimal.Shape(t)
	return isDecimal && d.fraction <= scale && d.whole <= precision-scale
}

// storedType is text if no decimal is long enough. With room, it leaves some for the fractions of later parts.
func (d digits) storedType(room bool) arrow.DataType {
	usual := decimal.Type(decimal.MaxPrecision, usualScale)
	switch {
	case room && d.fit(usual):
		return usual
	case d.whole+d.fraction <= decimal.MaxPrecision:
		return decimal.Type(decimal.MaxPrecision, d.fraction)
	case d.whole+d.fraction <= decimal.MaxPrecision256:
		return decimal.Type(decimal.MaxPrecision256, d.fraction)
	}
	return arrow.BinaryTypes.String
}
