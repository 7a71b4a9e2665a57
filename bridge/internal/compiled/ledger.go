package compiled

import (
	"context"
	"slices"

	"github.com/transom/transom/engine/aggregate"
)

const (
	// periodRows is how many rows pass between two reviews. Python takes some milliseconds for them.
	periodRows = 1 << 15
	// rowsPerMove is about how many simple rows Python runs in the time that it takes to move a slot.
	rowsPerMove = 4
	// Compiling stops after this many periods in a row that were mostly the worker's. A recall follows the first.
	poorPeriods = 2
	// A recall is worth its wait if more than one row in so many left only because its slot was away.
	rowsPerFollower = 8
	maxRecalled     = 2048
)

// A tally counts rows, those that fell back, those of them whose slots were away already, and slots that were moved.
type tally struct{ rows, fellBack, followed, moved int }

// A ledger weighs what leaving costs.
type ledger struct {
	step, period tally
	// poor counts the latest periods that were mostly the worker's.
	poor int
	// wanted lists slots that got rows while they were away, and isWanted has the same.
	wanted   []aggregate.Slot
	isWanted slotSet
	// rest is how many periods must pass before another recall, and patience what it was last set to.
	rest, patience int
}

func (l *ledger) noteFallback(slot aggregate.Slot, wasAway bool) {
	l.step.fellBack++
	if !wasAway {
		return
	}
	l.period.followed++
	if len(l.wanted) < maxRecalled && !l.isWanted.has(slot) {
		l.isWanted.add(slot)
		l.wanted = append(l.wanted, slot)
	}
}

func (l *ledger) closeStep() (rows, fellBack int) {
	step := l.step
	l.step = tally{}
	l.period.rows += step.rows
	l.period.fellBack += step.fellBack
	return step.rows, step.fellBack
}

// closePeriod returns the slots to recall, and whether to stop compiling.
func (l *ledger) closePeriod() (wanted []aggregate.Slot, stop bool) {
	period := l.period
	wanted = l.wanted
	l.period, l.wanted = tally{}, nil
	for _, slot := range wanted {
		l.isWanted.remove(slot)
	}
	l.poor++
	if period.fellBack+rowsPerMove*period.moved <= period.rows/2 {
		l.poor = 0
	}
	l.rest--
	if l.poor >= poorPeriods || l.rest > 0 || period.followed <= period.rows/rowsPerFollower {
		wanted = nil
	}
	return wanted, l.poor >= poorPeriods
}

// noteRecall puts off the next recall, for ever longer, if most slots could not come home.
func (l *ledger) noteRecall(asked, returned int) {
	l.patience = min(2*l.patience+1, 1<<10)
	if 2*returned > asked {
		l.patience = 0
	}
	l.rest = l.patience + 1
}

// review acts on what the steps so far have shown.
func (a *instance) review(ctx context.Context) error {
	err := a.pollSample()
	if err != nil || a.retiring || a.ledger.period.rows < periodRows {
		return err
	}
	wanted, stop := a.ledger.closePeriod()
	if stop {
		a.host.Logger.Debug("most rows fall back, so Python runs them all from here on", "functions", a.labels)
		a.retiring = true
	}
	return a.recall(ctx, slices.DeleteFunc(wanted, func(slot aggregate.Slot) bool { return !a.away.has(slot) }))
}

// recall brings home those of the slots whose accumulators the host can hold.
func (a *instance) recall(ctx context.Context, slots []aggregate.Slot) error {
	if len(slots) == 0 {
		return nil
	}
	states, err := a.Recall(ctx, slots)
	returned := 0
	for i, state := range states {
		if a.home.adopt(slots[i], state.Accumulators, state.Given) {
			a.away.remove(slots[i])
			a.outgoing.append(noSource, aggregate.OpClear, slots[i], 0)
			returned++
		}
	}
	a.ledger.noteRecall(len(slots), returned)
	return err
}
