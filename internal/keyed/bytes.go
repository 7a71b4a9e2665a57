package keyed

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/engine/aggregate"
)

func rowsBytes(rows aggregate.Rows) int {
	if len(rows.Firings) == 0 {
		return 0
	}
	return RecordBytes(rows.Record, 0, len(rows.Firings))
}

// RecordBytes returns about how much memory a copy of the rows [from, to) takes.
func RecordBytes(record arrow.Record, from, to int) (bytes int) {
	for _, column := range record.Columns() {
		bytes += columnBytes(column, from, to)
	}
	return bytes
}

func variesInSize(column arrow.Array) bool {
	_, fixed := column.DataType().(arrow.FixedWidthDataType)
	return !fixed
}

func columnBytes(column arrow.Array, from, to int) int {
	if from == to {
		return 0
	}
	bytes := 8 * (to - from)
	switch c := column.(type) {
	case *array.Int64, *array.Float64: // The commonest types are spared the searches below.
	case *array.String:
		bytes += c.ValueOffset(to-1) + c.ValueLen(to-1) - c.ValueOffset(from)
	case *array.FixedSizeBinary:
		bytes += len(c.Value(from)) * (to - from)
	case *array.Struct:
		for i := range c.NumField() {
			bytes += columnBytes(c.Field(i), from, to)
		}
	case array.ExtensionArray:
		return columnBytes(c.Storage(), from, to)
	case array.ListLike:
		start, _ := c.ValueOffsets(from)
		_, end := c.ValueOffsets(to - 1)
		bytes += columnBytes(c.ListValues(), int(start), int(end))
	case interface{ ValueLen(row int) int }:
		for row := from; row < to; row++ {
			bytes += c.ValueLen(row)
		}
	}
	return bytes
}
