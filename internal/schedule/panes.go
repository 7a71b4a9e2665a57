package schedule

import (
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

// placeInPane adds the row once. Its windows hold nothing until they fire.
func (s *Scheduler) placeInPane(a arrival) bool {
	key, pane := &s.keys[a.key], s.panes.Pane(a.time)
	slot := s.find(key.panes, pane)
	if slot == none {
		last, previous := window.MinTime, none
		s.assigned = s.Assigner.Assign(s.assigned[:0], a.time)
		for _, w := range s.assigned {
			if !s.dropped(w) {
				previous = s.follow(a.key, previous, w)
				s.groups[previous].filled, last = true, max(last, w.Last())
				s.queue(previous)
			}
		}
		if previous == none {
			return false
		}
		slot = s.create(a.key, pane)
		s.groups[slot].isPane, s.groups[slot].queued = true, last
		key.panes = s.insert(key.panes, slot)
	}
	key.recent, key.open = slot, pane
	s.out.ops.Append(aggregate.OpAdd, slot, a.row)
	return true
}

// gatherPanes merges a window's panes into its slot, in start order, and uses up those that no
// later window needs.
func (s *Scheduler) gatherPanes(slot aggregate.Slot) {
	w, key := s.groups[slot].Window, &s.keys[s.groups[slot].key]
	for pane := s.firstEndingFrom(key.panes, w.Start+1); pane != none && s.groups[pane].Start < w.End; {
		if s.groups[pane].queued > w.Last() {
			s.out.ops.Append(aggregate.OpMergeCopy, slot, pane)
		} else {
			s.out.ops.Append(aggregate.OpMerge, slot, pane)
			key.panes = s.remove(key.panes, pane)
			s.retire(pane)
		}
		pane = s.firstEndingFrom(key.panes, s.groups[pane].End+1)
	}
}
