package aggregate_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/gomap"
)

type cell[T any] struct{ V T }

// holding returns an instance whose slot 0 has been given one value.
func holding[T any](t *testing.T, spec aggregate.Spec, value T) aggregate.Instance {
	builder, err := gomap.NewBuilder[cell[T]]()
	require.NoError(t, err)
	require.NoError(t, builder.Append(cell[T]{value}))
	args := builder.NewRecord()
	call := aggregate.Call{Name: "a", Function: spec.Function(), Columns: []int{0}}
	instance, err := spec.Runtime().Open(t.Context(), aggregate.Plan{Host: aggregate.NewHost(), Args: args.Schema(), Calls: []aggregate.Call{call}, Durable: true})
	require.NoError(t, err)
	var step aggregate.StepBuilder
	step.Append(aggregate.OpAdd, 0, 0)
	_, err = instance.Apply(t.Context(), step.Build(args, nil))(t.Context())
	require.NoError(t, err)
	return instance
}

func restoreAs[Was, Is any](t *testing.T, spec aggregate.Spec, was Was, is Is) error {
	snapshot, err := holding(t, spec, was).Snapshot(t.Context(), []aggregate.Slot{0})
	require.NoError(t, err)
	return holding(t, spec, is).Restore(t.Context(), []aggregate.Slot{1}, snapshot)
}

func TestABuiltinRefusesStateOfAnotherType(t *testing.T) {
	sum, greatest, last := aggregate.Sum("V"), aggregate.Max("V"), aggregate.Last("V")
	for _, err := range []error{
		restoreAs(t, sum, 1.5, 1), restoreAs(t, greatest, 1.5, 1), restoreAs(t, greatest, "a", 1), restoreAs(t, greatest, 1, time.Unix(0, 0)),
		restoreAs(t, last, []string{"abc"}, []float64{1}), restoreAs(t, last, []string{"a"}, any(1)),
	} {
		require.ErrorContains(t, err, "its saved state is not of the type")
	}
	for _, err := range []error{
		restoreAs(t, sum, 1, 1.5), restoreAs(t, greatest, 1, 1.5), restoreAs(t, greatest, uint64(1<<63), uint64(1)),
		restoreAs(t, last, []string{"a"}, []string{}), restoreAs(t, last, any([]int{1}), any(1)),
	} {
		require.NoError(t, err)
	}
}
