// Package schedule decides which accumulator each row goes to and when each window fires. It turns
// batches into steps, and never sees a result.
package schedule

import (
	"context"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keys"
	"github.com/transom/transom/internal/minheap"
	"github.com/transom/transom/window"
)

// Config describes a window operator.
type Config struct {
	Windows
	// Trigger is nil for the window's own.
	Trigger window.Trigger
	// Lateness is in milliseconds.
	Lateness int64
	// Keys is nil if the window has no key.
	Keys *arrow.Schema
	// OrderFree allows overlapping windows to share panes.
	OrderFree bool
	// WindowFunction is set if a function must hear of each window that is dropped.
	WindowFunction bool
	Shards         int
	// Durable is set if Save will be called.
	Durable bool
	// CheckLive refuses too much live state, and CheckOverlap too many windows for one row.
	CheckLive    func(count int) error
	CheckOverlap func(windows int64) error
}

// A Scheduler holds the live windows of one operator.
type Scheduler struct {
	Config
	// panes is nil unless windows share them, and series unless they are also evenly spaced.
	panes     window.Paned
	series    series
	watermark int64

	table    *keys.Table
	keys     []keyState
	slots    *keys.Slots
	groups   []group               // by slot
	triggers []window.TriggerState // by slot, if there is a Trigger
	// An entry of timers that its group no longer points to is passed over.
	timers  minheap.Heap[aggregate.Slot]
	created uint64
	// live counts the groups, and resting the keys that have none but must remember their rows.
	live, resting int
	// These are the greatest numbers that the limits have allowed so far.
	allowedLive, allowedOverlap int
	// idle holds keys that may have nothing left. They are forgotten between batches, since the
	// rest of a batch still refers to them.
	idle      []keys.ID
	summaries summaries
	out       stepWriter
	calling   call
	// cancelled is cheaper to ask after each row and timer than the context is.
	cancelled atomic.Bool

	// Scratch space.
	ids      []keys.ID
	assigned []window.Window
	gathered []aggregate.Slot
	context  window.TriggerContext
	touched  int64
}

// Past cachedKeys, keys are fetched lookahead at a time, so that their cache misses overlap.
const cachedKeys, lookahead = 1 << 14, 32

// none is the absence of a slot.
const none = ^aggregate.Slot(0)

// A group is one window, pane or summary of one key.
type group struct {
	window.Window
	// queued is the due time of the group's entry among the timers, if isQueued.
	// For a pane it is the last millisecond of its last window.
	queued int64
	// order ranks groups by their first rows.
	order       uint64
	key         keys.ID
	left, right aggregate.Slot
	// next guesses the slot of the window that Assign gives after this one.
	next                                  aggregate.Slot
	live, filled, fired, isQueued, isPane bool
}

type keyState struct {
	// A row within open needs nothing but adding to the slot recent.
	open   window.Window
	recent aggregate.Slot
	// earlier guesses the pane that was recent before.
	earlier aggregate.Slot
	// windows and panes are the roots of trees, once used is set.
	windows, panes aggregate.Slot
	// slots counts the key's slots that are not yet recycled.
	slots int32
	used  bool
	// rows counts the key's rows, for count windows.
	rows int64
}

// New returns a scheduler with no windows.
func New(config Config) *Scheduler {
	s := &Scheduler{
		Config: config, watermark: window.MinTime,
		table: keys.NewTable(config.Keys), slots: keys.NewSlots(config.Shards),
	}
	s.summaries.slots = map[block]aggregate.Slot{}
	s.out.interleaved = config.WindowFunction
	s.out.resultBytes.Store(firstResultBytes)
	if config.Durable {
		s.table.Track()
	}
	if config.OrderFree && config.Trigger == nil && config.Lateness == 0 && !config.disjoint && config.kind == window.KindTime {
		s.panes, _ = config.assigner.(window.Paned)
		s.series, _ = config.assigner.(series)
	}
	return s
}

