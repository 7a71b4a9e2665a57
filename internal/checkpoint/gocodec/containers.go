package gocodec

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"
)

// A value whose first trustedBytes hold it all is spared the search for cycles.
const trustedBytes = 1 << 16

// A container identifies a map or a slice.
type container struct {
	of     reflect.Type
	start  unsafe.Pointer
	length int
}

func (w *walker) visitContainer(v reflect.Value) {
	if w.saving && len(w.data) > trustedBytes && v.Len() > 0 && !Flat(v.Type().Elem()) {
		w.enterContainer(v)
	}
	length, present := w.length(v)
	switch {
	case !present:
	case v.Kind() == reflect.Map:
		w.visitEntries(v, length)
	default:
		if !w.saving {
			v.Set(reflect.MakeSlice(v.Type(), length, length))
		}
		w.visitElements(v)
	}
}

// enterContainer fails on a cycle with no pointer in it, which comes back having met no new pointer.
// Any other ends at a pointer's number.
func (w *walker) enterContainer(v reflect.Value) {
	this := container{v.Type(), v.UnsafePointer(), v.Len()}
	if pointers, inside := w.within[this]; inside && pointers == len(w.pointers) {
		w.fail(fmt.Errorf("a %s that contains itself cannot be saved; let it hold a pointer to itself instead", v.Type()))
	}
	if w.within == nil {
		w.within = map[container]int{}
	}
	w.within[this] = len(w.pointers)
	w.later(func() { delete(w.within, this) })
}

// length tells a nil slice or map from an empty one.
func (w *walker) length(v reflect.Value) (length int, present bool) {
	saved := uint64(v.Len() + 1)
	if v.IsNil() {
		saved = 0
	}
	saved = w.number(saved)
	if saved == 0 {
		return 0, false
	}
	if !w.saving && saved-1 > uint64(w.mostElements(v.Type(), len(w.data))) {
		w.fail(errShort)
		return 0, false
	}
	return int(saved - 1), true
}

// mostElements returns how long a map or a slice can be that was saved in so many bytes.
func (d dialect) mostElements(t reflect.Type, bytes int) int {
	each := d.leastBytes(t.Elem())
	if t.Kind() == reflect.Map {
		each += d.leastBytes(t.Key())
	}
	switch {
	case each > 0:
		return bytes / each
	case t.Kind() == reflect.Map:
		return 1
	default: // Its elements take no memory either.
		return math.MaxInt
	}
}

// leastBytes returns the fewest bytes in which a value of a type is saved.
func (d dialect) leastBytes(t reflect.Type) (bytes int) {
	switch {
	case t.Kind() != reflect.Struct && t.Kind() != reflect.Array, t.PkgPath() != "" && d.codesItself(t):
		return 1
	case t.Kind() == reflect.Array:
		return t.Len() * d.leastBytes(t.Elem())
	}
	for i := range t.NumField() {
		bytes += d.leastBytes(t.Field(i).Type)
	}
	return bytes
}

func (w *walker) visitElements(v reflect.Value) {
	if element := v.Type().Elem(); element.Size() > 0 || w.leastBytes(element) > 0 {
		w.visitParts(v, v.Len())
	}
}

func (w *walker) visitEntries(v reflect.Value, length int) {
	if !w.saving {
		v.Set(reflect.MakeMapWithSize(v.Type(), length))
	}
	entries := v.MapRange()
	key := reflect.New(v.Type().Key()).Elem()
	item := reflect.New(v.Type().Elem()).Elem()
	var visitKey, visitItem, finish func()
	visitKey = func() {
		if length == 0 {
			return
		}
		length--
		if w.saving && entries.Next() {
			key.SetIterKey(entries)
			item.SetIterValue(entries)
		}
		w.later(visitItem)
		w.visit(key)
	}
	visitItem = func() {
		w.later(finish)
		w.visit(item)
	}
	finish = func() {
		if !w.saving {
			v.SetMapIndex(key, item)
			key.SetZero()
			item.SetZero()
		}
		visitKey()
	}
	w.later(visitKey)
}
