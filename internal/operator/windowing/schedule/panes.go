package schedule

import (
	"fmt"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/window"
)

// A series is the built-in sliding or cumulate windows, whose ends are evenly spaced.
type series interface {
	window.Paned
	Overlap() int64
	Ends(t int64) (first, last, step int64)
	Ending(end int64) window.Window
}

// fewPanes is how many panes a window of a series merges one by one. With more, windows share that work.
const fewPanes = 256

type keyPanes struct {
	// root is that of a tree, and earlier guesses the pane that was recent before.
	root, earlier aggregate.Slot
}

func (s *Scheduler) panesOf(id keyed.ID) *keyPanes {
	for next := keyed.ID(s.keyPanes.Len()); next <= id; next++ {
		s.keyPanes.Cover(next)
		*s.keyPanes.At(next) = keyPanes{root: none, earlier: none}
	}
	return s.keyPanes.At(id)
}

// placeInPane adds the row once. Its windows hold nothing until they fire.
func (s *Scheduler) placeInPane(a arrival) (bool, error) {
	key := s.store.Key(a.key)
	panes := s.panesOf(a.key)
	// Rows near the edge of a pane go back and forth between two.
	slot := panes.earlier
	if slot == none || !s.isPaneFor(slot, a) {
		var err error
		slot, err = s.paneOf(a)
		if slot == none {
			return false, err
		}
	}
	s.dropSummaries(slot)
	panes.earlier = key.recent
	key.recent = slot
	key.open = s.store.Slot(slot).Window
	s.store.Ops.Append(aggregate.OpAdd, slot, a.row)
	return true, nil
}

func (s *Scheduler) isPaneFor(slot aggregate.Slot, a arrival) bool {
	g := s.store.Slot(slot)
	return g.live && g.isPane && s.store.Owner(slot) == a.key && g.Start <= a.time && a.time < g.End
}

// paneOf finds or creates the row's pane, and that pane's windows. It returns none if they have all
// been dropped, and with an error.
func (s *Scheduler) paneOf(a arrival) (aggregate.Slot, error) {
	panes := s.panesOf(a.key)
	pane, err := s.assignPane(a)
	if err != nil {
		return none, err
	}
	if slot := s.find(panes.root, pane); slot != none {
		return slot, nil
	}
	var last int64
	if s.series != nil {
		last, err = s.openSeries(a, pane)
	} else {
		last, err = s.openAssigned(a, pane)
	}
	if err != nil || last <= s.watermark {
		return none, err
	}
	slot := s.create(a.key, pane)
	s.makePane(slot, last)
	panes.root = s.insert(panes.root, slot)
	return slot, nil
}

func (s *Scheduler) makePane(slot aggregate.Slot, neededUntil int64) {
	s.store.Slot(slot).isPane = true
	s.neededUntil = keys.Grow(s.neededUntil, int(slot)+1)
	s.neededUntil[slot] = neededUntil
}

// openAssigned creates the windows of a new pane, and returns the last millisecond of the last.
func (s *Scheduler) openAssigned(a arrival, pane window.Window) (int64, error) {
	if err := s.assign(a.key, a.time); err != nil {
		return 0, err
	}
	last := window.MinTime
	for _, w := range s.assigned {
		if w.End <= w.Start {
			return 0, s.emptyWindow(w, a.time)
		}
		if w.Cover(pane) != w {
			return 0, fmt.Errorf("the assigner %T gave the pane [%d, %d) and the window [%d, %d) for the time %d; a pane must lie within each of its windows",
				s.assigner, pane.Start, pane.End, w.Start, w.End, a.time)
		}
		last = max(last, w.Last())
		if !s.dropped(w) {
			s.openWindow(a, w)
		}
	}
	return last, nil
}

// openSeries is openAssigned without the windows that have fired, or that the panes on either side
// have made, so that it takes time only for those that are new.
func (s *Scheduler) openSeries(a arrival, pane window.Window) (int64, error) {
	panes := s.panesOf(a.key).root
	first, last, step := s.series.Ends(a.time)
	if last < first {
		return 0, s.emptyWindow(s.series.Ending(last), a.time)
	}
	covered := s.watermark
	if earlier := s.lastStartingBefore(panes, pane.Start); earlier != none {
		covered = max(covered, s.neededUntil[earlier])
	}
	if covered >= last-1 {
		return last - 1, nil
	}
	if covered >= first-1 {
		first += (covered+1-first)/step*step + step
	}
	count := (last-first)/step + 1
	if later := s.firstEndingFrom(panes, pane.End+1); later != none {
		made, _, _ := s.series.Ends(s.store.Slot(later).Start)
		count = min(count, max(0, (made-first)/step))
	}
	if err := s.checkLive(int(count)); err != nil {
		return 0, err
	}
	for n := range count {
		s.openWindow(a, s.series.Ending(first+n*step))
	}
	return last - 1, nil
}

func (s *Scheduler) openWindow(a arrival, w window.Window) {
	key := s.store.Key(a.key)
	if s.find(key.windows, w) != none {
		return
	}
	slot := s.create(a.key, w)
	s.store.Slot(slot).filled = true
	key.windows = s.insert(key.windows, slot)
	s.setTimer(slot)
}

// gatherPanes merges a window's panes into its slot, in start order, and uses up those that no
// later window needs.
func (s *Scheduler) gatherPanes(slot aggregate.Slot) {
	w := s.store.Slot(slot).Window
	key := s.store.Owner(slot)
	switch {
	case s.series == nil || s.series.Overlap() <= fewPanes:
	case s.cumulates(w):
		s.collapsePanes(key, w)
	case len(s.panesWithin(key, w, fewPanes+1)) > fewPanes:
		s.gatherSummaries(slot)
		return
	}
	for _, pane := range s.panesWithin(key, w, all) {
		if s.neededUntil[pane] > w.Last() {
			s.store.Ops.Append(aggregate.OpMergeCopy, slot, pane)
			continue
		}
		s.store.Ops.Append(aggregate.OpMerge, slot, pane)
		s.retirePane(pane)
	}
}

// panesWithin returns the first panes of a span, in a slice that its next call overwrites.
func (s *Scheduler) panesWithin(key keyed.ID, span window.Window, limit int) []aggregate.Slot {
	s.gathered = s.appendWithin(s.gathered[:0], s.panesOf(key).root, span, limit)
	return s.gathered
}

// cumulates reports whether all the windows that hold the start of w start there.
func (s *Scheduler) cumulates(w window.Window) bool {
	first, last, _ := s.series.Ends(w.Start)
	return s.series.Ending(first).Start == s.series.Ending(last).Start
}

// collapsePanes merges the panes of a cumulate window into the first, since each later window
// needs all of them or none.
func (s *Scheduler) collapsePanes(key keyed.ID, w window.Window) {
	panes := s.panesWithin(key, w, all)
	for i := 1; i < len(panes); i++ {
		s.store.Ops.Append(aggregate.OpMerge, panes[0], panes[i])
		s.retirePane(panes[i])
	}
}

func (s *Scheduler) retirePane(pane aggregate.Slot) {
	s.dropSummaries(pane)
	panes := s.panesOf(s.store.Owner(pane))
	panes.root = s.remove(panes.root, pane)
	s.retire(pane)
}
