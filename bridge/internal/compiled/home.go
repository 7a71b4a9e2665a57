package compiled

import (
	"slices"

	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/bridge/internal/pickle"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/proto/workerpb"
)

// A home holds the slots that the host keeps. An operation on one takes effect for all the calls or for none.
type home struct {
	calls   []*call
	heap    *machine.Heap
	pickles pickle.Writer
	// spare is the rest of a block of memory that small pickles share.
	spare []byte

	adding, retracting shortcut
}

func newHome(functions []*methods) *home {
	h := &home{heap: machine.NewHeap()}
	for _, function := range functions {
		h.calls = append(h.calls, &call{methods: function, heap: h.heap})
	}
	h.adding = newShortcut(h.calls, func(c *call) method { return c.add })
	h.retracting = newShortcut(h.calls, func(c *call) method { return c.retract })
	return h
}

func isMerge(op aggregate.Op) bool { return op == aggregate.OpMerge || op == aggregate.OpMergeCopy }

func empties(op aggregate.Op) bool { return op == aggregate.OpClear || op == aggregate.OpFree }

// evaluate has every call work out an operation that does not empty its slot. It frees the values of the one before.
func (h *home) evaluate(op aggregate.Op, slot aggregate.Slot, operand uint32) bool {
	h.heap.Rewind(machine.Mark{})
	for _, c := range h.calls {
		if !c.evaluate(op, slot, operand) {
			return false
		}
	}
	return true
}

// commit applies what the calls have worked out, or else changes nothing.
func (h *home) commit(op aggregate.Op, slot aggregate.Slot, operand uint32) bool {
	for _, c := range h.calls[1:] {
		if !c.canCommit() {
			return false
		}
	}
	for _, c := range h.calls {
		if !c.commit(slot) {
			return false
		}
	}
	if op == aggregate.OpMerge {
		h.clear(operand)
	}
	return true
}

func (h *home) clear(slot aggregate.Slot) {
	for _, c := range h.calls {
		c.store.Clear(int(slot))
		c.given.remove(slot)
	}
}

func (h *home) isEmpty(slot aggregate.Slot) bool {
	return !slices.ContainsFunc(h.calls, func(c *call) bool { return c.store.Has(int(slot)) || c.given.has(slot) })
}

// pickle returns no bytes for None.
func (h *home) pickle(v machine.Value) ([]byte, bool) {
	const blockBytes, usualBytes = 16 << 10, 256
	if isNone(v) {
		return nil, true
	}
	if cap(h.spare) < usualBytes {
		h.spare = make([]byte, 0, blockBytes)
	}
	blob, ok := h.pickles.Append(h.spare, v)
	h.spare = blob[len(blob):]
	return slices.Clip(blob), ok
}

// save returns a call's accumulator as the worker would save it.
func (h *home) save(c *call, slot aggregate.Slot) []byte {
	mark := h.heap.Mark()
	blob, ok := h.pickle(c.get(slot))
	if !ok {
		panic("a store has accepted a value that has no pickle")
	}
	h.heap.Rewind(mark)
	return blob
}

func (h *home) export(slot aggregate.Slot) *workerpb.SlotState {
	state := &workerpb.SlotState{Accumulators: make([][]byte, len(h.calls)), Given: make([]byte, len(h.calls))}
	for i, c := range h.calls {
		state.Accumulators[i] = h.save(c, slot)
		if c.given.has(slot) {
			state.Given[i] = 1
		}
	}
	return state
}

// adopt fills an empty slot, unless only Python can load one of the accumulators. given may be nil.
func (h *home) adopt(slot aggregate.Slot, accumulators [][]byte, given []byte) bool {
	if len(accumulators) != len(h.calls) {
		return false
	}
	h.heap.Rewind(machine.Mark{})
	for i, c := range h.calls {
		c.next, c.gives = machine.None(), given != nil && given[i] != 0
		if len(accumulators[i]) == 0 {
			continue
		}
		var ok bool
		c.next, ok = c.Pickles.Read(h.heap, accumulators[i])
		if !ok {
			return false
		}
	}
	return h.commit(OpAdopt, slot, 0)
}
