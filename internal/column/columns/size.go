package columns

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// The bytes that a batch may take, once its dictionaries are spelt out.
const (
	bytesPerRow    = 256
	bytesPerColumn = 256
	leastBytes     = 64 << 10
	mostBytes      = 2 << 20
)

// BatchBytes returns the size of a batch that has at most so many rows. It shrinks with them, as they
// do when many splits are read together, and grows with the columns, each of which has a cost in every batch.
func BatchBytes(rows, columns int) int64 {
	return max(leastBytes, min(int64(rows), mostBytes/bytesPerRow)*bytesPerRow, int64(columns)*bytesPerColumn)
}

// BatchEnd returns the end of the batch that starts at a row of a record: at least one row later,
// and at most the given number. Only the needed columns count, or all if needed is nil.
func BatchEnd(record arrow.Record, needed []bool, from int64, rows int) int64 {
	var counted []arrow.Array
	for i, column := range record.Columns() {
		if needed == nil || needed[i] {
			counted = append(counted, column)
		}
	}
	limit := BatchBytes(rows, len(counted))
	count := min(int64(rows), record.NumRows()-from)
	for count > 1 {
		var bytes int64
		for _, column := range counted {
			bytes += size(column, int(from), int(from+count))
		}
		if bytes <= limit {
			break
		}
		count = max(1, min(count/2, count*limit/bytes))
	}
	return from + count
}

// Size returns about how many bytes a record takes, with every value spelt out.
func Size(record arrow.Record) (bytes int64) {
	for _, column := range record.Columns() {
		bytes += size(column, 0, column.Len())
	}
	return bytes
}

// size returns about how many bytes the rows [from, to) of a column take, with every value spelt out.
func size(column arrow.Array, from, to int) int64 {
	if from >= to {
		return 0
	}
	const offsetBytes = 4
	offsets := int64(to-from) * offsetBytes
	var sum int64
	switch c := column.(type) {
	case *array.Dictionary:
		values := c.Dictionary()
		for row := from; row < to; row++ {
			if c.IsValid(row) {
				at := c.GetValueIndex(row)
				sum += size(values, at, at+1)
			}
		}
		return offsets + sum
	case *array.RunEndEncoded:
		for row := from; row < to; row++ {
			at := c.GetPhysicalIndex(row)
			sum += size(c.Values(), at, at+1)
		}
		return sum
	case array.ExtensionArray:
		return size(c.Storage(), from, to)
	case interface{ ValueOffset64(int) int64 }:
		return offsets + c.ValueOffset64(to-1) - c.ValueOffset64(from) + int64(column.(array.BinaryLike).ValueLen(to-1))
	case array.ViewLike:
		for row := from; row < to; row++ {
			sum += int64(c.ValueHeader(row).Len())
		}
		return offsets + sum
	case *array.ListView, *array.LargeListView:
		lists := column.(array.ListLike)
		for row := from; row < to; row++ {
			start, end := lists.ValueOffsets(row)
			sum += size(lists.ListValues(), int(start), int(end))
		}
		return offsets + sum
	case array.ListLike:
		start, _ := c.ValueOffsets(from)
		_, end := c.ValueOffsets(to - 1)
		return offsets + size(c.ListValues(), int(start), int(end))
	case *array.Struct:
		for i := range c.NumField() {
			sum += size(c.Field(i), from, to)
		}
		return sum
	}
	if fixed, ok := column.DataType().(arrow.FixedWidthDataType); ok {
		return int64(to-from) * int64(fixed.Bytes())
	}
	return 0
}