// Input is a batch, with the columns that the operator reads from it.
type Input struct {
	flow.Batch
	Args arrow.Record
	// Gaps holds each row's session gap, if the rows bring their own.
	Gaps []int64
}

// Outcome says what became of the rows that joined no window.
type Outcome struct {
	Late []uint32
	// Between counts the rows that fell between windows.
	Between int
}

// Schedule turns a batch into one or more steps, and gives each to send.
func (s *Scheduler) Schedule(ctx context.Context, in Input, send func(Step) error) (outcome Outcome, err error) {
	defer s.blame(&err)
	defer context.AfterFunc(ctx, func() { s.cancelled.Store(true) })()
	s.slots.Recycle(s.recycle)
	for _, id := range s.idle {
		s.forgetIfUnused(id)
	}
	s.idle = s.idle[:0]
	s.out.begin(in.Args, send)
	if s.ids = s.ids[:0]; in.Len() > 0 {
		s.ids = s.table.Lookup(s.ids, in.Keys, in.Len())
		s.keys = keys.Grow(s.keys, s.table.Span())
	}
	if in.Times == nil {
		in.Times = make([]int64, in.Len())
	}
	from := 0
	for _, mark := range in.Marks {
		if err := s.addRows(ctx, &in, from, mark.Row, &outcome); err != nil {
			return outcome, err
		}
		if err := s.advance(ctx, mark.Time); err != nil {
			return outcome, err
		}
		from = mark.Row
	}
	if err := s.addRows(ctx, &in, from, in.Len(), &outcome); err != nil {
		return outcome, err
	}
	if outcome.Between > 0 || outcome.Late != nil {
		for _, id := range s.ids {
			s.forgetIfUnused(id)
		}
	}
	s.dropStaleTimers()
	return outcome, s.flush()
}

// Acknowledge notes that the oldest step has succeeded. Another goroutine may call it.
func (s *Scheduler) Acknowledge() { s.slots.Acknowledge() }

// Live returns the number of live windows and panes.
func (s *Scheduler) Live() int { return s.live - len(s.summaries.slots) }

// checkLive asks whether there is room for more groups.
func (s *Scheduler) checkLive(more int) error {
	count := s.Live() + s.resting + more
	if count <= s.allowedLive {
		return nil
	}
	s.allowedLive = count
	return s.CheckLive(count)
}

// Describe returns the key and window of a slot that an unacknowledged step has used.
func (s *Scheduler) Describe(slot aggregate.Slot) (key, window string) {
	g := s.groups[slot]
	return s.table.Describe(g.key), s.kind.Describe(g.Window)
}

func (s *Scheduler) addRows(ctx context.Context, in *Input, from, to int, outcome *Outcome) error {
	for row := from; row < to; row++ {
		if len(s.keys) > cachedKeys && row%lookahead == 0 {
			for _, id := range s.ids[row:min(row+lookahead, len(s.ids))] {
				s.touched += s.keys[id].open.Start
			}
		}
		id, time := s.ids[row], in.Times[row]
		if key := &s.keys[id]; key.open.Start <= time && time < key.open.End {
			s.out.ops.Append(aggregate.OpAdd, key.recent, uint32(row))
			continue
		}
		joined, err := s.place(ctx, arrival{id, uint32(row), time}, in.Gaps)
		switch {
		case err != nil:
			return err
		case joined:
		case s.kind.Timed() && saturatingAdd(time, s.Lateness) <= s.watermark:
			outcome.Late = append(outcome.Late, uint32(row))
		default:
			outcome.Between++
		}
		if err := s.pace(ctx); err != nil {
			return err
		}
	}
	return nil
}

// An arrival is a row on its way into its windows.
type arrival struct {
	key  keys.ID
	row  uint32
	time int64
}

// place reports whether the row joined any window.
func (s *Scheduler) place(ctx context.Context, a arrival, gaps []int64) (bool, error) {
	if key := &s.keys[a.key]; !key.used {
		*key = keyState{recent: none, earlier: none, windows: none, panes: none, used: true}
	}
	switch {
	case s.panes != nil:
		return s.placeInPane(a)
	case s.kind == window.KindCount:
		return s.placeByCount(ctx, a)
	case s.kind == window.KindSession:
		w, err := s.assignSession(a, gaps)
		return err == nil && s.placeInSession(a, w), err
	default:
		return s.placeInEach(ctx, a)
	}
}

