package columns

import (
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
)

const digitsKey = "transom.digits"

// usualDigits has Flink's precision for each type of whole number, and that of milliseconds for a timestamp.
var usualDigits = map[arrow.Type]int{
	arrow.INT8: 3, arrow.INT16: 5, arrow.INT32: 10, arrow.INT64: 19,
	arrow.UINT8: 3, arrow.UINT16: 5, arrow.UINT32: 10, arrow.UINT64: 20,
	arrow.TIMESTAMP: 3,
}

// Digits returns what SQL's type of a column says beyond Arrow's: the precision of a whole number, which
// sets the scale of a decimal divided by it, or the digits of a timestamp's seconds. It is 0 for other types.
func Digits(field arrow.Field) int {
	if written, marked := field.Metadata.GetValue(digitsKey); marked {
		if digits, err := strconv.Atoi(written); err == nil {
			return digits
		}
	}
	return usualDigits[field.Type.ID()]
}

// WithDigits sets what Digits gives, if the field's type has any.
func WithDigits(field arrow.Field, digits int) arrow.Field {
	if usualDigits[field.Type.ID()] == 0 || digits == Digits(field) || digits == 0 && field.Type.ID() != arrow.TIMESTAMP {
		return field
	}
	marks := field.Metadata.ToMap()
	marks[digitsKey] = strconv.Itoa(digits)
	field.Metadata = arrow.MetadataFrom(marks)
	return field
}
