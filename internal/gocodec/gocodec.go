// Package gocodec saves Go values exactly: unexported fields, shared pointers and cycles included.
// The encoding is part of the stored format.
package gocodec

import (
	"cmp"
	"encoding"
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
}

type selfCoder interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func codesItself(t reflect.Type) bool {
	return t.Kind() != reflect.Pointer && reflect.PointerTo(t).Implements(reflect.TypeFor[selfCoder]())
}

// New fails if a T can hold something that cannot be saved.
func New[T any]() (Codec[T], error) {
	var layout strings.Builder
	err := describe(&layout, reflect.TypeFor[T](), map[reflect.Type]bool{}, false)
	if err != nil {
		err = fmt.Errorf("the type %s cannot be saved: %w; use a concrete type there, or a type of your own with MarshalBinary and UnmarshalBinary methods", reflect.TypeFor[T](), err)
	}
	return Codec[T]{crc32.ChecksumIEEE([]byte(layout.String()))}, err
}

// NewForRows is New for values that were read from columns, of which any can be saved: reading puts
// only plain values in an interface, and leaves a function or a channel nil.
func NewForRows[T any]() Codec[T] {
	var layout strings.Builder
	_ = describe(&layout, reflect.TypeFor[T](), map[reflect.Type]bool{}, true) // It refuses no row.
	return Codec[T]{crc32.ChecksumIEEE([]byte(layout.String()))}
}

func describe(layout *strings.Builder, t reflect.Type, seen map[reflect.Type]bool, rows bool) error {
	if codesItself(t) || seen[t] {
		layout.WriteString("*;")
		return nil
	}
	seen[t] = true
	defer delete(seen, t)
	layout.WriteString(t.Kind().String() + ";")
	switch t.Kind() {
	case reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer, reflect.Uintptr:
		if !rows {
			return fmt.Errorf("it holds a %s", t)
		}
	case reflect.Map:
		return cmp.Or(describe(layout, t.Key(), seen, rows), describe(layout, t.Elem(), seen, rows))
	case reflect.Array:
		fmt.Fprint(layout, t.Len())
		return describe(layout, t.Elem(), seen, rows)
	case reflect.Pointer, reflect.Slice:
		return describe(layout, t.Elem(), seen, rows)
	case reflect.Struct:
		for field := range t.Fields() {
			layout.WriteString(field.Name + ":")
			if err := describe(layout, field.Type, seen, rows); err != nil {
				return fmt.Errorf("field %s: %w", field.Name, err)
			}
		}
	default:
	}
	return nil
}

// Save returns the bytes of a value, at least one.
func (c Codec[T]) Save(value *T) ([]byte, error) {
	w := walker{saving: true, data: binary.LittleEndian.AppendUint32(make([]byte, 0, 48), c.layout)}
	w.run(reflect.ValueOf(value).Elem())
	return w.data, w.err
}

// Load reads what Save wrote.
func (c Codec[T]) Load(data []byte) (value T, err error) {
	if len(data) < 4 || binary.LittleEndian.Uint32(data) != c.layout {
		return value, fmt.Errorf("the saved state does not have the fields of the type %s; change the type back, or start afresh", reflect.TypeFor[T]())
	}
	w := walker{data: data[4:]}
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
