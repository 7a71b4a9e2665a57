package schedule

import (
	"slices"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/reading"
	"github.com/transom/transom/window"
)

// Choose returns the answer to a question, but for its rows, and the ID of each of its keys.
func (s *Scheduler) Choose(question reading.Question) (answer reading.Answer, ids []keyed.ID) {
	if question.Key == nil {
		ids, answer.HasMore = s.store.Page(question.After, question.Limit, s.hasRows)
	} else {
		answer.Asked, answer.Err = question.Key(s.store.KeySchema())
	}
	if answer.Asked != nil {
		ids = slices.DeleteFunc(s.store.Find(answer.Asked), func(id keyed.ID) bool { return !s.hasRows(s.store.Key(id)) })
	}
	for _, id := range ids {
		answer.Keys = append(answer.Keys, reading.Key{Identity: s.store.Identity(id)})
	}
	return answer, ids
}

// hasRows reports whether a key has a window that no trigger has emptied.
func (s *Scheduler) hasRows(key *keyState) bool {
	if key.windows == none {
		return false
	}
	return s.isFilled(key.windows) || slices.ContainsFunc(s.windowsOf(key), s.isFilled)
}

func (s *Scheduler) isFilled(slot aggregate.Slot) bool {
	return (s.kind == window.KindCount || s.store.Slot(slot).filled) && !s.hasFailed(slot)
}

// hasFailed reports whether a failure has left a window, or one of its panes, with nothing to show.
func (s *Scheduler) hasFailed(slot aggregate.Slot) bool {
	if s.IsVoid == nil {
		return false
	}
	return s.IsVoid(slot) || s.panes != nil && slices.ContainsFunc(s.panesWithin(s.store.Owner(slot), s.WindowOf(slot), all), s.IsVoid)
}

func (s *Scheduler) windowsOf(key *keyState) []aggregate.Slot {
	return s.appendWithin(nil, key.windows, window.Window{Start: window.MinTime, End: window.MaxTime}, all)
}

// Try gives send the trial steps that fire the open windows of some keys. Each comes with the place in ids of each firing's key.
// There is always a last, which may be empty. It is called between two batches.
func (s *Scheduler) Try(ids []keyed.ID, send func(step Step, owners []int, isLast bool) error) error {
	var owners []int
	flush := func(isLast bool) error {
		if owners == nil {
			return send(Step{}, nil, isLast)
		}
		step := Step{Step: s.store.Build(nil).AsTrial(), Times: make([]int64, len(owners))}
		sent := owners
		owners = nil
		return send(step, sent, isLast)
	}
	for place, id := range ids {
		for _, slot := range s.windowsOf(s.store.Key(id)) {
			if !s.isFilled(slot) {
				continue
			}
			s.try(slot)
			owners = append(owners, place)
			if !s.store.Full(0) {
				continue
			}
			if err := flush(false); err != nil {
				return err
			}
		}
	}
	return flush(true)
}

func (s *Scheduler) try(slot aggregate.Slot) {
	ops := &s.store.Ops
	w := s.store.Slot(slot).Window
	key := s.store.Owner(slot)
	timing := window.Early
	if s.kind.Timed() && w.Last() <= s.watermark {
		timing = window.Late
	}
	if s.panes != nil {
		for _, pane := range s.panesWithin(key, w, all) {
			ops.Append(aggregate.OpMergeCopy, slot, pane)
		}
	}
	ops.Append(aggregate.OpEmit, slot, s.store.Fire(key, aggregate.Firing{Window: w, Watermark: s.watermark, Timing: timing}))
	if s.panes != nil { // A runtime that knows nothing of trials is then left as it was too.
		ops.Append(aggregate.OpClear, slot, 0)
	}
}
