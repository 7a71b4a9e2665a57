// Package columnar reads and writes Parquet and Arrow IPC.
//
// Files are decoded by arrow-go v18, and its buffers are wrapped as the v17 arrays that the engine uses.
// Neither version's pqarrow may be imported: each links Flight, and a program with both panics as it starts.
package columnar

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
)

// A Reader gives the records of a file. Its methods may panic on a damaged one: see Guard.
type Reader interface {
	// Schema has the types that Plain gives the records.
	Schema() *arrow.Schema
	// Skip comes before Read. It passes over the whole row groups or records among the first rows, without reading them.
	Skip(rows int64) (Skipped, error)
	// Read returns io.EOF after the last record. Columns that are not needed may be nulls.
	Read(needed []bool) (arrow.Record, error)
	// Ended may report that the last record has been read, so that the reader can be dropped early.
	Ended() bool
}

// Skipped is what a Reader has passed over.
type Skipped struct{ Rows, Bytes int64 }

// Plain copies the needed columns of part of a Reader's record, in the types of its schema. The others become nulls.
func Plain(part arrow.Record, schema *arrow.Schema, needed []bool) (arrow.Record, error) {
	arrays := make([]arrow.Array, part.NumCols())
	for i, column := range part.Columns() {
		if !needed[i] {
			arrays[i] = columns.Nulls(arrow.Null, column.Len())
			continue
		}
		plain, err := columns.Convert(column, schema.Field(i).Type)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", part.ColumnName(i), err)
		}
		arrays[i] = plain
	}
	return columns.AdoptRecord(columns.Record(columns.Names(schema), arrays, int(part.NumRows())), needed)
}

// Known names the types in which columns have been read before, by this run or by one that it resumes.
// A column is read so again if it can be, since state and results hold its values in that form.
type Known map[string]string

// TypesOf makes a file be read again as it was.
func TypesOf(schema *arrow.Schema) Known {
	known := Known{}
	for _, field := range schema.Fields() {
		known[field.Name] = field.Type.String()
	}
	return known
}

func (k Known) has(column string, t arrow.DataType) bool {
	name, ok := k[column]
	return ok && columns.IsNamed(t, name)
}

// Guard turns the panics with which Arrow meets damaged files into errors.
func Guard(work func() error) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("the file is damaged, or uses a feature that cannot be read: %v", panicked)
		}
	}()
	return work()
}
