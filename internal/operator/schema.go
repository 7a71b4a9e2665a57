package operator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
)

// NewSchema refuses two columns of one name, unless one is a folder's. That keeps its place, out of sight.
func NewSchema(fields ...[]arrow.Field) (*arrow.Schema, error) {
	all := slices.Concat(fields...)
	for i, field := range all {
		shadows := func(other arrow.Field) bool {
			return !columns.IsOfFolder(other) && strings.EqualFold(other.Name, field.Name)
		}
		if columns.IsOfFolder(field) && slices.ContainsFunc(all, shadows) {
			all[i] = columns.OfPath(columns.Field(fmt.Sprintf("%s#folder%d", field.Name, i), field.Type))
		}
	}
	schema := arrow.NewSchema(all, nil)
	for _, name := range columns.Names(schema) {
		if len(schema.FieldIndices(name)) > 1 {
			return nil, fmt.Errorf("two columns of the result are named %q; give one another name", name)
		}
	}
	return schema, nil
}

// Extend appends columns to a record, and gives all of them the names that NewSchema did.
func Extend(record arrow.Record, to *arrow.Schema, added ...arrow.Array) arrow.Record {
	arrays := make([]arrow.Array, record.NumCols(), to.NumFields())
	for i := range arrays {
		arrays[i] = columns.Backed(record, i)
	}
	return columns.Record(columns.Names(to), append(arrays, added...), int(record.NumRows()))
}
