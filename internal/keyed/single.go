package keyed

import "github.com/transom/transom/engine/aggregate"

// A Single is a Store whose keys each have one slot, from Open until Drop.
type Single[State any] struct {
	*Store[Entry[State], struct{}]
}

// An Entry is a key of a Single. It is zero unless the key is open.
type Entry[State any] struct {
	State  State
	Slot   aggregate.Slot
	IsOpen bool
}

// NewSingle returns a store with no keys.
func NewSingle[State any](config Config) Single[State] {
	return Single[State]{New(config, Rules[Entry[State], struct{}]{})}
}

// Open gives a key a slot and a zero state, unless it has them.
func (s Single[State]) Open(id ID) *Entry[State] {
	key := s.Key(id)
	if !key.IsOpen {
		key.Slot = s.Take(id, struct{}{})
		key.IsOpen = true
	}
	return key
}

// Drop ends an open key's state, accumulators and timer.
func (s Single[State]) Drop(id ID) {
	key := s.Key(id)
	s.Ops.Append(aggregate.OpFree, key.Slot, 0)
	s.Free(key.Slot)
	s.Touch(id)
	*key = Entry[State]{}
}

// Opened returns the open keys, in no particular order.
func (s Single[State]) Opened() (ids []ID) {
	for id := range ID(s.Span()) {
		if s.Key(id).IsOpen {
			ids = append(ids, id)
		}
	}
	return ids
}

// Due removes the timers that are due at now or earlier, and returns their keys.
func (s Single[State]) Due(now int64) (ids []ID) {
	for {
		slot, _, found := s.Timers.Next(now)
		if !found {
			return ids
		}
		ids = append(ids, s.Owner(slot))
	}
}

// IsDue reports whether a key has a timer for now or earlier.
func (s Single[State]) IsDue(id ID, now int64) bool {
	key := s.Key(id)
	if !key.IsOpen {
		return false
	}
	time, set := s.Timers.Due(key.Slot)
	return set && time <= now
}
