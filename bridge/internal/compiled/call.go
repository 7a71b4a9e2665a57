package compiled

import (
	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/proto/workerpb"
)

// A method is an entry of a program, if it was translated.
type method struct {
	machine.Entry
	exists bool
}

// methods are those of one aggregate.
type methods struct {
	*Function
	style workerpb.Compiled_Style
	// resets is set if the function has a reset method, translated or not.
	resets                                     bool
	create, add, retract, merge, result, reset method
}

func newMethods(function *Function, described *workerpb.Compiled) *methods {
	find := func(name string) method {
		entry, exists := function.Program.Entry(name)
		return method{entry, exists && !entry.Yields}
	}
	m := &methods{
		Function: function, style: described.Style, resets: described.Resets,
		create: find("create"), add: find("add"), retract: find("retract"), merge: find("merge"), result: find("result"), reset: find("reset"),
	}
	if m.style == workerpb.Compiled_REDUCE {
		m.merge = m.add
	}
	return m
}

// A call keeps the accumulators of one aggregate, by the rules of the worker's classes for its style. None is no
// accumulator. Its operations only work out what would become of a slot, and are not ok if they leave.
type call struct {
	*methods
	heap  *machine.Heap
	store machine.Store
	// given holds the slots whose add was given a new accumulator that was not None.
	given slotSet
	args  []machine.Value

	// next is the slot's accumulator after the latest operation, or unset if that is as it was.
	next machine.Value
	// gives is set if the slot is to join given.
	gives bool
	// emitted is the result of the latest emit.
	emitted machine.Value
}

func isNone(v machine.Value) bool { return v.Kind() == machine.KindNone }

func (c *call) get(slot aggregate.Slot) machine.Value {
	accumulator, found := c.store.Get(c.heap, int(slot))
	if !found {
		return machine.None()
	}
	return accumulator
}

func (c *call) invoke(m *method, args ...machine.Value) (machine.Value, bool) {
	if !m.exists {
		return machine.Value{}, false
	}
	return c.Machine.Call(c.heap, m.Entry, args...)
}

// orNew returns the accumulator, or a new one in place of None.
func (c *call) orNew(accumulator machine.Value) (machine.Value, bool) {
	if !isNone(accumulator) || c.style == workerpb.Compiled_REDUCE {
		return accumulator, true
	}
	return c.invoke(&c.create)
}

func (c *call) evaluate(op aggregate.Op, slot aggregate.Slot, operand uint32) (ok bool) {
	c.gives = false
	switch op {
	case aggregate.OpAdd:
		c.next, ok = c.update(&c.add, slot, int(operand))
	case aggregate.OpRetract:
		c.next, ok = c.update(&c.retract, slot, int(operand))
	case aggregate.OpEmit:
		c.next, ok = c.emit(slot)
	case aggregate.OpReset:
		c.next, ok = c.renew(slot)
	default:
		c.next, ok = c.absorb(c.get(slot), c.get(operand))
	}
	return ok
}

// addAlone evaluates and commits an add, which no other call has a part in.
func (c *call) addAlone(slot aggregate.Slot, row int) bool {
	c.heap.Rewind(machine.Mark{})
	c.gives = false
	next, ok := c.update(&c.add, slot, row)
	if ok && !c.gives && !isNone(next) {
		return c.store.Put(int(slot), next)
	}
	c.next = next
	return ok && c.commit(slot)
}

// update adds or retracts a row.
func (c *call) update(m *method, slot aggregate.Slot, row int) (machine.Value, bool) {
	accumulator, ok := c.store.Get(c.heap, int(slot))
	if !ok {
		accumulator, ok = c.first(m, slot)
	}
	if !ok || !m.exists {
		return machine.Value{}, false
	}
	if c.style == workerpb.Compiled_TABLE && c.Arguments.Count() != 1 {
		return accumulator, c.spread(m, accumulator, row)
	}
	value, ok := c.Arguments.only(c.heap, row)
	switch {
	case !ok:
		return value, false
	case c.style == workerpb.Compiled_STREAM:
		return c.Machine.Call(c.heap, m.Entry, value, accumulator)
	case c.style == workerpb.Compiled_TABLE:
		_, ok = c.Machine.Call(c.heap, m.Entry, accumulator, value)
		return accumulator, ok
	case isNone(accumulator):
		return value, true
	}
	return c.Machine.Call(c.heap, m.Entry, accumulator, value)
}

// spread calls a method with an argument for each column.
func (c *call) spread(m *method, accumulator machine.Value, row int) (ok bool) {
	c.args, ok = c.Arguments.Append(append(c.args[:0], accumulator), c.heap, row)
	if ok {
		_, ok = c.Machine.Call(c.heap, m.Entry, c.args...)
	}
	return ok
}

// first gives a method the accumulator of an empty slot. If an add has lost one, it is for the worker to warn.
func (c *call) first(m *method, slot aggregate.Slot) (machine.Value, bool) {
	accumulator, ok := c.orNew(machine.None())
	if c.style != workerpb.Compiled_STREAM || m != &c.add {
		return accumulator, ok
	}
	c.gives = !isNone(accumulator)
	return accumulator, ok && !c.given.has(slot)
}

func (c *call) emit(slot aggregate.Slot) (next machine.Value, ok bool) {
	kept := c.get(slot)
	if c.style == workerpb.Compiled_REDUCE || c.style == workerpb.Compiled_STREAM && isNone(kept) {
		c.emitted = kept
		return machine.Value{}, !c.given.has(slot)
	}
	accumulator, ok := c.orNew(kept)
	if ok {
		c.emitted, ok = c.invoke(&c.result, accumulator)
	}
	if c.result.Stores {
		return kept, ok
	}
	return machine.Value{}, ok
}

func (c *call) renew(slot aggregate.Slot) (machine.Value, bool) {
	accumulator := c.get(slot)
	if !c.resets || isNone(accumulator) {
		return c.orNew(machine.None())
	}
	_, ok := c.invoke(&c.reset, accumulator)
	return accumulator, ok
}

func (c *call) absorb(into, other machine.Value) (machine.Value, bool) {
	switch {
	case isNone(other):
		return machine.Value{}, true
	case isNone(into):
		return other, true
	case c.style == workerpb.Compiled_TABLE:
		_, ok := c.invoke(&c.merge, into, c.heap.List(other))
		return into, ok
	}
	merged, ok := c.invoke(&c.merge, into, other)
	return merged, ok && !isNone(merged)
}

func (c *call) canCommit() bool { return c.next.Kind() <= machine.KindNone || c.store.Accepts(c.next) }

// commit gives the slot its next accumulator, or else changes nothing.
func (c *call) commit(slot aggregate.Slot) bool {
	switch c.next.Kind() {
	case machine.KindUnset:
	case machine.KindNone:
		c.store.Clear(int(slot))
	default:
		if !c.store.Put(int(slot), c.next) {
			return false
		}
	}
	if c.gives {
		c.given.add(slot)
	}
	return true
}
