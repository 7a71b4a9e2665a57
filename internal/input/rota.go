package input

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/transom/transom/internal/flow"
)

// A Rota gives one order to the rows of sources that meet at operators with several inputs. Tables, which are bounded
// and have no event times, come first, one after another. The other bounded sources take turns, earliest next row
// first. Live sources wait only for the tables.
//
// A source waits before its merger sends, where a checkpoint can pause it. So what has been sent is always
// a beginning of that order, and no junction holds rows that would have to be saved.
type Rota struct {
	// ByRow ends a turn at the first row that is later than another source's next. Otherwise it has turnRows.
	ByRow bool

	mutex sync.Mutex
	seats []*Seat
}

type seatKind int

const (
	tableSeat seatKind = iota
	timedSeat
	liveSeat
)

// A Seat is one source's place in a rota. A nil Seat never waits.
type Seat struct {
	rota  *Rota
	order int
	kind  seatKind
	// settle waits until all that the source has sent has reached the junctions.
	settle func(context.Context) error
	// woken gets a value when it may have become the source's turn.
	woken chan struct{}

	// next is the time of the source's next row, while hasNext is set.
	next    int64
	hasNext bool
	// turnLeft counts the rows that are left of its turn.
	turnLeft int
	hasLeft  bool
	// isShut is set from when the source's valve begins to close until it reopens. isHurried is set with it if
	// a rival's was shut before, whose next row then never comes.
	isShut, isHurried bool
}

// Join gives a merger the next seat. It comes before any merger of the rota runs.
func (r *Rota) Join(m *Merger, settle func(context.Context) error) {
	seat := &Seat{rota: r, order: len(r.seats), settle: settle, woken: make(chan struct{}, 1), turnLeft: m.reader.saved.TurnLeft}
	switch {
	case m.reader.IsLive():
		seat.kind = liveSeat
	case m.Clock != nil && !m.Clock.Processing:
		seat.kind = timedSeat
	}
	r.seats = append(r.seats, seat)
	m.seat = seat
}

func (r *Rota) wake() {
	for _, seat := range r.seats {
		flow.Nudge(seat.woken)
	}
}

func (s *Seat) wakes() <-chan struct{} {
	if s == nil {
		return nil
	}
	return s.woken
}

// offer reports whether the source may send a batch now. One with no rows stays with the rows before it.
func (s *Seat) offer(batch flow.Batch) bool {
	if s == nil || batch.Len() == 0 {
		return true
	}
	s.rota.mutex.Lock()
	defer s.rota.mutex.Unlock()
	if s.kind == timedSeat && !s.hasNext {
		s.next = batch.Times[0]
		s.hasNext = true
		s.rota.wake()
	}
	return !slices.ContainsFunc(s.rota.seats, s.waitsFor)
}

func (s *Seat) waitsFor(other *Seat) bool {
	switch {
	case other == s || other.hasLeft:
		return false
	case other.kind == tableSeat:
		return s.kind != tableSeat || other.order < s.order
	case !s.isRival(other) || s.turnLeft > 0 && (other.turnLeft == 0 || s.order < other.order):
		return false
	}
	return other.turnLeft > 0 || !other.hasNext || s.isAfter(s.next, other)
}

func (s *Seat) isRival(other *Seat) bool {
	return other != s && !other.hasLeft && !s.isHurried && s.kind == timedSeat && other.kind == timedSeat
}

// isAfter reports whether a row of the source comes after another source's next.
func (s *Seat) isAfter(time int64, other *Seat) bool {
	return cmp.Or(cmp.Compare(time, other.next), s.order-other.order) > 0
}

// awaitOthers follows an offer that was taken. It lets the rows that come before the source's reach the junctions first.
func (s *Seat) awaitOthers(ctx context.Context) error {
	if s == nil {
		return nil
	}
	for _, other := range s.rota.seats {
		if other == s || other.kind != tableSeat && (other.kind != timedSeat || s.kind != timedSeat) {
			continue
		}
		if err := other.settle(ctx); err != nil {
			return err
		}
	}
	return nil
}

// allow returns how many of a batch's first rows fall in the source's turn, and counts them as sent.
func (s *Seat) allow(batch flow.Batch, rows int) int {
	if s == nil || s.kind != timedSeat || rows == 0 {
		return rows
	}
	s.rota.mutex.Lock()
	defer s.rota.mutex.Unlock()
	s.hasNext = false
	left := cmp.Or(s.turnLeft, turnRows)
	s.turnLeft = 0
	for _, other := range s.rota.seats {
		switch {
		case !s.isRival(other):
		case s.rota.ByRow:
			if later := slices.IndexFunc(batch.Times[1:rows], func(time int64) bool { return s.isAfter(time, other) }); later >= 0 {
				rows = later + 1
			}
		default:
			rows = min(rows, left)
			s.turnLeft = left - rows
		}
	}
	return rows
}

func (s *Seat) isTable() bool { return s != nil && s.kind == tableSeat }

// setShut follows the source's valve.
func (s *Seat) setShut(isShut bool) {
	if s == nil {
		return
	}
	s.rota.mutex.Lock()
	defer s.rota.mutex.Unlock()
	s.isShut = isShut
	s.isHurried = isShut && slices.ContainsFunc(s.rota.seats, func(other *Seat) bool { return other.isShut && s.isRival(other) })
}

// leave follows the end of the source's rows.
func (s *Seat) leave() {
	if s == nil {
		return
	}
	s.rota.mutex.Lock()
	defer s.rota.mutex.Unlock()
	s.hasLeft = true
	s.rota.wake()
}

// rowsLeft is for a checkpoint. The merger is paused.
func (s *Seat) rowsLeft() int {
	if s == nil {
		return 0
	}
	return s.turnLeft
}
