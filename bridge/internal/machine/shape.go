package machine

import (
	"encoding/binary"
	"math"
	"slices"
)

const (
	maxParts      = 400     // values in one stored tree
	maxShapeBytes = 1 << 24 // about the memory of all the shapes of a Store
)

// part is one value of a tree, without its contents.
type part struct {
	kind  Kind
	count int
	class *Class
	keys  []string
}

// shape is all of a tree but the values of its scalars.
type shape struct {
	root    part   // the first of parts
	parts   []part // each container comes before its items
	kinds   []Kind // of the scalars
	texts   []int  // which scalars are str
	numeric bool   // the tree is one container, of numbers, bools and Nones
}

func newShape(parts []part, names *names) *shape {
	s := &shape{parts: slices.Clone(parts)}
	for i, p := range parts {
		s.parts[i].keys = names.internAll(p.keys)
		if p.kind == KindStr {
			s.texts = append(s.texts, len(s.kinds))
		}
		if p.kind < KindTuple {
			s.kinds = append(s.kinds, p.kind)
		}
	}
	s.root = s.parts[0]
	s.numeric = len(s.texts) == 0 && len(s.kinds) == len(parts)-1
	return s
}

func (s *shape) is(parts []part) bool {
	if len(parts) != len(s.parts) {
		return false
	}
	for i := range parts {
		a, b := &parts[i], &s.parts[i]
		if a.kind != b.kind || a.count != b.count || a.class != b.class || !sameKeys(a.keys, b.keys) {
			return false
		}
	}
	return true
}

func (s *shape) hasKindsOf(items []Value) bool {
	if len(items) != len(s.kinds) {
		return false
	}
	for i, kind := range s.kinds {
		if items[i].kind != kind {
			return false
		}
	}
	return true
}

// fits reports whether an object of the part's kind has its class and keys, and may be stored.
func (p *part) fits(o *object) bool {
	return o.class == p.class && o.owner != constantStamp && sameKeys(o.keys, p.keys)
}

type shapeID uint16

const noShape shapeID = 0

// shapes numbers the shapes of a Store.
type shapes struct {
	all       []*shape
	byName    map[string]shapeID
	classes   []*Class
	name      []byte
	names     names
	last      shapeID
	totalSize int
}

// intern returns the number of a shape, or noShape if there is no room for another.
func (s *shapes) intern(parts []part) shapeID {
	const partSize = 64
	if s.all == nil {
		s.all, s.byName = []*shape{noShape: {}}, map[string]shapeID{}
	}
	if s.all[s.last].is(parts) {
		return s.last
	}
	s.spell(parts)
	s.last = s.byName[string(s.name)]
	size := 2*len(s.name) + partSize*len(parts)
	if s.last == noShape && len(s.all) <= math.MaxUint16 && s.totalSize+size <= maxShapeBytes {
		s.last = shapeID(len(s.all))
		s.all = append(s.all, newShape(parts, &s.names))
		s.byName[string(s.name)] = s.last
		s.totalSize += size
	}
	return s.last
}

// spell sets s.name to bytes that no other shape has.
func (s *shapes) spell(parts []part) {
	name := s.name[:0]
	for _, p := range parts {
		name = append(name, byte(p.kind))
		if p.kind < KindTuple {
			continue
		}
		if !slices.Contains(s.classes, p.class) {
			s.classes = append(s.classes, p.class)
		}
		name = binary.AppendUvarint(name, uint64(slices.Index(s.classes, p.class)))
		name = binary.AppendUvarint(name, uint64(p.count))
		for _, key := range p.keys {
			name = binary.AppendUvarint(name, uint64(len(key)))
			name = append(name, key...)
		}
	}
	s.name = name
}

// flattener takes a tree apart.
type flattener struct {
	parts   []part
	leaves  []Value
	mutable []*object
}

func (f *flattener) flatten(v Value) bool {
	f.parts, f.leaves, f.mutable = f.parts[:0], f.leaves[:0], f.mutable[:0]
	return f.add(v, 0)
}

func (f *flattener) add(v Value, depth int) bool {
	if v.kind == KindUnset || len(f.parts) == maxParts || depth > maxDepth {
		return false
	}
	if v.kind < KindTuple {
		f.parts = append(f.parts, part{kind: v.kind})
		f.leaves = append(f.leaves, v)
		return true
	}
	if isMutable(v) {
		if v.object().owner == constantStamp || slices.Contains(f.mutable, v.object()) {
			return false
		}
		f.mutable = append(f.mutable, v.object())
	}
	items := v.Items()
	f.parts = append(f.parts, part{kind: v.kind, count: len(items), class: v.Class(), keys: v.Keys()})
	for _, item := range items {
		if !f.add(item, depth+1) {
			return false
		}
	}
	return true
}

func isMutable(v Value) bool {
	if v.kind == KindInstance {
		return !v.object().class.isTuple() && !v.object().class.Frozen
	}
	return v.kind > KindTuple
}

// unpacker builds a tree from its shape and words.
type unpacker struct {
	heap  *Heap
	texts []string
	parts []part
	words []uint64
	part  int
	word  int
}

func (u *unpacker) next() Value {
	p := &u.parts[u.part]
	u.part++
	if p.kind < KindTuple {
		word := u.words[u.word]
		u.word++
		if p.kind == KindStr {
			return Str(u.texts[word])
		}
		return Value{kind: p.kind, bits: word}
	}
	items := u.heap.values.take(p.count)
	for i := range items {
		items[i] = u.next()
	}
	if p.kind == KindTuple {
		return tupleOf(items)
	}
	return u.heap.newObject(p.kind, p.class, p.keys, items)
}
