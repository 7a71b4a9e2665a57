package dropping

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/keys"
)

// An entry is saved as the accumulator of an aggregate with this name. A run with no ledger leaves it out of the keys
// that it changes, so a count that is there is right. It is the rows as a varint, a byte of flags, and any cause.
const entryName = "\x00rows"

const (
	flagUncounted = 1 << iota
	flagReported
)

var errDamaged = errors.New("the saved state is damaged: a window's count of rows cannot be read")

// A Keeper saves and restores a ledger with an instance.
type Keeper struct {
	keys.Keeper
	Ledger *Ledger
}

// Snapshot implements keys.Keeper.
func (k Keeper) Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	snapshot, err := k.Keeper.Snapshot(ctx, slots)
	if err != nil {
		return snapshot, err
	}
	blobs := make([][]byte, len(slots))
	for i, slot := range slots {
		blobs[i] = k.Ledger.entry(slot).encode()
	}
	accumulators := map[string][][]byte{entryName: blobs}
	maps.Copy(accumulators, snapshot.Accumulators)
	snapshot.Accumulators = accumulators
	return snapshot, nil
}

// Restore implements keys.Keeper.
func (k Keeper) Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	blobs := snapshot.Accumulators[entryName]
	delete(snapshot.Accumulators, entryName)
	if blobs == nil && k.Ledger.env.DropsFailedWindows {
		blobs = make([][]byte, len(slots))
	}
	for i, blob := range blobs {
		e := k.Ledger.entry(slots[i])
		e.window = k.Ledger.scheduler.WindowOf(slots[i])
		if err := e.decode(blob); err != nil {
			return err
		}
		k.Ledger.noteRestored(slots[i], e)
	}
	return k.Keeper.Restore(ctx, slots, snapshot)
}

func (l *Ledger) noteRestored(slot aggregate.Slot, e *entry) {
	switch {
	case e.cause != nil:
		l.restored[slot] = spoiled
	case l.IsVoid(slot):
		l.restored[slot] = revived
	}
}

func (e *entry) encode() []byte {
	var flags byte
	if e.isUncounted {
		flags |= flagUncounted
	}
	if e.isReported {
		flags |= flagReported
	}
	blob := append(binary.AppendVarint(nil, e.rows), flags)
	if e.cause != nil {
		blob = append(blob, *e.cause...)
	}
	return blob
}

func (e *entry) decode(blob []byte) error {
	if len(blob) == 0 {
		e.isUncounted = true
		return nil
	}
	rows, size := binary.Varint(blob)
	if size <= 0 || size == len(blob) || rows < 0 {
		return errDamaged
	}
	e.rows = rows
	e.isUncounted = blob[size]&flagUncounted != 0
	e.isReported = blob[size]&flagReported != 0
	if cause := blob[size+1:]; len(cause) > 0 {
		e.cause = new(string(cause))
	}
	return nil
}
