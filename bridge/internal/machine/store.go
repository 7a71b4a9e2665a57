package machine

import "strings"

const (
	pageBits  = 10
	pageSlots = 1 << pageBits
)

// Store keeps a tree of values for each slot, flat: a number for its shape and a word for each scalar. The zero Store
// is empty. Slots are small numbers from 0 up. One goroutine at a time may use it.
type Store struct {
	pages  []*page
	width  int // the words that a page has for each slot, which is what the first tree needed
	shapes shapes
	texts  pool[string]   // the word of a str is its place here
	wide   pool[[]uint64] // the words of trees that need more than width; the slot's first word is their place here
	flat   flattener
}

type page struct {
	words  []uint64
	shapes [pageSlots]shapeID
}

// Has reports whether the slot holds a value.
func (s *Store) Has(slot int) bool {
	number := slot >> pageBits
	return number < len(s.pages) && s.pages[number] != nil && s.pages[number].shapes[slot%pageSlots] != noShape
}

// Get builds the slot's value in the heap, unless the slot is empty. Changing the value does not change the slot, and
// its strings stay valid whatever becomes of the slot.
func (s *Store) Get(heap *Heap, slot int) (Value, bool) {
	if !s.Has(slot) {
		return Value{}, false
	}
	shape, words := s.record(slot)
	if !shape.numeric {
		u := unpacker{heap: heap, texts: s.texts.items, parts: shape.parts, words: words}
		return u.next(), true
	}
	root := &shape.parts[0]
	items := heap.values.take(len(words))
	kinds := shape.kinds[:len(words)]
	for i, word := range words {
		items[i] = Value{kind: kinds[i], bits: word}
	}
	if root.kind == KindTuple {
		return tupleOf(items), true
	}
	return heap.newObject(root.kind, root.class, root.keys, items), true
}

// Put copies a value into the slot. It refuses, and leaves the slot as it was, if a copy would not behave as the value
// does (it has the same mutable container twice, or a mutable constant of a program), or if the value is too large.
func (s *Store) Put(slot int, v Value) bool {
	if s.Has(slot) {
		shape, words := s.record(slot)
		if shape.numeric && shape.fitsNumeric(v) {
			for i, item := range v.Items() {
				words[i] = item.bits
			}
			return true
		}
	}
	id := s.flatten(slot, v)
	if id == noShape {
		return false
	}
	s.write(slot, id, s.flat.leaves)
	return true
}

// Accepts reports whether Put would take the value, for a caller that must change several slots or none.
func (s *Store) Accepts(v Value) bool { return s.flatten(0, v) != noShape }

// Clear empties the slot.
func (s *Store) Clear(slot int) {
	if !s.Has(slot) {
		return
	}
	shape, words := s.record(slot)
	for _, i := range shape.texts {
		s.texts.remove(words[i])
	}
	if len(words) > s.width {
		s.wide.remove(s.inline(slot)[0])
	}
	s.pages[slot>>pageBits].shapes[slot%pageSlots] = noShape
}

func (s *Store) inline(slot int) []uint64 {
	start := slot % pageSlots * s.width
	return s.pages[slot>>pageBits].words[start : start+s.width]
}

// record returns the shape and the words of a slot that is not empty.
func (s *Store) record(slot int) (*shape, []uint64) {
	p, place := s.pages[uint(slot)>>pageBits], uint(slot)%pageSlots
	shape, words := s.shapes.all[p.shapes[place]], p.words[place*uint(s.width):]
	if len(shape.kinds) > s.width {
		return shape, s.wide.items[words[0]]
	}
	return shape, words[:len(shape.kinds)]
}

// flatten takes the value apart into s.flat and returns its shape, which is likely to be that of the slot.
func (s *Store) flatten(slot int, v Value) shapeID {
	if !s.flat.flatten(v) {
		return noShape
	}
	if s.Has(slot) {
		id := s.pages[slot>>pageBits].shapes[slot%pageSlots]
		if s.shapes.all[id].is(s.flat.parts) {
			return id
		}
	}
	return s.shapes.intern(s.flat.parts)
}

func (s *Store) write(slot int, id shapeID, leaves []Value) {
	if !s.Has(slot) || s.pages[slot>>pageBits].shapes[slot%pageSlots] != id {
		s.Clear(slot)
		s.occupy(slot, id)
	}
	_, words := s.record(slot)
	for i, leaf := range leaves {
		if leaf.kind != KindStr {
			words[i] = leaf.bits
			continue
		}
		text := &s.texts.items[words[i]]
		if *text != leaf.Str() {
			*text = strings.Clone(leaf.Str())
		}
	}
}

// occupy gives an empty slot the room for a shape.
func (s *Store) occupy(slot int, id shapeID) {
	const widest = 32
	shape := s.shapes.all[id]
	if s.width == 0 {
		s.width = min(max(len(shape.kinds), 1), widest)
	}
	number := slot >> pageBits
	for len(s.pages) <= number {
		s.pages = append(s.pages, nil)
	}
	if s.pages[number] == nil {
		s.pages[number] = &page{words: make([]uint64, pageSlots*s.width)}
	}
	s.pages[number].shapes[slot%pageSlots] = id
	if len(shape.kinds) > s.width {
		s.inline(slot)[0] = s.wide.add(make([]uint64, len(shape.kinds)))
	}
	_, words := s.record(slot)
	for _, i := range shape.texts {
		words[i] = s.texts.add("")
	}
}

// pool keeps items at places that are used again.
type pool[T any] struct {
	items []T
	free  []uint64
}

func (p *pool[T]) add(item T) uint64 {
	if len(p.free) == 0 {
		p.items = append(p.items, item)
		return uint64(len(p.items) - 1)
	}
	place := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	p.items[place] = item
	return place
}

func (p *pool[T]) remove(place uint64) {
	var zero T
	p.items[place] = zero
	p.free = append(p.free, place)
}
