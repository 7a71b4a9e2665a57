package row

import (
	"context"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/process"
	"github.com/transom/transom/internal/processing"
)

var rolesWithState = map[transform.Role]processing.Role{
	transform.Map: processing.Map, transform.FlatMap: processing.FlatMap, transform.Filter: processing.Filter,
}

// withState returns the operator.Spec.WithState of a function, which is nil unless it may keep any.
func withState(spec transform.Spec, role transform.Role) func(context.Context, *aggregate.Host) (*operator.Spec, error) {
	detector, detects := spec.Runtime().(processing.Detector)
	if !detects || rolesWithState[role] == "" {
		return nil
	}
	return func(ctx context.Context, host *aggregate.Host) (*operator.Spec, error) {
		keeps, err := detector.KeepsState(ctx, host, spec.Function())
		if !keeps {
			return nil, err
		}
		stateful := process.Process{Spec: processing.NewSpec(detector, spec.Function()), Role: rolesWithState[role], Columns: spec.Columns()}
		return new(stateful.Operator()), nil
	}
}
