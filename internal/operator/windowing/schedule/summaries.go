package schedule

import (
	"math/bits"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/window"
)

// Summaries let a sliding window of many panes merge a few dozen pieces. A summary is the merge of
// the panes that start in one block of time. It depends on those panes alone, so it is never saved,
// and no result depends on when it was made.
type summaries struct {
	slots map[block]aggregate.Slot
	// highest is the greatest level that any has had.
	highest int
}

// A block is 1<<level milliseconds of one key, from a multiple of that length.
type block struct {
	key   keyed.ID
	level int
	start int64
}

// A block is made of 1<<levelStep blocks of the level below.
const levelStep = 2

func (b block) span() window.Window { return window.Window{Start: b.start, End: b.start + 1<<b.level} }

// gatherSummaries is gatherPanes for a window of many.
func (s *Scheduler) gatherSummaries(slot aggregate.Slot) {
	w := s.store.Slot(slot).Window
	id := s.store.Owner(slot)
	for from := w.Start; from < w.End; {
		level := min(bits.TrailingZeros64(uint64(from)), bits.Len64(uint64(w.End-from))-1)
		largest := block{key: id, level: level - level%levelStep, start: from}
		if piece := s.summarise(largest); piece != none {
			s.store.Ops.Append(aggregate.OpMergeCopy, slot, piece)
		}
		from = largest.span().End
	}
	s.store.Key(id).open = window.Window{} // A row that joins a pane must now drop its summaries.
	for {
		first := s.panesWithin(id, w, 1)
		if len(first) == 0 || s.neededUntil[first[0]] > w.Last() {
			return
		}
		s.store.Ops.Append(aggregate.OpClear, first[0], 0)
		s.retirePane(first[0])
	}
}

// summarise returns the summary of a block, or its only pane, or none.
func (s *Scheduler) summarise(b block) aggregate.Slot {
	if slot, made := s.summaries.slots[b]; made {
		return slot
	}
	switch panes := s.panesWithin(b.key, b.span(), 2); len(panes) {
	case 0:
		return none
	case 1:
		return panes[0]
	}
	pieces := make([]aggregate.Slot, 0, 1<<levelStep)
	for n := range int64(1 << levelStep) {
		level := b.level - levelStep
		if piece := s.summarise(block{key: b.key, level: level, start: b.start + n<<level}); piece != none {
			pieces = append(pieces, piece)
		}
	}
	if len(pieces) == 1 {
		return pieces[0]
	}
	slot := s.create(b.key, b.span())
	for _, piece := range pieces {
		s.store.Ops.Append(aggregate.OpMergeCopy, slot, piece)
	}
	s.summaries.slots[b] = slot
	s.summaries.highest = max(s.summaries.highest, b.level)
	return slot
}

// dropSummaries frees the summaries that hold a pane. Only a pane of a window that has fired is in any.
func (s *Scheduler) dropSummaries(pane aggregate.Slot) {
	g := s.store.Slot(pane)
	if len(s.summaries.slots) == 0 || g.Last() > s.watermark {
		return
	}
	for level := levelStep; level <= s.summaries.highest; level += levelStep {
		b := block{key: s.store.Owner(pane), level: level, start: g.Start >> level << level}
		if slot, made := s.summaries.slots[b]; made {
			delete(s.summaries.slots, b)
			s.store.Ops.Append(aggregate.OpClear, slot, 0)
			s.retire(slot)
		}
	}
}
