// Package gocodec saves Go values exactly: unexported fields, shared pointers and cycles included.
// The encoding is part of the stored format.
package gocodec

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"reflect"
	"strings"
)

// A Codec saves and loads values of one type.
type Codec[T any] struct {
	// layout sums up the type's fields, so that bytes are never read as a type that has changed.
	layout uint32
	// firstLayout is that of the first dialect.
	firstLayout uint32
	rows        bool
	// LeftOut, if not nil, hears of each private field of a row that is saved as nil because it leads to something live.
	LeftOut func(of reflect.Type, field int)
}

// New fails if a T can hold something that cannot be saved.
func New[T any]() (Codec[T], error) {
	t := reflect.TypeFor[T]()
	// What a struct's embedded methods used to leave out is judged by its value, as in a row.
	firstLayout, err := first.layout(t, false)
	if err != nil {
		err = fmt.Errorf("the type %s cannot be saved: %w; use a concrete type there, or a type of your own with MarshalBinary and UnmarshalBinary methods", t, err)
	}
	return Codec[T]{layout: rowLayout(t), firstLayout: firstLayout}, err
}

// NewForRows is New for rows, whose interfaces, functions and channels are judged by what they hold.
func NewForRows[T any]() Codec[T] {
	t := reflect.TypeFor[T]()
	firstLayout, _ := first.layout(t, true) // It refuses no row.
	return Codec[T]{layout: rowLayout(t), firstLayout: firstLayout, rows: true}
}

func rowLayout(t reflect.Type) uint32 {
	layout, _ := current.layout(t, true) // It refuses no row.
	return layout
}

func (d dialect) layout(t reflect.Type, rows bool) (uint32, error) {
	var layout strings.Builder
	err := d.describe(&layout, t, map[reflect.Type]bool{}, rows)
	return crc32.ChecksumIEEE([]byte(layout.String())), err
}

func (d dialect) describe(layout *strings.Builder, t reflect.Type, seen map[reflect.Type]bool, rows bool) error {
	if d.codesItself(t) || seen[t] {
		layout.WriteString("*;")
		return nil
	}
	rows = rows || isMessageState(t)
	seen[t] = true
	defer delete(seen, t)
	layout.WriteString(t.Kind().String() + ";")
	switch t.Kind() {
	case reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer, reflect.Uintptr:
		if !rows {
			return fmt.Errorf("it holds a %s", t)
		}
	case reflect.Map:
		return cmp.Or(d.describe(layout, t.Key(), seen, rows), d.describe(layout, t.Elem(), seen, rows))
	case reflect.Array:
		fmt.Fprint(layout, t.Len())
		return d.describe(layout, t.Elem(), seen, rows)
	case reflect.Pointer, reflect.Slice:
		return d.describe(layout, t.Elem(), seen, rows)
	case reflect.Struct:
		for field := range t.Fields() {
			layout.WriteString(field.Name + ":")
			if err := d.describe(layout, field.Type, seen, rows); err != nil {
				return fmt.Errorf("field %s: %w", field.Name, err)
			}
		}
	default:
	}
	return nil
}

// Save returns the bytes of a value, at least one.
func (c Codec[T]) Save(value *T) ([]byte, error) {
	w := walker{saving: true, rows: c.rows, leftOut: c.LeftOut, data: binary.LittleEndian.AppendUint32(make([]byte, 0, 48), c.layout)}
	w.run(reflect.ValueOf(value).Elem())
	return w.data, w.err
}

func errChanged(t reflect.Type) error {
	return fmt.Errorf("the saved state does not have the fields of the type %s; change the type back, or start afresh", t)
}

// Load reads what Save wrote.
func (c Codec[T]) Load(data []byte) (value T, err error) {
	var w walker
	switch {
	case len(data) >= 4 && binary.LittleEndian.Uint32(data) == c.layout:
	case len(data) >= 4 && binary.LittleEndian.Uint32(data) == c.firstLayout:
		w.dialect = first
	default:
		return value, errChanged(reflect.TypeFor[T]())
	}
	w.data = data[4:]
	w.run(reflect.ValueOf(&value).Elem())
	if len(w.data) > 0 {
		w.fail(errDamaged)
	}
	return value, w.err
}

// Flat reports whether assignment makes a full copy of a value of type t.
func Flat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if !Flat(field.Type) {
				return false
			}
		}
		return true
	case reflect.Array:
		return Flat(t.Elem())
	default:
		return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
	}
}
