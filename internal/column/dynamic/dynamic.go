// Package dynamic is the Arrow type of values whose type nobody declared.
//
// A cell is JSON text. Between Python functions, a NUL byte and a pickle of the same value may
// follow it, so that a tuple or an object arrives as it left. Only Python reads that part, and only
// a worker may write it. A note and another NUL may come before the pickle.
// NaN and the infinities are spelt NaN, Infinity and -Infinity, in quotes.
package dynamic

import (
	"bytes"
	"errors"
	"reflect"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// Type is the one instance of the dynamic type.
var Type arrow.ExtensionType = &dataType{arrow.ExtensionBase{Storage: arrow.BinaryTypes.Binary}}

// Is reports whether t is the dynamic type.
func Is(t arrow.DataType) bool {
	_, ok := t.(*dataType)
	return ok
}

// Array is a column of dynamic values.
type Array struct{ array.ExtensionArrayBase }

// Wrap gives a binary column of cells the dynamic type.
func Wrap(cells arrow.Array) arrow.Array {
	return array.NewExtensionArrayWithStorage(Type, cells)
}

// JSON returns the JSON text of a cell that is not null. The caller must not change it.
func (a *Array) JSON(row int) []byte {
	return JSON(a.Storage().(*array.Binary).Value(row))
}

// JSON returns the part of a cell that is JSON text.
func JSON(cell []byte) []byte {
	text, _, _ := bytes.Cut(cell, []byte{0})
	return text
}

// ValueStr returns the JSON text of a cell.
func (a *Array) ValueStr(row int) string {
	if a.IsNull(row) {
		return array.NullValueStr
	}
	return string(a.JSON(row))
}

type dataType struct{ arrow.ExtensionBase }

func (*dataType) ArrayType() reflect.Type { return reflect.TypeFor[Array]() }
func (*dataType) ExtensionName() string   { return "transom.dynamic" }
func (*dataType) String() string          { return "dynamic" }
func (*dataType) Serialize() string       { return "" }

func (*dataType) ExtensionEquals(other arrow.ExtensionType) bool { return Is(other) }

// Deserialize always fails, and the type is not registered with Arrow: a file that claimed this
// type could otherwise hand a pickle to a worker.
func (*dataType) Deserialize(arrow.DataType, string) (arrow.ExtensionType, error) {
	return nil, errors.New("dynamic columns cannot be read from Arrow data")
}
