package dynamic

import (
	"bytes"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// The first bytes of the notes that may stand between a cell's JSON and its pickle.
const (
	// An identityNote goes on with JSON that is equal just for keys that are equal in Python.
	identityNote = '='
	// A fieldsNote says that the JSON does not give back the fields of the pickled value. It goes on with
	// the path from that value to the cell's own, with a dot before each name.
	fieldsNote = '@'
	// A decimalNote says that the JSON is an exact number. The pickle may be empty.
	decimalNote = '#'
)

// cutNote returns a cell's note if it is of the given kind, and what follows the note.
func cutNote(cell []byte, kind byte) (note, pickle []byte, found bool) {
	_, rest, _ := bytes.Cut(cell, []byte{0})
	if len(rest) == 0 || rest[0] != kind {
		return nil, nil, false
	}
	return bytes.Cut(rest, []byte{0})
}

// Identity returns the JSON by which a cell is compared with others as a key.
func Identity(cell []byte) []byte {
	if note, _, found := cutNote(cell, identityNote); found {
		return note[1:]
	}
	return JSON(cell)
}

// MayHaveIdentityNote is true of all bytes that hold a cell whose Identity is not its JSON, and of few others.
func MayHaveIdentityNote(cells string) bool {
	return strings.Contains(cells, "\x00"+string(identityNote))
}

// OnlyJSON returns a record whose dynamic columns have no notes or pickles.
func OnlyJSON(record arrow.Record) arrow.Record {
	arrays := slices.Clone(record.Columns())
	for i, column := range arrays {
		values, ok := column.(*Array)
		if !ok {
			continue
		}
		cells := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
		for row := range values.Len() {
			if values.IsNull(row) {
				cells.AppendNull()
			} else {
				cells.Append(values.JSON(row))
			}
		}
		arrays[i] = Wrap(cells.NewArray())
	}
	return array.NewRecord(record.Schema(), arrays, record.NumRows())
}

// AppendDecimalNote makes the cell of an exact number from its digits.
func AppendDecimalNote(digits []byte) []byte { return append(digits, 0, decimalNote, 0) }

// IsDecimal reports whether a cell is an exact number.
func IsDecimal(cell []byte) bool {
	_, _, found := cutNote(cell, decimalNote)
	return found
}

// Field returns the cell of a field, given its JSON and its path in the parent's cell.
func Field(parent []byte, path []string, text []byte) []byte {
	note, pickle, found := cutNote(parent, fieldsNote)
	if !found {
		return text
	}
	cell := slices.Grow([]byte(nil), len(text)+len(note)+len(pickle)+32)
	cell = append(append(append(cell, text...), 0), note...)
	for _, name := range path {
		cell = append(append(cell, '.'), name...)
	}
	return append(append(cell, 0), pickle...)
}

// Cell returns the whole of a cell. The caller must not change it.
func (a *Array) Cell(row int) []byte {
	return a.Storage().(*array.Binary).Value(row)
}

// Pickle returns the part of a cell that is a pickle, which may be empty.
func Pickle(cell []byte) []byte {
	for _, kind := range []byte{identityNote, fieldsNote, decimalNote} {
		if _, pickle, found := cutNote(cell, kind); found {
			return pickle
		}
	}
	_, pickle, _ := bytes.Cut(cell, []byte{0})
	return pickle
}
