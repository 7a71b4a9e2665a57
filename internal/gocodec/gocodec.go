// Package gocodec saves Go values exactly: unexported fields, shared pointers and cycles included.
// The encoding is part of the stored format.
package gocodec

import (
	"cmp"
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"reflect"
	"strings"
	"unsafe"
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
	err := describe(&layout, reflect.TypeFor[T](), map[reflect.Type]bool{})
	if err != nil {
		err = fmt.Errorf("the type %s cannot be saved: %w; give it MarshalBinary and UnmarshalBinary methods", reflect.TypeFor[T](), err)
	}
	return Codec[T]{crc32.ChecksumIEEE([]byte(layout.String()))}, err
}

func describe(layout *strings.Builder, t reflect.Type, seen map[reflect.Type]bool) error {
	if codesItself(t) || seen[t] {
		layout.WriteString("*;")
		return nil
	}
	seen[t] = true
	defer delete(seen, t)
	layout.WriteString(t.Kind().String() + ";")
	switch t.Kind() {
	case reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer, reflect.Uintptr:
		return fmt.Errorf("it holds a %s", t)
	case reflect.Map:
		return cmp.Or(describe(layout, t.Key(), seen), describe(layout, t.Elem(), seen))
	case reflect.Array:
		fmt.Fprint(layout, t.Len())
		return describe(layout, t.Elem(), seen)
	case reflect.Pointer, reflect.Slice:
		return describe(layout, t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			layout.WriteString(field.Name + ":")
			if err := describe(layout, field.Type, seen); err != nil {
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
	w.walk(reflect.ValueOf(value).Elem())
	return w.data, w.err
}

// Load reads what Save wrote.
func (c Codec[T]) Load(data []byte) (value T, err error) {
	if len(data) < 4 || binary.LittleEndian.Uint32(data) != c.layout {
		return value, fmt.Errorf("the saved state does not have the fields of the type %s; change the type back, or start afresh", reflect.TypeFor[T]())
	}
	w := walker{data: data[4:]}
	w.walk(reflect.ValueOf(&value).Elem())
	return value, w.err
}

var errShort = errors.New("the saved state is cut short")

// A walker visits a value either to save it or to load it, so that the two cannot disagree.
type walker struct {
	saving bool
	data   []byte
	err    error
	// Pointers are numbered from 1 in the order in which they are first met.
	numbers  map[any]uint64
	pointers []reflect.Value
}

// number saves x, or ignores it and returns the number that was saved.
func (w *walker) number(x uint64) uint64 {
	if w.saving {
		w.data = binary.AppendUvarint(w.data, x)
		return x
	}
	x, size := binary.Uvarint(w.data)
	if size <= 0 {
		w.err = errShort
		return 0
	}
	w.data = w.data[size:]
	return x
}

func (w *walker) bytes(value []byte) []byte {
	length := w.number(uint64(len(value)))
	switch {
	case w.saving:
		w.data = append(w.data, value...)
	case length > uint64(len(w.data)):
		w.err = errShort
	default:
		value, w.data = w.data[:length], w.data[length:]
	}
	return value
}

func (w *walker) float(x float64) float64 { return math.Float64frombits(w.number(math.Float64bits(x))) }

// walk takes an addressable value.
func (w *walker) walk(v reflect.Value) {
	if !v.CanSet() {
		v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
	}
	if v.Type().PkgPath() != "" && codesItself(v.Type()) {
		w.walkSelfCoder(v.Addr().Interface().(selfCoder))
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			w.walk(v.Field(i))
		}
	case reflect.Pointer:
		w.walkPointer(v)
	case reflect.Map:
		w.walkMap(v)
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice {
			if length, present := w.length(v); present && !w.saving {
				v.Set(reflect.MakeSlice(v.Type(), length, length))
			}
		}
		for i := range v.Len() {
			w.walk(v.Index(i))
		}
	default:
		w.walkScalar(v)
	}
}

func (w *walker) walkScalar(v reflect.Value) {
	switch {
	case v.CanInt():
		v.SetInt(int64(w.number(uint64(v.Int()))))
	case v.CanUint():
		v.SetUint(w.number(v.Uint()))
	case v.CanFloat():
		v.SetFloat(w.float(v.Float()))
	case v.CanComplex():
		v.SetComplex(complex(w.float(real(v.Complex())), w.float(imag(v.Complex()))))
	case v.Kind() == reflect.String:
		if text := w.bytes([]byte(v.String())); !w.saving {
			v.SetString(string(text))
		}
	case v.Bool():
		w.number(1)
	default:
		v.SetBool(w.number(0) != 0)
	}
}

func (w *walker) walkSelfCoder(value selfCoder) {
	var err error
	if w.saving {
		var data []byte
		data, err = value.MarshalBinary()
		w.bytes(data)
	} else {
		err = value.UnmarshalBinary(w.bytes(nil))
	}
	w.err = cmp.Or(w.err, err)
}

// length tells a nil slice or map from an empty one.
func (w *walker) length(v reflect.Value) (length int, present bool) {
	saved := uint64(v.Len() + 1)
	if v.IsNil() {
		saved = 0
	}
	saved = w.number(saved)
	return max(0, int(saved)-1), saved > 0
}

func (w *walker) walkMap(v reflect.Value) {
	length, present := w.length(v)
	if present && !w.saving {
		v.Set(reflect.MakeMapWithSize(v.Type(), length))
	}
	entries := v.MapRange()
	for range length {
		key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if w.saving && entries.Next() {
			key.SetIterKey(entries)
			item.SetIterValue(entries)
		}
		w.walk(key)
		w.walk(item)
		if !w.saving {
			v.SetMapIndex(key, item)
		}
	}
}

func (w *walker) walkPointer(v reflect.Value) {
	var number uint64
	if w.saving && !v.IsNil() {
		if w.numbers == nil {
			w.numbers = map[any]uint64{}
		}
		number = cmp.Or(w.numbers[v.Interface()], uint64(len(w.pointers)+1))
		w.numbers[v.Interface()] = number
	}
	switch number = w.number(number); {
	case number == 0:
	case number <= uint64(len(w.pointers)):
		v.Set(w.pointers[number-1])
	default:
		if !w.saving {
			v.Set(reflect.New(v.Type().Elem()))
		}
		w.pointers = append(w.pointers, v.Elem().Addr())
		w.walk(v.Elem())
	}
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
