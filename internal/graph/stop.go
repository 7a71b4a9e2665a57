package graph

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/transom/transom/internal/flow"
)

const (
	// holdAfter is how long a stopping run goes on using rows that it could save instead.
	holdAfter = time.Second
	// giveUpAfter is how long a stop waits for the rows in flight, if it can do without them.
	giveUpAfter = 5 * time.Second
)

// errGaveUp ends a run that was told to stop and could not finish its rows in time. It is no failure.
var errGaveUp = errors.New("the rows in flight took too long")

func (m *merger) stopping() bool { return !m.stopped.IsZero() }

func (m *merger) beginStop() {
	if !m.stopping() {
		m.stopped = time.Now()
	}
}

// mustUse reports whether a stopping run takes in all that a split still holds.
func (m *merger) mustUse(queue *splitQueue) bool {
	return queue.isStream() && (queue.Holder == nil || time.Since(m.stopped) < holdAfter)
}

func (m *merger) awaitsStream() bool {
	return slices.ContainsFunc(m.streams, func(split int) bool { return !m.queues[split].ended && m.mustUse(m.queues[split]) })
}

// stop takes the last checkpoint, and takes the rows that were read ahead off the run's counts.
func (m *merger) stop(ctx context.Context, in flow.Input) error {
	if err := m.checkpoint(ctx, stopped); err != nil {
		return err
	}
	close(m.reading.ended)
	patient, cancel := context.WithTimeout(ctx, holdAfter)
	defer cancel()
	_ = in.Each(patient, func(batch flow.Batch) error { // Without the rest, only the counts are off.
		m.uncount(m.queues[batch.Split], batch)
		return nil
	})
	for _, queue := range m.queues {
		for _, batch := range queue.batches {
			m.uncount(queue, batch)
		}
	}
	return nil
}

func (m *merger) uncount(queue *splitQueue, batch flow.Batch) {
	if queue.relays {
		return
	}
	added := 0
	for row := 1; row < batch.Len(); row++ {
		if dividesRow(batch, row) {
			added++
		}
	}
	m.Counters.Added.Add(-int64(added))
	m.Counters.In.Add(-int64(batch.Len() - added + len(batch.Rejected)))
}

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
	for wait := giveUpAfter; wait == giveUpAfter || r.checkpointer != nil && r.checkpointer.saving.Load(); wait = time.Second {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
	slow := fmt.Sprintf("the rows in flight have not finished in %s", giveUpAfter)
	exact := r.takesBackResults()
	switch {
	case slices.ContainsFunc(r.head.feeds, (*feed).isStream), !exact && ctx.Value(impatienceKey{}) == nil:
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

// takesBackResults reports whether a resume undoes what every output got after the last checkpoint.
func (r *run) takesBackResults() bool {
	takesBack := func(output any) bool {
		sink, ok := output.(interface{ TakesBack() bool })
		return ok && sink.TakesBack()
	}
	if r.checkpointer == nil || r.rejects != nil && !takesBack(r.rejects) {
		return false
	}
	return !slices.ContainsFunc(r.sinks(), func(t *task) bool { return !takesBack(t.stage) })
}
