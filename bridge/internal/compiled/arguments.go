package compiled

import (
	"errors"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/bridge/internal/pickle"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/proto/workerpb"
)

var errShape = errors.New("only Python makes the value that it takes for a row")

// Arguments makes of a row what the worker's reader would give a function.
type Arguments struct {
	shaper
	reshapes bool
	places   []int
	names    []string
	cells    *cellReader
	// plain gives the shape to the columns' values. It is nil if the function takes them as they are.
	plain maker

	// These are of the current record. lacking says, for each column that some rows lack, which rows do.
	readers []columnReader
	lacking []func(row int) bool

	values []machine.Value
	absent []bool
}

func newArguments(described *workerpb.Argument, fields []arrow.Field, places []int, classes *pickle.Classes, pickles *pickle.Reader) (*Arguments, error) {
	cells, err := newCellReader(pickles)
	if err != nil {
		return nil, err
	}
	a := &Arguments{
		shaper: newShaper(described, classes, pickles), reshapes: described.GetReshapes(), places: places, names: fieldNames(fields), cells: cells,
		readers: make([]columnReader, len(places)), values: make([]machine.Value, len(places)), absent: make([]bool, len(places)),
	}
	if a.shape == workerpb.Argument_SINGLE || a.shape == workerpb.Argument_SPREAD || a.reshapes {
		return a, nil
	}
	a.plain = a.maker(a.names)
	if a.plain == nil {
		return nil, errShape
	}
	return a, nil
}

// Count returns the number of arguments that a row gives.
func (a *Arguments) Count() int {
	if a.shape == workerpb.Argument_SPREAD {
		return len(a.places)
	}
	return 1
}

// Bind chooses the record to read, with its notes. It may be nil if no row is read, or if the function has no columns.
func (a *Arguments) Bind(args arrow.Record) {
	a.lacking = nil
	if args == nil {
		clear(a.readers)
		return
	}
	for i, place := range a.places {
		a.readers[i] = a.cells.column(args.Column(place))
	}
	if a.plain == nil || !a.tellsAbsence() {
		return
	}
	_, absent := columns.CutAbsent(args)
	for i := 0; absent != nil && i < int(absent.NumCols()); i++ {
		at := slices.Index(a.names, absent.ColumnName(i))
		if at < 0 {
			continue
		}
		if a.lacking == nil {
			a.lacking = make([]func(int) bool, len(a.places))
		}
		flags, values := absent.Column(i).(*array.Boolean), args.Column(a.places[at])
		a.lacking[at] = func(row int) bool { return flags.Value(row) && columns.IsNull(values, row) }
	}
}

// Append appends a row's arguments, which it builds in the heap. They may point into the record.
// It is not ok if the row leaves.
func (a *Arguments) Append(to []machine.Value, heap *machine.Heap, row int) ([]machine.Value, bool) {
	if a.Count() == 1 {
		value, ok := a.only(heap, row)
		return append(to, value), ok
	}
	ok := readRow(heap, a.readers, row, a.values)
	return append(to, a.values...), ok
}

// only returns the argument of a function that has one.
func (a *Arguments) only(heap *machine.Heap, row int) (machine.Value, bool) {
	switch {
	case a.plain == nil && !a.reshapes:
		return a.readers[0](heap, row)
	case !readRow(heap, a.readers, row, a.values):
		return machine.Value{}, false
	case a.reshapes:
		return a.reshape(heap, a.values[0])
	}
	return a.plain(heap, a.values, a.absentIn(row))
}

// absentIn returns a flag for each column, or nil if the row lacks none.
func (a *Arguments) absentIn(row int) []bool {
	if a.lacking == nil {
		return nil
	}
	for i, lacks := range a.lacking {
		a.absent[i] = lacks != nil && lacks(row)
	}
	if !slices.Contains(a.absent, true) {
		return nil
	}
	return a.absent
}
