package windowing

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/fusion"
	"github.com/transom/transom/internal/operator"
)

// borrow asks the row functions before the window to leave their values as objects, if only whole values are read.
func (s *windowStage) borrow() {
	lender, lends := s.Env.Feeder.(fusion.Lender)
	if lends && s.gap == nil && s.trigger == nil && !slices.Contains(s.Env.Ports, LatePort) && !s.readsCells() {
		lender.Lend(s.readers)
	}
}

// readsCells reports whether a function names columns, or reads rows through a runtime that may look at its arguments.
func (s *windowStage) readsCells() bool {
	if len(s.Specs) == 0 {
		return !operator.IsRemote(s.WindowFunction.Runtime())
	}
	return slices.ContainsFunc(s.Specs, func(spec aggregate.Spec) bool {
		return len(spec.Columns()) > 0 || spec.Columns() == nil && !operator.IsRemote(spec.Runtime())
	})
}

func (s *windowStage) arguments(batch flow.Batch) (arrow.Record, error) {
	if batch.Carried.Pass == nil || len(s.Args) == 0 {
		return s.Args.Get(batch.Record)
	}
	objects := batch.Carried.Pass.Objects(batch.Carried.Rows)
	return columns.Record([]string{columns.Value}, []arrow.Array{objects}, batch.Len()), nil
}

// giveBack returns a batch's objects once its steps are done.
func (s *windowStage) giveBack(carried fusion.Carried) error {
	if carried.Pass == nil {
		return nil
	}
	return s.Then(func(context.Context) error {
		carried.Pass.Return(carried.Rows)
		return nil
	})
}
