// Package wire carries Arrow records between processes, as IPC streams.
package wire

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// Encode writes a record. One that is nil or has no columns is no bytes.
func Encode(record arrow.Record) ([]byte, error) {
	if record == nil || record.NumCols() == 0 {
		return nil, nil
	}
	schema := wireSchema(record.Schema())
	record, err := writable(retypeRecord(record, schema))
	if err != nil {
		return nil, fmt.Errorf("cannot encode columns: %w", err)
	}
	return write(schema, record)
}

// writable copies the columns in which Arrow's writer could meet an empty slice of bytes, which it fails on.
func writable(record arrow.Record) (_ arrow.Record, err error) {
	arrays := slices.Clone(record.Columns())
	for i, column := range arrays {
		if !mayLackBytes(column.DataType(), column.Len() == 0) {
			continue
		}
		arrays[i], err = array.Concatenate([]arrow.Array{column}, memory.DefaultAllocator)
		if err != nil {
			return nil, err
		}
	}
	return array.NewRecord(record.Schema(), arrays, record.NumRows()), nil
}

// mayLackBytes reports whether a column is, or holds, one of bytes that may have no rows.
func mayLackBytes(t arrow.DataType, mayBeEmpty bool) bool {
	nested, ok := t.(arrow.NestedType)
	if !ok {
		return mayBeEmpty && (t.ID() == arrow.BINARY || t.ID() == arrow.LARGE_BINARY)
	}
	_, isList := t.(arrow.ListLikeType)
	return slices.ContainsFunc(nested.Fields(), func(field arrow.Field) bool { return mayLackBytes(field.Type, mayBeEmpty || isList) })
}

// EncodeSchema writes a schema, which may be nil, with no record.
func EncodeSchema(schema *arrow.Schema) ([]byte, error) {
	if schema == nil || schema.NumFields() == 0 {
		return nil, nil
	}
	return write(wireSchema(schema), nil)
}

// EncodeType writes a schema of one column.
func EncodeType(t arrow.DataType) ([]byte, error) {
	return EncodeSchema(arrow.NewSchema([]arrow.Field{{Type: t}}, nil))
}

func write(schema *arrow.Schema, record arrow.Record) ([]byte, error) {
	var buffer bytes.Buffer
	writer := ipc.NewWriter(&buffer, ipc.WithSchema(schema), ipc.WithAllocator(memory.DefaultAllocator))
	var err error
	if record != nil {
		err = writer.Write(record)
	}
	if err == nil {
		err = writer.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot encode columns: %w", err)
	}
	return buffer.Bytes(), nil
}

// Decode reads a record whose columns have the layout of schema's. With no schema, it gives back the types
// that Encode was given, and the data must be trusted.
func Decode(data []byte, schema *arrow.Schema) (arrow.Record, error) {
	reader, err := ipc.NewReader(bytes.NewReader(data))
	var record arrow.Record
	if err == nil {
		record, err = reader.Read()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot decode columns: %w", err)
	}
	if schema == nil {
		schema = arrow.NewSchema(markedFields(record.Schema().Fields()), nil)
	}
	return retypeRecord(record, schema), nil
}

// DecodeType reads the type of a schema's first column.
func DecodeType(data []byte) (arrow.DataType, error) {
	reader, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return reader.Schema().Field(0).Type, nil
}

func retypeRecord(record arrow.Record, schema *arrow.Schema) arrow.Record {
	arrays := make([]arrow.Array, record.NumCols())
	for i, column := range record.Columns() {
		arrays[i] = array.MakeFromData(retype(column.Data(), schema.Field(i).Type))
	}
	return array.NewRecord(schema, arrays, record.NumRows())
}

// retype gives the same buffers another type with the same layout.
func retype(data arrow.ArrayData, t arrow.DataType) arrow.ArrayData {
	if t.ID() == arrow.DICTIONARY {
		return data
	}
	children := data.Children()
	if nested, ok := t.(arrow.NestedType); ok {
		children = make([]arrow.ArrayData, nested.NumFields())
		for i, field := range nested.Fields() {
			children[i] = retype(data.Children()[i], field.Type)
		}
	}
	return array.NewData(t, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}
