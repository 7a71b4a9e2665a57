package schedule

import (
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

// placeInSession joins the row's own window with every session that it touches.
func (s *Scheduler) placeInSession(a arrival, w window.Window) bool {
	key := s.store.Key(a.key)
	slot := s.firstEndingFrom(key.windows, w.Start)
	switch {
	case slot != none && s.store.Slot(slot).Touches(w):
		if grown := w.Cover(s.store.Slot(slot).Window); grown != s.store.Slot(slot).Window {
			s.grow(slot, grown, a.row)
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
func (s *Scheduler) grow(slot aggregate.Slot, w window.Window, row uint32) {
	if s.Remote != nil {
		s.tellGrowth(slot, w, row)
		return
	}
	g := s.store.Slot(slot)
	key := s.keyOf(slot)
	var states []window.TriggerState
	if s.Trigger != nil {
		states = append(states, s.triggers[slot])
	}
	for {
		later := s.firstEndingFrom(key.windows, g.End+1)
		if later == none || !s.store.Slot(later).Touches(w) {
			break
		}
		other := s.store.Slot(later)
		s.store.Ops.Append(aggregate.OpMerge, slot, later)
		w = w.Cover(other.Window)
		g.filled = g.filled || other.filled
		g.order = min(g.order, other.order)
		if s.Trigger != nil {
			states = append(states, s.triggers[later])
		}
		key.windows = s.remove(key.windows, later)
		s.retire(later)
	}
	// The session passes no other, so it keeps its place in the tree.
	g.Window = w
	s.noteBounds(slot)
	if s.Trigger != nil {
		s.triggers[slot] = window.TriggerState{}
		context := s.contextOf(slot)
		s.calling = call{method: methodOnMerge, key: s.store.Owner(slot)}
		for _, earlier := range states {
			s.Trigger.OnMerge(context, earlier)
		}
		s.calling = call{}
		s.triggers[slot] = context.TriggerState
	}
}
