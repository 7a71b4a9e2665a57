package timers

import (
	"iter"

	"github.com/transom/transom/internal/paged"
)

// A Timer is one of those in a Several.
type Timer struct {
	Owner uint32
	Time  int64
	Order uint64
}

// Several holds any number of timers for each of some densely numbered owners, and one for each time. The zero value is empty.
type Several struct {
	// Timers are numbered from 1. Those of an owner form a list that starts at its head.
	queue Queue
	links paged.Array[link]
	free  paged.Array[uint32]
	heads paged.Array[uint32]
	// others finds the timers that are not heads, so an owner of one timer needs no map.
	others map[ownedTime]uint32
}

type link struct{ owner, previous, next uint32 }

type ownedTime struct {
	owner uint32
	time  int64
}

// Len returns the number of timers.
func (s *Several) Len() int { return s.queue.Len() }

// Has reports whether an owner has any.
func (s *Several) Has(owner uint32) bool { return s.head(owner) != 0 }

func (s *Several) head(owner uint32) uint32 {
	if int(owner) >= s.heads.Len() {
		return 0
	}
	return *s.heads.At(owner)
}

// queued returns a timer as the queue has it. None is ever put off, so ranks are times.
func (s *Several) queued(number uint32) *timer { return &s.queue.heap[s.queue.find(number)] }

func (s *Several) time(number uint32) int64 { return s.queued(number).rank }

// find returns the number of a timer, or 0.
func (s *Several) find(owner uint32, time int64) uint32 {
	head := s.head(owner)
	switch {
	case head == 0 || s.time(head) == time:
		return head
	case s.links.At(head).next == 0:
		return 0
	}
	return s.others[ownedTime{owner, time}]
}

// Add sets a timer, unless its owner has one for that time.
func (s *Several) Add(t Timer) {
	if s.find(t.Owner, t.Time) != 0 {
		return
	}
	number := s.newNumber()
	s.queue.Set(number, t.Time, t.Order)
	added := s.links.At(number)
	*added = link{owner: t.Owner, previous: s.head(t.Owner)}
	if added.previous == 0 {
		s.heads.Cover(t.Owner)
		*s.heads.At(t.Owner) = number
		return
	}
	head := s.links.At(added.previous)
	added.next = head.next
	head.next = number
	if added.next != 0 {
		s.links.At(added.next).previous = number
	}
	if s.others == nil {
		s.others = map[ownedTime]uint32{}
	}
	s.others[ownedTime{t.Owner, t.Time}] = number
}

func (s *Several) newNumber() uint32 {
	if s.free.Len() > 0 {
		return s.free.Pop()
	}
	number := uint32(max(s.links.Len(), 1))
	s.links.Cover(number)
	return number
}

// Delete removes a timer, if it is set.
func (s *Several) Delete(owner uint32, time int64) {
	if number := s.find(owner, time); number != 0 {
		s.queue.Delete(number)
		s.unlink(number, time)
	}
}

func (s *Several) unlink(number uint32, time int64) {
	gone := *s.links.At(number)
	s.free.Push(number)
	if gone.next != 0 {
		s.links.At(gone.next).previous = gone.previous
	}
	if gone.previous != 0 {
		s.links.At(gone.previous).next = gone.next
		delete(s.others, ownedTime{gone.owner, time})
		return
	}
	*s.heads.At(gone.owner) = gone.next
	if gone.next != 0 {
		delete(s.others, ownedTime{gone.owner, s.time(gone.next)})
	}
}

// First returns the timer of the earliest time and the least order.
func (s *Several) First() (t Timer, found bool) {
	if s.Len() == 0 {
		return t, false
	}
	return s.timer(s.queue.heap[0].owner), true
}

// IsDue reports whether any timer is for now or earlier.
func (s *Several) IsDue(now int64) bool { return s.Len() > 0 && s.queue.heap[0].rank <= now }

func (s *Several) timer(number uint32) Timer {
	queued := s.queued(number)
	return Timer{s.links.At(number).owner, queued.rank, queued.order}
}

// Of yields an owner's timers, in no particular order.
func (s *Several) Of(owner uint32) iter.Seq[Timer] {
	return func(yield func(Timer) bool) {
		number := s.head(owner)
		for number != 0 && yield(s.timer(number)) {
			number = s.links.At(number).next
		}
	}
}
