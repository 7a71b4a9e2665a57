package cells

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
)

// A Builder makes records from encoded rows.
type Builder struct {
	names    []string
	builders []*scalar.Builder
	rows     int
}

// NewBuilder returns a builder of rows that were encoded with the schema's types, or narrower ones.
func NewBuilder(schema *arrow.Schema) *Builder {
	return &Builder{names: columns.Names(schema), builders: buildersOf(schema)}
}

func buildersOf(schema *arrow.Schema) []*scalar.Builder {
	builders := make([]*scalar.Builder, schema.NumFields())
	for i := range builders {
		builders[i] = scalar.NewBuilder(schema.Field(i).Type)
	}
	return builders
}

// Append adds the row at the start of encoded, and returns what follows it. Stored bytes must have passed a Checker.
func (b *Builder) Append(encoded string) string {
	for _, builder := range b.builders {
		encoded = builder.AppendCell(encoded)
	}
	b.rows++
	return encoded
}

// Len returns the number of rows since the last NewRecord.
func (b *Builder) Len() int { return b.rows }

// NewRecord returns the rows so far, and starts a new record.
func (b *Builder) NewRecord() arrow.Record {
	arrays := make([]arrow.Array, len(b.builders))
	for i, builder := range b.builders {
		arrays[i] = builder.NewArray()
	}
	rows := b.rows
	b.rows = 0
	return columns.Record(b.names, arrays, rows)
}
