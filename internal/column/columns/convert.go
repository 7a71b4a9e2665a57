package columns

import (
	"context"
	"fmt"
	"slices"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/compute"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
)

// Convert gives a column a type that PlainType or Common gave. It fails if that would change a value.
func Convert(column arrow.Array, to arrow.DataType) (arrow.Array, error) {
	if arrow.TypeEqual(column.DataType(), to) {
		return column, nil
	}
	switch c := column.(type) {
	case *backedColumn:
		converted, err := Convert(c.Array, to)
		if arrow.IsNested(to.ID()) { // Its fields may have moved, and a Path would lead astray.
			return converted, err
		}
		return back(converted, c.original), err
	case *array.Null:
		return Nulls(to, c.Len()), nil
	case array.ExtensionArray:
		if cells, ok := c.(*dynamic.Array); ok && to.ID() == arrow.BINARY {
			return withContents(column, to, func(row int) string { return string(cells.JSON(row)) }), nil
		}
		return Convert(c.Storage(), to)
	case *array.Dictionary, *array.RunEndEncoded:
		spelt, err := Adopt(c)
		if err != nil {
			return nil, err
		}
		return Convert(spelt, to)
	case *array.Struct:
		return convertStruct(c, to.(*arrow.StructType))
	case array.ListLike:
		return convertList(c, to.(arrow.ListLikeType))
	case interface{ Value(int) string }:
		return withContents(column, arrow.BinaryTypes.String, c.Value), nil
	case interface{ Value(int) []byte }:
		return withContents(column, arrow.BinaryTypes.Binary, scalar.Contents(column)), nil
	}
	switch to := to.(type) {
	case arrow.DecimalType:
		return convertToDecimal(column, to)
	case *arrow.TimestampType:
		// Only the zones differ, and Arrow's kernel panics at that.
		if from, ok := column.DataType().(*arrow.TimestampType); ok && from.Unit == to.Unit {
			data := column.Data()
			return array.MakeFromData(array.NewData(to, data.Len(), data.Buffers(), nil, column.NullN(), data.Offset())), nil
		}
	case *arrow.Float32Type:
		return nil, fmt.Errorf("%s would round its values", to)
	}
	return compute.CastArray(context.Background(), column, compute.SafeCastOptions(to))
}

// withContents makes a column of text or bytes that has the nulls of another.
func withContents(column arrow.Array, to arrow.DataType, contents func(row int) string) arrow.Array {
	builder := scalar.NewBuilder(to)
	builder.Reserve(column.Len())
	for row := range column.Len() {
		if column.IsNull(row) {
			builder.AppendNull()
		} else {
			text := contents(row)
			builder.AppendBytes(unsafe.Slice(unsafe.StringData(text), len(text)))
		}
	}
	return builder.NewArray()
}

// validity returns a column's bitmap with no offset, or nil if it has no nulls.
func validity(column arrow.Array) *memory.Buffer {
	if column.NullN() == 0 {
		return nil
	}
	bits := make([]byte, bitutil.BytesForBits(int64(column.Len())))
	bitutil.CopyBitmap(column.NullBitmapBytes(), column.Data().Offset(), column.Len(), bits, 0)
	return memory.NewBufferBytes(bits)
}

// convertStruct matches fields by name. One that the column lacks is null.
func convertStruct(column *array.Struct, to *arrow.StructType) (arrow.Array, error) {
	from := column.DataType().(*arrow.StructType)
	for _, field := range from.Fields() {
		if _, kept := to.FieldIdx(field.Name); !kept {
			return nil, fmt.Errorf("%s has no field %q", to, field.Name)
		}
	}
	children := make([]arrow.ArrayData, to.NumFields())
	for i, field := range to.Fields() {
		var child arrow.Array = array.NewNull(column.Len())
		switch places := from.FieldIndices(field.Name); {
		case slices.Contains(places, i):
			child = column.Field(i)
		case len(places) > 0:
			child = column.Field(places[0])
		}
		child, err := Convert(child, field.Type)
		if err != nil {
			return nil, err
		}
		children[i] = child.Data()
	}
	return array.MakeFromData(array.NewData(to, column.Len(), []*memory.Buffer{validity(column)}, children, column.NullN(), 0)), nil
}

func convertList(column array.ListLike, to arrow.ListLikeType) (arrow.Array, error) {
	if to.ID() != arrow.LIST && to.ID() != arrow.MAP {
		return nil, fmt.Errorf("its lists may not fit %s", to)
	}
	var used []uint32
	offsets := make([]int32, column.Len()+1)
	for row := range column.Len() {
		start, end := column.ValueOffsets(row)
		for i := start; i < end && column.IsValid(row); i++ {
			used = append(used, uint32(i))
		}
		offsets[row+1] = int32(len(used))
	}
	elements, err := Take(column.ListValues(), used)
	if err != nil {
		return nil, err
	}
	elements, err = Convert(elements, to.Elem())
	if err != nil {
		return nil, err
	}
	buffers := []*memory.Buffer{validity(column), memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets))}
	return array.MakeFromData(array.NewData(to, column.Len(), buffers, []arrow.ArrayData{elements.Data()}, column.NullN(), 0)), nil
}

// convertToDecimal stands in for Arrow's kernel, which does not find every overflow.
func convertToDecimal(column arrow.Array, to arrow.DecimalType) (arrow.Array, error) {
	return scalar.Map(column, to, func(row int, v scalar.Value) (scalar.Value, error) {
		x := v.Decimal()
		precision, scale, _ := decimal.Shape(to)
		if x.Round(scale, decimal.Down).Cmp(x) != 0 || !x.Fits(precision, scale) {
			return v, fmt.Errorf("%s does not fit", DescribeCell(column, row))
		}
		return v, nil
	})
}