func (s *Scheduler) placeInEach(ctx context.Context, a arrival) (bool, error) {
	if err := s.assign(a.key, a.time); err != nil {
		return false, err
	}
	previous, bytes := none, s.out.repeatedBytes(a.row, len(s.assigned))
	for _, w := range s.assigned {
		if s.kind == window.KindTime && w.End <= w.Start {
			return false, s.emptyWindow(w, a.time)
		}
		if s.dropped(w) {
			continue
		}
		previous = s.follow(a.key, previous, w)
		if s.Trigger == nil && s.groups[previous].isQueued && w.Last() > s.watermark {
			s.out.ops.Append(aggregate.OpAdd, previous, a.row) // It is all that join would do.
		} else {
			s.join(previous, a)
		}
		s.out.bytes += bytes
		if s.out.bytes >= maxStepBytes {
			if err := s.pace(ctx); err != nil {
				return false, err
			}
		}
	}
	if previous != none && s.Trigger == nil && s.disjoint && !s.groups[previous].fired {
		s.keys[a.key].open = s.groups[previous].Window
	}
	return previous != none, nil
}

// follow finds or creates the group of a window, given the slot of the one assigned before it.
func (s *Scheduler) follow(id keys.ID, previous aggregate.Slot, w window.Window) aggregate.Slot {
	key := &s.keys[id]
	slot := key.recent
	if previous != none {
		slot = s.groups[previous].next
	}
	if slot != none && s.groups[slot].live && s.groups[slot].key == id && s.groups[slot].Window == w && !s.groups[slot].isPane {
		return slot
	}
	if slot = s.find(key.windows, w); slot == none {
		slot = s.create(id, w)
		key.windows = s.insert(key.windows, slot)
	}
	if previous != none {
		s.groups[previous].next = slot
	} else {
		key.recent, key.open = slot, window.Window{}
	}
	return slot
}

func (s *Scheduler) create(id keys.ID, w window.Window) aggregate.Slot {
	slot := s.slots.Take(s.table.Identity(id))
	s.groups = keys.Grow(s.groups, int(slot)+1)
	s.created++
	s.live++
	s.groups[slot] = group{Window: w, order: s.created, key: id, left: none, right: none, next: none, live: true}
	if s.Trigger != nil {
		s.triggers = keys.Grow(s.triggers, int(slot)+1)
		s.triggers[slot] = window.TriggerState{}
	}
	s.keys[id].slots++
	return slot
}

// retire takes a group out of use. The caller has taken it out of its tree.
func (s *Scheduler) retire(slot aggregate.Slot) {
	s.close(slot)
	s.groups[slot].live = false
	s.live--
	s.slots.Free(slot)
}

// close sends a group's further rows the long way.
func (s *Scheduler) close(slot aggregate.Slot) {
	if key := &s.keys[s.groups[slot].key]; key.recent == slot {
		key.open = window.Window{}
	}
}

func (s *Scheduler) recycle(slot aggregate.Slot) {
	id := s.groups[slot].key
	s.keys[id].slots--
	if s.keys[id].slots == 0 {
		s.idle = append(s.idle, id)
	}
}

func (s *Scheduler) forgetIfUnused(id keys.ID) {
	if key := &s.keys[id]; key.slots == 0 && !s.needsRows(key) {
		*key = keyState{}
		s.table.Remove(id)
	}
}

func (s *Scheduler) dropped(w window.Window) bool {
	return s.kind.Timed() && s.dropTime(w) <= s.watermark
}

func (s *Scheduler) dropTime(w window.Window) int64 { return saturatingAdd(w.Last(), s.Lateness) }

func saturatingAdd(time, span int64) int64 {
	if time > window.MaxTime-span {
		return window.MaxTime
	}
	return time + span
}
