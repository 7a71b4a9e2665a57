package compiled

import (
	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/proto/workerpb"
)

// A shortcut adds or retracts a row without unpacking the accumulator, where the machine can.
type shortcut struct {
	call    *call
	updater *machine.Updater
	misses  int // since the last hit
}

// newShortcut has no updater unless the call is its home's only one, since it could not be undone for another's sake.
func newShortcut(calls []*call, pick func(*call) method) shortcut {
	if len(calls) != 1 || !pick(calls[0]).exists {
		return shortcut{}
	}
	c := calls[0]
	signature := machine.Signature{AccumulatorFirst: c.style != workerpb.Compiled_STREAM, InPlace: c.style == workerpb.Compiled_TABLE}
	return shortcut{call: c, updater: machine.NewUpdater(c.Program, pick(c).Entry, &c.store, signature)}
}

func (h *home) takeShortcut(op aggregate.Op, slot aggregate.Slot, row uint32) bool {
	if op == aggregate.OpRetract {
		return h.retracting.take(slot, row)
	}
	return op == aggregate.OpAdd && h.adding.take(slot, row)
}

// take has no effect unless it is ok. A miss reads the row for nothing, so after many it is seldom tried.
func (s *shortcut) take(slot aggregate.Slot, row uint32) (ok bool) {
	const patience, retryEvery = 64, 64
	c := s.call
	if s.updater == nil || !c.store.Has(int(slot)) {
		return false
	}
	s.misses++
	if s.misses > patience && s.misses%retryEvery != 0 {
		return false
	}
	c.heap.Rewind(machine.Mark{})
	c.args, ok = c.Arguments.Append(c.args[:0], c.heap, int(row))
	if !ok || !s.updater.Update(int(slot), c.args) {
		return false
	}
	s.misses = 0
	return true
}
