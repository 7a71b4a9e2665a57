package schedule

import (
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

// placeInPane adds the row once. Its windows hold nothing until they fire.
func (s *Scheduler) placeInPane(a arrival) bool {
	key := &s.keys[a.key]
	// Rows near the edge of a pane go back and forth between two.
	slot := key.earlier
	if slot == none || !s.isPaneFor(slot, a) {
		pane := s.panes.Pane(a.time)
		if slot = s.find(key.panes, pane); slot == none {
			if slot = s.createPane(a, pane); slot == none {
				return false
			}
		}
	}
	key.earlier, key.recent, key.open = key.recent, slot, s.groups[slot].Window
	s.out.ops.Append(aggregate.OpAdd, slot, a.row)
	return true
}

func (s *Scheduler) isPaneFor(slot aggregate.Slot, a arrival) bool {
	g := &s.groups[slot]
	return g.live && g.isPane && g.key == a.key && g.Start <= a.time && a.time < g.End
}

// createPane also creates the pane's windows. It returns none if they have all been dropped.
func (s *Scheduler) createPane(a arrival, pane window.Window) aggregate.Slot {
	key, last := &s.keys[a.key], window.MinTime
	// A pane just before this one has made every window that the two share.
	follows := s.firstEndingFrom(key.panes, pane.Start)
	shares := follows != none && s.groups[follows].End == pane.Start
	s.assigned = s.Assigner.Assign(s.assigned[:0], a.time)
	for _, w := range s.assigned {
		if s.dropped(w) {
			continue
		}
		if last = max(last, w.Last()); (!shares || w.Start >= pane.Start) && s.find(key.windows, w) == none {
			slot := s.create(a.key, w)
			key.windows, s.groups[slot].filled = s.insert(key.windows, slot), true
			s.queue(slot)
		}
	}
	if last == window.MinTime {
		return none
	}
	slot := s.create(a.key, pane)
	s.groups[slot].isPane, s.groups[slot].queued = true, last
	key.panes = s.insert(key.panes, slot)
	return slot
}

// gatherPanes merges a window's panes into its slot, in start order, and uses up those that no
// later window needs.
func (s *Scheduler) gatherPanes(slot aggregate.Slot) {
	w, key := s.groups[slot].Window, &s.keys[s.groups[slot].key]
	s.gathered = s.appendWithin(s.gathered[:0], key.panes, w)
	for _, pane := range s.gathered {
		if s.groups[pane].queued > w.Last() {
			s.out.ops.Append(aggregate.OpMergeCopy, slot, pane)
			continue
		}
		s.out.ops.Append(aggregate.OpMerge, slot, pane)
		key.panes = s.remove(key.panes, pane)
		s.retire(pane)
	}
}
