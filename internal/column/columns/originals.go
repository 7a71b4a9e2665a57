package columns

import (
	"reflect"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
)

// GoValues are the Go values that columns were made from, one for each row. Nothing changes them.
//
// They travel beside a record and are no part of its schema, so outputs, Python and checkpoints never
// see them. Whatever makes new columns leaves them behind.
type GoValues struct {
	slice reflect.Value
	// rows holds each row's position in slice. It is nil if the two have the same order.
	rows []uint32
}

// NewGoValues takes a slice.
func NewGoValues(slice reflect.Value) *GoValues { return &GoValues{slice: slice} }

// Type returns the type of the values.
func (g *GoValues) Type() reflect.Type { return g.slice.Type().Elem() }

// At returns the value of a row.
func (g *GoValues) At(row int) reflect.Value {
	if g.rows != nil {
		row = int(g.rows[row])
	}
	return g.slice.Index(row)
}

func (g *GoValues) take(rows []uint32) *GoValues {
	if g.rows == nil {
		return &GoValues{g.slice, slices.Clone(rows)}
	}
	return &GoValues{g.slice, Gather(g.rows, rows)}
}

func (g *GoValues) cut(from, to int) *GoValues {
	if g.rows == nil {
		return &GoValues{slice: g.slice.Slice(from, to)}
	}
	return &GoValues{g.slice, g.rows[from:to]}
}

// An Original says what a column was made from. The zero value says nothing.
type Original struct {
	Values *GoValues
	// Path leads from a value to the column, by the positions of nested columns.
	Path []int
	// Row is set if the value is a whole row, and not a result in one.
	Row bool
}

func (o Original) field(child int) Original {
	o.Path = append(slices.Clip(o.Path), child)
	return o
}

// A backedColumn brings its Original to Record, Spread, Take, Concatenate, Convert and Widen. Nothing else
// may be given one, and a record never hands one out.
type backedColumn struct {
	arrow.Array
	original Original
}

// Back returns a column that remembers the values it was made from, which may be nil. Its concrete type is
// no longer Arrow's, until it is in a record.
func Back(column arrow.Array, values *GoValues) arrow.Array {
	return back(column, Original{Values: values})
}

func back(column arrow.Array, original Original) arrow.Array {
	if original.Values == nil {
		return column
	}
	return &backedColumn{column, original}
}

func unback(column arrow.Array) (arrow.Array, Original) {
	if backed, ok := column.(*backedColumn); ok {
		return backed.Array, backed.original
	}
	return column, Original{}
}

// Bare undoes Back.
func Bare(column arrow.Array) arrow.Array {
	bare, _ := unback(column)
	return bare
}

// Backed returns a record's column as Back would, for use in another record.
func Backed(record arrow.Record, column int) arrow.Array {
	if originals := Originals(record); originals != nil {
		return back(record.Column(column), originals[column])
	}
	return record.Column(column)
}

// Originals says what each column was made from. It is nil if no column has Go values.
func Originals(record arrow.Record) []Original {
	if backed, ok := record.(*backedRecord); ok {
		return backed.originals
	}
	return nil
}

type backedRecord struct {
	arrow.Record
	originals []Original
}

// NewSlice keeps the values of the rows.
func (r *backedRecord) NewSlice(from, to int64) arrow.Record {
	return carryOver(r, r.Record.NewSlice(from, to), func(values *GoValues) *GoValues { return values.cut(int(from), int(to)) })
}

// carryOver gives a record the values of the one that its rows were picked from. Columns that shared theirs still do.
func carryOver(from, to arrow.Record, pick func(*GoValues) *GoValues) arrow.Record {
	originals := slices.Clone(Originals(from))
	if originals == nil {
		return to
	}
	picked := map[*GoValues]*GoValues{nil: nil}
	for i, original := range originals {
		if _, done := picked[original.Values]; !done {
			picked[original.Values] = pick(original.Values)
		}
		originals[i].Values = picked[original.Values]
	}
	return &backedRecord{to, originals}
}

// concatenateOriginals gives nothing unless every part was made from values of one type.
func concatenateOriginals(parts []arrow.Array) Original {
	_, whole := unback(parts[0])
	if whole.Values == nil {
		return Original{}
	}
	all := reflect.Zero(whole.Values.slice.Type())
	for _, part := range parts {
		_, original := unback(part)
		if original.Values == nil || original.Values.Type() != whole.Values.Type() {
			return Original{}
		}
		for row := range part.Len() {
			all = reflect.Append(all, original.Values.At(row))
		}
	}
	whole.Values = NewGoValues(all)
	return whole
}
