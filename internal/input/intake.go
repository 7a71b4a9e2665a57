package input

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/intake"
	"github.com/transom/transom/window"
)

// An Intake is a split that accepts values from the program, and counts them.
type Intake interface {
	// Accepted returns a count that covers all the values so far, or math.MaxInt64 if the end of the split does.
	// Any goroutine may call it.
	Accepted(ctx context.Context) (int64, error)
	// Given follows Next, and counts the values of all the batches so far.
	Given() int64
}

// LedgerKeeper is how a connector's split offers a Ledger.
type LedgerKeeper interface{ Ledger() *intake.Ledger }

// errSplitEnded ends the wait for more values of a split.
var errSplitEnded = errors.New("the split has ended")

// Ledgers returns those of the source's splits.
func (s *Source) Ledgers() (ledgers []*intake.Ledger) {
	for _, f := range s.feeds {
		if f.Ledger != nil {
			ledgers = append(ledgers, f.Ledger)
		}
	}
	return ledgers
}

// Accepts reports whether any of the source's splits takes values from the program.
func (s *Source) Accepts() bool {
	for _, f := range s.feeds {
		if f.Intake != nil && f.live {
			return true
		}
	}
	return false
}

// NotePassed adds how many values of each ledger have left the merger, which is paused.
func (s *Source) NotePassed(counts map[*intake.Ledger]int64) {
	for _, f := range s.feeds {
		if f.Ledger != nil {
			counts[f.Ledger] = f.passed.Reached()
		}
	}
}

// noteIntake gives a split's latest batch what is known of its values.
func (f *feed) noteIntake(batch *flow.Batch) {
	if f.Intake == nil {
		return
	}
	batch.Progress.Given = f.Intake.Given()
	if f.Ledger != nil {
		batch.Origin.Arrivals = f.Ledger.TakeArrivals(batch.Progress.Given)
	}
	if arrivals := batch.Origin.Arrivals; arrivals != nil {
		batch.Progress.Arrived = arrivals[len(arrivals)-1].Time
	}
}

// CatchUp waits until every value that the splits have accepted has left the merger, or is leaving it under its lock.
// With whole, it also waits for the end of each split that is not live. Any goroutine may call it.
func (m *Merger) CatchUp(ctx context.Context, whole bool) (err error) {
	if m.reader.saved.Finished {
		return nil
	}
	counts := make([]int64, len(m.reader.feeds))
	for i, f := range m.reader.feeds {
		if whole && !f.live {
			counts[i] = math.MaxInt64
		} else if f.Intake != nil {
			counts[i], err = f.Intake.Accepted(ctx)
		}
		if err != nil {
			return err
		}
	}
	for i, f := range m.reader.feeds {
		if err := f.passed.Await(ctx, counts[i]); err != nil && !errors.Is(err, errSplitEnded) {
			return err
		}
	}
	return nil
}

// notePassed follows the taking of rows from a split's queue, and their sending.
func (q *splitQueue) notePassed(now func() time.Time) {
	if q.Ledger != nil {
		q.heard = now()
	}
	q.passed.Raise(q.given)
	if q.ended {
		q.passed.End(errSplitEnded)
	}
}

// isBehind reports whether the split's ledger has values that have not left the merger.
func (q *splitQueue) isBehind() bool { return q.Ledger != nil && q.Ledger.Accepted() > q.given }

// silence needs no word from the goroutine that reads a split with a ledger, so it depends on the run's clock alone.
// It is never 0 for one that has no values, even if that clock stands still.
func (q *splitQueue) silence(now time.Time) time.Duration {
	switch {
	case q.Ledger == nil:
		return q.feed.silence(now)
	case q.isBehind():
		return 0
	}
	return max(now.Sub(q.heard), 1)
}

// earliestUnseen returns a time before which no value on its way to the merger was accepted, by any split but one.
func (m *Merger) earliestUnseen(except int) int64 {
	earliest := window.MaxTime
	for _, split := range m.streams {
		if queue := m.queues[split]; split != except && queue.isBehind() {
			earliest = min(earliest, queue.arrived)
		}
	}
	return earliest
}
