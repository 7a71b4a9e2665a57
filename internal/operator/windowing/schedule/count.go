package schedule

import (
	"context"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/window"
)

func (s *Scheduler) placeByCount(ctx context.Context, a arrival) (bool, error) {
	s.keyRows.Cover(a.key)
	rows := s.keyRows.At(a.key)
	if err := s.assign(a.key, *rows); err != nil {
		return false, err
	}
	if s.isResting(a.key) {
		s.resting--
	}
	*rows++
	previous := none
	bytes := s.repeatedBytes(a.row)
	for _, w := range s.assigned {
		previous = s.follow(a.key, previous, w)
		s.store.Ops.Append(aggregate.OpAdd, previous, a.row)
		s.counted[previous]++
		if s.counted[previous] == s.size {
			s.finish(previous, true, window.OnTime, a.time)
		}
		if s.store.Charge(bytes) {
			if err := s.pace(ctx); err != nil {
				return false, err
			}
		}
	}
	if s.isResting(a.key) {
		s.resting++
	}
	return previous != none, nil
}

// isResting reports whether a key has no window, and yet cannot be forgotten.
func (s *Scheduler) isResting(id keyed.ID) bool {
	return s.store.Key(id).windows == none && s.needsRows(id)
}

// needsRows reports whether it matters how many rows a key with no window has had. A window
// function can tell, since it sees the windows' numbers.
func (s *Scheduler) needsRows(id keyed.ID) bool {
	rows := s.rowsOf(id)
	return rows > 0 && (s.WindowFunction || s.restarting == nil || !s.restarting.Restarts(rows))
}

// keepsRows is needsRows for a key that is otherwise forgotten, and clears its count for the next that has its ID.
func (s *Scheduler) keepsRows(id keyed.ID, _ *keyState) bool {
	if s.needsRows(id) {
		return true
	}
	if s.rowsOf(id) > 0 {
		*s.keyRows.At(id) = 0
	}
	return false
}

func (s *Scheduler) rowsOf(id keyed.ID) int64 {
	if int(id) >= s.keyRows.Len() {
		return 0
	}
	return *s.keyRows.At(id)
}
