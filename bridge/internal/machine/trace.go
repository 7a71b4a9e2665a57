package machine

import "slices"

// traced is a value in a call that is being recorded, and where any later call on the same path has its like.
type traced struct {
	Value
	register register // of a number, or of a part of an argument
	origin   origin
	items    *[]traced // of a container that is made or is the accumulator's
}

type origin uint8

const (
	made origin = iota
	literal
	argument
)

// tracer runs one call with the machine's own operations, and records its path. All that it decides by must be either
// fixed or guarded. It leaves wherever it cannot record, which is no fault of the call.
type tracer struct {
	*builder
	routine  *routine
	path     []step
	used     int // registers
	visits   int
	frame    []traced
	returned traced
}

// trace returns the path of a call, or nil. It changes neither the slot nor the arguments.
func (u *Updater) trace(r *routine, slot int, args []Value) []step {
	t := &tracer{builder: newBuilder(u.program), routine: r}
	if len(r.shape.texts) > 0 || len(r.shape.kinds) >= firstConstant || u.entry.Yields {
		return nil
	}
	t.m.heap, t.m.fuel = NewHeap(), budget
	stored, _ := u.store.Get(t.m.heap, slot)
	accumulator := t.unpack(stored)
	var params []traced
	for i, arg := range args {
		params = append(params, t.load(action{op: opArgument, position: i}, arg))
	}
	place := len(args)
	if u.signature.AccumulatorFirst {
		place = 0
	}
	next := t.invoke(u.entry.function, slices.Insert(params, place, accumulator))
	if u.signature.InPlace && !next.left() {
		next = accumulator
	}
	return t.commit(next)
}

func (t *tracer) unpack(v Value) traced {
	if v.kind < KindTuple {
		t.used++
		return traced{Value: v, register: register(t.used - 1)}
	}
	var items []traced
	for _, item := range v.Items() {
		items = append(items, t.unpack(item))
	}
	return traced{Value: v, items: &items}
}

func (t *tracer) commit(next traced) []step {
	var flat flattener
	if !flat.flatten(next.Value) || !t.routine.shape.is(flat.parts) {
		return nil
	}
	results, ok := appendRegisters(nil, next)
	if !ok || t.used > firstConstant {
		return nil
	}
	return append(t.path, step{action: action{op: opCommit}, results: results})
}

func appendRegisters(results []register, v traced) ([]register, bool) {
	if v.items == nil {
		return append(results, v.register), v.kind < KindStr
	}
	for _, item := range *v.items {
		var ok bool
		results, ok = appendRegisters(results, item)
		if !ok {
			return nil, false
		}
	}
	return results, true
}

// emit records an action that gives v.
func (t *tracer) emit(a action, v Value) traced {
	a.to = register(t.used)
	t.used++
	t.path = append(t.path, step{action: a})
	return traced{Value: v, register: a.to}
}

func (t *tracer) load(a action, v Value) traced {
	a.kind = v.kind
	loaded := t.emit(a, v)
	loaded.origin = argument
	return loaded
}

// constant returns a value that is the same whenever the path is taken.
func (t *tracer) constant(v Value) traced {
	if v.left() || v.kind >= KindStr {
		return traced{Value: v, origin: literal}
	}
	r := t.routine
	if !slices.Contains(r.constants, v.bits) {
		if firstConstant+len(r.constants) == registers {
			return traced{}
		}
		r.words[firstConstant+len(r.constants)] = v.bits
		r.constants = append(r.constants, v.bits)
	}
	return traced{Value: v, register: register(firstConstant + slices.Index(r.constants, v.bits)), origin: literal}
}

func (t *tracer) invoke(number int, args []traced) traced {
	d, caller := &t.program.source.Functions[number], t.frame
	t.frame = make([]traced, d.Locals)
	copy(t.frame, args)
	next := t.execute(d.Body)
	t.frame = caller
	switch next {
	case flowOn:
		return t.constant(None())
	case flowReturn:
		return t.returned
	}
	return traced{}
}

func (t *tracer) execute(statements []node) flow {
	for i := range statements {
		next := t.executeOne(&statements[i])
		if next != flowOn {
			return next
		}
	}
	return flowOn
}

func (t *tracer) executeOne(n *node) flow {
	switch n.Op {
	case "block":
		return t.execute(n.Args)
	case "assign":
		v := t.value(&n.Args[0])
		for i := range n.Args[1:] {
			if !t.store(&n.Args[i+1], v) {
				return flowLeave
			}
		}
		return flowOn
	case "update":
		return onIf(t.updateTarget(n))
	case "if":
		truth, ok := t.truth(t.value(&n.Args[0]))
		switch {
		case !ok:
			return flowLeave
		case truth:
			return t.execute(n.Args[1:2])
		}
		return t.execute(n.Args[2:])
	case "return":
		t.returned = t.value(&n.Args[0])
		return flowReturn
	case "eval":
		return onIf(!t.value(&n.Args[0]).left())
	}
	return flowLeave
}

func (t *tracer) updateTarget(n *node) bool {
	place := &n.Args[0]
	if place.Op == "local" {
		return t.store(place, t.arithmetic(n.S, t.value(place), t.value(&n.Args[1])))
	}
	container := t.value(&place.Args[0])
	return t.storeIn(container, place, t.arithmetic(n.S, t.member(container, place), t.value(&n.Args[1])))
}

func (t *tracer) store(place *node, v traced) bool {
	switch {
	case v.left():
		return false
	case place.Op == "local":
		t.frame[place.N] = v
		return true
	case place.Op != "unpack":
		return t.storeIn(t.value(&place.Args[0]), place, v)
	}
	items, ok := v.sequence()
	if !ok || v.items == nil || len(items) != len(place.Args) {
		return false
	}
	for i, item := range slices.Clone(*v.items) {
		if !t.store(&place.Args[i], item) {
			return false
		}
	}
	return true
}

func (t *tracer) storeIn(container traced, place *node, v traced) bool {
	if container.items == nil || v.left() {
		return false
	}
	var stored bool
	if place.Op == "attr" {
		stored = t.m.setAttribute(container.Value, place.S, v.Value, new(finder))
	} else {
		stored = t.m.setItem(container.Value, t.key(place), v.Value, new(finder))
	}
	if !stored {
		return false
	}
	position := t.locate(container, place)
	if position == len(*container.items) {
		*container.items = append(*container.items, v)
	}
	(*container.items)[position] = v
	return true
}

// key returns the attribute's name or the index, if that is constant.
func (t *tracer) key(n *node) Value {
	if n.Op == "attr" {
		return Str(n.S)
	}
	key, _ := t.literal(&n.Args[1])
	return key
}

func (t *tracer) locate(container traced, n *node) int {
	if n.Op == "attr" {
		return t.m.attributePosition(container.Value, n.S, new(finder))
	}
	return t.m.position(container.Value, t.key(n), new(finder))
}

// member returns the attribute or the item that the node names.
func (t *tracer) member(container traced, n *node) traced {
	key, position := t.key(n), t.locate(container, n)
	switch {
	case position < 0:
		return traced{}
	case container.items != nil:
		return (*container.items)[position]
	case container.origin == literal:
		return t.constant(container.Items()[position])
	case key.isInt() && key.Int() < 0:
		return traced{}
	}
	read := action{op: opItem, a: container.register, position: position, class: container.Class()}
	if key.kind == KindStr {
		read.op, read.name = opNamedItem, key.Str()
	}
	return t.load(read, container.Items()[position])
}
