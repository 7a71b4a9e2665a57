package schedule

import (
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

// placeInSession joins the row's own window with every session that it touches.
func (s *Scheduler) placeInSession(a arrival, w window.Window) bool {
	key := &s.keys[a.key]
	slot := s.firstEndingFrom(key.windows, w.Start)
	switch {
	case slot != none && s.groups[slot].Touches(w):
		if grown := w.Cover(s.groups[slot].Window); grown != s.groups[slot].Window {
			s.grow(slot, grown)
		}
	case s.dropped(w):
		return false
	default:
		slot = s.create(a.key, w)
		key.windows = s.insert(key.windows, slot)
	}
	s.join(slot, a)
	return true
}

// grow extends a session, and merges into it the later ones that it then touches, in start order.
func (s *Scheduler) grow(slot aggregate.Slot, w window.Window) {
	g := &s.groups[slot]
	key := &s.keys[g.key]
	var states []window.TriggerState
	if s.Trigger != nil {
		states = append(states, s.triggers[slot])
	}
	for {
		later := s.firstEndingFrom(key.windows, g.End+1)
		if later == none || !s.groups[later].Touches(w) {
			break
		}
		other := &s.groups[later]
		s.out.ops.Append(aggregate.OpMerge, slot, later)
		w, g.filled = w.Cover(other.Window), g.filled || other.filled
		if other.order < g.order {
			g.order, g.isQueued = other.order, false
		}
		if s.Trigger != nil {
			states = append(states, s.triggers[later])
		}
		key.windows = s.remove(key.windows, later)
		s.retire(later)
	}
	// The session passes no other, so it keeps its place in the tree.
	g.Window = w
	if s.Trigger != nil {
		s.triggers[slot] = window.TriggerState{}
		context := s.contextOf(slot)
		s.calling = call{method: methodOnMerge, key: g.key}
		for _, earlier := range states {
			s.Trigger.OnMerge(context, earlier)
		}
		s.calling = call{}
		s.triggers[slot] = context.TriggerState
	}
}
