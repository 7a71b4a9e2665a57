package columns

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/compute"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/column/dynamic"
)

// Take returns the given rows of a column, in the given order.
func Take(column arrow.Array, rows []uint32) (arrow.Array, error) {
	if backed, ok := column.(*backedColumn); ok {
		taken, err := Take(backed.Array, rows)
		original := backed.original
		original.Values = original.Values.take(rows)
		return back(taken, original), err
	}
	if len(rows) == 0 {
		return array.NewSlice(column, 0, 0), nil
	}
	if consecutive(rows) {
		return array.NewSlice(column, int64(rows[0]), int64(rows[0])+int64(len(rows))), nil
	}
	switch typed := column.(type) {
	case *array.Null:
		return array.NewNull(len(rows)), nil
	case *array.String:
		return takeBytes(column, typed.ValueOffsets(), rows), nil
	case *array.Binary:
		return takeBytes(column, typed.ValueOffsets(), rows), nil
	case *dynamic.Array:
		cells, err := Take(typed.Storage(), rows)
		if err != nil {
			return nil, err
		}
		return dynamic.Wrap(cells), nil
	}
	if _, fixed := column.DataType().(arrow.FixedWidthDataType); !fixed {
		return takeBySlices(column, rows)
	}
	indices := fixedWidth(arrow.PrimitiveTypes.Uint32, len(rows), arrow.Uint32Traits.CastToBytes(rows))
	return compute.TakeArray(context.Background(), column, indices)
}

// takeBytes stands in for Arrow's kernel, whose time grows with the square of the rows.
func takeBytes(column arrow.Array, offsets []int32, rows []uint32) arrow.Array {
	ends := make([]int32, len(rows)+1)
	for i, row := range rows {
		ends[i+1] = ends[i] + offsets[row+1] - offsets[row]
	}
	data := make([]byte, ends[len(rows)])
	for i := 0; i < len(rows) && len(data) > 0; i++ {
		copy(data[ends[i]:ends[i+1]], column.Data().Buffers()[2].Bytes()[offsets[rows[i]]:])
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(ends)), memory.NewBufferBytes(data)}
	nulls := 0
	if column.NullN() > 0 {
		buffers[0] = memory.NewBufferBytes(make([]byte, (len(rows)+7)/8))
		nulls = array.UnknownNullCount
		for i, row := range rows {
			bitutil.SetBitTo(buffers[0].Bytes(), i, column.IsValid(int(row)))
		}
	}
	return array.MakeFromData(array.NewData(column.DataType(), len(rows), buffers, nil, nulls, 0))
}

// takeBySlices serves the other types, since Arrow's kernel lacks maps and unregistered extensions.
func takeBySlices(column arrow.Array, rows []uint32) (arrow.Array, error) {
	var slices []arrow.Array
	for first := 0; first < len(rows); {
		end := first + 1
		for end < len(rows) && rows[end] == rows[end-1]+1 {
			end++
		}
		slices = append(slices, array.NewSlice(column, int64(rows[first]), int64(rows[end-1])+1))
		first = end
	}
	return concatenate(slices)
}

// Concatenate copies columns of one type into one.
func Concatenate(parts []arrow.Array) (arrow.Array, error) {
	plain := make([]arrow.Array, len(parts))
	for i, part := range parts {
		plain[i], _ = unback(part)
	}
	whole, err := concatenate(plain)
	return back(whole, concatenateOriginals(parts)), err
}

func concatenate(parts []arrow.Array) (arrow.Array, error) {
	if !dynamic.Is(parts[0].DataType()) {
		return array.Concatenate(parts, memory.DefaultAllocator)
	}
	storage := make([]arrow.Array, len(parts))
	for i, part := range parts {
		storage[i] = part.(*dynamic.Array).Storage()
	}
	cells, err := concatenate(storage)
	if err != nil {
		return nil, err
	}
	return dynamic.Wrap(cells), nil
}

// TakeRecord returns the given rows of a record, in the given order.
func TakeRecord(record arrow.Record, rows []uint32) (arrow.Record, error) {
	arrays := make([]arrow.Array, record.NumCols())
	for i, column := range record.Columns() {
		var err error
		if arrays[i], err = Take(column, rows); err != nil {
			return nil, err
		}
	}
	taken := array.NewRecord(record.Schema(), arrays, int64(len(rows)))
	return carryOver(record, taken, func(values *GoValues) *GoValues { return values.take(rows) }), nil
}

// Gather returns the given elements of a slice, or nil for a nil slice.
func Gather[T any](values []T, rows []uint32) []T {
	if values == nil {
		return nil
	}
	gathered := make([]T, len(rows))
	for i, row := range rows {
		gathered[i] = values[row]
	}
	return gathered
}

func consecutive(rows []uint32) bool {
	for i, row := range rows {
		if row != rows[0]+uint32(i) {
			return false
		}
	}
	return true
}
