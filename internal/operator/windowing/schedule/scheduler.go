// Package schedule decides which accumulator each row goes to and when each window fires. It turns
// batches into steps, and never sees a result.
package schedule

import (
	"context"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/internal/keyed/timers"
	"github.com/transom/transom/internal/paged"
	"github.com/transom/transom/window"
)

// Config describes a window operator.
type Config struct {
	keyed.Config
	Windows
	// Trigger is nil for the window's own.
	Trigger window.Trigger
	// Remote is nil unless the trigger runs in workers.
	Remote *Remote
	// Lateness is in milliseconds.
	Lateness int64
	// OrderFree allows overlapping windows to share panes.
	OrderFree bool
	// WindowFunction is set if a function must hear of each window that is dropped.
	WindowFunction bool
	// IsVoid, which may be nil, flags the slots that a read must leave out.
	IsVoid func(aggregate.Slot) bool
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
	// droppedUpTo is the time up to which an earlier run dropped the windows. They stay so under a longer lateness.
	droppedUpTo int64

	store *keyed.Store[keyState, group]
	// These are the parts of a group that few kinds of window need, by slot.
	triggers    []window.TriggerState // if there is a Trigger
	counted     []int64               // the rows of a count window
	neededUntil []int64               // the last millisecond of a pane's last window
	// These are the like parts of a key, by ID.
	keyRows  paged.Array[int64] // how many it has had, for count windows
	keyPanes paged.Array[keyPanes]
	created  uint64
	// live counts the groups, and resting the keys that have none but must remember their rows.
	live, resting int
	// These are the greatest numbers that the limits have allowed so far.
	allowedLive, allowedOverlap int
	summaries                   summaries
	out                         stepWriter
	calling                     call
	draft                       draft
	// cancelled is cheaper to ask after each row and timer than the context is.
	cancelled atomic.Bool

	// Scratch space.
	assigned []window.Window
	gathered []aggregate.Slot
	context  window.TriggerContext
}

// Past cachedKeys, keys are fetched lookahead at a time, so that their cache misses overlap.
const (
	cachedKeys = 1 << 14
	lookahead  = 32
)

// none is the absence of a slot.
const none = ^aggregate.Slot(0)

// A group is one window, pane or summary of one key.
type group struct {
	window.Window
	// order ranks groups by their first rows.
	order       uint64
	left, right aggregate.Slot
	// next guesses the slot of the window that Assign gives after this one.
	next                        aggregate.Slot
	live, filled, fired, isPane bool
}

type keyState struct {
	// A row within open needs nothing but adding to the slot recent.
	open   window.Window
	recent aggregate.Slot
	// windows is the root of a tree.
	windows aggregate.Slot
}

// New returns a scheduler with no windows.
func New(config Config) *Scheduler {
	s := &Scheduler{Config: config, watermark: window.MinTime, droppedUpTo: window.MinTime}
	s.store = keyed.New(config.Config, keyed.Rules[keyState, group]{
		Fresh:     keyState{recent: none, windows: none},
		Remembers: s.keepsRows,
		Window:    func(g *group) string { return s.kind.Describe(g.Window) },
	})
	s.summaries.slots = map[block]aggregate.Slot{}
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
	// Elements holds the whole rows, for a remote trigger.
	Elements arrow.Record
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
	ids := s.store.Lookup(in.Keys, in.Len())
	s.begin(in.Args, send)
	if in.Times == nil {
		in.Times = make([]int64, in.Len())
	}
	if s.Remote != nil {
		return s.scheduleRemotely(ctx, in, ids)
	}
	from := 0
	for _, mark := range in.Marks {
		if err := s.addRows(ctx, &in, ids, from, mark.Row, &outcome); err != nil {
			return outcome, err
		}
		if err := s.advance(ctx, mark.Time); err != nil {
			return outcome, err
		}
		from = mark.Row
	}
	if err := s.addRows(ctx, &in, ids, from, in.Len(), &outcome); err != nil {
		return outcome, err
	}
	return outcome, s.flush()
}

// Ledger returns what must hear of the outcome of each step.
func (s *Scheduler) Ledger() keyed.Ledger { return s.store }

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

