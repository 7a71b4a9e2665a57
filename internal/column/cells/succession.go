package cells

import (
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
)

// computedAs has the start of the name of the type that the first release's SQL gave in place of each.
var computedAs = map[arrow.Type]string{arrow.FLOAT32: "float64", arrow.UINT64: "int64", arrow.DATE32: "timestamp[us"}

// Succeeds reports whether a computed column has the named type, or may have had it in the first release.
func Succeeds(field arrow.Field, was string) bool {
	start, changed := computedAs[field.Type.ID()]
	return changed && strings.HasPrefix(was, start) || columns.HasOrHadType(field, was)
}

// MayBeSucceeded reports whether a column that had this type in the first release may now have another.
func MayBeSucceeded(was arrow.DataType) bool {
	for _, start := range computedAs {
		if strings.HasPrefix(was.String(), start) {
			return true
		}
	}
	// The columns of Go values that have changed were, or held, bytes or int64.
	if nested, ok := was.(arrow.NestedType); ok {
		return slices.ContainsFunc(nested.Fields(), func(field arrow.Field) bool { return MayBeSucceeded(field.Type) })
	}
	return was.ID() == arrow.BINARY
}

// RenewColumn converts a column of the first release, as its stored cells would be.
func RenewColumn(column arrow.Array, to arrow.Field) (arrow.Array, error) {
	fields := []arrow.Field{to}
	schema := arrow.NewSchema(fields, nil)
	encode := Exact(column)
	checker := NewChecker(schema)
	builder := NewBuilder(schema)
	for row := range column.Len() {
		cell := Respell(fields, string(encode(nil, row)))
		if err := checker.Row(cell); err != nil {
			return nil, err
		}
		builder.Append(cell)
	}
	return builder.NewRecord().Column(0), nil
}

// Renew returns stored rows as Identity and Row would write them now. They must have passed a Checker.
func Renew(schema *arrow.Schema, rows []string) (identities, exact []string) {
	builder := NewBuilder(schema)
	for _, row := range rows {
		builder.Append(row)
	}
	record := builder.NewRecord()
	return rewritten(rows, Identity(record)), rewritten(rows, Row(record))
}

func rewritten(rows []string, encode Encoder) []string {
	all := make([]string, len(rows))
	var encoded []byte
	for i, row := range rows {
		all[i] = row
		encoded = encode(encoded[:0], i)
		if string(encoded) != row {
			all[i] = string(encoded)
		}
	}
	return all
}
