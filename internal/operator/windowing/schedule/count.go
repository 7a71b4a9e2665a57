package schedule

import (
	"context"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

func (s *Scheduler) placeByCount(ctx context.Context, a arrival) (bool, error) {
	key := s.store.Key(a.key)
	if err := s.assign(a.key, key.rows); err != nil {
		return false, err
	}
	if s.isResting(key) {
		s.resting--
	}
	key.rows++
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
	if s.isResting(key) {
		s.resting++
	}
	return previous != none, nil
}

// isResting reports whether a key has no window, and yet cannot be forgotten.
func (s *Scheduler) isResting(key *keyState) bool { return key.windows == none && s.needsRows(key) }

// needsRows reports whether it matters how many rows a key with no window has had. A window
// function can tell, since it sees the windows' numbers.
func (s *Scheduler) needsRows(key *keyState) bool {
	return key.rows > 0 && (s.WindowFunction || s.restarting == nil || !s.restarting.Restarts(key.rows))
}
