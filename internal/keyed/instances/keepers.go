package instances

import (
	"context"
	"maps"
	"slices"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/keyed/keys"
)

// Keepers saves and restores n shards as one: slot s is slot s / n of shard s % n.
type Keepers[T keys.Keeper] struct {
	shards []T
	// divisors has n for each shard. One that began among fewer shards keeps their number.
	divisors []aggregate.Slot
}

// NewKeepers takes shards that have all begun together.
func NewKeepers[T keys.Keeper](shards []T) Keepers[T] {
	return Keepers[T]{shards, slices.Repeat([]aggregate.Slot{aggregate.Slot(len(shards))}, len(shards))}
}

// share returns a shard's own slots, and where each stands in slots.
func (s Keepers[T]) share(slots []aggregate.Slot, shard int) (own []aggregate.Slot, positions []uint32) {
	n := aggregate.Slot(len(s.shards))
	for i, slot := range slots {
		if int(slot%n) == shard {
			own = append(own, slot/s.divisors[shard])
			positions = append(positions, uint32(i))
		}
	}
	return own, positions
}

// Snapshot implements keys.Keeper.
func (s Keepers[T]) Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	whole := aggregate.Snapshot{Accumulators: map[string][][]byte{}, Keys: map[string][]byte{}}
	for i, shard := range s.shards {
		own, positions := s.share(slots, i)
		part, err := shard.Snapshot(ctx, own)
		if err != nil {
			return aggregate.Snapshot{}, err
		}
		scatter := func(to, from [][]byte) [][]byte {
			to = keys.Grow(to, len(slots))
			for j, blob := range from {
				to[positions[j]] = blob
			}
			return to
		}
		for name, blobs := range part.Accumulators {
			whole.Accumulators[name] = scatter(whole.Accumulators[name], blobs)
		}
		if part.Windows != nil {
			whole.Windows = scatter(whole.Windows, part.Windows)
		}
		maps.Copy(whole.Keys, part.Keys)
	}
	return whole, nil
}

// Restore implements keys.Keeper.
func (s Keepers[T]) Restore(ctx context.Context, slots []aggregate.Slot, whole aggregate.Snapshot) error {
	for i, shard := range s.shards {
		own, positions := s.share(slots, i)
		part := aggregate.Snapshot{Accumulators: map[string][][]byte{}, Windows: columns.Gather(whole.Windows, positions), Keys: map[string][]byte{}}
		for name, blobs := range whole.Accumulators {
			part.Accumulators[name] = columns.Gather(blobs, positions)
		}
		for key, blob := range whole.Keys {
			if keys.Shard(key, len(s.shards)) == i {
				part.Keys[key] = blob
			}
		}
		if err := shard.Restore(ctx, own, part); err != nil {
			return err
		}
	}
	return nil
}
