package keyed

import (
	"context"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/keyed/keys"
)

// OperatorKey is where an operator saves what belongs to none of its keys.
const OperatorKey = "operator"

// Save writes the keys that have been touched, each with the accumulators of its slots. Every step must
// have been acknowledged. describe gives a key's stored form and its slots, or false if it has nothing to
// save. The field names of Saved are part of the stored format.
func Save[K, S, Saved any](ctx context.Context, s *Store[K, S], instance keys.Keeper, to *checkpoint.Changes, describe func(ID) (Saved, []aggregate.Slot, bool)) error {
	if s.config.FormerKeys {
		s.table.SaveFormer(to)
	}
	return keys.Save(ctx, s.table, instance, to, describe)
}

// Load fills a new store and its instance, on any number of shards. adopt gives a fresh key its state and
// its timers, and returns new slots in place of those that were saved, in their order.
func Load[K, S, Saved any](ctx context.Context, s *Store[K, S], instance keys.Keeper, from map[string][]byte, adopt func(ID, Saved) ([]aggregate.Slot, error)) error {
	err := keys.Load(ctx, s.table, instance, from, func(id ID, saved Saved) ([]aggregate.Slot, error) {
		s.admit()
		return adopt(id, saved)
	})
	if err == nil && s.config.FormerKeys {
		s.table.LoadFormer(from)
	}
	return err
}
