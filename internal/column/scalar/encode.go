package scalar

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/tagged"
)

// An Encoder appends one cell or row, in the bytes of the package tagged.
type Encoder func(dst []byte, row int) []byte

// NewEncoder encodes columns side by side, so that AppendCell gives back the same values. If canonical is set,
// equal values have equal bytes instead: 7 and 7.0, or JSON objects that differ only in order.
func NewEncoder(columns []arrow.Array, canonical bool) Encoder {
	parts := make([]Encoder, len(columns))
	for i, column := range columns {
		parts[i] = encoder(column, canonical)
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return func(dst []byte, row int) []byte {
		for _, part := range parts {
			dst = part(dst, row)
		}
		return dst
	}
}

func encoder(column arrow.Array, canonical bool) Encoder {
	if column.DataType().ID() == arrow.NULL {
		return func(dst []byte, _ int) []byte { return append(dst, tagged.Null) }
	}
	encode := valueEncoder(column, canonical)
	if column.NullN() == 0 {
		return encode
	}
	return func(dst []byte, row int) []byte {
		if column.IsNull(row) {
			return append(dst, tagged.Null)
		}
		return encode(dst, row)
	}
}

func valueEncoder(column arrow.Array, canonical bool) Encoder {
	switch c := column.(type) {
	case *array.Boolean, *array.Int64, *array.Float64, *array.Decimal128, *array.Decimal256:
		read := valueReader(column)
		return func(dst []byte, row int) []byte { return read(row).appendNumber(dst, canonical) }
	case *array.Float32:
		if canonical {
			return func(dst []byte, row int) []byte { return tagged.AppendCanonicalFloat32(dst, c.Value(row)) }
		}
	case array.ExtensionArray:
		if cells, isDynamic := c.(*dynamic.Array); isDynamic && canonical {
			return func(dst []byte, row int) []byte {
				return tagged.AppendCanonicalJSON(dst, dynamic.Identity(cells.Cell(row)))
			}
		}
		return valueEncoder(c.Storage(), canonical)
	case array.ListLike:
		element := encoder(c.ListValues(), canonical)
		return func(dst []byte, row int) []byte {
			start, end := c.ValueOffsets(row)
			dst = tagged.AppendSequence(dst, int(end-start))
			for i := start; i < end; i++ {
				dst = element(dst, int(i))
			}
			return dst
		}
	case *array.Struct:
		fields := NewEncoder(Fields(c), canonical)
		return func(dst []byte, row int) []byte { return fields(tagged.AppendSequence(dst, c.NumField()), row) }
	}
	contents := rawReader(column)
	return func(dst []byte, row int) []byte { return tagged.AppendBytes(dst, contents(row)) }
}

func (v Value) appendNumber(dst []byte, canonical bool) []byte {
	switch {
	case v.Kind == Decimal:
		return tagged.AppendDecimal(dst, v.Decimal())
	case v.Kind != Float:
		return tagged.AppendInt(dst, v.Int)
	case canonical:
		return tagged.AppendCanonicalFloat(dst, v.Float())
	}
	return tagged.AppendFloat(dst, v.Float())
}

// rawReader gives the bytes that a cell has in its column, or Arrow's spelling if it has none of its own.
func rawReader(column arrow.Array) func(row int) string {
	if contents := Contents(column); contents != nil {
		return contents
	}
	width := rawWidth(column.DataType())
	if width == 0 || column.Len() == 0 {
		return column.ValueStr
	}
	values := textOf(column.Data().Buffers()[1].Bytes())[column.Data().Offset()*width:]
	return func(row int) string { return values[row*width:][:width] }
}
