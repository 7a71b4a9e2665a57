package columns

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/transom/transom/internal/column/dynamic"
)

// Common returns the type in which a column is read if two inputs give it different ones, or nil if there is
// none. Convert then changes no value, and fails for one that does not fit.
func Common(a, b arrow.DataType) arrow.DataType {
	switch {
	case arrow.TypeEqual(a, b), b.ID() == arrow.NULL:
		return a
	case a.ID() == arrow.NULL:
		return b
	case isList(a) && isList(b):
		return commonList(a.(arrow.ListLikeType), b.(arrow.ListLikeType))
	case a.ID() != b.ID():
		return commonOfKinds(a, b)
	}
	switch a := a.(type) {
	case *arrow.StructType:
		return commonStruct(a, b.(*arrow.StructType))
	case *arrow.MapType:
		return commonMap(a, b.(*arrow.MapType))
	case *arrow.TimestampType:
		if (a.TimeZone == "") != (b.(*arrow.TimestampType).TimeZone == "") {
			return nil
		}
		return &arrow.TimestampType{Unit: finer(a, b).TimeUnit(), TimeZone: a.TimeZone}
	case arrow.TemporalWithUnit:
		return finer(a, b)
	}
	return commonOfKinds(a, b)
}

func finer(a, b arrow.DataType) arrow.TemporalWithUnit {
	first := a.(arrow.TemporalWithUnit)
	second := b.(arrow.TemporalWithUnit)
	if second.TimeUnit() > first.TimeUnit() {
		return second
	}
	return first
}

func isList(t arrow.DataType) bool {
	_, ok := t.(arrow.ListLikeType)
	return ok && t.ID() != arrow.MAP
}

func commonList(a, b arrow.ListLikeType) arrow.DataType {
	element := Common(a.Elem(), b.Elem())
	if element == nil {
		return nil
	}
	return arrow.ListOf(element)
}

func commonMap(a, b *arrow.MapType) arrow.DataType {
	key := Common(a.KeyType(), b.KeyType())
	item := Common(a.ItemType(), b.ItemType())
	if key == nil || item == nil {
		return nil
	}
	return arrow.MapOf(key, item)
}

// commonStruct has the fields of both, by name.
func commonStruct(a, b *arrow.StructType) arrow.DataType {
	fields := a.Fields()
	for i, field := range fields {
		fields[i] = Field(field.Name, field.Type)
	}
	for _, field := range b.Fields() {
		at, found := a.FieldIdx(field.Name)
		if !found {
			fields = append(fields, Field(field.Name, field.Type))
			continue
		}
		fields[at].Type = Common(fields[at].Type, field.Type)
		if fields[at].Type == nil {
			return nil
		}
	}
	return arrow.StructOf(fields...)
}

func commonOfKinds(a, b arrow.DataType) arrow.DataType {
	both := func(kinds ...arrow.Type) bool {
		return slices.Contains(kinds, a.ID()) && slices.Contains(kinds, b.ID())
	}
	binary := func(t arrow.DataType) bool {
		return arrow.IsInteger(t.ID()) || t.ID() == arrow.FLOAT32 || t.ID() == arrow.FLOAT64
	}
	switch {
	case arrow.IsInteger(a.ID()) && arrow.IsInteger(b.ID()):
		return commonInteger(a, b)
	case binary(a) && binary(b):
		return arrow.PrimitiveTypes.Float64
	case both(arrow.DATE32, arrow.DATE64):
		return arrow.FixedWidthTypes.Date64
	case both(arrow.TIME32, arrow.TIME64):
		return finer(a, b)
	}
	return commonDecimal(a, b)
}

func commonInteger(a, b arrow.DataType) arrow.DataType {
	switch {
	case arrow.IsUnsignedInteger(a.ID()) == arrow.IsUnsignedInteger(b.ID()):
		if integerDigits[b.ID()] > integerDigits[a.ID()] {
			return b
		}
		return a
	case a.ID() == arrow.UINT64, b.ID() == arrow.UINT64:
		return commonDecimal(a, b)
	}
	return arrow.PrimitiveTypes.Int64
}

var integerDigits = map[arrow.Type]int32{
	arrow.INT8: 3, arrow.INT16: 5, arrow.INT32: 10, arrow.INT64: 19,
	arrow.UINT8: 3, arrow.UINT16: 5, arrow.UINT32: 10, arrow.UINT64: 20,
}

// digitsOf counts those before and after the point, if the type is an integer or a decimal.
func digitsOf(t arrow.DataType) (whole, fraction int32, ok bool) {
	if decimal, ok := t.(arrow.DecimalType); ok {
		return decimal.GetPrecision() - decimal.GetScale(), max(decimal.GetScale(), 0), true
	}
	whole, ok = integerDigits[t.ID()]
	return whole, 0, ok
}

func commonDecimal(a, b arrow.DataType) arrow.DataType {
	wholeOfA, fractionOfA, isExactA := digitsOf(a)
	wholeOfB, fractionOfB, isExactB := digitsOf(b)
	if !isExactA || !isExactB {
		return nil
	}
	scale := max(fractionOfA, fractionOfB)
	return DecimalType(max(wholeOfA, wholeOfB)+scale, scale)
}

// DecimalType returns the narrowest type that has so many digits, or nil if none has.
func DecimalType(precision, scale int32) arrow.DataType {
	const mostDigits = 76
	switch {
	case precision <= decimal128.MaxPrecision:
		return &arrow.Decimal128Type{Precision: precision, Scale: scale}
	case precision <= mostDigits:
		return &arrow.Decimal256Type{Precision: precision, Scale: scale}
	}
	return nil
}

// PlainType returns the usual type for the values of another, at any depth: one without dictionaries, runs,
// views, long offsets or extensions.
func PlainType(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return PlainType(t.ValueType)
	case *arrow.RunEndEncodedType:
		return PlainType(t.Encoded())
	case *arrow.LargeStringType, *arrow.StringViewType:
		return arrow.BinaryTypes.String
	case *arrow.LargeBinaryType, *arrow.BinaryViewType:
		return arrow.BinaryTypes.Binary
	case arrow.ExtensionType:
		if !dynamic.Is(t) {
			return PlainType(t.StorageType())
		}
	case *arrow.FixedSizeListType:
		if arrow.TypeEqual(PlainType(t.Elem()), t.Elem()) {
			return t
		}
	}
	return WithChildren(t, PlainType)
}

// WithChildren replaces the types in a struct, a map or a list, which becomes an ordinary one. It returns any other type as it is.
func WithChildren(t arrow.DataType, replace func(arrow.DataType) arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.StructType:
		fields := t.Fields()
		for i, field := range fields {
			fields[i].Type = replace(field.Type)
		}
		return arrow.StructOf(fields...)
	case *arrow.MapType:
		return arrow.MapOf(replace(t.KeyType()), replace(t.ItemType()))
	case arrow.ListLikeType:
		element := t.ElemField()
		element.Type = replace(element.Type)
		return arrow.ListOfField(element)
	}
	return t
}
