package instances

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/jsoncell"
)

// WithMisfits returns a column as a dynamic one, which has the cells of misfits wherever those are not null.
// misfits may be nil.
func WithMisfits(column arrow.Array, misfits *array.Binary) arrow.Array {
	cells := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	spell := jsoncell.Encoder(column)
	var text []byte
	for row := range column.Len() {
		switch {
		case misfits != nil && misfits.IsValid(row):
			cells.Append(misfits.Value(row))
		case columns.IsNull(column, row):
			cells.AppendNull()
		default:
			text = spell(text[:0], row)
			cells.Append(text)
		}
	}
	return dynamic.Wrap(cells.NewArray())
}

// agreeOnMisfits makes a column dynamic in all the shards' records if it is in one.
func agreeOnMisfits(records []arrow.Record) {
	for column := range int(records[0].NumCols()) {
		isDynamic := func(record arrow.Record) bool { return dynamic.Is(record.Column(column).DataType()) }
		if !slices.ContainsFunc(records, isDynamic) {
			continue
		}
		for i, record := range records {
			if !isDynamic(record) {
				arrays := slices.Clone(record.Columns())
				arrays[column] = WithMisfits(arrays[column], nil)
				records[i] = columns.Record(columns.Names(record.Schema()), arrays, int(record.NumRows()))
			}
		}
	}
}
