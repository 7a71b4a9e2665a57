package windowing

import (
	"context"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/internal/operator/windowing/dropping"
)

// withLedger has the ledger, if there is one, saved and restored with the rest.
func (s *windowStage) withLedger(keeper keys.Keeper) keys.Keeper {
	if s.ledger == nil {
		return keeper
	}
	return dropping.Keeper{Keeper: keeper, Ledger: s.ledger}
}

// startLedger follows any loading, which may have found dropped windows. A run that has none and drops none needs no ledger.
func (s *windowStage) startLedger() {
	if !s.ledger.IsNeeded() {
		s.ledger = nil
		return
	}
	s.scheduler.LeaveTrail()
	s.scheduler.IsVoid = s.ledger.IsVoid
	s.Instance = s.ledger.Gate(s.Instance)
	s.SendsRejected = true
}

// beginTally takes over a batch's rejected rows. It returns nil if there is no ledger.
func (s *windowStage) beginTally(batch *flow.Batch) *dropping.Tally {
	if s.ledger == nil {
		return nil
	}
	tally := s.ledger.Begin(*batch)
	batch.Rejected = nil
	return tally
}

// countUsed takes the number of a batch's rows that have joined a window. A tally may yet reject some.
func (s *windowStage) countUsed(tally *dropping.Tally, joined int) error {
	if tally == nil {
		s.Env.Fates.Used.Add(int64(joined))
		return nil
	}
	return s.Then(func(ctx context.Context) error {
		rejections, rejected, err := tally.Close(ctx)
		if err != nil {
			return err
		}
		s.Env.Fates.Used.Add(int64(joined - rejected))
		return s.Out.Reject(ctx, rejections)
	})
}

// awaitLedger returns once the ledger, if there is one, has entered every step. It can then be asked until the next.
func (s *windowStage) awaitLedger(ctx context.Context) error {
	if s.ledger == nil {
		return nil
	}
	entered := make(chan struct{})
	if err := s.Then(func(context.Context) error {
		close(entered)
		return nil
	}); err != nil {
		return err
	}
	select {
	case <-entered:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// QuotesRows asks for whole rows, though no result depends on that.
func (s *windowStage) QuotesRows() bool { return s.Env.DropsFailedWindows }
