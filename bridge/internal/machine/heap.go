package machine

import (
	"sync/atomic"
	"unsafe"
)

// Heap is an arena for containers and made strings. One goroutine at a time may add to it, and any number may read its
// values while nothing changes them. A call can store only into containers of the Heap that it is given: those of
// every other Heap are frozen to it.
type Heap struct {
	values  slab[Value]
	objects slab[object]
	keys    slab[string]
	bytes   slab[byte]
	owner   stamp // that of the objects that may still change
	copier  copier
}

// stamp tells which Heap made an object, and between which of its freezes.
type stamp uint64

const (
	constantStamp  stamp = 0
	stampsPerLease       = 1 << 16
)

var leasedStamps atomic.Uint64

func leaseStamps() stamp { return stamp(leasedStamps.Add(stampsPerLease)) }

// NewHeap returns an empty Heap.
func NewHeap() *Heap { return &Heap{owner: leaseStamps()} }

// Freeze makes a store into any container made so far leave. It takes constant time.
func (h *Heap) Freeze() {
	h.owner++
	if h.owner%stampsPerLease == 0 {
		h.owner = leaseStamps()
	}
}

// Mark is how full a Heap was.
type Mark struct{ values, objects, keys, bytes int }

// Mark returns the point to which Rewind can go back.
func (h *Heap) Mark() Mark {
	return Mark{h.values.position(), h.objects.position(), h.keys.position(), h.bytes.position()}
}

// Rewind gives back all that was made since the mark. An older container that was stored into since is lost with it.
// It is cheap enough for every row.
func (h *Heap) Rewind(mark Mark) {
	h.values.rewind(mark.values)
	h.objects.rewind(mark.objects)
	h.keys.rewind(mark.keys)
	h.bytes.rewind(mark.bytes)
}

// Reset empties the Heap for another batch, and lets go of the input at which its strings pointed.
func (h *Heap) Reset() {
	clear(h.values.buffer[:h.values.used])
	clear(h.objects.buffer[:h.objects.used])
	clear(h.keys.buffer[:h.keys.used])
	h.Rewind(Mark{})
}

// Size returns the bytes in use, not counting strings that point elsewhere.
func (h *Heap) Size() int {
	return h.values.size() + h.objects.size() + h.keys.size() + h.bytes.size()
}

// Str returns a str with its own copy of s, which must be valid UTF-8.
func (h *Heap) Str(s string) Value { return Str(h.clone(s)) }

// Tuple returns a tuple of the items.
func (h *Heap) Tuple(items ...Value) Value { return tupleOf(h.values.copyOf(items)) }

// List returns a list of the items.
func (h *Heap) List(items ...Value) Value {
	return h.newObject(KindList, nil, nil, h.values.copyOf(items))
}

// Dict returns a dict with an item for each key. The keys must differ. They are not copied, and must never change.
func (h *Heap) Dict(keys []string, items ...Value) Value {
	return h.newObject(KindDict, nil, keys, h.values.copyOf(items))
}

// Instance returns an instance with an item for each field of its class. A Row without names takes any number.
func (h *Heap) Instance(class *Class, items ...Value) Value {
	return h.newObject(KindInstance, class, class.Fields, h.values.copyOf(items))
}

func (h *Heap) newObject(kind Kind, class *Class, keys []string, items []Value) Value {
	o := &h.objects.take(1)[0]
	o.items, o.keys, o.class, o.owner = items, keys, class, h.owner
	return Value{kind: kind, data: unsafe.Pointer(o)}
}

func (h *Heap) clone(s string) string {
	text := h.bytes.take(len(s))
	copy(text, s)
	return asString(text)
}

func asString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// slab hands out parts of a buffer. A full buffer is left to the values that point into it, and a larger one takes its
// place, so that a Heap that is reused soon stops allocating.
type slab[T any] struct {
	buffer []T
	used   int
	before int // the position at which the buffer starts
}

// take returns n elements that hold whatever they held before.
func (s *slab[T]) take(n int) []T {
	if s.used+n > len(s.buffer) {
		s.grow(n)
	}
	s.used += n
	return s.buffer[s.used-n : s.used]
}

//go:noinline
func (s *slab[T]) grow(n int) {
	s.before += s.used
	s.used = 0
	s.buffer = make([]T, max(n, 2*len(s.buffer), 64))
}

func (s *slab[T]) copyOf(items []T) []T {
	taken := s.take(len(items))
	for i := range taken {
		taken[i] = items[i]
	}
	return taken
}

func (s *slab[T]) position() int { return s.before + s.used }

func (s *slab[T]) size() int { return s.position() * int(unsafe.Sizeof(s.buffer[0])) }

func (s *slab[T]) rewind(position int) {
	s.before = min(s.before, position)
	s.used = position - s.before
}