func (s *Scheduler) addRows(ctx context.Context, in *Input, ids []keyed.ID, from, to int, outcome *Outcome) error {
	store := s.store
	for row := from; row < to; row++ {
		if store.Span() > cachedKeys && row%lookahead == 0 {
			store.Fetch(ids[row:min(row+lookahead, len(ids))])
		}
		id := ids[row]
		time := in.Times[row]
		if key := store.Key(id); key.open.Start <= time && time < key.open.End {
			store.Ops.Append(aggregate.OpAdd, key.recent, uint32(row))
			continue
		}
		joined, err := s.place(ctx, arrival{id, uint32(row), time}, in.Gaps)
		switch {
		case err != nil:
			return err
		case joined:
		case s.isPast(time):
			outcome.Late = append(outcome.Late, uint32(row))
		default:
			outcome.Between++
			store.Review(id) // The row may have ended the need to remember its key's count.
		}
		if err := s.pace(ctx); err != nil {
			return err
		}
	}
	return nil
}

// An arrival is a row on its way into its windows.
type arrival struct {
	key  keyed.ID
	row  uint32
	time int64
}

// place reports whether the row joined any window.
func (s *Scheduler) place(ctx context.Context, a arrival, gaps []int64) (bool, error) {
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
	previous := none
	bytes := s.repeatedBytes(a.row)
	for _, w := range s.assigned {
		if s.kind == window.KindTime && w.End <= w.Start {
			return false, s.emptyWindow(w, a.time)
		}
		if s.dropped(w) {
			continue
		}
		previous = s.follow(a.key, previous, w)
		if s.Trigger == nil && s.store.Slot(previous).filled && w.Last() > s.watermark {
			s.store.Ops.Append(aggregate.OpAdd, previous, a.row) // It is all that join would do.
		} else {
			s.join(previous, a)
		}
		if s.store.Charge(bytes) {
			if err := s.pace(ctx); err != nil {
				return false, err
			}
		}
	}
	if previous != none && s.Trigger == nil && s.disjoint && !s.store.Slot(previous).fired {
		s.store.Key(a.key).open = s.store.Slot(previous).Window
	}
	return previous != none, nil
}

// follow finds or creates the group of a window, given the slot of the one assigned before it.
func (s *Scheduler) follow(id keyed.ID, previous aggregate.Slot, w window.Window) aggregate.Slot {
	key := s.store.Key(id)
	slot := key.recent
	if previous != none {
		slot = s.store.Slot(previous).next
	}
	if slot != none && s.isWindowOf(slot, id, w) {
		return slot
	}
	slot = s.find(key.windows, w)
	if slot == none {
		slot = s.create(id, w)
		key.windows = s.insert(key.windows, slot)
	}
	if previous != none {
		s.store.Slot(previous).next = slot
	} else {
		key.recent = slot
		key.open = window.Window{}
	}
	return slot
}

func (s *Scheduler) isWindowOf(slot aggregate.Slot, id keyed.ID, w window.Window) bool {
	g := s.store.Slot(slot)
	return g.live && !g.isPane && g.Window == w && s.store.Owner(slot) == id
}

func (s *Scheduler) create(id keyed.ID, w window.Window) aggregate.Slot {
	s.created++
	s.live++
	slot := s.store.Take(id, group{Window: w, order: s.created, left: none, right: none, next: none, live: true})
	s.noteBounds(slot)
	if s.Trigger != nil {
		s.triggers = keys.Grow(s.triggers, int(slot)+1)
		s.triggers[slot] = window.TriggerState{}
	}
	if s.kind == window.KindCount {
		s.counted = keys.Grow(s.counted, int(slot)+1)
		s.counted[slot] = 0
	}
	return slot
}

// keyOf returns the state of a group's key.
func (s *Scheduler) keyOf(slot aggregate.Slot) *keyState { return s.store.Key(s.store.Owner(slot)) }

// retire takes a group out of use. The caller has taken it out of its tree.
func (s *Scheduler) retire(slot aggregate.Slot) {
	s.close(slot)
	s.store.Slot(slot).live = false
	s.live--
	s.store.Free(slot)
}

// close sends a group's further rows the long way.
func (s *Scheduler) close(slot aggregate.Slot) {
	if key := s.keyOf(slot); key.recent == slot {
		key.open = window.Window{}
	}
}

func (s *Scheduler) dropped(w window.Window) bool { return s.isPast(w.Last()) }

// isPast reports whether a window that ends with a millisecond takes no more rows.
func (s *Scheduler) isPast(last int64) bool {
	return s.kind.Timed() && (timers.After(last, s.Lateness) <= s.watermark || last <= s.droppedUpTo)
}

func (s *Scheduler) dropTime(w window.Window) int64 { return timers.After(w.Last(), s.Lateness) }
