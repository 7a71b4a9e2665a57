package compiled

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/bridge/internal/pickle"
)

// wholeFloats is the size up to which every integer is a float.
const wholeFloats = 1 << 53

// fitScalar converts a value that is not None as the worker's fitter would for a type that is not nested. It is not ok
// if the value does not fit, or could be rounded to become a Python float.
func fitScalar(v machine.Value, to arrow.Type) (machine.Value, bool) {
	isInt := v.Kind() == machine.KindInt || v.Kind() == machine.KindBool
	isFloat := v.Kind() == machine.KindFloat
	switch {
	case to == arrow.STRING:
		return v, v.Kind() == machine.KindStr
	case to == arrow.BOOL:
		return v, v.Kind() == machine.KindBool
	case arrow.IsFloating(to) && isInt:
		return machine.Float(float64(v.Int())), -wholeFloats <= v.Int() && v.Int() <= wholeFloats
	case arrow.IsFloating(to):
		return v, isFloat
	case isFloat:
		return machine.Int(int64(v.Float())), v.Float() == math.Trunc(v.Float()) && math.Abs(v.Float()) < 1<<63
	}
	return machine.Int(v.Int()), isInt
}

// fit appends a value as the worker's fitter would. If it is not ok, the buffer may hold a part of it.
func (b *buffer) fit(v machine.Value) (ok bool) {
	if v.Kind() == machine.KindNone {
		b.appendNull()
		return true
	}
	switch b.id {
	case arrow.STRUCT:
		ok = b.fitStruct(v)
	case arrow.LIST:
		ok = isSequence(v) && !slices.ContainsFunc(v.Items(), func(member machine.Value) bool { return !b.children[0].fit(member) })
	case arrow.MAP:
		ok = v.Kind() == machine.KindDict && b.children[0].fitEntries(v)
	case arrow.EXTENSION:
		b.data, ok = machine.AppendJSON(b.data, v)
	default:
		v, ok = fitScalar(v, b.id)
		ok = ok && b.appendScalar(v)
	}
	b.endRow()
	return ok && len(b.data) <= maxColumnBytes
}

func (b *buffer) appendScalar(v machine.Value) bool {
	switch b.id {
	case arrow.STRING:
		b.data = append(b.data, v.Str()...)
		return true
	case arrow.FLOAT64:
		b.data = binary.LittleEndian.AppendUint64(b.data, math.Float64bits(v.Float()))
		return true
	case arrow.FLOAT32:
		b.data = binary.LittleEndian.AppendUint32(b.data, math.Float32bits(float32(v.Float())))
		return math.Abs(v.Float()) <= math.MaxFloat32
	}
	n, spare := v.Int(), 64-8*b.width
	b.data = binary.LittleEndian.AppendUint64(b.data, uint64(n))[:len(b.data)+b.width]
	if arrow.IsUnsignedInteger(b.id) {
		return n >= 0 && uint64(n)<<spare>>spare == uint64(n)
	}
	return n<<spare>>spare == n
}

// isSequence reports whether a value is a tuple, a list or a Row.
func isSequence(v machine.Value) bool {
	return isTuple(v) || v.Kind() == machine.KindList || isOf(v, machine.ClassRow)
}

func (b *buffer) fitEntries(dict machine.Value) bool {
	for i, key := range dict.Keys() {
		if !b.children[0].fit(machine.Str(key)) || !b.children[1].fit(dict.Items()[i]) {
			return false
		}
		b.endRow()
	}
	return true
}

func (b *buffer) fitStruct(v machine.Value) bool {
	if v.Kind() < machine.KindTuple {
		return false
	}
	fields, keys, items := b.dataType.(*arrow.StructType), v.Keys(), v.Items()
	isByName := !isSequence(v) || isOf(v, machine.ClassRow) && hasJustTheFields(keys, fields)
	if !isByName && len(items) != len(b.children) {
		return false
	}
	for i, child := range b.children {
		place := i
		if isByName {
			place, _ = findName(keys, fields.Field(i).Name, "_")
		}
		if place < 0 || !child.fit(items[place]) {
			return false
		}
	}
	return true
}

func hasJustTheFields(names []string, fields *arrow.StructType) bool {
	isField := func(name string) bool { return len(fields.FieldIndices(name)) > 0 }
	if slices.ContainsFunc(names, func(name string) bool { return !isField(name) }) {
		return false
	}
	if len(names) == fields.NumFields() && !pickle.HasRepeats(names) {
		return true
	}
	return !slices.ContainsFunc(fields.Fields(), func(field arrow.Field) bool { return !slices.Contains(names, field.Name) })
}
