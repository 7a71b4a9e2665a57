package gocodec

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"
)

// plainTypes are those that an interface may hold, after nil. Their order is part of the stored format.
var plainTypes = []reflect.Type{
	nil, reflect.TypeFor[bool](), reflect.TypeFor[int64](), reflect.TypeFor[float64](), reflect.TypeFor[string](),
	reflect.TypeFor[[]byte](), reflect.TypeFor[time.Time](), reflect.TypeFor[time.Duration](), reflect.TypeFor[json.Number](),
	reflect.TypeFor[[]any](), reflect.TypeFor[map[string]any](), reflect.TypeFor[int](), reflect.TypeFor[[]string](),
	reflect.TypeFor[map[string]string](), reflect.TypeFor[map[string]int](), reflect.TypeFor[map[string]int64](),
	reflect.TypeFor[map[string]float64](), reflect.TypeFor[map[string]bool](), reflect.TypeFor[json.RawMessage](),
}

// registered stands for a type that package gob knows by name. Its label follows.
const registered = 127

func (w *walker) visitInterface(v reflect.Value) {
	var held reflect.Value
	if w.saving {
		held = w.saveHeldType(v)
	} else {
		held = w.loadHeldType(v)
	}
	if held.IsValid() {
		w.visit(held)
	}
}

// saveHeldType returns a variable with what the interface holds, or the zero Value.
func (w *walker) saveHeldType(v reflect.Value) reflect.Value {
	t := reflect.TypeOf(v.Interface())
	if number := slices.Index(plainTypes, t); number >= 0 {
		w.number(uint64(number))
	} else if label := labelOf(t); label != nil {
		w.number(registered)
		w.bytes(label)
	} else {
		w.fail(fmt.Errorf("a %s in an interface cannot be saved unless gob.Register has been given that type", t))
		return reflect.Value{}
	}
	if t == nil {
		return reflect.Value{}
	}
	variable := reflect.New(t).Elem()
	variable.Set(v.Elem())
	return variable
}

// loadHeldType returns a variable that goes into the interface once it is loaded, or the zero Value.
func (w *walker) loadHeldType(v reflect.Value) reflect.Value {
	var t reflect.Type
	switch number := w.number(0); {
	case number == 0:
		return reflect.Value{}
	case number < uint64(len(plainTypes)):
		t = plainTypes[number]
	case number == registered:
		var err error
		if t, err = labelled(w.bytes(nil)); err != nil {
			w.fail(err)
		}
	}
	if t == nil || !t.AssignableTo(v.Type()) {
		w.fail(errDamaged)
		return reflect.Value{}
	}
	variable := reflect.New(t).Elem()
	w.later(func() { v.Set(variable) })
	return variable
}

// A label names a type in another process. Only package gob can find a type by its name, so it gets an
// empty value to carry.
type label struct {
	Empty  any
	Layout uint32
}

var labels, labelledTypes sync.Map

// labelOf returns nil if the type is not registered.
func labelOf(t reflect.Type) []byte {
	if known, ok := labels.Load(t); ok {
		return known.([]byte)
	}
	empty := reflect.Zero(t)
	if t.Kind() == reflect.Pointer {
		empty = reflect.New(t.Elem())
	}
	var encoded bytes.Buffer
	var saved []byte
	if gob.NewEncoder(&encoded).Encode(label{empty.Interface(), rowLayout(t)}) == nil {
		// gob takes a type and a pointer to it for the same, and gives back the one that was registered.
		if back, _ := labelled(encoded.Bytes()); back == t {
			saved = encoded.Bytes()
		}
	}
	labels.Store(t, saved)
	return saved
}

func labelled(saved []byte) (reflect.Type, error) {
	if known, ok := labelledTypes.Load(string(saved)); ok {
		return known.(reflect.Type), nil
	}
	var l label
	if err := gob.NewDecoder(bytes.NewReader(saved)).Decode(&l); err != nil || l.Empty == nil {
		return nil, fmt.Errorf("the saved state has a value in an interface whose type is unknown (%v); pass that type to gob.Register", err) //nolint:errorlint // It may be nil.
	}
	t := reflect.TypeOf(l.Empty)
	if l.Layout != rowLayout(t) {
		return nil, errChanged(t)
	}
	labelledTypes.Store(string(saved), t)
	return t, nil
}
