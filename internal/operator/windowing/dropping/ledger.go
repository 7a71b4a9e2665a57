// Package dropping lets a window operator outlive a failure in one of its functions.
//
// The scheduler never hears of a failure: it is steps ahead when one comes back, and its steps would then depend on
// timing. The instance passes over the slot that has failed, and a Ledger follows the same steps behind it, to say
// what was lost. So a dropped window keeps its bounds, its trigger and its place, and only gives no result.
package dropping

import (
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/windowing/schedule"
	"github.com/transom/transom/internal/paged"
	"github.com/transom/transom/window"
)

// A Ledger knows how many rows each slot holds, and which are dropped. Only the goroutine that delivers results
// uses it while steps are in flight.
type Ledger struct {
	env       operator.Env
	scheduler *schedule.Scheduler
	isKeyed   bool
	entries   paged.Array[entry]
	hasWarned bool
	// restored has the slots that a checkpoint has left other than sound. The gate takes it over.
	restored map[aggregate.Slot]health
}

type entry struct {
	window window.Window
	// rows counts those that no loss has reported yet. With isUncounted there are more, from a run that kept no count.
	rows        int64
	isUncounted bool
	// isReported is set once a loss has given the failure. That is never so for a pane, whose windows each give it.
	isReported bool
	// cause is nil unless the slot is dropped.
	cause *string
}

// NewLedger returns a ledger of no rows.
func NewLedger(env operator.Env, scheduler *schedule.Scheduler, isKeyed bool) *Ledger {
	return &Ledger{env: env, scheduler: scheduler, isKeyed: isKeyed, restored: map[aggregate.Slot]health{}}
}

func (l *Ledger) entry(slot aggregate.Slot) *entry {
	if int(slot) >= l.entries.Len() {
		l.entries.Cover(slot)
	}
	return l.entries.At(slot)
}

// IsVoid reports whether a slot is dropped, or is a global window that has had no row since it started afresh.
func (l *Ledger) IsVoid(slot aggregate.Slot) bool {
	e := l.entry(slot)
	return e.cause != nil || e.rows == 0 && !e.isUncounted && l.scheduler.Kind() == window.KindGlobal
}

func (e *entry) empty() { *e = entry{window: e.window} }

// fail keeps the first cause. An aggregate goes on with a slot that another has spoiled, and may then fail too.
func (e *entry) fail(failure *aggregate.Error) {
	if e.cause == nil {
		e.cause = new(causeOf(failure))
	}
}

func (e *entry) absorb(other *entry) {
	e.rows += other.rows
	e.isUncounted = e.isUncounted || other.isUncounted
	if e.cause == nil {
		e.cause = other.cause
		e.isReported = other.isReported
	}
}

// report returns the loss of the rows that a dropped slot has gained since it last did.
func (e *entry) report() loss {
	lost := loss{kind: joinedDropped, cause: *e.cause, window: new(e.window), rows: e.rows, isUncounted: e.isUncounted}
	if !e.isReported {
		lost.kind = droppedWindow
	}
	e.rows = 0
	e.isUncounted = false
	e.isReported = true
	return lost
}

// causeOf leaves out the traceback, which differs from run to run.
func causeOf(failure *aggregate.Error) string {
	return (&aggregate.Error{Function: failure.Function, Method: failure.Method, Err: failure.Err}).Error()
}
