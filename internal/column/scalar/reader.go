package scalar

import (
	"time"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
)

// KindOf returns the kind of a column's values. It is Null if only the values can tell: a dynamic column
// gives a Decimal for a number that is too long for an Int or a Float. So does uint64, whose kind is Int.
func KindOf(t arrow.DataType) Kind {
	switch id := t.ID(); {
	case id == arrow.NULL || dynamic.Is(t):
		return Null
	case id == arrow.BOOL:
		return Bool
	case arrow.IsInteger(id):
		return Int
	case id == arrow.FLOAT16 || id == arrow.FLOAT32 || id == arrow.FLOAT64:
		return Float
	case arrow.IsDecimal(id):
		return Decimal
	case id == arrow.DURATION:
		return Duration
	case id == arrow.TIME32 || id == arrow.TIME64:
		return TimeOfDay
	case id == arrow.STRING:
		return Text
	case id == arrow.TIMESTAMP || id == arrow.DATE32 || id == arrow.DATE64:
		return Time
	}
	return Opaque
}

// Canonical returns the type in which a Builder writes values that were read from a column of type t.
func Canonical(t arrow.DataType) arrow.DataType {
	switch {
	case KindOf(t) == Int && t.ID() != arrow.UINT64:
		return arrow.PrimitiveTypes.Int64
	case t.ID() == arrow.FLOAT16:
		return arrow.PrimitiveTypes.Float32
	}
	return t
}

// Reader returns a function that gives the cells of a column of any type.
func Reader(column arrow.Array) func(row int) Value {
	if column.DataType().ID() == arrow.NULL {
		return func(int) Value { return Value{} }
	}
	read := valueReader(column)
	if column.NullN() == 0 {
		return read
	}
	return func(row int) Value {
		if column.IsNull(row) {
			return Value{}
		}
		return read(row)
	}
}

func valueReader(column arrow.Array) func(row int) Value {
	if read := timeReader(column); read != nil {
		return read
	}
	switch c := column.(type) {
	case *array.Float16:
		return func(row int) Value { return OfFloat(float64(c.Value(row).Float32())) }
	case *array.Float64:
		values := c.Float64Values()
		return func(row int) Value { return OfFloat(values[row]) }
	case *array.Float32:
		return func(row int) Value { return OfFloat(float64(c.Value(row))) }
	case *array.Int64:
		return intReader(c.Int64Values())
	case *array.Int32:
		return intReader(c.Int32Values())
	case *array.Int16:
		return intReader(c.Int16Values())
	case *array.Int8:
		return intReader(c.Int8Values())
	case *array.Uint32:
		return intReader(c.Uint32Values())
	case *array.Uint16:
		return intReader(c.Uint16Values())
	case *array.Uint8:
		return intReader(c.Uint8Values())
	case *array.Boolean:
		return func(row int) Value { return OfBool(c.Value(row)) }
	case *array.String:
		return func(row int) Value { return OfText(c.Value(row)) }
	case *dynamic.Array:
		return func(row int) Value { return fromDynamic(c.Cell(row)) }
	case *array.Uint64:
		return func(row int) Value { return OfUint(c.Value(row)) }
	case *array.Decimal128:
		return decimal128Reader(c)
	case *array.Decimal256:
		return decimal256Reader(c)
	}
	encode := valueEncoder(column, false)
	return func(row int) Value { return Value{Kind: Opaque, Text: string(encode(nil, row))} }
}

// Contents returns a function that gives the cells of a column of text or bytes, in the column's own memory.
// It is nil for any other column.
func Contents(column arrow.Array) func(row int) string {
	switch c := column.(type) {
	case *array.String: // The commonest key is spared a call through an interface.
		return c.Value
	case interface{ Value(int) string }:
		return c.Value
	case interface{ Value(int) []byte }:
		return func(row int) string { return textOf(c.Value(row)) }
	}
	return nil
}

// Fields returns the columns in a struct.
func Fields(column *array.Struct) []arrow.Array {
	fields := make([]arrow.Array, column.NumField())
	for i := range fields {
		fields[i] = column.Field(i)
	}
	return fields
}

func intReader[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](values []T) func(int) Value {
	return func(row int) Value { return OfInt(int64(values[row])) }
}

func decimal128Reader(column *array.Decimal128) func(int) Value {
	_, scale, _ := decimal.Shape(column.DataType())
	values := column.Values()
	return func(row int) Value { return ofCell(&values[row], scale) }
}

// ofCell returns a value that may share the cell's memory.
func ofCell(cell *decimal128.Num, scale int) Value {
	if low := int64(cell.LowBits()); cell.HighBits() == low>>63 && uint(scale) < uint(len(scales)) {
		return short(Decimal, low, scale)
	}
	return Value{Kind: Decimal, Int: int64(scale), Text: unsafe.String((*byte)(unsafe.Pointer(cell)), arrow.Decimal128SizeBytes)}
}

func decimal256Reader(column *array.Decimal256) func(int) Value {
	_, scale, _ := decimal.Shape(column.DataType())
	values := column.Values()
	return func(row int) Value {
		cell := unsafe.Pointer(&values[row])
		words := values[row].Array()
		if sign := uint64(int64(words[1]) >> 63); words[2] == sign && words[3] == sign {
			return ofCell((*decimal128.Num)(cell), scale)
		}
		return Value{Kind: Decimal, Int: int64(scale), Text: unsafe.String((*byte)(cell), arrow.Decimal256SizeBytes)}
	}
}

// timeReader returns nil for a column that holds no times or durations.
func timeReader(column arrow.Array) func(int) Value {
	switch c := column.(type) {
	case *array.Timestamp:
		tick := c.DataType().(*arrow.TimestampType).Unit.Multiplier()
		return func(row int) Value { return ofTicks(int64(c.Value(row)), tick) }
	case *array.Date32:
		return func(row int) Value { return ofUnix(int64(c.Value(row))*int64(day/time.Second), 0) }
	case *array.Date64:
		return func(row int) Value { return ofTicks(int64(c.Value(row)), time.Millisecond) }
	case *array.Duration:
		return lengthReader(Duration, c.DurationValues(), c.DataType())
	case *array.Time32:
		return lengthReader(TimeOfDay, c.Time32Values(), c.DataType())
	case *array.Time64:
		return lengthReader(TimeOfDay, c.Time64Values(), c.DataType())
	}
	return nil
}

func lengthReader[T ~int32 | ~int64](kind Kind, values []T, t arrow.DataType) func(int) Value {
	scale := ScaleOf(t.(arrow.TemporalWithUnit).TimeUnit())
	return func(row int) Value { return short(kind, int64(values[row]), scale) }
}

// ScaleOf returns how many digits of a second a unit holds.
func ScaleOf(unit arrow.TimeUnit) int { return 3 * int(unit) }
