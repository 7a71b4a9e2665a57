package gocodec

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// field returns a struct's field, or an empty one in its place if it is not to be saved.
func (w *walker) field(of reflect.Value, position int) reflect.Value {
	v := of.Field(position)
	switch {
	case !w.saving:
		return v
	case position == 0 && isMessageState(v.Type()):
	case w.rows && mayLead(v) && handlesOf(of.Type())[position]:
		if w.leftOut != nil {
			w.leftOut(of.Type(), position)
		}
	default:
		return v
	}
	return reflect.New(v.Type()).Elem()
}

// mayLead reports whether a value refers to something. An interface does not count if what it holds can be saved.
func mayLead(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Func, reflect.Chan:
		return !v.IsNil()
	case reflect.Interface:
		return !v.IsNil() && v.Type().NumMethod() > 0 && !isSavable(v.Elem().Type())
	default:
		return false
	}
}

func isSavable(held reflect.Type) bool {
	return slices.Contains(plainTypes, held) || labelOf(held) != nil && !isLive(held, map[reflect.Type]bool{})
}

// isMessageState reports whether a type is the cache at the start of every protobuf message.
func isMessageState(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.Name() == "MessageState" && strings.HasPrefix(t.PkgPath(), "google.golang.org/protobuf/")
}

var knownHandles sync.Map

// handlesOf flags a struct's private fields that lead to something live. Others may be changing that, so it is not even read.
func handlesOf(t reflect.Type) []bool {
	if known, ok := knownHandles.Load(t); ok {
		return known.([]bool)
	}
	var handles []bool
	for field := range t.Fields() {
		omitted := field.Tag.Get("transom") == "-" || field.Tag.Get("transom") == "" && field.Tag.Get("json") == "-"
		handles = append(handles, (omitted || !field.IsExported()) && isLive(field.Type, map[reflect.Type]bool{}))
	}
	knownHandles.Store(t, handles)
	return handles
}

func isLive(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || current.codesItself(t) || isMessageState(t) {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return true
	case reflect.Interface:
		return t.NumMethod() > 0
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return isLive(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if isLive(field.Type, seen) {
				return true
			}
		}
		return t.PkgPath() == "sync"
	default:
		return false
	}
}
