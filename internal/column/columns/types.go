// Package columns finds, converts and rearranges the Arrow columns that pass between stages.
package columns

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/compute"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
)

// Timestamp is the type of the times that the engine writes.
var Timestamp arrow.DataType = &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "UTC"}

// Field returns a nullable field.
func Field(name string, dataType arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: dataType, Nullable: true}
}

// Names lists a schema's columns.
func Names(schema *arrow.Schema) []string {
	names := make([]string, schema.NumFields())
	for i := range names {
		names[i] = schema.Field(i).Name
	}
	return names
}

// Record names arrays of the given length. There may be none.
func Record(names []string, arrays []arrow.Array, rows int) arrow.Record {
	fields := make([]arrow.Field, len(arrays))
	plain := make([]arrow.Array, len(arrays))
	var originals []Original
	for i, column := range arrays {
		fields[i] = Field(names[i], column.DataType())
		var original Original
		plain[i], original = unback(column)
		if original.Values == nil {
			continue
		}
		if originals == nil {
			originals = make([]Original, len(arrays))
		}
		originals[i] = original
	}
	record := array.NewRecord(arrow.NewSchema(fields, nil), plain, int64(rows))
	if originals == nil {
		return record
	}
	return &backedRecord{record, originals}
}

// Value names the column of values that are not structs.
const Value = "value"

// Spread gives a struct column's fields as columns, and any other column the name Value.
func Spread(values arrow.Array) arrow.Record {
	values, original := unback(values)
	original.Row = true
	parent, ok := values.(*array.Struct)
	if !ok {
		return Record([]string{Value}, []arrow.Array{back(values, original)}, values.Len())
	}
	fields := make([]arrow.Array, parent.NumField())
	for i := range fields {
		fields[i] = back(StructField(parent, i), original.field(i))
	}
	return Record(Names(SpreadSchema(values.DataType())), fields, values.Len())
}

// SpreadSchema describes what Spread gives.
func SpreadSchema(values arrow.DataType) *arrow.Schema { return SpreadField(Field(Value, values)) }

// SpreadField is SpreadSchema for values that have a name and marks.
func SpreadField(values arrow.Field) *arrow.Schema {
	if parent, ok := values.Type.(*arrow.StructType); ok {
		return arrow.NewSchema(parent.Fields(), nil)
	}
	return arrow.NewSchema([]arrow.Field{values}, nil)
}

// Join puts records of the same length side by side. It passes over nil ones.
func Join(rows int, records ...arrow.Record) arrow.Record {
	var names []string
	var arrays []arrow.Array
	for _, record := range records {
		if record == nil {
			continue
		}
		names = append(names, Names(record.Schema())...)
		for column := range int(record.NumCols()) {
			arrays = append(arrays, Backed(record, column))
		}
	}
	return Record(names, arrays, rows)
}

// Select returns the columns at the given positions, or nil for a nil record.
func Select(record arrow.Record, positions []int) arrow.Record {
	if record == nil {
		return nil
	}
	arrays := make([]arrow.Array, len(positions))
	for i, position := range positions {
		arrays[i] = Backed(record, position)
	}
	return Record(Names(SelectSchema(record.Schema(), positions)), arrays, int(record.NumRows()))
}

// SelectSchema describes what Select gives.
func SelectSchema(schema *arrow.Schema, positions []int) *arrow.Schema {
	fields := make([]arrow.Field, len(positions))
	for i, position := range positions {
		fields[i] = schema.Field(position)
	}
	return arrow.NewSchema(fields, nil)
}

// IsNull reports whether a cell is null. Arrow's own method says no for a column of the null type.
func IsNull(column arrow.Array, row int) bool {
	return column.IsNull(row) || column.DataType().ID() == arrow.NULL
}

// Wider returns the type that can hold the values of both, or nil if there is none.
func Wider(a, b arrow.DataType) arrow.DataType {
	switch {
	case arrow.TypeEqual(a, b), b.ID() == arrow.NULL, a.ID() == arrow.FLOAT64 && b.ID() == arrow.INT64:
		return a
	case a.ID() == arrow.NULL, a.ID() == arrow.INT64 && b.ID() == arrow.FLOAT64:
		return b
	}
	return nil
}

// Widen converts a column to a type that Wider gave. It refuses to round an integer.
func Widen(column arrow.Array, to arrow.DataType) (arrow.Array, error) {
	switch {
	case arrow.TypeEqual(column.DataType(), to):
		return column, nil
	case column.DataType().ID() == arrow.NULL:
		return Nulls(to, column.Len()), nil
	}
	if backed, ok := column.(*backedColumn); ok {
		widened, err := Widen(backed.Array, to)
		return back(widened, backed.original), err
	}
	if column.DataType().ID() == arrow.DECIMAL128 && to.ID() == arrow.FLOAT64 { // Arrow's own cast is not always the nearest.
		return scalar.Map(column, to, func(_ int, v scalar.Value) (scalar.Value, error) { return v, nil })
	}
	return compute.CastArray(context.Background(), column, compute.SafeCastOptions(to))
}

// Nulls returns a column of nulls.
func Nulls(dataType arrow.DataType, rows int) arrow.Array {
	if dynamic.Is(dataType) {
		return dynamic.Wrap(Nulls(arrow.BinaryTypes.Binary, rows))
	}
	builder := array.NewBuilder(memory.DefaultAllocator, dataType)
	builder.AppendNulls(rows)
	return builder.NewArray()
}

// Times returns epoch milliseconds as a column of the Timestamp type, sharing their memory.
func Times(times []int64) arrow.Array {
	return fixedWidth(Timestamp, len(times), arrow.Int64Traits.CastToBytes(times))
}

func fixedWidth(dataType arrow.DataType, rows int, values []byte) arrow.Array {
	return array.MakeFromData(array.NewData(dataType, rows, []*memory.Buffer{nil, memory.NewBufferBytes(values)}, nil, 0, 0))
}

// CountNulls makes Arrow count a record's nulls now, after which goroutines can share it.
func CountNulls(record arrow.Record) {
	for _, column := range record.Columns() {
		countNulls(column)
	}
}

func countNulls(column arrow.Array) {
	column.NullN()
	switch nested := column.(type) {
	case *array.Struct:
		for i := range nested.NumField() {
			countNulls(nested.Field(i))
		}
	case array.ListLike:
		countNulls(nested.ListValues())
	case array.ExtensionArray:
		countNulls(nested.Storage())
	}
}
