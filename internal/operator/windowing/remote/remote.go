// Package remote is the contract of a trigger that runs in workers, where it keeps its state and its timers.
//
// Which windows there are never depends on a trigger. So the scheduler first works out what a batch does to them, and
// tells that as a [Story]. It gets every [Decision] back at once, and only then writes the steps for the aggregates.
package remote

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/window"
)

// A Trigger is a window.Trigger whose own methods are never called.
type Trigger interface {
	window.Trigger
	// Function is for aggregate.Host, and names the trigger in messages.
	Function() any
	Open(ctx context.Context, plan Plan) (Instance, error)
}

// Of returns the remote trigger that a trigger is, or that it makes a purging one of, or else nil.
func Of(trigger window.Trigger) (found Trigger, purges bool) {
	if purging, wraps := trigger.(interface{ Purges() window.Trigger }); wraps {
		found, _ = Of(purging.Purges())
		return found, true
	}
	found, _ = trigger.(Trigger)
	return found, false
}

// A Plan is the work of one Instance.
type Plan struct {
	// Lateness is in milliseconds.
	Lateness int64
	// ByClock is set if the windows are of processing time. The watermark then rings the timers of both domains.
	ByClock bool

	// The rest are as in an aggregate.Plan.
	Host          *aggregate.Host
	Args          *arrow.Schema
	Windows       window.Kind
	Durable       bool
	Shard, Shards int
}

// An Instance is the trigger on one shard. One goroutine calls it. A snapshot has each slot's state and timers in Windows.
type Instance interface {
	keys.Keeper
	// Tell starts on a story. The verdicts on the last must all have been taken.
	Tell(ctx context.Context, story Story) Pending
	Close(ctx context.Context) error
}

// Pending waits for the next verdicts. It is called again for as long as they say that there are more.
type Pending func(ctx context.Context) (Verdicts, error)

// A Story is what has happened to some windows, in order.
type Story struct {
	Events []Event
	// Args has the rows that the events refer to.
	Args arrow.Record
	// Watermark is that before the first event, and Now the clock throughout.
	Watermark, Now int64
	// Timers for one time ring in the order of the events that began their windows: FirstOrder plus their Position.
	FirstOrder uint64
}

// A Kind says what an Event is.
type Kind uint8

// The kinds of event. The last two concern every shard.
const (
	// Row is a row that joins a window. SameRow is the row of the last such event, which joins another.
	Row Kind = iota
	SameRow
	// Open gives a slot a new window.
	Open
	// Absorb names a session that ends with the Grow that follows, which gives the slot a larger one in place of its own.
	Absorb
	Grow
	// Advance moves the watermark to Time, and Tick rings the timers that are due by the clock.
	Advance
	Tick
)

// An Event is one thing that has happened. Fields that its kind does not need are zero.
type Event struct {
	Kind Kind
	// Position is its place among the events of all shards.
	Position       uint32
	Slot, Absorbed aggregate.Slot
	// Row, in the story's Args, is the one that has caused it.
	Row    uint32
	Time   int64
	Window window.Window
}

// Verdicts are the decisions on a part of a story.
type Verdicts struct {
	Decisions []Decision
	// Failure is that of the last decision, if its action is Fail.
	Failure *aggregate.Error
	More    bool
	// Timers counts the trigger's own. The next of each kind has a time of window.MaxTime if there is none.
	Timers                       int
	NextByWatermark, NextByClock int64
	// The last verdicts on a story list the slots whose state it may have changed. Blank has those among them whose
	// global windows are left with no state and no timers.
	Changed, Blank []aggregate.Slot
}

// A Decision is made at every timer, and at each row that does more than join its window.
type Decision struct {
	// Position is that of the event. With Rank and then Order, it says which shard's next decision comes first.
	Position, Rank, Order int64
	Slot                  aggregate.Slot
	// Time is the row's or the timer's.
	Time  int64
	Cause Cause
	// IsChained is set for a timer that another has set in the same event.
	IsChained bool
	Action    window.Action
}

// A Cause is the occasion of a Decision.
type Cause uint8

// The causes.
const (
	ByRow Cause = iota
	ByWatermark
	ByClock
)

// These add to the actions of package window.
const (
	// Drop ends a window whose time is over, after any firing.
	Drop window.Action = 4
	// Fail ends the run.
	Fail window.Action = 8
)
