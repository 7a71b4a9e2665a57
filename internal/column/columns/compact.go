package columns

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/compute"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// copyCompactly copies a column, and of the dictionaries and the buffers of views in it, only what its rows use.
func copyCompactly(column arrow.Array) (arrow.Array, error) {
	if !Holds(column.DataType(), arrow.DICTIONARY, arrow.STRING_VIEW, arrow.BINARY_VIEW) {
		return Concatenate([]arrow.Array{column})
	}
	// Arrow's copy would go through every value of each dictionary.
	copied, err := Concatenate([]arrow.Array{array.MakeFromData(withoutDictionaries(column.Data()))})
	if err != nil {
		return nil, err
	}
	data, err := compact(copied.Data(), column.Data())
	if err != nil {
		return nil, err
	}
	return array.MakeFromData(data), nil
}

// Holds reports whether a type is one of some kinds, or has one nested in it.
func Holds(t arrow.DataType, kinds ...arrow.Type) bool {
	for _, kind := range kinds {
		if t.ID() == kind {
			return true
		}
	}
	if nested, ok := t.(arrow.NestedType); ok {
		for _, field := range nested.Fields() {
			if Holds(field.Type, kinds...) {
				return true
			}
		}
	}
	return false
}

func withoutDictionaries(data arrow.ArrayData) arrow.ArrayData {
	if data.DataType().ID() == arrow.DICTIONARY {
		none := array.NewSliceData(data.Dictionary(), 0, 0)
		return withDictionary(data.DataType(), data, none)
	}
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = withoutDictionaries(child)
	}
	return array.NewData(data.DataType(), data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

func withDictionary(t arrow.DataType, indices, values arrow.ArrayData) arrow.ArrayData {
	return array.NewDataWithDictionary(t, indices.Len(), indices.Buffers(), indices.NullN(), indices.Offset(), values.(*array.Data))
}

// compact gives a copy the values that it uses from the original's dictionaries and views.
func compact(copied, original arrow.ArrayData) (_ arrow.ArrayData, err error) {
	switch copied.DataType().ID() {
	case arrow.DICTIONARY:
		return compactDictionary(array.NewDictionaryData(copied), array.MakeFromData(original.Dictionary()))
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		return compactViews(copied), nil
	default:
	}
	children := make([]arrow.ArrayData, len(copied.Children()))
	for i, child := range copied.Children() {
		children[i], err = compact(child, original.Children()[i])
		if err != nil {
			return nil, err
		}
	}
	return array.NewData(copied.DataType(), copied.Len(), copied.Buffers(), children, copied.NullN(), copied.Offset()), nil
}

func compactDictionary(column *array.Dictionary, values arrow.Array) (arrow.ArrayData, error) {
	used, places := usedValues(column)
	kept, err := Take(values, used)
	if err != nil {
		return nil, err
	}
	kept, err = copyCompactly(kept)
	if err != nil {
		return nil, err
	}
	indices, err := compute.CastArray(context.Background(), places, compute.SafeCastOptions(column.Indices().DataType()))
	if err != nil {
		return nil, err
	}
	return withDictionary(column.DataType(), indices.Data(), kept.Data()), nil
}

// usedValues lists the values that a column refers to, and gives each row's place in that list.
func usedValues(column *array.Dictionary) (used []uint32, places arrow.Array) {
	placeOf := map[int]int64{}
	builder := array.NewInt64Builder(memory.DefaultAllocator)
	for row := range column.Len() {
		if column.IsNull(row) {
			builder.AppendNull()
			continue
		}
		value := column.GetValueIndex(row)
		if _, known := placeOf[value]; !known {
			placeOf[value] = int64(len(used))
			used = append(used, uint32(value))
		}
		builder.Append(placeOf[value])
	}
	return used, builder.NewArray()
}

func compactViews(data arrow.ArrayData) arrow.ArrayData {
	views := array.NewBinaryViewData(data)
	builder := array.NewBinaryViewBuilder(memory.DefaultAllocator)
	for row := range views.Len() {
		if views.IsNull(row) {
			builder.AppendNull()
		} else {
			builder.Append(views.Value(row))
		}
	}
	built := builder.NewArray().Data()
	return array.NewData(data.DataType(), built.Len(), built.Buffers(), nil, built.NullN(), 0)
}
