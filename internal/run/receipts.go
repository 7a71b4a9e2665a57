package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/intake"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
)

// A checkpoint that someone waits for comes once rows have flowed for restFactor times as long as the last one
// paused them, and for at least leastRest.
const (
	restFactor = 4
	leastRest  = 5 * time.Millisecond
)

// receipts is a run's part in telling a program when its values are safe.
type receipts struct {
	ledgers []*intake.Ledger
	// awaited gets a value when someone begins to wait for a checkpoint.
	awaited chan struct{}
}

func (r *run) attendLedgers(context.Context) error {
	r.receipts.awaited = make(chan struct{}, 1)
	for _, s := range r.sources {
		attendance := intake.Attendance{Awaited: r.receipts.awaited}
		if s.node.LeadsTo(func(n *plan.Node) bool { return n.Policy != nil && n.Policy.Processing }) {
			attendance.Now = r.Now
		}
		for _, ledger := range s.Ledgers() {
			ledger.Attend(attendance)
			r.receipts.ledgers = append(r.receipts.ledgers, ledger)
		}
	}
	return nil
}

func (r receipts) areAwaited() bool {
	return slices.ContainsFunc(r.ledgers, func(l *intake.Ledger) bool { return l.Saved.IsAwaited() })
}

// end follows the run's last commit, and takes its outcome.
func (r receipts) end(outcome error) {
	why := fmt.Errorf("%w before a checkpoint covered the row", intake.ErrEnded)
	if outcome != nil {
		why = fmt.Errorf("%w: %w", why, outcome)
	}
	for _, ledger := range r.ledgers {
		ledger.Saved.End(why)
	}
}

// announcer is called while the job is drained. What it returns is called once that state is committed, and tells
// the outputs and then those who wait.
func (r *run) announcer() func() error {
	counts := map[*intake.Ledger]int64{}
	for _, s := range r.sources {
		s.NotePassed(counts)
	}
	return func() (err error) {
		for _, output := range r.confirmers() {
			err = cmp.Or(err, output.Confirm())
		}
		for ledger, count := range counts {
			ledger.Saved.Raise(count)
		}
		if err != nil {
			return unconfirmed{err}
		}
		return nil
	}
}

// An unconfirmed checkpoint stands, although an output has failed on hearing of it.
type unconfirmed struct{ error }

func (u unconfirmed) Unwrap() error { return u.error }

func (r *run) confirmers() (confirmers []operator.Confirmer) {
	for _, output := range r.outputs() {
		if confirmer, ok := output.(operator.Confirmer); ok {
			confirmers = append(confirmers, confirmer)
		}
	}
	return confirmers
}

// confirmResumed tells the outputs of the checkpoint that the run goes on from, since a crash may have come before they heard.
func (r *run) confirmResumed() error {
	for _, output := range r.confirmers() {
		if err := output.Confirm(); err != nil {
			return err
		}
	}
	return nil
}

// confirmFinished is confirmResumed for a job that has finished, whose outputs are not opened.
func (r *run) confirmFinished(ctx context.Context) (err error) {
	confirm := func(reconfirm operator.Reconfirm, state map[string][]byte) {
		if reconfirm != nil {
			err = cmp.Or(err, reconfirm(ctx, state))
		}
	}
	confirm(r.ReconfirmRejects, r.checkpointer.savedState(checkpoint.RunOwner))
	for _, end := range r.Plan.Ends() {
		if end.Output != nil {
			confirm(end.Output.Reconfirm, r.checkpointer.stateOf(end))
		}
	}
	return err
}
