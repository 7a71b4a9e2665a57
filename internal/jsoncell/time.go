package jsoncell

import (
	"math/big"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/timetext"
)

func timeEncoder(column arrow.Array) encoder {
	switch column := column.(type) {
	case *array.Timestamp:
		return timestampEncoder(column)
	case *array.Date32:
		return func(dst []byte, row int) []byte { return appendDate(dst, column.Value(row).ToTime()) }
	case *array.Date64:
		return func(dst []byte, row int) []byte { return appendDate(dst, column.Value(row).ToTime()) }
	case *array.Time32:
		unit := column.DataType().(*arrow.Time32Type).Unit
		return func(dst []byte, row int) []byte { return appendClock(dst, column.Value(row).ToTime(unit)) }
	case *array.Time64:
		unit := column.DataType().(*arrow.Time64Type).Unit
		return func(dst []byte, row int) []byte { return appendClock(dst, column.Value(row).ToTime(unit)) }
	case *array.Duration:
		digits := 3 * int(column.DataType().(*arrow.DurationType).Unit)
		return func(dst []byte, row int) []byte {
			length := big.NewInt(int64(column.Value(row)))
			dst = append(dst, '"')
			if length.Sign() < 0 {
				dst = append(dst, '-')
			}
			return append(appendDecimal(append(dst, "PT"...), length.Abs(length), digits), `S"`...)
		}
	}
	return nil
}

// timestampEncoder keeps its last text, because the results of one window share their bounds.
func timestampEncoder(column *array.Timestamp) encoder {
	kind := column.DataType().(*arrow.TimestampType)
	zone, err := kind.GetZone()
	if err != nil {
		zone = time.UTC // the instant is the same
	}
	var last arrow.Timestamp
	var text []byte
	return func(dst []byte, row int) []byte {
		if value := column.Value(row); value != last || text == nil {
			last = value
			text = append(timetext.Append(append(text[:0], '"'), value.ToTime(kind.Unit).In(zone)), '"')
		}
		return append(dst, text...)
	}
}

func appendDate(dst []byte, t time.Time) []byte {
	return t.AppendFormat(dst, `"2006-01-02"`)
}

func appendClock(dst []byte, t time.Time) []byte {
	return append(timetext.AppendFraction(t.AppendFormat(dst, `"15:04:05`), t.Nanosecond()), '"')
}
