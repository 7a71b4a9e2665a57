package gomap

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
)

// A restorer sets a variable to the Go value that a row was made from. It reports false if that is of another type.
type restorer func(row int) bool

// Originals returns a function that gives the T that a cell was made from, or nil. The next call overwrites it.
func Originals[T any](record arrow.Record, column int) func(row int) *T {
	value := new(T)
	restore := columnRestorer(columns.Originals(record)[column], reflect.ValueOf(value).Elem())
	cells := record.Column(column)
	return func(row int) *T {
		if restore != nil && cells.IsValid(row) && restore(row) {
			return value
		}
		return nil
	}
}

// rowRestorer finds a value of the variable's type of which the record has every column. It may return nil.
func rowRestorer(originals []columns.Original, to reflect.Value) restorer {
	t := pointee(to.Type())
	if !isStruct(t) {
		return nil
	}
	for _, first := range originals {
		last := len(first.Path) - 1
		if first.Values == nil || last < 0 || first.Path[last] != 0 {
			continue
		}
		parent := columns.Original{Values: first.Values, Path: first.Path[:last]}
		if _, held := locate(parent); pointee(held.Type) == t && hasFields(originals, parent, len(fieldsOf(t))) {
			return newRestorer(parent, to)
		}
	}
	return nil
}

func hasFields(originals []columns.Original, parent columns.Original, count int) bool {
	found := make([]bool, count)
	for _, original := range originals {
		last := len(original.Path) - 1
		if original.Values == parent.Values && last >= 0 && slices.Equal(original.Path[:last], parent.Path) {
			found[original.Path[last]] = true
		}
	}
	return !slices.Contains(found, false)
}

// columnRestorer returns nil if the column was made from no value of the variable's type.
func columnRestorer(original columns.Original, to reflect.Value) restorer {
	if original.Values == nil {
		return nil
	}
	_, holder := locate(original)
	held := holder.Type
	isRow := original.Row && len(original.Path) == 0
	switch t := pointee(to.Type()); {
	case isLoose(t) && !isRow, isPlain(t) && held.Kind() != reflect.Interface:
		return nil
	case pointee(held) == t, held.Kind() == reflect.Interface:
		return newRestorer(original, to)
	}
	return nil
}

// isLoose reports whether a type is any, or a list or map of it. That asks for a column's own values,
// which are of few types, and not for those that it was made from.
func isLoose(t reflect.Type) bool {
	for t.Name() == "" && (t.Kind() == reflect.Slice || t.Kind() == reflect.Map) {
		t = t.Elem()
	}
	return t == reflect.TypeFor[any]()
}

// locate returns the way from a value to what a column holds of it, and the type and options of that.
func locate(original columns.Original) (steps [][]int, held field) {
	held.Type = original.Values.Type()
	for _, child := range original.Path {
		held = fieldsOf(pointee(held.Type))[child]
		steps = append(steps, held.Index)
	}
	return steps, held
}

func newRestorer(original columns.Original, to reflect.Value) restorer {
	steps, held := locate(original)
	var detach detacher
	if held.Type.Kind() != reflect.Interface {
		detach = held.options.detacher(to.Type())
	} else if held.Type.NumMethod() == 0 {
		detach = heldDetacher(to.Type())
	}
	return func(row int) bool {
		v := original.Values.At(row)
		for _, index := range steps {
			v = indirect(v)
			if !v.IsValid() {
				return false
			}
			v = v.FieldByIndex(index)
		}
		if !adopt(to, v) {
			return false
		}
		if detach != nil {
			detach(to)
		}
		return true
	}
}

// adopt assigns what v is or leads to, or a pointer to that.
func adopt(to, v reflect.Value) bool {
	for t := to.Type(); v.IsValid(); v = v.Elem() {
		switch {
		case v.Type() == t:
			to.Set(v)
			return true
		case t.Kind() == reflect.Pointer && v.Type() == t.Elem():
			to.Set(addressable(v).Addr())
			return true
		case v.Kind() != reflect.Pointer && v.Kind() != reflect.Interface:
			return false
		}
	}
	return false
}

// indirect follows pointers. It returns the zero Value at a nil one.
func indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	return v
}

// Omitted names a field of the record's Go values that none of its columns holds, or returns "".
func Omitted(record arrow.Record) string {
	for _, original := range columns.Originals(record) {
		if original.Values != nil {
			if name := omitted(original.Values.Type()); name != "" {
				return name
			}
		}
	}
	return ""
}

func omitted(t reflect.Type) string {
	t = pointee(t)
	if kind := t.Kind(); kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map {
		return omitted(t.Elem())
	}
	if !isStruct(t) {
		return ""
	}
	for f := range t.Fields() {
		if !inColumns(f) {
			return fmt.Sprintf("%s of %s", f.Name, t)
		}
		if parseOptions(f.Tag.Get("transom")).wanted == asKind {
			if name := omitted(f.Type); name != "" {
				return name
			}
		}
	}
	return ""
}
