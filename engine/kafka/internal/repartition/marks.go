package repartition

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/operator"
)

// marks has the metadata of a stream's fields, which records do not carry, by paths of positions such as "c.2.0".
type marks map[string]map[string]string

const columnsPath, keysPath = "c", "k"

func marksOf(shape operator.Shape) marks {
	m := marks{}
	m.note(columnsPath, shape.Schema.Fields())
	if shape.Keys != nil {
		m.note(keysPath, shape.Keys.Fields())
	}
	return m
}

func (m marks) note(parent string, fields []arrow.Field) {
	for i, field := range fields {
		path := fmt.Sprint(parent, ".", i)
		if field.HasMetadata() {
			m[path] = field.Metadata.ToMap()
		}
		if nested, ok := field.Type.(arrow.NestedType); ok {
			m.note(path, nested.Fields())
		}
	}
}

func (m marks) restore(parent string, fields []arrow.Field) []arrow.Field {
	for i, field := range fields {
		path := fmt.Sprint(parent, ".", i)
		if m[path] != nil {
			fields[i].Metadata = arrow.MetadataFrom(m[path])
		}
		switch t := field.Type.(type) {
		case *arrow.StructType:
			fields[i].Type = arrow.StructOf(m.restore(path, t.Fields())...)
		case *arrow.ListType:
			fields[i].Type = arrow.ListOfField(m.restore(path, t.Fields())[0])
		case *arrow.MapType:
			entry := m.restore(path, t.Fields())[0].Type.(*arrow.StructType).Fields()
			fields[i].Type = arrow.MapOfWithMetadata(entry[0].Type, entry[0].Metadata, entry[1].Type, entry[1].Metadata)
		}
	}
	return fields
}
