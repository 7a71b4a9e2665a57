package relation

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/stats"
)

// A Filter keeps the rows for which a condition is true.
type Filter struct {
	Condition *syntax.Expr
	// WholeUpdates makes an update of which only one half is kept an insert or a delete.
	WholeUpdates bool
	Clock        *Clock
}

// Operator returns the filter as a node of a plan.
func (f Filter) Operator() operator.Spec {
	return operator.Spec{Name: "filter", Detail: f.Condition.String(), Stateless: true, Open: f.open}
}

type filterStage struct {
	computing
	wholeUpdates bool
	fates        *stats.Fates
}

func (f Filter) open(_ context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
	s := &filterStage{wholeUpdates: f.WholeUpdates, fates: env.Fates}
	program, err := s.compile(f.Condition, in.Schema, env, f.Clock)
	if err != nil {
		return nil, err
	}
	if t := program.Result.Type; t.ID() != arrow.BOOL && t.ID() != arrow.NULL && !dynamic.Is(t) {
		return nil, f.Condition.At.Errorf("a condition must be true or false, and this is %s", scalar.KindOf(t))
	}
	s.Out = in
	s.Passes = in.Schema.NumFields()
	s.Apply = s.apply
	return s, nil
}

func (s *filterStage) apply(batch flow.Batch) (flow.Batch, error) {
	verdicts, err := s.programs[0].Evaluate(batch.Record)
	if err != nil {
		return batch, err
	}
	var kept []uint32
	holds := scalar.Reader(verdicts)
	for row := range batch.Len() {
		if holds(row).IsTrue() {
			kept = append(kept, uint32(row))
		}
	}
	if s.wholeUpdates {
		batch.Changes = mendUpdates(batch.Changes, holds)
	}
	s.fates.Filtered.Add(int64(batch.Len() - len(kept)))
	return batch.Take(kept)
}

func mendUpdates(changes []flow.Change, holds func(int) scalar.Value) []flow.Change {
	changes = slices.Clone(changes)
	for row, change := range changes {
		if change == flow.UpdateBefore && holds(row).IsTrue() != holds(row+1).IsTrue() {
			changes[row], changes[row+1] = flow.Delete, flow.Insert
		}
	}
	return changes
}
