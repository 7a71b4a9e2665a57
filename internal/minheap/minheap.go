// Package minheap orders entries by time. container/heap would allocate for each one.
package minheap

// An Entry comes before those of a later Time and, among its own, those of a greater Order.
type Entry[T any] struct {
	Time  int64
	Order uint64
	Value T
}

func (e *Entry[T]) before(other *Entry[T]) bool {
	return e.Time < other.Time || e.Time == other.Time && e.Order < other.Order
}

// A Heap has its first entry at index 0.
type Heap[T any] []Entry[T]

// Push adds an entry.
func (h *Heap[T]) Push(e Entry[T]) {
	*h = append(*h, e)
	h.raise(len(*h)-1, e)
}

func (h Heap[T]) raise(at int, e Entry[T]) {
	for at > 0 && e.before(&h[(at-1)/2]) {
		h[at], at = h[(at-1)/2], (at-1)/2
	}
	h[at] = e
}

// Keep removes the entries that keep refuses.
func (h *Heap[T]) Keep(keep func(Entry[T]) bool) {
	all := *h
	*h = all[:0]
	for _, e := range all {
		if keep(e) {
			h.Push(e)
		}
	}
	clear(all[len(*h):])
}

// Pop removes the first entry.
func (h *Heap[T]) Pop() Entry[T] {
	heap := *h
	top, last := heap[0], heap[len(heap)-1]
	heap[len(heap)-1] = Entry[T]{}
	heap = heap[:len(heap)-1]
	if *h = heap; len(heap) == 0 {
		return top
	}
	hole := 0
	for child := 1; child < len(heap); child = 2*hole + 1 {
		if child+1 < len(heap) && heap[child+1].before(&heap[child]) {
			child++
		}
		heap[hole], hole = heap[child], child
	}
	heap.raise(hole, last)
	return top
}
