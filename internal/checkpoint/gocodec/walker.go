package gocodec

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime/debug"
	"unsafe"

	"github.com/transom/transom/internal/panics"
)

var (
	errShort   = errors.New("the saved state is cut short")
	errDamaged = errors.New("the saved state is damaged")
)

// A walker visits a value either to save it or to load it, so that the two cannot disagree.
//
// It keeps a stack of its own: a linked list is as deep as it is long, and a goroutine that
// outgrows its stack ends the process.
type walker struct {
	dialect
	saving bool
	data   []byte
	err    error
	// Pointers are numbered from 1 in the order in which they are first met.
	numbers  map[any]uint64
	pointers []reflect.Value
	stack    []task
	// within holds the maps and slices that are being saved, each with the number of pointers that
	// had been met when it was entered.
	within map[container]int
	// rows is set for values that may share what they point to with their sender.
	rows    bool
	leftOut func(of reflect.Type, field int)
}

// A task is a function to call, or else the fields or elements of a value from next to end.
type task struct {
	call      func()
	of        reflect.Value
	next, end int
}

func (w *walker) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// run walks an addressable value, and survives a panic in MarshalBinary or UnmarshalBinary.
func (w *walker) run(v reflect.Value) {
	defer func() {
		if panicked := recover(); panicked != nil {
			w.fail(fmt.Errorf("%w\n%s", panics.Error(panicked), debug.Stack()))
		}
	}()
	w.visit(v)
	for len(w.stack) > 0 && w.err == nil {
		last := len(w.stack) - 1
		top := w.stack[last]
		w.stack[last].next++
		if top.next+1 >= top.end {
			w.stack = w.stack[:last]
		}
		switch {
		case top.call != nil:
			top.call()
		case top.of.Kind() == reflect.Struct:
			w.visit(w.field(top.of, top.next))
		default:
			w.visit(top.of.Index(top.next))
		}
	}
}

// later calls a function once all that is visited from now on is done.
func (w *walker) later(call func()) { w.stack = append(w.stack, task{call: call}) }

func (w *walker) visitParts(v reflect.Value, count int) {
	if count > 0 {
		w.stack = append(w.stack, task{of: v, end: count})
	}
}

// number saves x, or ignores it and returns the number that was saved.
func (w *walker) number(x uint64) uint64 {
	if w.saving {
		w.data = binary.AppendUvarint(w.data, x)
		return x
	}
	x, size := binary.Uvarint(w.data)
	if size <= 0 {
		w.fail(errShort)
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
		w.fail(errShort)
	default:
		value = w.data[:length:length]
		w.data = w.data[length:]
	}
	return value
}

func (w *walker) float(x float64) float64 { return math.Float64frombits(w.number(math.Float64bits(x))) }

// visit starts on an addressable value, and leaves its parts on the stack.
func (w *walker) visit(v reflect.Value) {
	if !v.CanSet() {
		v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
	}
	for v.Kind() == reflect.Pointer {
		if !w.enterPointer(v) {
			return
		}
		v = v.Elem()
	}
	if v.Type().PkgPath() != "" && w.codesItself(v.Type()) {
		w.walkSelfCoder(v.Addr().Interface().(selfCoder))
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		w.visitParts(v, v.NumField())
	case reflect.Array:
		w.visitElements(v)
	case reflect.Map, reflect.Slice:
		w.visitContainer(v)
	case reflect.Interface:
		w.visitInterface(v)
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		if !v.IsNil() {
			w.fail(fmt.Errorf("a %s cannot be saved", v.Type()))
		}
		w.number(0)
	default:
		w.walkScalar(v)
	}
}

func (w *walker) walkScalar(v reflect.Value) {
	if w.saving {
		w.saveScalar(v)
	} else if !w.loadScalar(v) {
		w.fail(errDamaged)
	}
}

func (w *walker) saveScalar(v reflect.Value) {
	switch {
	case v.CanInt():
		w.number(uint64(v.Int()))
	case v.CanUint():
		w.number(v.Uint())
	case v.CanFloat():
		w.float(v.Float())
	case v.CanComplex():
		w.float(real(v.Complex()))
		w.float(imag(v.Complex()))
	case v.Kind() == reflect.String:
		w.bytes([]byte(v.String()))
	case v.Bool():
		w.number(1)
	default:
		w.number(0)
	}
}

// loadScalar reports whether what was saved fits v.
func (w *walker) loadScalar(v reflect.Value) bool {
	switch {
	case v.CanInt():
		x := int64(w.number(0))
		v.SetInt(x)
		return !v.OverflowInt(x)
	case v.CanUint():
		x := w.number(0)
		v.SetUint(x)
		return !v.OverflowUint(x)
	case v.CanFloat():
		v.SetFloat(w.float(0))
	case v.CanComplex():
		v.SetComplex(complex(w.float(0), w.float(0)))
	case v.Kind() == reflect.String:
		v.SetString(string(w.bytes(nil)))
	default:
		x := w.number(0)
		v.SetBool(x == 1)
		return x <= 1
	}
	return true
}

// enterPointer reports whether v points to something that has not been met before.
func (w *walker) enterPointer(v reflect.Value) bool {
	var number uint64
	next := uint64(len(w.pointers) + 1)
	if w.saving && !v.IsNil() {
		if w.numbers == nil {
			w.numbers = map[any]uint64{}
		}
		number = cmp.Or(w.numbers[v.Interface()], next)
		w.numbers[v.Interface()] = number
	}
	number = w.number(number)
	switch {
	case number == 0:
	case number == next:
		if !w.saving {
			v.Set(reflect.New(v.Type().Elem()))
		}
		w.pointers = append(w.pointers, v.Elem().Addr())
		return true
	case number > next || w.pointers[number-1].Type().Elem() != v.Type().Elem():
		w.fail(errDamaged)
	case !w.saving:
		v.Set(w.pointers[number-1])
	}
	return false
}
