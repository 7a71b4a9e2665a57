package compiled

import (
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/keys"
)

// A slotSet has a bit for each slot.
type slotSet []uint64

func (s slotSet) has(slot aggregate.Slot) bool {
	return int(slot/64) < len(s) && s[slot/64]&(1<<(slot%64)) != 0
}

func (s *slotSet) add(slot aggregate.Slot) {
	*s = keys.Grow(*s, int(slot/64)+1)
	(*s)[slot/64] |= 1 << (slot % 64)
}

func (s slotSet) remove(slot aggregate.Slot) {
	if int(slot/64) < len(s) {
		s[slot/64] &^= 1 << (slot % 64)
	}
}
