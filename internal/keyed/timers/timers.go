// Package timers says what is due: a window to fire or be dropped, or state whose time to live is over.
// It reads no clock, so a time may be a watermark or the time of day, in any unit.
package timers

import "math"

// After returns the time that is a span later, or the greatest time if there is none. The span is not negative.
func After(time, span int64) int64 {
	if time > math.MaxInt64-span {
		return math.MaxInt64
	}
	return time + span
}

// A Queue holds at most one timer for each of some densely numbered owners. The zero value is empty.
type Queue struct {
	heap []timer
	// places has, by owner, one more than the index of its timer in heap, or 0.
	places []uint32
}

type timer struct {
	// The heap is sorted by rank and then order. The timer is due delay after rank, which catches up only on
	// reaching the top, so that putting a timer off, as each row of a session does, moves nothing.
	rank  int64
	order uint64
	delay uint32
	owner uint32
}

func (t *timer) due() int64 { return t.rank + int64(t.delay) }

func (t *timer) before(other *timer) bool {
	return t.rank < other.rank || t.rank == other.rank && t.order < other.order
}

// Len returns the number of timers that are set.
func (q *Queue) Len() int { return len(q.heap) }

// find returns the index of an owner's timer in the heap, or -1.
func (q *Queue) find(owner uint32) int {
	if int(owner) >= len(q.places) {
		return -1
	}
	return int(q.places[owner]) - 1
}

// Due returns the time of an owner's timer.
func (q *Queue) Due(owner uint32) (time int64, set bool) {
	at := q.find(owner)
	if at < 0 {
		return 0, false
	}
	return q.heap[at].due(), true
}

// Set gives an owner a timer, in place of any that it has. Of timers for one time, that of the least order is first.
func (q *Queue) Set(owner uint32, time int64, order uint64) {
	at := q.find(owner)
	if at >= 0 && q.heap[at].order == order && q.heap[at].rank <= time {
		if delay := uint64(time - q.heap[at].rank); delay <= math.MaxUint32 {
			q.heap[at].delay = uint32(delay)
			return
		}
	}
	if at < 0 {
		at = q.extend(owner)
	}
	q.settle(at, timer{rank: time, order: order, owner: owner})
}

// extend makes room for an owner's timer, and returns its index.
func (q *Queue) extend(owner uint32) int {
	for int(owner) >= len(q.places) {
		q.places = append(q.places, 0)
	}
	if len(q.heap) == cap(q.heap) { // append would copy a large heap many times.
		q.heap = append(make([]timer, 0, 2*len(q.heap)+1), q.heap...)
	}
	q.heap = q.heap[:len(q.heap)+1]
	return len(q.heap) - 1
}

// Delete removes an owner's timer, if it has one.
func (q *Queue) Delete(owner uint32) {
	if at := q.find(owner); at >= 0 {
		q.remove(at)
	}
}

// Next removes the first timer, if it is due at now or earlier.
func (q *Queue) Next(now int64) (owner uint32, time int64, found bool) {
	for len(q.heap) > 0 && q.heap[0].rank <= now {
		first := q.heap[0]
		if first.delay == 0 {
			q.remove(0)
			return first.owner, first.rank, true
		}
		first.rank = first.due()
		first.delay = 0
		q.settle(0, first)
	}
	return 0, 0, false
}

func (q *Queue) remove(at int) {
	q.places[q.heap[at].owner] = 0
	last := q.heap[len(q.heap)-1]
	q.heap = q.heap[:len(q.heap)-1]
	if at < len(q.heap) {
		q.settle(at, last)
	}
}

// settle fills a hole in the heap with a timer. Most timers belong near the bottom, so the hole sinks
// all the way and the timer rises from there.
func (q *Queue) settle(hole int, t timer) {
	heap := q.heap
	places := q.places
	put := func(at int, t *timer) {
		heap[at] = *t
		places[t.owner] = uint32(at + 1)
	}
	for child := 2*hole + 1; child < len(heap); child = 2*hole + 1 {
		if child+1 < len(heap) && heap[child+1].before(&heap[child]) {
			child++
		}
		put(hole, &heap[child])
		hole = child
	}
	for hole > 0 {
		parent := (hole - 1) / 2
		if !t.before(&heap[parent]) {
			break
		}
		put(hole, &heap[parent])
		hole = parent
	}
	put(hole, &t)
}
