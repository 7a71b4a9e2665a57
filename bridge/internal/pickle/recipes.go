package pickle

import (
	"slices"

	"github.com/transom/transom/bridge/internal/machine"
)

// A role says what an item of the stack is.
type role uint8

const (
	plain role = iota
	// These are globals.
	userClass
	rowMaker
	columnsMaker
	rowKindClass
	attributeGetter
	// insertName is (RowKind, "INSERT"), and insert is RowKind.INSERT.
	insertName
	insert
	// rowParts is a Row's names and values, followed by insert.
	rowParts
	// blank is an object that is yet to get its attributes.
	blank
)

var roles = map[global]role{restoreRow: rowMaker, restoreColumns: columnsMaker, rowKind: rowKindClass, getAttribute: attributeGetter}

// combine runs an opcode that makes one item out of the last ones.
func (r *Reader) combine(op byte) bool {
	switch op {
	case opEmptyTuple:
		return r.replace(0, r.tuple)
	case opTuple1, opTuple2, opTuple3:
		return r.replace(int(op-opTuple1)+1, r.tuple)
	case opTuple:
		count := r.closeMark()
		return count >= 0 && r.replace(count, r.tuple)
	case opEmptyList:
		r.stack = append(r.stack, item{value: r.heap.List(), mutable: true, weight: 1})
		return true
	case opEmptyDict:
		r.stack = append(r.stack, item{value: r.heap.Dict(nil), mutable: true, weight: 1})
		return true
	case opAppend:
		return r.replace(2, r.extended)
	case opAppends:
		count := r.closeMark()
		return count >= 0 && r.replace(count+1, r.extended)
	case opSetItem:
		return r.replace(3, r.updated)
	case opSetItems:
		count := r.closeMark()
		return count >= 0 && r.replace(count+1, r.updated)
	case opStackGlobal:
		return r.replace(2, r.global)
	case opReduce:
		return r.replace(2, r.called)
	case opNewObj:
		return r.replace(2, r.made)
	case opBuild:
		return r.replace(2, r.built)
	}
	return false
}

// replace puts in place of the last items what recipe makes of them.
func (r *Reader) replace(count int, recipe func(parts []item) (item, bool)) bool {
	parts, ok := r.top(count)
	if !ok {
		return false
	}
	whole, ok := recipe(parts)
	whole.weight = 1
	for _, part := range parts {
		whole.mutable = whole.mutable || part.mutable
		whole.depth = max(whole.depth, part.depth+1)
		whole.weight += part.weight
	}
	r.copied += len(whole.value.Items())
	r.stack = append(r.stack[:len(r.stack)-count], whole)
	return ok && whole.depth <= maxDepth && whole.weight <= maxWeight && r.copied <= maxWeight
}

func arePlain(parts []item) bool {
	return !slices.ContainsFunc(parts, func(part item) bool { return part.role != plain })
}

func (i item) is(kind machine.Kind) bool { return i.role == plain && i.value.Kind() == kind }

// gather returns first and the values of the parts, until it is next called.
func (r *Reader) gather(first []machine.Value, parts []item) []machine.Value {
	r.values = append(r.values[:0], first...)
	for _, part := range parts {
		r.values = append(r.values, part.value)
	}
	return r.values
}

func (r *Reader) tuple(parts []item) (item, bool) {
	switch {
	case len(parts) == 2 && parts[0].role == rowKindClass:
		return item{role: insertName}, parts[1].is(machine.KindStr) && parts[1].value.Str() == "INSERT"
	case len(parts) == 3 && parts[2].role == insert:
		return item{role: rowParts, value: r.heap.Tuple(r.gather(nil, parts[:2])...)}, arePlain(parts[:2])
	}
	return item{value: r.heap.Tuple(r.gather(nil, parts)...)}, arePlain(parts)
}

