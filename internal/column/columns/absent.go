package columns

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// absentNote names the column that NoteAbsent adds.
const absentNote = "transom.absent"

// An AbsenceReader is a function that may tell a field that a row lacks from one that is null.
type AbsenceReader interface{ ReadsAbsence() bool }

// ReadsAbsence reports whether any of the functions does.
func ReadsAbsence(functions ...any) bool {
	return slices.ContainsFunc(functions, func(function any) bool {
		reader, ok := function.(AbsenceReader)
		return ok && reader.ReadsAbsence()
	})
}

// KeepAbsent returns the columns of absent that have the given names, or nil if there are none.
func KeepAbsent(absent arrow.Record, names []string) arrow.Record {
	if absent == nil {
		return nil
	}
	var kept []string
	var flags []arrow.Array
	for i, column := range absent.Columns() {
		if name := absent.ColumnName(i); slices.Contains(names, name) {
			kept = append(kept, name)
			flags = append(flags, column)
		}
	}
	if kept == nil {
		return nil
	}
	return Record(kept, flags, int(absent.NumRows()))
}

// NoteAbsent returns a record with one more column: a struct of the columns of absent, which may be nil.
func NoteAbsent(record, absent arrow.Record) arrow.Record {
	if record == nil || absent == nil {
		return record
	}
	flags := []arrow.Array{array.RecordToStructArray(absent)}
	return Join(int(record.NumRows()), record, Record([]string{absentNote}, flags, int(record.NumRows())))
}

// CutAbsent undoes NoteAbsent.
func CutAbsent(noted arrow.Record) (record, absent arrow.Record) {
	if noted == nil || noted.NumCols() == 0 {
		return noted, nil
	}
	last := int(noted.NumCols()) - 1
	if noted.ColumnName(last) != absentNote || noted.Column(last).DataType().ID() != arrow.STRUCT {
		return noted, nil
	}
	return Record(Names(noted.Schema())[:last], noted.Columns()[:last], int(noted.NumRows())), Spread(noted.Column(last))
}
