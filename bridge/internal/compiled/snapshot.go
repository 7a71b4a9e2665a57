package compiled

import (
	"context"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
)

// SlotCount is beyond every slot that the host has held.
func (a *instance) SlotCount() aggregate.Slot { return a.slotCount }

func (a *instance) Snapshot(ctx context.Context, slots []aggregate.Slot) (snapshot aggregate.Snapshot, err error) {
	if a.home == nil {
		return a.Worker.Snapshot(ctx, slots)
	}
	// A window function may have state in any slot.
	var asked []uint32
	for i, slot := range slots {
		if a.windowed || a.away.has(slot) {
			asked = append(asked, uint32(i))
		}
	}
	if a.windowed || asked != nil {
		snapshot, err = a.Worker.Snapshot(ctx, columns.Gather(slots, asked))
		if err != nil {
			return aggregate.Snapshot{}, err
		}
	}
	theirs := snapshot.Accumulators
	snapshot.Accumulators = map[string][][]byte{}
	for place, name := range a.names {
		blobs := make([][]byte, len(slots))
		for i, blob := range theirs[name] {
			blobs[asked[i]] = blob
		}
		for i, slot := range slots {
			if !a.away.has(slot) {
				blobs[i] = a.home.save(a.home.calls[place], slot)
			}
		}
		snapshot.Accumulators[name] = blobs
	}
	return snapshot, nil
}

func (a *instance) Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	if a.home == nil {
		return a.Worker.Restore(ctx, slots, snapshot)
	}
	var theirSlots []aggregate.Slot
	theirs := aggregate.Snapshot{Accumulators: map[string][][]byte{}, Keys: snapshot.Keys}
	blobs := make([][]byte, len(a.names))
	for i, slot := range slots {
		a.slotCount = max(a.slotCount, slot+1)
		for place, name := range a.names {
			blobs[place] = blobAt(snapshot.Accumulators[name], i)
		}
		if a.home.adopt(slot, blobs, nil) {
			a.away.remove(slot)
			clear(blobs)
		} else {
			a.away.add(slot)
		}
		window := blobAt(snapshot.Windows, i)
		if !a.away.has(slot) && len(window) == 0 {
			continue
		}
		theirSlots = append(theirSlots, slot)
		theirs.Windows = append(theirs.Windows, window)
		for place, name := range a.names {
			theirs.Accumulators[name] = append(theirs.Accumulators[name], blobs[place])
		}
	}
	a.home.heap.Reset()
	if theirSlots == nil && len(theirs.Keys) == 0 {
		return nil
	}
	if snapshot.Windows == nil {
		theirs.Windows = nil
	}
	return a.Worker.Restore(ctx, theirSlots, theirs)
}

func blobAt(blobs [][]byte, i int) []byte {
	if i >= len(blobs) {
		return nil
	}
	return blobs[i]
}
