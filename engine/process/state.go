package process

import (
	"fmt"
	"time"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/keyed/timers"
	"github.com/transom/transom/internal/paged"
)

// State is a variable that a function keeps for each key. T may be any Go value, such as a number, a struct, a slice or
// a map. A key takes no memory once it has no state and no timer.
type State[T any] struct {
	name string
	ttl  time.Duration
}

// A Variable is a [State] of any type.
type Variable interface {
	label() string
	open(durable bool) (variable, error)
}

// NewState declares a variable. Checkpoints keep it under its name.
func NewState[T any](name string) State[T] { return State[T]{name: name} }

// TTL makes the variable end d after it was last written, by the run's clock.
func (s State[T]) TTL(d time.Duration) State[T] {
	s.ttl = d
	return s
}

// Get returns the key's value, and whether it has one. To change a map or a slice, use Of.
func (s State[T]) Get(c *Context) (value T, found bool) {
	v := s.in(c)
	if !v.has(c.slot) {
		return value, false
	}
	return v.cells.At(c.slot).value, true
}

// Set gives the key a value.
func (s State[T]) Set(c *Context, value T) { *s.Of(c) = value }

// Of returns the key's value to be written during this call. It is zero at first.
func (s State[T]) Of(c *Context) *T {
	v := s.in(c)
	if v.ttl > 0 {
		v.expiry.Set(c.slot, timers.After(c.Now.UnixMilli(), v.ttl), 0)
	}
	return v.take(c.state, c.slot)
}

// Clear ends the key's value.
func (s State[T]) Clear(c *Context) { s.in(c).clear(c.state, c.slot) }

func (s State[T]) label() string { return s.name }

func (s State[T]) in(c *Context) *values[T] {
	for _, declared := range c.state.variables {
		if v, hasType := declared.(*values[T]); hasType && v.name == s.name {
			return v
		}
	}
	panic(fmt.Sprintf("the state %q was not passed to process.Func or process.CoFunc", s.name))
}

func (s State[T]) open(durable bool) (variable, error) {
	codec, err := gocodec.New[T]()
	switch {
	case durable && err != nil:
		return nil, fmt.Errorf("%q: %w", s.name, err)
	case s.ttl < 0 || 0 < s.ttl && s.ttl < time.Millisecond:
		return nil, fmt.Errorf("the time to live of %q is %s; it must be at least 1ms", s.name, s.ttl)
	}
	return &values[T]{name: s.name, ttl: s.ttl.Milliseconds(), codec: codec}, nil
}

// A variable has the values of one State, by slot.
type variable interface {
	label() string
	has(slot aggregate.Slot) bool
	// expire clears one value whose time to live is over, if there is any.
	expire(owner *store, now int64) (slot aggregate.Slot, found bool)
	save(slot aggregate.Slot) (savedVariable, error)
	load(owner *store, slot aggregate.Slot, saved savedVariable) error
}

type values[T any] struct {
	name string
	// ttl is in milliseconds, or 0.
	ttl    int64
	codec  gocodec.Codec[T]
	cells  paged.Array[cell[T]]
	expiry timers.Queue
}

type cell[T any] struct {
	value T
	isSet bool
}

func (v *values[T]) label() string { return v.name }

func (v *values[T]) has(slot aggregate.Slot) bool {
	return int(slot) < v.cells.Len() && v.cells.At(slot).isSet
}

func (v *values[T]) take(owner *store, slot aggregate.Slot) *T {
	if !v.has(slot) {
		owner.countIfEmpty(slot, 1)
		v.cells.Cover(slot)
		v.cells.At(slot).isSet = true
	}
	return &v.cells.At(slot).value
}

func (v *values[T]) clear(owner *store, slot aggregate.Slot) {
	if v.has(slot) {
		*v.cells.At(slot) = cell[T]{}
		v.expiry.Delete(slot)
		owner.countIfEmpty(slot, -1)
	}
}

func (v *values[T]) expire(owner *store, now int64) (aggregate.Slot, bool) {
	slot, _, found := v.expiry.Next(now)
	if found {
		v.clear(owner, slot)
	}
	return slot, found
}

func (v *values[T]) save(slot aggregate.Slot) (saved savedVariable, err error) {
	saved.name = v.name
	saved.expires, saved.hasExpiry = v.expiry.Due(slot)
	saved.value, err = v.codec.Save(&v.cells.At(slot).value)
	return saved, err
}

func (v *values[T]) load(owner *store, slot aggregate.Slot, saved savedVariable) (err error) {
	if saved.hasExpiry && v.ttl > 0 {
		v.expiry.Set(slot, saved.expires, 0)
	}
	*v.take(owner, slot), err = v.codec.Load(saved.value)
	return err
}

// A store has the variables of one instance.
type store struct {
	variables []variable
	// holders counts the slots that have any value.
	holders int
}

func newStore(declared []Variable, durable bool) (*store, error) {
	s := &store{}
	for _, each := range declared {
		v, err := each.open(durable)
		if err != nil {
			return nil, err
		}
		if s.find(v.label()) != nil {
			return nil, fmt.Errorf("two states are named %q", v.label())
		}
		s.variables = append(s.variables, v)
	}
	return s, nil
}

func (s *store) find(name string) variable {
	for _, v := range s.variables {
		if v.label() == name {
			return v
		}
	}
	return nil
}

func (s *store) has(slot aggregate.Slot) bool {
	for _, v := range s.variables {
		if v.has(slot) {
			return true
		}
	}
	return false
}

func (s *store) countIfEmpty(slot aggregate.Slot, change int) {
	if !s.has(slot) {
		s.holders += change
	}
}

// expire clears the values whose time to live is over, and returns their slots.
func (s *store) expire(now int64) (slots []aggregate.Slot) {
	for _, v := range s.variables {
		for {
			slot, found := v.expire(s, now)
			if !found {
				break
			}
			slots = append(slots, slot)
		}
	}
	return slots
}
