package operator

import (
	"github.com/apache/arrow/go/v17/arrow"

	"fmt"
	"strings"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
)

// RowsPart names the whole rows in a Layout.
const RowsPart = "the rows"

// Identify gives each aggregate's function and arguments, by its name.
func Identify(specs []aggregate.Spec) map[string]string {
	functions := map[string]string{}
	for _, spec := range specs {
		functions[spec.Name()] = fmt.Sprintf("%s(%s)", FunctionName(spec.Function()), strings.Join(spec.Columns(), ", "))
	}
	return functions
}

// StreamKey describes the stream's key.
func StreamKey(in Lineage) Part {
	key := Part{Encoded: true}
	for i, field := range in.Keys.Fields() {
		key.Columns = append(key.Columns, Keep("", in.KeyOrigins[i], field.Type))
	}
	return key
}

// ArgumentLayout describes what each aggregate reads.
func ArgumentLayout(in Lineage, specs []aggregate.Spec) Layout {
	layout := Layout{}
	for _, spec := range specs {
		layout["the arguments of "+spec.Name()] = Arguments(in, spec.Columns())
	}
	return layout
}

// Arguments describes some columns, or with nil the whole row.
func Arguments(in Lineage, names []string) Part {
	refs, _ := columns.FindAll(in.Schema, names) // They were found when the stage opened.
	part := Part{Columns: in.Kept(refs), WholeRow: names == nil}
	if part.WholeRow {
		for i, ref := range refs {
			part.Columns[i].Name = ref.Field.Name
		}
	}
	return part
}

// StoredRows describes the columns that count of rows that are stored as they came.
func StoredRows(in Lineage, counts func(column int) bool) Part {
	part := Part{Encoded: true}
	for i, field := range in.Schema.Fields() {
		if counts(i) {
			part.Columns = append(part.Columns, Keep(field.Name, in.Origins[i], field.Type))
		}
	}
	return part
}

// WithAbsent adds a last column to the arguments if one of the functions would know which fields the rows lack.
func WithAbsent(args arrow.Record, batch flow.Batch, functions ...any) arrow.Record {
	if batch.Absent == nil || args.NumCols() == 0 || !columns.ReadsAbsence(functions...) {
		return args
	}
	return columns.NoteAbsent(args, batch.Absent)
}
