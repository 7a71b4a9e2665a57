package over

import (
	"context"
	"maps"
	"slices"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/internal/operator/group"
	"github.com/transom/transom/window"
)

// A refiller restores an OVER from a checkpoint of the first release, whose built-ins held traces of the
// rows that had left their frames. It makes those accumulators anew from the frames, and keeps the others.
type refiller struct {
	aggregate.Instance
	stage *overStage
}

func (r refiller) Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	if builtins := builtinsOf(r.stage.Specs); len(builtins) > 0 {
		fresh, err := r.fill(ctx, builtins, slots)
		if err != nil {
			return err
		}
		maps.Copy(snapshot.Accumulators, fresh.Accumulators)
	}
	return r.Instance.Restore(ctx, slots, snapshot)
}

func builtinsOf(specs []aggregate.Spec) []aggregate.Spec {
	var functions []any
	for _, name := range aggregate.BuiltinNames() {
		builtin, _ := group.Builtin(name)
		functions = append(functions, builtin.Function())
	}
	return slices.DeleteFunc(slices.Clone(specs), func(spec aggregate.Spec) bool { return !slices.Contains(functions, spec.Function()) })
}

// fill aggregates the frames of some slots in an instance of its own.
func (r refiller) fill(ctx context.Context, builtins []aggregate.Spec, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	s := r.stage
	plan := aggregate.Plan{Host: s.Env.Host, Keys: s.KeyRefs.Schema(), Windows: window.KindGlobal, Retracts: true, Durable: true, Shards: 1}
	instance, refs, err := instances.Open(ctx, instances.Work{Specs: builtins}, s.argSchema, plan)
	if err != nil {
		return aggregate.Snapshot{}, err
	}
	defer instance.Close(ctx) //nolint:errcheck // Built-ins have nothing to close.
	var ops aggregate.StepBuilder
	rows := cells.NewBuilder(s.argSchema)
	own := make([]aggregate.Slot, len(slots))
	for i, slot := range slots {
		own[i] = aggregate.Slot(i)
		id := s.Store.Owner(slot)
		s.Store.Touch(id)
		frame := &s.Store.Key(id).State
		rest := frame.framedArgs()
		for range frame.frame {
			ops.Append(aggregate.OpAdd, own[i], uint32(rows.Len()))
			rest = rows.Append(rest)
		}
	}
	args, err := refs.Get(rows.NewRecord())
	if err != nil {
		return aggregate.Snapshot{}, err
	}
	if _, err := instance.Apply(ctx, ops.Build(args, nil))(ctx); err != nil {
		return aggregate.Snapshot{}, err
	}
	return instance.Snapshot(ctx, own)
}
