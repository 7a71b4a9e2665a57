package run

import (
	"context"
	"slices"

	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
)

// FindState is plan.WithState, and asks the functions. A worker that it starts stays with the host, for the run.
// onFault gives what takes the place of a function that cannot be asked, or nil to leave it.
func (s Settings) FindState(ctx context.Context, ends []plan.Handle, onFault func(error) *operator.Spec) []plan.Handle {
	Job{Plan: &plan.Plan{}, Settings: s}.equipHost()
	listed := s.Host.Functions
	defer func() { s.Host.Functions = listed }()
	return plan.WithState(ends, func(spec operator.Spec, functions []any) *operator.Spec {
		s.Host.Functions = slices.Concat(listed, functions)
		stateful, err := spec.WithState(ctx, s.Host)
		if err != nil {
			return onFault(err)
		}
		return stateful
	})
}
