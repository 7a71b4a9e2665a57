package gomap

import (
	"encoding"
	"iter"
	"reflect"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
)

// isPlain reports whether columns give back every value of a type, which they can hold, just as it was.
func isPlain(t reflect.Type, within ...reflect.Type) bool {
	if ownForm(t) != asKind || slices.Contains(within, t) {
		return false
	}
	within = append(within, t)
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			if !inColumns(f) || parseOptions(f.Tag.Get("transom")) != (options{}) || !isPlain(f.Type, within...) {
				return false
			}
		}
		return true
	case reflect.Array:
		return isPlain(t.Elem(), within...)
	case reflect.Pointer:
		return t.Elem().Kind() != reflect.Pointer && isPlain(t.Elem(), within...)
	default:
		return t.Kind() != reflect.Interface && scalarTypes[t.Kind()] != nil
	}
}

// inside returns the options by which the parts of a type are written.
func (o options) inside(t reflect.Type) options {
	if o.formOf(t) == asJSON {
		return options{inJSON: true}
	}
	return o
}

// The numbers of this package write all of their fields, and change in place.
const bigPackage = "math/big"

// isSealed reports whether a type is written as one value, so that nothing is known of its parts.
func (o options) isSealed(t reflect.Type) bool {
	switch {
	case t.PkgPath() == bigPackage:
		return false
	case o.inJSON:
		return has[json.Marshaler](t) || has[json.MarshalerTo](t) || has[encoding.TextMarshaler](t) || has[encoding.TextAppender](t)
	}
	return o.formOf(t) != asKind
}

// writtenFields gives the position and the options of each of a struct's own fields that is written.
func (o options) writtenFields(t reflect.Type) iter.Seq2[int, options] {
	return func(yield func(int, options) bool) {
		for f := range t.Fields() {
			written := inColumns(f)
			inner := o
			if o.inJSON {
				written = written && f.Tag.Get("json") != "-"
			} else if !o.unwraps(t) {
				inner = parseOptions(f.Tag.Get("transom"))
			}
			if (written || f.PkgPath == bigPackage) && !yield(f.Index[0], inner) {
				return
			}
		}
	}
}

var knownLocks sync.Map

// hasLock reports whether a variable of the type has a mutex, an atomic or the like in its own memory.
func hasLock(t reflect.Type) bool {
	return remember(&knownLocks, t, func() bool {
		if t.Kind() == reflect.Array {
			return t.Len() > 0 && hasLock(t.Elem())
		}
		if t.Kind() != reflect.Struct {
			return false
		}
		for f := range t.Fields() {
			if hasLock(f.Type) {
				return true
			}
		}
		return t.PkgPath() == "sync" || t.PkgPath() == "sync/atomic"
	})
}
