package gomap

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// A detacher gives a variable its own copy of what it refers to, so that neither side sees the other's changes.
//
// It goes only where the column's writer has gone, which shows that there is no cycle, and that nobody else
// is changing the value. All else stays shared, as in an assignment.
type detacher func(variable reflect.Value)

var knownDetachers sync.Map

// detacher returns nil if an assignment is copy enough.
func (o options) detacher(t reflect.Type) detacher {
	type key struct {
		options
		reflect.Type
	}
	return remember(&knownDetachers, key{o, t}, func() detacher { return o.newDetacher(t, nil) })
}

func (o options) newDetacher(t reflect.Type, within []reflect.Type) detacher {
	if slices.Contains(within, t) {
		return func(v reflect.Value) {
			if detach := o.detacher(t); detach != nil {
				detach(v)
			}
		}
	}
	within = append(within, t)
	o = o.inside(t)
	switch kind := t.Kind(); {
	case commonDetachers[t] != nil:
		return commonDetachers[t]
	case isBytes(t):
		return sliceDetacher(t, nil)
	case kind == reflect.Pointer:
		return o.pointerDetacher(t.Elem(), within)
	case kind == reflect.Interface && t.NumMethod() == 0:
		return unlessNil(detachHeld)
	case o.isSealed(t):
		return sealedDetacher(t, within)
	case kind == reflect.Struct:
		return o.structDetacher(t, within)
	case kind == reflect.Array:
		return elementsDetacher(o.newDetacher(t.Elem(), within))
	case kind == reflect.Slice:
		return sliceDetacher(t, elementsDetacher(o.newDetacher(t.Elem(), within)))
	case kind == reflect.Map:
		return mapDetacher(t, o.newDetacher(t.Elem(), within))
	}
	return nil
}

// sealedDetacher is for a type that writes itself. It copies the exported slices and maps, and follows no pointer.
func sealedDetacher(t reflect.Type, within []reflect.Type) detacher {
	part := func(inner reflect.Type) detacher {
		if slices.Contains(within, inner) {
			return nil
		}
		return sealedDetacher(inner, append(within, inner))
	}
	switch kind := t.Kind(); {
	case hasLock(t):
	case kind == reflect.Slice:
		return sliceDetacher(t, elementsDetacher(part(t.Elem())))
	case kind == reflect.Map:
		return mapDetacher(t, part(t.Elem()))
	case kind == reflect.Struct:
		parts := make([]detacher, t.NumField())
		for f := range t.Fields() {
			if f.IsExported() {
				parts[f.Index[0]] = part(f.Type)
			}
		}
		return fieldsDetacher(parts)
	}
	return nil
}

// heldDetacher is for a type that an any holds. An error keeps its identity, by which it is recognised.
func heldDetacher(t reflect.Type) detacher {
	return remember(&knownDetachers, t, func() detacher {
		if t.Implements(reflect.TypeFor[error]()) {
			return nil
		}
		return options{inJSON: true}.detacher(t)
	})
}

func detachHeld(v reflect.Value) {
	if held := heldDetacher(v.Elem().Type()); held != nil {
		v.Set(held.copy(v.Elem()))
	}
}

// pointerDetacher takes only the written fields of a struct with a lock. A copy of the lock might be held
// for ever, and would not guard the others.
func (o options) pointerDetacher(to reflect.Type, within []reflect.Type) detacher {
	element := o.newDetacher(to, within)
	o = o.inside(to)
	switch {
	case !hasLock(to):
		return unlessNil(func(v reflect.Value) { v.Set(element.copy(v.Elem()).Addr()) })
	case o.isSealed(to):
		return nil
	}
	return unlessNil(func(v reflect.Value) {
		own := reflect.New(to)
		o.assignWritten(own.Elem(), v.Elem())
		if element != nil {
			element(own.Elem())
		}
		v.Set(own)
	})
}

func (o options) assignWritten(to, from reflect.Value) {
	t := to.Type()
	o = o.inside(t)
	switch {
	case !hasLock(t) || o.isSealed(t):
		to.Set(from)
	case t.Kind() == reflect.Array:
		for i := range t.Len() {
			o.assignWritten(to.Index(i), from.Index(i))
		}
	default:
		for i, part := range o.writtenFields(t) {
			part.assignWritten(writable(to.Field(i)), writable(from.Field(i)))
		}
	}
}

// commonDetachers spare the usual containers the cost of reflection.
var commonDetachers = map[reflect.Type]detacher{
	reflect.TypeFor[[]byte]():            cloning(slices.Clone[[]byte]),
	reflect.TypeFor[[]string]():          cloning(slices.Clone[[]string]),
	reflect.TypeFor[[]float64]():         cloning(slices.Clone[[]float64]),
	reflect.TypeFor[map[string]string](): cloning(maps.Clone[map[string]string]),
}

func cloning[T any](clone func(T) T) detacher {
	return func(v reflect.Value) {
		variable := (*T)(unsafe.Pointer(v.UnsafeAddr()))
		*variable = clone(*variable)
	}
}

// copy returns a new variable. d may be nil.
func (d detacher) copy(v reflect.Value) reflect.Value {
	variable := reflect.New(v.Type()).Elem()
	variable.Set(v)
	if d != nil {
		d(variable)
	}
	return variable
}

func unlessNil(detach detacher) detacher {
	return func(v reflect.Value) {
		if !v.IsNil() {
			detach(v)
		}
	}
}

func (o options) structDetacher(t reflect.Type, within []reflect.Type) detacher {
	parts := make([]detacher, t.NumField())
	for i, inner := range o.writtenFields(t) {
		parts[i] = inner.newDetacher(t.Field(i).Type, within)
	}
	return fieldsDetacher(parts)
}

// fieldsDetacher takes a detacher, or nil, for each field.
func fieldsDetacher(parts []detacher) detacher {
	if !slices.ContainsFunc(parts, func(d detacher) bool { return d != nil }) {
		return nil
	}
	return func(v reflect.Value) {
		for i, detach := range parts {
			if detach != nil {
				detach(writable(v.Field(i)))
			}
		}
	}
}

// writable lifts reflect's ban on an unexported field of a variable.
func writable(field reflect.Value) reflect.Value {
	if field.CanSet() {
		return field
	}
	return reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()
}

func elementsDetacher(element detacher) detacher {
	if element == nil {
		return nil
	}
	return func(v reflect.Value) {
		for i := range v.Len() {
			element(v.Index(i))
		}
	}
}

func sliceDetacher(t reflect.Type, elements detacher) detacher {
	return unlessNil(func(v reflect.Value) {
		own := reflect.MakeSlice(t, v.Len(), v.Len())
		reflect.Copy(own, v)
		v.Set(own)
		if elements != nil {
			elements(v)
		}
	})
}

func mapDetacher(t reflect.Type, item detacher) detacher {
	return unlessNil(func(v reflect.Value) {
		own := reflect.MakeMapWithSize(t, v.Len())
		key := reflect.New(t.Key()).Elem()
		value := reflect.New(t.Elem()).Elem()
		for entries := v.MapRange(); entries.Next(); {
			key.SetIterKey(entries)
			value.SetIterValue(entries)
			if item != nil {
				item(value)
			}
			own.SetMapIndex(key, value)
		}
		v.Set(own)
	})
}
