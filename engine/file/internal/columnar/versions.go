package columnar

import (
	"encoding/hex"
	"reflect"
	"slices"

	arrow18 "github.com/apache/arrow-go/v18/arrow"
	memory18 "github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/google/uuid"

	"github.com/transom/transom/internal/column/columns"
)

// A reading is one of the ways to give a stored column a type.
type reading int

const (
	usual reading = iota
	// former is for jobs whose checkpoints hold UUIDs, JSON, enums and intervals as bytes, Parquet's durations
	// as integers, and the inner lists of its two-level form in structs.
	former
	// far has INT96 timestamps in microseconds, since nanoseconds reach only from 1677 to 2262.
	far
)

// simpleTypes have no children, and the same name in both versions of Arrow.
var simpleTypes = []arrow.DataType{
	arrow.Null, arrow.FixedWidthTypes.Boolean,
	arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Int16, arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Int64,
	arrow.PrimitiveTypes.Uint8, arrow.PrimitiveTypes.Uint16, arrow.PrimitiveTypes.Uint32, arrow.PrimitiveTypes.Uint64,
	arrow.FixedWidthTypes.Float16, arrow.PrimitiveTypes.Float32, arrow.PrimitiveTypes.Float64,
	arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView,
	arrow.BinaryTypes.Binary, arrow.BinaryTypes.LargeBinary, arrow.BinaryTypes.BinaryView,
	arrow.FixedWidthTypes.Date32, arrow.FixedWidthTypes.Date64,
	arrow.FixedWidthTypes.MonthInterval, arrow.FixedWidthTypes.DayTimeInterval, arrow.FixedWidthTypes.MonthDayNanoInterval,
}

// typeFrom returns the type that dataFrom can give data of a v18 type. It panics for one that v17 has no match for.
func typeFrom(t arrow18.DataType, how reading) arrow.DataType {
	switch t := t.(type) {
	case arrow18.ExtensionType:
		if isUUID(t) && how != former {
			return arrow.BinaryTypes.String
		}
		return typeFrom(t.StorageType(), how)
	case *arrow18.DictionaryType:
		return &arrow.DictionaryType{IndexType: typeFrom(t.IndexType, how), ValueType: typeFrom(t.ValueType, how)}
	case *arrow18.Decimal256Type:
		return &arrow.Decimal256Type{Precision: t.Precision, Scale: t.Scale}
	case arrow18.DecimalType:
		return &arrow.Decimal128Type{Precision: t.GetPrecision(), Scale: t.GetScale()}
	case *arrow18.FixedSizeBinaryType:
		return &arrow.FixedSizeBinaryType{ByteWidth: t.ByteWidth}
	case *arrow18.TimestampType:
		return &arrow.TimestampType{Unit: arrow.TimeUnit(t.Unit), TimeZone: t.TimeZone}
	case *arrow18.DurationType:
		return &arrow.DurationType{Unit: arrow.TimeUnit(t.Unit)}
	case *arrow18.Time32Type:
		return &arrow.Time32Type{Unit: arrow.TimeUnit(t.Unit)}
	case *arrow18.Time64Type:
		return &arrow.Time64Type{Unit: arrow.TimeUnit(t.Unit)}
	case arrow18.NestedType:
		return nestedTypeFrom(t, how)
	}
	at := slices.IndexFunc(simpleTypes, func(simple arrow.DataType) bool { return simple.Name() == t.Name() })
	if at < 0 {
		panic("the type " + t.String())
	}
	return simpleTypes[at]
}

func isUUID(t arrow18.DataType) bool {
	extension, ok := t.(arrow18.ExtensionType)
	return ok && extension.ExtensionName() == "arrow.uuid"
}

