package remote

import (
	"context"
	"fmt"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/window"
)

// savedName stores a slot's trigger state as one more accumulator. It is part of the stored format.
const savedName = "\x00trigger"

// Beside returns what saves and restores the trigger's state together with that of the aggregates.
func (p *Panel) Beside(aggregates keys.Keeper) keys.Keeper { return both{p, aggregates} }

type both struct {
	panel      *Panel
	aggregates keys.Keeper
}

func (b both) Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	own, err := b.panel.keeper.Snapshot(ctx, slots)
	if err != nil {
		return aggregate.Snapshot{}, err
	}
	snapshot, err := b.aggregates.Snapshot(ctx, slots)
	if snapshot.Accumulators == nil {
		snapshot.Accumulators = map[string][][]byte{}
	}
	snapshot.Accumulators[savedName] = own.Windows
	return snapshot, err
}

func (b both) Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	own := aggregate.Snapshot{Windows: snapshot.Accumulators[savedName]}
	delete(snapshot.Accumulators, savedName)
	if err := b.aggregates.Restore(ctx, slots, snapshot); err != nil || len(slots) == 0 {
		return err
	}
	if own.Windows == nil {
		return fmt.Errorf("its windows have no state for the trigger %s; they were made under another of that name", b.panel.Label)
	}
	// Only the next verdicts will say what timers the shards have.
	for _, s := range b.panel.shards {
		s.NextByClock = window.MinTime
	}
	return b.panel.keeper.Restore(ctx, slots, own)
}
