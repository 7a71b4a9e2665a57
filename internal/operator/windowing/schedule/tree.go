package schedule

import (
	"math"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

// A key's groups form a treap, ordered by window and linked through the groups themselves, so a key
// with one window costs nothing extra and one with a million, in any order, stays cheap.

func before(a, b window.Window) bool { return a.Start < b.Start || a.Start == b.Start && a.End < b.End }

func priority(slot aggregate.Slot) uint32 {
	x := (slot ^ slot>>16) * 0x7FEB352D
	x = (x ^ x>>15) * 0x846CA68B
	return x ^ x>>16
}

func (s *Scheduler) find(node aggregate.Slot, w window.Window) aggregate.Slot {
	for node != none {
		switch g := s.store.Slot(node); {
		case g.Window == w:
			return node
		case before(w, g.Window):
			node = g.left
		default:
			node = g.right
		}
	}
	return none
}

// firstEndingFrom returns the first group whose End is at least time, in a tree with no overlaps.
func (s *Scheduler) firstEndingFrom(node aggregate.Slot, time int64) aggregate.Slot {
	found := none
	for node != none {
		if g := s.store.Slot(node); g.End >= time {
			found = node
			node = g.left
		} else {
			node = g.right
		}
	}
	return found
}

// lastStartingBefore returns the last group whose Start is less than time.
func (s *Scheduler) lastStartingBefore(node aggregate.Slot, time int64) aggregate.Slot {
	found := none
	for node != none {
		if g := s.store.Slot(node); g.Start < time {
			found = node
			node = g.right
		} else {
			node = g.left
		}
	}
	return found
}

// insert returns the new root.
func (s *Scheduler) insert(root, slot aggregate.Slot) aggregate.Slot {
	g := s.store.Slot(slot)
	if root == none || priority(slot) > priority(root) {
		g.left, g.right = s.split(root, g.Window)
		return slot
	}
	if r := s.store.Slot(root); before(g.Window, r.Window) {
		r.left = s.insert(r.left, slot)
	} else {
		r.right = s.insert(r.right, slot)
	}
	return root
}

// remove returns the new root.
func (s *Scheduler) remove(root, slot aggregate.Slot) aggregate.Slot {
	switch r := s.store.Slot(root); {
	case root == slot:
		return s.concatenate(r.left, r.right)
	case before(s.store.Slot(slot).Window, r.Window):
		r.left = s.remove(r.left, slot)
	default:
		r.right = s.remove(r.right, slot)
	}
	return root
}

func (s *Scheduler) split(root aggregate.Slot, w window.Window) (earlier, later aggregate.Slot) {
	if root == none {
		return none, none
	}
	r := s.store.Slot(root)
	if before(r.Window, w) {
		r.right, later = s.split(r.right, w)
		return root, later
	}
	earlier, r.left = s.split(r.left, w)
	return earlier, root
}

func (s *Scheduler) concatenate(earlier, later aggregate.Slot) aggregate.Slot {
	switch {
	case earlier == none:
		return later
	case later == none:
		return earlier
	case priority(earlier) > priority(later):
		s.store.Slot(earlier).right = s.concatenate(s.store.Slot(earlier).right, later)
		return earlier
	default:
		s.store.Slot(later).left = s.concatenate(earlier, s.store.Slot(later).left)
		return later
	}
}

// all is no limit to appendWithin.
const all = math.MaxInt

// appendWithin appends the groups that start within w, in order, until found has limit groups.
func (s *Scheduler) appendWithin(found []aggregate.Slot, node aggregate.Slot, w window.Window, limit int) []aggregate.Slot {
	for node != none && len(found) < limit {
		g := s.store.Slot(node)
		if g.Start >= w.Start {
			found = s.appendWithin(found, g.left, w, limit)
		}
		if g.Start >= w.End || len(found) == limit {
			break
		}
		if g.Start >= w.Start {
			found = append(found, node)
		}
		node = g.right
	}
	return found
}
