package schedule

import (
	"context"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

func (s *Scheduler) placeByCount(ctx context.Context, a arrival) (bool, error) {
	key := &s.keys[a.key]
	if err := s.assign(a.key, key.rows); err != nil {
		return false, err
	}
	if s.isResting(key) {
		s.resting--
	}
	key.rows++
	previous, bytes := none, s.out.repeatedBytes(a.row, len(s.assigned))
	for _, w := range s.assigned {
		previous = s.follow(a.key, previous, w)
		s.out.ops.Append(aggregate.OpAdd, previous, a.row)
		// A count window has no timer, so queued is free to count its rows.
		s.groups[previous].queued++
		if s.groups[previous].queued == s.size {
			s.finish(previous, true, window.OnTime, a.time)
		}
		s.out.bytes += bytes
		if s.out.bytes >= maxStepBytes {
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