func (r *Reader) extended(parts []item) (item, bool) {
	if !parts[0].is(machine.KindList) || !arePlain(parts) {
		return item{}, false
	}
	return item{value: r.heap.List(r.gather(parts[0].value.Items(), parts[1:])...)}, true
}

func (r *Reader) updated(parts []item) (item, bool) {
	if !parts[0].is(machine.KindDict) || !arePlain(parts) || len(parts)%2 == 0 {
		return item{}, false
	}
	r.names = append(r.names[:0], parts[0].value.Keys()...)
	r.values = append(r.values[:0], parts[0].value.Items()...)
	for pair := range slices.Chunk(parts[1:], 2) {
		if !pair[0].is(machine.KindStr) {
			return item{}, false
		}
		r.names = append(r.names, pair[0].value.Str())
		r.values = append(r.values, pair[1].value)
	}
	if !slices.Equal(r.names, r.keys) {
		if HasRepeats(r.names) {
			return item{}, false
		}
		r.keys = slices.Clone(r.names)
	}
	return item{value: r.heap.Dict(r.keys, r.values...)}, true
}

func (r *Reader) global(parts []item) (item, bool) {
	if !parts[0].is(machine.KindStr) || !parts[1].is(machine.KindStr) {
		return item{}, false
	}
	name := global{parts[0].value.Str(), parts[1].value.Str()}
	class := r.classes.named(name)
	if class != nil {
		return item{role: userClass, class: class}, true
	}
	role, isKnown := roles[name]
	return item{role: role}, isKnown
}

func (r *Reader) called(parts []item) (item, bool) {
	function, arguments := parts[0], parts[1]
	given := arguments.value.Items()
	switch {
	case function.role == attributeGetter:
		return item{role: insert}, arguments.role == insertName
	case function.role == rowKindClass:
		return item{role: insert}, arguments.is(machine.KindTuple) && len(given) == 1 && given[0] == machine.Int(0)
	case function.role == rowMaker && arguments.role == rowParts:
		return r.record(machine.ClassRow, given[0], given[1])
	case function.role == columnsMaker && arguments.is(machine.KindTuple) && len(given) == 2 && given[0].Kind() == machine.KindTuple:
		return r.record(machine.ClassColumns, given[0], given[1])
	}
	return item{}, false
}

func (r *Reader) record(kind machine.ClassKind, names, values machine.Value) (item, bool) {
	isUnnamed := names.Kind() == machine.KindNone
	isListed := names.Kind() == machine.KindTuple || names.Kind() == machine.KindList
	// The machine takes a Row with no fields for one with no names.
	isNamed := isListed && len(names.Items()) == len(values.Items()) && (kind != machine.ClassRow || len(names.Items()) > 0)
	if values.Kind() != machine.KindTuple || !isUnnamed && !isNamed {
		return item{}, false
	}
	r.names = r.names[:0]
	for _, name := range names.Items() {
		if name.Kind() != machine.KindStr {
			return item{}, false
		}
		r.names = append(r.names, name.Str())
	}
	class := r.classes.WithFields(kind, r.names)
	if class == nil {
		return item{}, false
	}
	return item{value: r.heap.Instance(class, values.Items()...), mutable: kind == machine.ClassRow}, true
}

func (r *Reader) made(parts []item) (item, bool) {
	if parts[0].role != userClass || !parts[1].is(machine.KindTuple) {
		return item{}, false
	}
	class, given := parts[0].class, parts[1].value.Items()
	if class.Kind == machine.ClassNamedTuple {
		return item{value: r.heap.Instance(class, given...)}, len(given) == len(class.Fields)
	}
	return item{role: blank, class: class, mutable: true}, len(given) == 0
}

func (r *Reader) built(parts []item) (item, bool) {
	object, state := parts[0], parts[1]
	if object.role != blank || !state.is(machine.KindDict) || !slices.Equal(state.value.Keys(), object.class.Fields) {
		return item{}, false
	}
	return item{value: r.heap.Instance(object.class, state.value.Items()...)}, true
}
