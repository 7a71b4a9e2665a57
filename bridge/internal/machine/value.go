package machine

import (
	"math"
	"unsafe"
)

// Kind is the Python type of a Value.
type Kind uint8

// The kinds. Those from KindTuple up are containers, and those from KindList up have an identity.
const (
	KindUnset Kind = iota // the zero Value, which is no Python value
	KindNone
	KindBool
	KindInt
	KindFloat
	KindStr
	KindTuple
	KindList
	KindDict
	KindInstance
)

// Value is a Python value. A container or a made string is valid until its Heap gives the memory back.
// An accessor may be used only on the kinds that it names.
type Value struct {
	data unsafe.Pointer // the bytes of a str, the items of a tuple, or an object
	bits uint64         // a number, or the length of a str or a tuple
	kind Kind
}

// object is a list, a dict or an instance.
type object struct {
	items []Value
	keys  []string // shared between objects, so never changed in place
	class *Class
	owner stamp
}

// None returns Python's None.
func None() Value { return Value{kind: KindNone} }

// Bool returns True or False.
func Bool(b bool) Value {
	var bits uint64
	if b {
		bits = 1
	}
	return Value{kind: KindBool, bits: bits}
}

// Int returns an int.
func Int(n int64) Value { return Value{kind: KindInt, bits: uint64(n)} }

// Float returns a float.
func Float(x float64) Value { return Value{kind: KindFloat, bits: math.Float64bits(x)} }

// Str returns a str that points at s, with no copy. The caller makes sure that s is valid UTF-8.
func Str(s string) Value {
	return Value{kind: KindStr, data: unsafe.Pointer(unsafe.StringData(s)), bits: uint64(len(s))}
}

func tupleOf(items []Value) Value {
	return Value{kind: KindTuple, data: unsafe.Pointer(unsafe.SliceData(items)), bits: uint64(len(items))}
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.kind }

// Bool returns the value of a bool.
func (v Value) Bool() bool { return v.bits != 0 }

// Int returns the value of an int or a bool.
func (v Value) Int() int64 { return int64(v.bits) }

// Float returns the value of a float.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Str returns the text of a str, with no copy.
func (v Value) Str() string { return unsafe.String((*byte)(v.data), int(v.bits)) }

// Items returns the members of a tuple or a list, or the values of a dict or an instance. They are for reading only.
func (v Value) Items() []Value {
	switch {
	case v.kind == KindTuple:
		return v.tuple()
	case v.kind > KindTuple:
		return v.object().items
	}
	return nil
}

// Keys returns the name of each item of a dict or an instance, for reading only. A Row without names has none.
func (v Value) Keys() []string {
	if v.kind < KindDict {
		return nil
	}
	return v.object().keys
}

// Class returns the class of an instance, and nil for any other value.
func (v Value) Class() *Class {
	if v.kind != KindInstance {
		return nil
	}
	return v.object().class
}

// Truth returns bool(v), unless that is not certain.
func (v Value) Truth() (truth, ok bool) {
	switch v.kind {
	case KindNone, KindBool, KindInt, KindStr, KindTuple:
		return v.bits != 0, true
	case KindFloat:
		return v.Float() != 0, true
	case KindList, KindDict:
		return len(v.object().items) > 0, true
	}
	items, ok := v.sequence()
	return len(items) > 0, ok
}

func (v Value) tuple() []Value  { return unsafe.Slice((*Value)(v.data), int(v.bits)) }
func (v Value) object() *object { return (*object)(v.data) }
func (v Value) isInt() bool     { return v.kind == KindInt || v.kind == KindBool }
func (v Value) isNumber() bool  { return v.kind >= KindBool && v.kind <= KindFloat }
func (v Value) isNaN() bool     { return v.kind == KindFloat && math.IsNaN(v.Float()) }

// sequence returns the items of a value that has a length and is iterated by position.
func (v Value) sequence() ([]Value, bool) {
	switch v.kind {
	case KindTuple:
		return v.tuple(), true
	case KindList:
		return v.object().items, true
	case KindInstance:
		return v.object().items, !v.object().class.hasDict()
	}
	return nil, false
}

// isTuple reports whether the value is a tuple, with names or without.
func (v Value) isTuple() bool {
	return v.kind == KindTuple || (v.kind == KindInstance && v.object().class.isTuple())
}

// asFloat returns a number as a float.
func (v Value) asFloat() float64 {
	if v.kind == KindFloat {
		return v.Float()
	}
	return float64(v.Int())
}
