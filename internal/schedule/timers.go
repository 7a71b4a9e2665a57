package schedule

import "github.com/transom/transom/engine/aggregate"

type timer struct {
	due   int64
	order uint64
	slot  aggregate.Slot
}

func (t timer) before(other timer) bool {
	return t.due < other.due || t.due == other.due && t.order < other.order
}

// timers is a binary heap. Nothing is ever removed from its middle: an entry that its group no
// longer points to is passed over. container/heap would allocate for each entry.
type timers []timer

func (h *timers) push(t timer) {
	*h = append(*h, t)
	h.raise(len(*h)-1, t)
}

func (h timers) raise(at int, t timer) {
	for at > 0 && t.before(h[(at-1)/2]) {
		h[at], at = h[(at-1)/2], (at-1)/2
	}
	h[at] = t
}

func (h *timers) pop() timer {
	heap := *h
	top, last := heap[0], heap[len(heap)-1]
	heap = heap[:len(heap)-1]
	if *h = heap; len(heap) == 0 {
		return top
	}
	hole := 0
	for child := 1; child < len(heap); child = 2*hole + 1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		heap[hole], hole = heap[child], child
	}
	heap.raise(hole, last)
	return top
}
