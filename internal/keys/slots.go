package keys

import (
	"sync/atomic"

	"github.com/transom/transom/engine/aggregate"
)

// Slots hands out slots so that slot % shards is the shard of its key, and each shard's are dense.
// A freed slot is reused only once the step that freed it is acknowledged, so that until then an
// error can still be traced to its key.
type Slots struct {
	next []aggregate.Slot
	free [][]aggregate.Slot
	// waiting has the freed slots of each step that was not yet acknowledged, then those of the next.
	waiting      [][]aggregate.Slot
	acknowledged atomic.Int64
}

// NewSlots returns the slots of an operator.
func NewSlots(shards int) *Slots {
	shards = max(shards, 1)
	s := &Slots{next: make([]aggregate.Slot, shards), free: make([][]aggregate.Slot, shards), waiting: [][]aggregate.Slot{nil}}
	for shard := range s.next {
		s.next[shard] = aggregate.Slot(shard)
	}
	return s
}

// Take returns an empty slot for a key.
func (s *Slots) Take(identity string) (slot aggregate.Slot) {
	shard := Shard(identity, len(s.next))
	if free := s.free[shard]; len(free) > 0 {
		slot, s.free[shard] = free[len(free)-1], free[:len(free)-1]
		return slot
	}
	slot = s.next[shard]
	s.next[shard] += aggregate.Slot(len(s.next))
	return slot
}

// Free notes that the step being built frees a slot.
func (s *Slots) Free(slot aggregate.Slot) {
	last := len(s.waiting) - 1
	s.waiting[last] = append(s.waiting[last], slot)
}

// EndStep notes that the step being built has left.
func (s *Slots) EndStep() { s.waiting = append(s.waiting, nil) }

// Acknowledge notes that the oldest step has succeeded. Another goroutine may call it.
func (s *Slots) Acknowledge() { s.acknowledged.Add(1) }

// Recycle makes the slots that acknowledged steps freed available, and calls recycled for each.
func (s *Slots) Recycle(recycled func(aggregate.Slot)) {
	done := s.acknowledged.Swap(0)
	for _, slots := range s.waiting[:done] {
		for _, slot := range slots {
			shard := int(slot) % len(s.free)
			s.free[shard] = append(s.free[shard], slot)
			recycled(slot)
		}
	}
	s.waiting = append(s.waiting[:0], s.waiting[done:]...)
}

// Grow lengthens a slice with zeros until it has at least the given length.
func Grow[T any](values []T, length int) []T {
	if length <= len(values) {
		return values
	}
	if length > cap(values) { // append would copy a large slice many times, and touch the pages of its spare room.
		values = append(make([]T, 0, 2*length), values...)
	}
	return append(values, make([]T, length-len(values))...)
}
