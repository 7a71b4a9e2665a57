package columns

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
)

// AdoptRecord adopts the needed columns, or all if needed is nil. The others become nulls.
func AdoptRecord(record arrow.Record, needed []bool) (_ arrow.Record, err error) {
	arrays := make([]arrow.Array, record.NumCols())
	for i, column := range record.Columns() {
		if needed != nil && !needed[i] || column.DataType().ID() == arrow.NULL {
			arrays[i] = array.NewNull(column.Len())
		} else if arrays[i], err = Adopt(column); err != nil {
			return nil, fmt.Errorf("column %q: %w", record.ColumnName(i), err)
		}
	}
	return Record(Names(record.Schema()), arrays, int(record.NumRows())), nil
}

// AdoptedSchema describes what AdoptRecord gives.
func AdoptedSchema(schema *arrow.Schema) *arrow.Schema {
	fields := schema.Fields()
	for i, field := range fields {
		fields[i] = Field(field.Name, AdoptedType(field.Type))
	}
	return arrow.NewSchema(fields, nil)
}

// Adopt copies a caller's column into Go memory, so that the caller may release it, and gives text,
// dictionaries and runs their plain types.
func Adopt(column arrow.Array) (arrow.Array, error) {
	switch typed := column.(type) {
	case *array.Dictionary:
		return spellOut(typed)
	case *array.RunEndEncoded:
		return spellOutRuns(typed)
	case *array.LargeString, *array.StringView:
		return withContents(column, arrow.BinaryTypes.String, scalar.Contents(column)), nil
	case array.ExtensionArray:
		if !dynamic.Is(typed.DataType()) {
			return Adopt(typed.Storage())
		}
	}
	adopted, err := copyCompactly(column)
	if err != nil {
		return nil, fmt.Errorf("cannot read the type %s: %w", column.DataType(), err)
	}
	return adopted, nil
}

// spellOut gives each row its value. It reads only those of the dictionary that the rows use.
func spellOut(column *array.Dictionary) (arrow.Array, error) {
	switch values := column.Dictionary().(type) {
	case *array.String, *array.LargeString, *array.StringView:
		return spellOutStrings(column, values.(array.StringLike)), nil
	}
	used, places := usedValues(column)
	values, err := Take(column.Dictionary(), used)
	if err != nil {
		return nil, err
	}
	values, err = Adopt(values)
	if err != nil {
		return nil, err
	}
	// A null takes the place after the last value.
	values, err = Concatenate([]arrow.Array{values, Nulls(values.DataType(), 1)})
	if err != nil {
		return nil, err
	}
	rows := make([]uint32, column.Len())
	for row, place := range places.(*array.Int64).Int64Values() {
		rows[row] = uint32(place)
		if places.IsNull(row) {
			rows[row] = uint32(len(used))
		}
	}
	return Take(values, rows)
}

func spellOutRuns(column *array.RunEndEncoded) (arrow.Array, error) {
	runs := make([]uint32, column.Len())
	for row := range runs {
		runs[row] = uint32(column.GetPhysicalIndex(row))
	}
	values, err := Take(column.Values(), runs)
	if err != nil {
		return nil, err
	}
	return Adopt(values)
}

func spellOutStrings(column *array.Dictionary, values array.StringLike) arrow.Array {
	builder := array.NewStringBuilder(memory.DefaultAllocator)
	builder.Reserve(column.Len())
	builder.ReserveData(int(size(column, 0, column.Len())))
	for row := range column.Len() {
		if column.IsNull(row) || values.IsNull(column.GetValueIndex(row)) {
			builder.AppendNull()
		} else {
			builder.Append(values.Value(column.GetValueIndex(row)))
		}
	}
	return builder.NewArray()
}

// AdoptedType returns the type that Adopt gives a column.
func AdoptedType(dataType arrow.DataType) arrow.DataType {
	switch typed := dataType.(type) {
	case *arrow.DictionaryType:
		return AdoptedType(typed.ValueType)
	case *arrow.RunEndEncodedType:
		return AdoptedType(typed.Encoded())
	case *arrow.LargeStringType, *arrow.StringViewType:
		return arrow.BinaryTypes.String
	case arrow.ExtensionType:
		if !dynamic.Is(typed) {
			return AdoptedType(typed.StorageType())
		}
	}
	return dataType
}