func nestedTypeFrom(t arrow18.NestedType, how reading) arrow.DataType {
	fields := make([]arrow.Field, t.NumFields())
	for i, field := range t.Fields() {
		fields[i] = arrow.Field{Name: field.Name, Type: typeFrom(field.Type, how), Nullable: field.Nullable}
	}
	switch t := t.(type) {
	case *arrow18.ListType:
		return arrow.ListOfField(fields[0])
	case *arrow18.LargeListType:
		return arrow.LargeListOfField(fields[0])
	case *arrow18.ListViewType:
		return arrow.ListViewOfField(fields[0])
	case *arrow18.LargeListViewType:
		return arrow.LargeListViewOfField(fields[0])
	case *arrow18.FixedSizeListType:
		return arrow.FixedSizeListOfField(t.Len(), fields[0])
	case *arrow18.MapType:
		return arrow.MapOf(typeFrom(t.KeyType(), how), typeFrom(t.ItemType(), how))
	case *arrow18.RunEndEncodedType:
		return arrow.RunEndEncodedOf(fields[0].Type, fields[1].Type)
	case arrow18.UnionType:
		return arrow.UnionOf(arrow.UnionMode(t.Mode()), fields, t.TypeCodes())
	}
	return arrow.StructOf(fields...)
}

func bufferFrom(buffer *memory18.Buffer) *memory.Buffer {
	if buffer == nil || buffer.Len() == 0 {
		return nil
	}
	return memory.NewBufferBytes(buffer.Bytes())
}

// dataFrom wraps v18 data in Go memory as a type that typeFrom gave. The result outlasts a release of the data.
func dataFrom(data arrow18.ArrayData, to arrow.DataType) *array.Data {
	buffers := make([]*memory.Buffer, len(data.Buffers()))
	for i, buffer := range data.Buffers() {
		buffers[i] = bufferFrom(buffer)
	}
	stored := data.DataType()
	if extension, ok := stored.(arrow18.ExtensionType); ok {
		stored = extension.StorageType()
	}
	switch {
	case to.ID() == arrow.DICTIONARY:
		values := dataFrom(data.Dictionary(), to.(*arrow.DictionaryType).ValueType)
		return array.NewDataWithDictionary(to, data.Len(), buffers, data.NullN(), data.Offset(), values)
	case data.Len() == 0 && len(data.Children()) == 0:
		return array.NewBuilder(memory.DefaultAllocator, to).NewArray().Data().(*array.Data)
	case stored.ID() == arrow18.DECIMAL32:
		buffers[1] = widenDecimals(arrow.Int32Traits.CastFromBytes(buffers[1].Bytes()), to)
	case stored.ID() == arrow18.DECIMAL64:
		buffers[1] = widenDecimals(arrow.Int64Traits.CastFromBytes(buffers[1].Bytes()), to)
	case stored.ID() == arrow18.FIXED_SIZE_BINARY && to.ID() == arrow.STRING:
		buffers = spellUUIDs(buffers)
	}
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = dataFrom(child, to.(arrow.NestedType).Fields()[i].Type)
	}
	return array.NewData(to, data.Len(), buffers, children, data.NullN(), data.Offset())
}

// widenDecimals returns unscaled values in the width of a decimal type.
func widenDecimals[T int32 | int64](values []T, to arrow.DataType) *memory.Buffer {
	width := to.(arrow.FixedWidthDataType).Bytes() / arrow.Int64SizeBytes
	words := make([]int64, len(values)*width)
	for i, value := range values {
		words[i*width] = int64(value)
		for word := 1; word < width; word++ {
			words[i*width+word] = int64(value) >> 63
		}
	}
	return memory.NewBufferBytes(arrow.Int64Traits.CastToBytes(words))
}

const uuidBytes = 16

// markUUIDs lets a Go function take the bytes of a column whose UUIDs are read as text.
func markUUIDs(field arrow.Field) arrow.Field {
	return columns.MarkBytesType(field, reflect.TypeFor[uuid.UUID]())
}

// spellUUIDs turns the buffers of a column of bytes into those of a column of text.
func spellUUIDs(buffers []*memory.Buffer) []*memory.Buffer {
	const uuidLetters = 36
	values := buffers[1].Bytes()
	ends := make([]int32, len(values)/uuidBytes+1)
	letters := make([]byte, 0, len(values)/uuidBytes*uuidLetters)
	for row := 1; row < len(ends); row++ {
		for i, part := range [...]int{4, 2, 2, 2, 6} {
			if i > 0 {
				letters = append(letters, '-')
			}
			letters = hex.AppendEncode(letters, values[:part])
			values = values[part:]
		}
		ends[row] = int32(len(letters))
	}
	return []*memory.Buffer{buffers[0], memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(ends)), memory.NewBufferBytes(letters)}
}
