package machine

import "strings"

const pageSlots = 1024

// Store keeps a tree of values for each slot, flat: a number for its shape and a word for each scalar. The zero Store
// is empty. Slots are small numbers from 0 up. One goroutine at a time may use it.
type Store struct {
	pages  []page
	width  int // the words that a page has for each slot, which is what the first tree needed
	shapes shapes
	texts  pool[string]   // the word of a str is its place here
	wide   pool[[]uint64] // the words of trees that need more than width; the slot's first word is their place here
	flat   flattener
}

type page struct {
	shapes *[pageSlots]shapeID
	words  []uint64
}

// Has reports whether the slot holds a value.
func (s *Store) Has(slot int) bool { return s.shapeAt(slot) != noShape }

func (s *Store) shapeAt(slot int) shapeID {
	number := uint(slot) / pageSlots
	if number >= uint(len(s.pages)) {
		return noShape
	}
	return s.pages[number].shapes[uint(slot)%pageSlots]
}

// Get builds the slot's value in the heap, unless the slot is empty. Changing the value does not change the slot, and
// its strings stay valid whatever becomes of the slot.
func (s *Store) Get(heap *Heap, slot int) (Value, bool) {
	id := s.shapeAt(slot)
	if id == noShape {
		return leave(), false
	}
	shape := s.shapes.all[id]
	words := s.words(slot, shape)
	if !shape.numeric {
		return s.unpack(heap, shape, words), true
	}
	items := heap.values.take(len(words))
	kinds := shape.kinds[:len(items)]
	for i := range items {
		items[i] = Value{kind: kinds[i], bits: words[i]}
	}
	root := &shape.root
	if root.kind == KindTuple {
		return tupleOf(items), true
	}
	return heap.newObject(root.kind, root.class, root.keys, items), true
}

func (s *Store) unpack(heap *Heap, shape *shape, words []uint64) Value {
	u := unpacker{heap: heap, texts: s.texts.items, parts: shape.parts, words: words}
	return u.next()
}

// Put copies a value into the slot. It refuses, and leaves the slot as it was, if a copy would not behave as the value
// does (it has the same mutable container twice, or a mutable constant of a program), or if the value is too large.
func (s *Store) Put(slot int, v Value) bool {
	id := s.shapeAt(slot)
	if id == noShape {
		return s.putAnyShape(slot, v)
	}
	shape, items := s.shapes.all[id], v.Items()
	if !shape.numeric || v.kind != shape.root.kind || !shape.hasKindsOf(items) || (v.kind != KindTuple && !shape.root.fits(v.object())) {
		return s.putAnyShape(slot, v)
	}
	words := s.words(slot, shape)[:len(items)]
	for i := range items {
		words[i] = items[i].bits
	}
	return true
}

func (s *Store) putAnyShape(slot int, v Value) bool {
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
	shape := s.shapes.all[s.shapeAt(slot)]
	words := s.words(slot, shape)
	for _, i := range shape.texts {
		s.texts.remove(words[i])
	}
	if len(words) > s.width {
		s.wide.remove(s.inline(slot)[0])
	}
	s.setShape(slot, noShape)
}

// inline returns the page's words from those of the slot on.
func (s *Store) inline(slot int) []uint64 {
	return s.pages[uint(slot)/pageSlots].words[uint(slot)%pageSlots*uint(s.width):]
}

func (s *Store) words(slot int, shape *shape) []uint64 {
	words := s.inline(slot)
	if len(shape.kinds) > s.width {
		return s.wide.items[words[0]]
	}
	return words[:len(shape.kinds)]
}

func (s *Store) setShape(slot int, id shapeID) { s.pages[slot/pageSlots].shapes[slot%pageSlots] = id }

// flatten takes the value apart into s.flat and returns its shape, which is likely to be that of the slot.
func (s *Store) flatten(slot int, v Value) shapeID {
	if !s.flat.flatten(v) {
		return noShape
	}
	id := s.shapeAt(slot)
	if id != noShape && s.shapes.all[id].is(s.flat.parts) {
		return id
	}
	return s.shapes.intern(s.flat.parts)
}

func (s *Store) write(slot int, id shapeID, leaves []Value) {
	if s.shapeAt(slot) != id {
		s.Clear(slot)
		s.occupy(slot, id)
	}
	words := s.words(slot, s.shapes.all[id])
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
	for len(s.pages) <= slot/pageSlots {
		s.pages = append(s.pages, page{new([pageSlots]shapeID), make([]uint64, pageSlots*s.width)})
	}
	s.setShape(slot, id)
	if len(shape.kinds) > s.width {
		s.inline(slot)[0] = s.wide.add(make([]uint64, len(shape.kinds)))
	}
	words := s.words(slot, shape)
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
