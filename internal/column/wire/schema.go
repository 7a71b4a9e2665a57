package wire

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/dynamic"
)

var dynamicMark = arrow.NewMetadata([]string{"transom"}, []string{"dynamic"})

// itemsMark is on a map whose items are dynamic, since Arrow's reader drops the mark on the items themselves.
var itemsMark = arrow.NewMetadata([]string{"transom.items"}, []string{"dynamic"})

func wireSchema(schema *arrow.Schema) *arrow.Schema {
	return arrow.NewSchema(wireFields(schema.Fields()), nil)
}

func wireFields(fields []arrow.Field) []arrow.Field {
	wire := make([]arrow.Field, len(fields))
	for i, field := range fields {
		wire[i] = wireField(field)
	}
	return wire
}

// wireField replaces extension types with their storage, and marks the fields that were dynamic.
// All other metadata is dropped: the worker unpickles marked cells, so a mark must never come from
// an input file.
func wireField(field arrow.Field) arrow.Field {
	wire := arrow.Field{Name: field.Name, Type: wireType(field.Type), Nullable: true}
	if dynamic.Is(field.Type) {
		wire.Metadata = dynamicMark
	}
	if t, ok := field.Type.(*arrow.MapType); ok && dynamic.Is(t.ItemType()) {
		wire.Metadata = itemsMark
	}
	return wire
}

func wireType(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return wireType(t.StorageType())
	case *arrow.StructType:
		return arrow.StructOf(wireFields(t.Fields())...)
	case *arrow.MapType:
		key := wireField(t.KeyField())
		item := wireField(t.ItemField())
		return arrow.MapOfWithMetadata(key.Type, key.Metadata, item.Type, item.Metadata)
	case *arrow.ListType:
		return arrow.ListOfField(wireField(t.ElemField()))
	case *arrow.LargeListType:
		return arrow.LargeListOfField(wireField(t.ElemField()))
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(t.Len(), wireField(t.ElemField()))
	default:
		// The worker looks for marks only inside the types above.
		return t
	}
}

// markedFields is the reverse of wireFields, for data that Transom itself has written.
func markedFields(fields []arrow.Field) []arrow.Field {
	for i, field := range fields {
		fields[i] = markedField(field)
	}
	return fields
}

func markedField(wire arrow.Field) arrow.Field {
	field := arrow.Field{Name: wire.Name, Type: wire.Type, Nullable: true}
	switch t := wire.Type.(type) {
	case *arrow.BinaryType:
		if wire.Metadata.Equal(dynamicMark) {
			field.Type = dynamic.Type
		}
	case *arrow.StructType:
		field.Type = arrow.StructOf(markedFields(t.Fields())...)
	case *arrow.MapType:
		items := t.ItemField()
		if wire.Metadata.Equal(itemsMark) {
			items.Metadata = dynamicMark
		}
		field.Type = arrow.MapOf(markedField(t.KeyField()).Type, markedField(items).Type)
	case *arrow.ListType:
		field.Type = arrow.ListOfField(markedField(t.ElemField()))
	}
	return field
}
