package scalar

import (
	"fmt"
	"strconv"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/transom/transom/internal/cells"
	"github.com/transom/transom/internal/dynamic"
	"github.com/transom/transom/internal/jsoncell"
)

// KindOf returns the kind of a column's values. It is Null if only the values can tell.
func KindOf(t arrow.DataType) Kind {
	switch id := t.ID(); {
	case id == arrow.NULL || dynamic.Is(t):
		return Null
	case id == arrow.BOOL:
		return Bool
	case arrow.IsInteger(id):
		return Int
	case id == arrow.FLOAT32 || id == arrow.FLOAT64 || arrow.IsDecimal(id):
		return Float
	case id == arrow.STRING:
		return Text
	case id == arrow.TIMESTAMP || id == arrow.DATE32:
		return Time
	}
	return Opaque
}

// Canonical returns the type in which a Builder writes values that were read from a column of type t.
func Canonical(t arrow.DataType) arrow.DataType {
	switch {
	case KindOf(t) == Int && t.ID() != arrow.UINT64:
		return arrow.PrimitiveTypes.Int64
	case t.ID() == arrow.FLOAT32:
		return arrow.PrimitiveTypes.Float64
	}
	return t
}

// Reader returns a function that gives the cells of a column.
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
	switch c := column.(type) {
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
	case *array.Timestamp:
		unit := c.DataType().(*arrow.TimestampType).Unit
		return func(row int) Value { return OfTime(c.Value(row).ToTime(unit)) }
	case *array.Date32:
		return func(row int) Value { return OfTime(c.Value(row).ToTime()) }
	case *dynamic.Array:
		return func(row int) Value { return fromJSON(c.JSON(row)) }
	case *array.Uint64, *array.Decimal128, *array.Decimal256:
		return wideReader(column)
	}
	encode := cells.Exact(column)
	return func(row int) Value { return Value{Kind: Opaque, Text: string(encode(nil, row))} }
}

func intReader[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](values []T) func(int) Value {
	return func(row int) Value { return OfInt(int64(values[row])) }
}

// wideReader reads numbers that may not fit a Value, and keeps each one's cell beside it.
func wideReader(column arrow.Array) func(int) Value {
	spell, encode := jsoncell.Encoder(column), cells.Exact(column)
	return func(row int) Value {
		value := fromJSON(spell(nil, row))
		value.Text = string(encode(nil, row))
		return value
	}
}

func fromJSON(text []byte) Value {
	switch jsontext.Value(text).Kind() {
	case 'n':
		return Value{}
	case 't', 'f':
		return OfBool(text[0] == 't')
	case '"':
		unquoted, _ := jsontext.AppendUnquote(nil, text) // a cell is valid JSON
		return OfText(string(unquoted))
	case '0':
		if whole, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			return OfInt(whole)
		}
		fraction, _ := strconv.ParseFloat(string(text), 64) // out of range gives an infinity
		return OfFloat(fraction)
	default:
		return Value{Kind: Opaque, Text: string(text)}
	}
}

// A Builder makes columns from values.
type Builder struct {
	array.Builder
	decode cells.Decoder
}

// NewBuilder returns a builder of a type that Canonical gave.
func NewBuilder(t arrow.DataType) *Builder {
	builder := array.NewBuilder(memory.DefaultAllocator, t)
	return &Builder{builder, cells.NewDecoder(builder)}
}

// Append adds a value, which must be null or of the column's kind. An integer fits a float column.
func (b *Builder) Append(v Value) error {
	if v.Kind == Null {
		b.AppendNull()
		return nil
	}
	want := KindOf(b.Type())
	if v.Kind != want && !dynamic.Is(b.Type()) && (!v.IsNumber() || want != Float && b.Type().ID() != arrow.UINT64) {
		return fmt.Errorf("%s does not fit the type %s", v.Kind, b.Type())
	}
	switch typed := b.Builder.(type) {
	case *array.Float64Builder:
		typed.Append(v.Float())
	case *array.Int64Builder:
		typed.Append(v.Int)
	case *array.BooleanBuilder:
		typed.Append(v.IsTrue())
	case *array.StringBuilder:
		typed.Append(v.Text)
	case *array.TimestampBuilder:
		stamp, err := arrow.TimestampFromTime(v.Time(), b.Type().(*arrow.TimestampType).Unit)
		typed.Append(stamp)
		return err
	case *array.Date32Builder:
		typed.Append(arrow.Date32FromTime(v.Time()))
	case *array.ExtensionBuilder:
		typed.Builder.(*array.BinaryBuilder).Append(toJSON(v))
	default:
		if v.Text == "" {
			return b.AppendValueFromString(v.String())
		}
		if !cells.Fits(v.Text, b.Type()) {
			return fmt.Errorf("%s does not fit the type %s", v.Kind, b.Type())
		}
		b.decode(unsafe.Slice(unsafe.StringData(v.Text), len(v.Text)))
	}
	return nil
}

func toJSON(v Value) []byte {
	switch v.Kind {
	case Float:
		return jsoncell.AppendFloat(nil, v.Float(), 64)
	case Text, Time:
		return jsoncell.AppendString(nil, v.String())
	default:
		return []byte(v.String())
	}
}
