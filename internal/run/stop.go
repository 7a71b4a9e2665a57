package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/transom/transom/internal/operator"
)

// giveUpAfter is how long a stop waits for the rows in flight, if it can do without them.
const giveUpAfter = 5 * time.Second

type impatienceKey struct{}

// Impatient marks the context of a run whose stop comes from a signal, and so is soon followed by a
// kill. That run gives up its rows in flight even if some results will then be seen twice.
func Impatient(ctx context.Context) context.Context {
	return context.WithValue(ctx, impatienceKey{}, true)
}

// watchStop bounds the time that a stop takes when rows cost far more than those before them did.
// It gives them up if they can be read again.
func (r *run) watchStop(ctx context.Context, giveUp func(cause error)) {
	select {
	case <-r.Stop:
	case <-ctx.Done():
		return
	}
	if !sleep(ctx, giveUpAfter) {
		return
	}
	for r.checkpointer != nil && r.checkpointer.saving.Load() {
		if !sleep(ctx, time.Second) {
			return
		}
	}
	slow := fmt.Sprintf("the rows in flight have not finished in %s", giveUpAfter)
	exact := r.takesBackResults()
	switch {
	case slices.ContainsFunc(r.sources, (*source).HasStream), !exact && ctx.Value(impatienceKey{}) == nil:
		r.Logger.Warn(slow + "; the stop waits for them, so that none is lost or seen twice")
	case r.checkpointer == nil:
		giveUp(errors.New(slow + ", so the run has ended without their results"))
	case exact:
		r.Logger.Warn(slow + ", so the next run takes them again from the last checkpoint")
		giveUp(errGaveUp)
	default:
		r.Logger.Warn(slow + ", so the next run takes them again from the last checkpoint, and shows the results since then again")
		giveUp(errGaveUp)
	}
}

// sleep reports false if ctx has ended first.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// takesBackResults reports whether a resume undoes what every output got after the last checkpoint.
func (r *run) takesBackResults() bool {
	takesBack := func(output any) bool {
		revocable, ok := output.(operator.Revocable)
		return ok && revocable.TakesBack()
	}
	if r.checkpointer == nil || r.rejects != nil && !takesBack(r.rejects) {
		return false
	}
	for _, end := range r.Plan.Ends() {
		if !takesBack(r.opened.Stages[end.Index]) {
			return false
		}
	}
	return true
}
