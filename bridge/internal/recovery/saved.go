package recovery

import (
	"iter"
	"maps"
	"slices"

	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/proto/workerpb"
)

// A restore holds at most restoredTogether slots or keys, and stops growing at restoreBytes.
const (
	restoredTogether = 1 << 16
	restoreBytes     = 16 << 20
)

// savedState is the host's copy of an instance's state, as of the start of the log.
type savedState struct {
	// These hold a blob for each slot.
	accumulators map[string][][]byte
	windows      [][]byte
	// sizes holds the bytes of each slot's blobs together.
	sizes []int32
	keys  map[string][]byte
}

func newSavedState() *savedState {
	return &savedState{accumulators: map[string][][]byte{}, keys: map[string][]byte{}}
}

func (s *savedState) size(slot uint32) int {
	if int(slot) >= len(s.sizes) {
		return 0
	}
	return int(s.sizes[slot])
}

// put replaces the state of some slots, and of the snapshot's keys.
func (s *savedState) put(slots []uint32, snapshot *workerpb.Snapshot) {
	if len(slots) > 0 {
		s.sizes = keys.Grow(s.sizes, int(slices.Max(slots))+1)
	}
	for _, slot := range slots {
		s.sizes[slot] = 0
	}
	scatter := func(to, blobs [][]byte) [][]byte {
		if len(blobs) > 0 {
			to = keys.Grow(to, len(s.sizes))
		}
		for i, blob := range blobs {
			to[slots[i]] = blob
			s.sizes[slots[i]] += int32(len(blob))
		}
		return to
	}
	for name, blobs := range snapshot.Accumulators {
		s.accumulators[name] = scatter(s.accumulators[name], blobs.Blobs)
	}
	s.windows = scatter(s.windows, snapshot.Windows.GetBlobs())
	for _, key := range snapshot.Keys {
		if len(key.State) == 0 {
			delete(s.keys, string(key.KeyId))
		} else {
			s.keys[string(key.KeyId)] = key.State
		}
	}
}

// get returns the state of some slots.
func (s *savedState) get(slots []uint32) *workerpb.Snapshot {
	gather := func(from [][]byte) *workerpb.Snapshot_Blobs {
		blobs := make([][]byte, len(slots))
		for i, slot := range slots {
			if int(slot) < len(from) {
				blobs[i] = from[slot]
			}
		}
		return &workerpb.Snapshot_Blobs{Blobs: blobs}
	}
	snapshot := &workerpb.Snapshot{Accumulators: map[string]*workerpb.Snapshot_Blobs{}, Windows: gather(s.windows)}
	for name, blobs := range s.accumulators {
		snapshot.Accumulators[name] = gather(blobs)
	}
	return snapshot
}

func (s *savedState) keyStates(ids []string) (states []*workerpb.Snapshot_KeyState) {
	for _, id := range ids {
		states = append(states, &workerpb.Snapshot_KeyState{KeyId: []byte(id), State: s.keys[id]})
	}
	return states
}

// restores yields the requests that give a new instance this state.
func (s *savedState) restores() iter.Seq[*workerpb.Restore] {
	return func(yield func(*workerpb.Restore) bool) {
		for slots := range s.usedSlots() {
			if !yield(&workerpb.Restore{Slots: slots, Snapshot: s.get(slots)}) {
				return
			}
		}
		for ids := range slices.Chunk(slices.Collect(maps.Keys(s.keys)), restoredTogether) {
			if !yield(&workerpb.Restore{Snapshot: &workerpb.Snapshot{Keys: s.keyStates(ids)}}) {
				return
			}
		}
	}
}

// usedSlots yields the slots that have state, as many at a time as one restore holds.
func (s *savedState) usedSlots() iter.Seq[[]uint32] {
	return func(yield func([]uint32) bool) {
		var slots []uint32
		bytes := 0
		for slot, size := range s.sizes {
			if size == 0 {
				continue
			}
			slots = append(slots, uint32(slot))
			bytes += int(size)
			if len(slots) < restoredTogether && bytes <= restoreBytes {
				continue
			}
			if !yield(slots) {
				return
			}
			slots = nil
			bytes = 0
		}
		if slots != nil {
			yield(slots)
		}
	}
}
