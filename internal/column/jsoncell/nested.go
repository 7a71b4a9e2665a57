package jsoncell

import (
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/scalar"
)

func nestedEncoder(column arrow.Array) encoder {
	switch column := column.(type) {
	case *array.Map:
		key := Encoder(column.Keys())
		item := Encoder(column.Items())
		return sequence(column, '{', '}', func(dst []byte, entry int) []byte {
			start := len(dst)
			dst = key(dst, entry)
			if dst[start] != '"' {
				dst = appendString(dst[:start], string(dst[start:]))
			}
			return item(append(dst, ':'), entry)
		})
	case array.ListLike:
		return sequence(column, '[', ']', Encoder(column.ListValues()))
	case *array.Struct:
		return structEncoder(column)
	case *array.Dictionary:
		value := Encoder(column.Dictionary())
		return func(dst []byte, row int) []byte { return value(dst, column.GetValueIndex(row)) }
	case *array.RunEndEncoded:
		value := Encoder(column.Values())
		return func(dst []byte, row int) []byte { return value(dst, column.GetPhysicalIndex(row)) }
	case array.Union:
		return unionEncoder(column)
	}
	return nil
}

func sequence(column array.ListLike, opening, closing byte, element encoder) encoder {
	return func(dst []byte, row int) []byte {
		dst = append(dst, opening)
		start, end := column.ValueOffsets(row)
		for i := start; i < end; i++ {
			if i > start {
				dst = append(dst, ',')
			}
			dst = element(dst, int(i))
		}
		return append(dst, closing)
	}
}

func structEncoder(column *array.Struct) encoder {
	fields := column.DataType().(*arrow.StructType).Fields()
	columns := scalar.Fields(column)
	if IsTuple(fields) {
		return members(columns, '[', ']', func(dst []byte, _ int) []byte { return dst })
	}
	return Object(fields, columns)
}

// IsTuple reports whether a struct's fields are named f0, f1 and so on.
func IsTuple(fields []arrow.Field) bool {
	for i, field := range fields {
		if field.Name != "f"+strconv.Itoa(i) {
			return false
		}
	}
	return len(fields) > 0
}

// Object returns a function that appends one row of columns as a JSON object.
func Object(fields []arrow.Field, columns []arrow.Array) func(dst []byte, row int) []byte {
	return members(columns, '{', '}', func(dst []byte, i int) []byte {
		return append(appendString(dst, fields[i].Name), ':')
	})
}

func members(columns []arrow.Array, opening, closing byte, label func(dst []byte, i int) []byte) encoder {
	prefixes := make([][]byte, len(columns))
	values := make([]encoder, len(columns))
	for i, column := range columns {
		if i > 0 {
			prefixes[i] = []byte{','}
		}
		prefixes[i] = label(prefixes[i], i)
		values[i] = Encoder(column)
	}
	return func(dst []byte, row int) []byte {
		dst = append(dst, opening)
		for i, value := range values {
			dst = value(append(dst, prefixes[i]...), row)
		}
		return append(dst, closing)
	}
}

func unionEncoder(column array.Union) encoder {
	children := make([]encoder, column.NumFields())
	for i := range children {
		children[i] = Encoder(column.Field(i))
	}
	if dense, ok := column.(*array.DenseUnion); ok {
		return func(dst []byte, row int) []byte {
			return children[dense.ChildID(row)](dst, int(dense.ValueOffset(row)))
		}
	}
	return func(dst []byte, row int) []byte { return children[column.ChildID(row)](dst, row) }
}
