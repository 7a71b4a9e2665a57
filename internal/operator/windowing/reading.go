package windowing

import (
	"context"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator/windowing/schedule"
	"github.com/transom/transom/internal/reading"
)

// Receive implements keyed.Receiver. It answers a question about its open windows, whose failure is the asker's alone.
func (s *windowStage) Receive(ctx context.Context, errand *flow.Errand) (isOwn bool, err error) {
	visit, isVisit := errand.Cargo.(reading.Visit)
	if !isVisit || visit.Desk != s.desk {
		return false, nil
	}
	if !errand.Arrive() {
		return true, nil
	}
	if err := s.awaitLedger(ctx); err != nil {
		return true, err
	}
	answer, ids := s.scheduler.Choose(visit.Question)
	// The reply goes with the last step, since each dispatch takes the place of a step of rows in flight.
	return true, s.scheduler.Try(ids, func(step schedule.Step, owners []int, isLast bool) error {
		return s.Dispatch(step.Step, flow.Origin{}, func(_ context.Context, results aggregate.Results) error {
			if answer.Err == nil && owners != nil {
				answer.Err = s.addTried(answer.Keys, step, owners, results)
			}
			if isLast {
				visit.Reply <- answer
			}
			return nil
		})
	})
}

// addTried gives keys the results of a trial step.
func (s *windowStage) addTried(keys []reading.Key, step schedule.Step, owners []int, results aggregate.Results) error {
	if len(results.Failures) > 0 {
		return s.locateTried(results.Failures[0], step)
	}
	batch, err := s.resultBatch(step, results.Main)
	if err != nil {
		return err
	}
	for row, firing := range results.Main.Firings {
		key := &keys[owners[firing]]
		if last := len(key.Rows) - 1; last >= 0 && key.Rows[last].Record == batch.Record {
			key.Rows[last].To = row + 1
		} else {
			key.Rows = append(key.Rows, reading.Span{Record: batch.Record, From: row, To: row + 1})
		}
	}
	return nil
}

// locateTried names the key and the window from the first emit that the failure has kept from giving a result.
func (s *windowStage) locateTried(failure *aggregate.Error, step schedule.Step) error {
	for at := failure.Position; 0 <= at && at < step.Len(); at++ {
		if op, _, firing := step.At(at); op == aggregate.OpEmit {
			failure.Key = columns.Describe(step.Keys(), int(firing))
			failure.Window = s.scheduler.Kind().Describe(step.Firings()[firing].Window)
			break
		}
	}
	return failure
}
