package gomap

import (
	"encoding"
	"reflect"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
)

// takesStored reports whether a plain type asks for a column as a Parquet file stores it: a []byte for the
// bytes of text or of a UUID, or a number for the count of a duration's unit.
func takesStored(from arrow.DataType, to reflect.Type) bool {
	to = pointee(to)
	if from.ID() == arrow.DURATION {
		return to == reflect.TypeFor[int64]() || to == reflect.TypeFor[int]() || to == reflect.TypeFor[float64]()
	}
	return from.ID() == arrow.STRING && to == reflect.TypeFor[[]byte]()
}

// storedColumn reads a column for a type that takesStored.
func storedColumn(field arrow.Field, column arrow.Array) func(row int) any {
	spelt := columns.BytesType(field)
	isArray := spelt != nil && spelt.Kind() == reflect.Array && has[encoding.TextUnmarshaler](spelt)
	return func(row int) any {
		if column.IsNull(row) {
			return nil
		}
		if durations, ok := column.(*array.Duration); ok {
			return scalar.OfInt(int64(durations.Value(row)))
		}
		text := column.(*array.String).Value(row)
		if isArray {
			if value := reflect.New(spelt).Elem(); unmarshalText(value, text) == nil {
				return value.Bytes()
			}
		}
		return []byte(text)
	}
}
