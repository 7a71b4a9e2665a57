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
		h[at] = h[(at-1)/2]
		at = (at - 1) / 2
	}
	h[at] = e
}

// Pop removes the first entry.
func (h *Heap[T]) Pop() Entry[T] {
	heap := *h
	top := heap[0]
	last := heap[len(heap)-1]
	heap[len(heap)-1] = Entry[T]{}
	heap = heap[:len(heap)-1]
	*h = heap
	if len(heap) == 0 {
		return top
	}
	hole := 0
	for child := 1; child < len(heap); child = 2*hole + 1 {
		if child+1 < len(heap) && heap[child+1].before(&heap[child]) {
			child++
		}
		heap[hole] = heap[child]
		hole = child
	}
	heap.raise(hole, last)
	return top
}
