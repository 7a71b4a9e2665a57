package recovery

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/proto/workerpb"
)

// blobs is the model of a state: each blob that is not empty, under a name for its place.
type blobs map[string]string

func (b blobs) set(place string, blob []byte) {
	delete(b, place)
	if len(blob) > 0 {
		b[place] = string(blob)
	}
}

func (b blobs) put(slots []uint32, snapshot *workerpb.Snapshot) {
	for name, column := range snapshot.Accumulators {
		for i, blob := range column.Blobs {
			b.set(fmt.Sprint(name, " in ", slots[i]), blob)
		}
	}
	for i, blob := range snapshot.Windows.GetBlobs() {
		b.set(fmt.Sprint("window in ", slots[i]), blob)
	}
	for _, key := range snapshot.Keys {
		b.set("key "+string(key.KeyId), key.State)
	}
}

func randomSnapshot(random *rand.Rand) (slots []uint32, snapshot *workerpb.Snapshot) {
	for _, slot := range random.Perm(12)[:random.IntN(4)] {
		slots = append(slots, uint32(slot))
	}
	blob := func() []byte { return slices.Repeat([]byte{byte(random.Int())}, random.IntN(3)) }
	column := func() *workerpb.Snapshot_Blobs {
		column := &workerpb.Snapshot_Blobs{}
		for range slots {
			column.Blobs = append(column.Blobs, blob())
		}
		return column
	}
	snapshot = &workerpb.Snapshot{Accumulators: map[string]*workerpb.Snapshot_Blobs{"a": column(), "b": column()}, Windows: column()}
	for range random.IntN(4) {
		snapshot.Keys = append(snapshot.Keys, &workerpb.Snapshot_KeyState{KeyId: []byte{byte(random.IntN(5))}, State: blob()})
	}
	return slots, snapshot
}

func TestRestoresGiveAllThatWasSaved(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		saved := newSavedState()
		want := blobs{}
		for range 30 {
			slots, snapshot := randomSnapshot(random)
			saved.put(slots, snapshot)
			want.put(slots, snapshot)

			restored := blobs{}
			for restore := range saved.restores() {
				restored.put(restore.Slots, restore.Snapshot)
			}
			require.Equal(t, want, restored, "seed %d", seed)
		}
	}
}

func TestARestoreIsBoundedInSlotsAndBytes(t *testing.T) {
	for _, c := range []struct {
		slots, blobBytes int
		want             []int
	}{
		{restoredTogether + 1, 1, []int{restoredTogether, 1}},
		{7, restoreBytes / 2, []int{3, 3, 1}},
	} {
		var slots []uint32
		for slot := range c.slots {
			slots = append(slots, uint32(slot))
		}
		saved := newSavedState()
		saved.put(slots, &workerpb.Snapshot{Windows: &workerpb.Snapshot_Blobs{Blobs: slices.Repeat([][]byte{make([]byte, c.blobBytes)}, c.slots)}})
		var sizes []int
		for restore := range saved.restores() {
			sizes = append(sizes, len(restore.Slots))
		}
		require.Equal(t, c.want, sizes)
	}
}
