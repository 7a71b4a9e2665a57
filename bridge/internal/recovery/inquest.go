package recovery

import (
	"errors"
	"fmt"

	"github.com/transom/transom/bridge/internal/process"
	"github.com/transom/transom/engine/aggregate"
)

// fruitlessTries is how many workers may die in a row with no progress, wherever they do.
const fruitlessTries = 10

// A loss is the end of a worker in the middle of a replay.
type loss struct {
	// err wraps a *process.Death, unless only the connection was lost.
	err error
	// entry is the request that the worker was at, or nil if it had not reached the log.
	entry *entry
	// answeredMore is set if it first answered a request that no worker before it had.
	answeredMore bool
}

// A place is where in the log a worker died. The call is known only if the request was traced.
type place struct {
	entry *entry
	call  process.Call
}

func (p place) isKnown() bool { return p.entry != nil && p.call.Function != "" }

// isBeyond reports whether p is a later call of the same request.
func (p place) isBeyond(other place) bool {
	return p.entry != nil && p.entry == other.entry && p.call.Position > other.call.Position
}

// An inquest follows the losses of one recovery, and decides whether another worker is worth starting.
type inquest struct {
	// afterHang is set if the latest worker was killed for hanging.
	afterHang bool
	// last is where the latest worker died, and furthest is the place to pass for progress.
	last     place
	furthest place
	// fruitless counts the losses from the last one that came after progress, or else from the start.
	fruitless int
}

// newInquest takes the loss that began the recovery, or nil for a session that is opening.
func newInquest(lost error) *inquest {
	death, died := errors.AsType[*process.Death](lost)
	return &inquest{afterHang: died && death.Hung > 0}
}

// wantsTrace reports whether the next worker should announce its calls. Most deaths never come again,
// so the first replay runs at full speed, unless a hang makes each try cost the whole timeout.
func (q *inquest) wantsTrace() bool { return q.fruitless > 0 || q.afterHang }

// hear returns nil if another worker should try, and otherwise the reason to give up. If one call is
// to blame, its failure becomes the outcome of its entry.
func (q *inquest) hear(l loss) error {
	if errors.Is(l.err, process.ErrNeighbour) {
		return nil
	}
	here := place{entry: l.entry}
	death, died := errors.AsType[*process.Death](l.err)
	if died {
		here.call = death.Call
	}
	hung := died && death.Hung > 0
	// A worker whose end is unknown is taken to have hung like the one before.
	hungTwice := q.afterHang && (hung || !died)
	diedHereTwice := here == q.last

	q.afterHang = hung
	q.last = here
	q.measureProgress(here, l.answeredMore)
	q.fruitless++

	switch {
	case here.isKnown() && (diedHereTwice || hungTwice):
		return blame(here, l.err)
	case hungTwice || q.fruitless >= fruitlessTries:
		return fmt.Errorf("gave up after losing one worker after another with no progress: %w", l.err)
	}
	return nil
}

func (q *inquest) measureProgress(here place, answeredMore bool) {
	isNewWork := here.entry != nil && !here.entry.answered.Load()
	switch {
	case answeredMore || here.isBeyond(q.furthest):
		q.furthest = here
		q.fruitless = 0
	case isNewWork && q.furthest.entry == nil:
		q.furthest = here
	}
}

// blame fails an entry at the call that ends every worker, and returns the error for the rest of the session.
func blame(fatal place, lost error) error {
	fatal.entry.outcome = &outcome{err: &aggregate.Error{
		Function: fatal.call.Function,
		Position: fatal.call.Position,
		Err:      fmt.Errorf("every worker that tries it is lost: %w", lost),
	}}
	return fmt.Errorf("%s: every worker that runs it is lost: %w", fatal.call.Function, lost)
}
