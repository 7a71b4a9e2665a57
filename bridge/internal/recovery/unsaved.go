package recovery

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/proto/workerpb"
)

// Changed slots are saved when the log is large, or would take long to replay, in proportion to what
// saving them costs. The cost is a rough estimate for pickle.
const (
	leastLogBytes   = 16 << 20
	logBytesPerByte = 4
	logBytesPerSlot = 128

	leastReplayTime = 200 * time.Millisecond
	workPerSave     = 50
	slotSaveTime    = 2 * time.Microsecond
	byteSaveTime    = 10 * time.Nanosecond
)

// unsaved is what an instance has done since the last request to save.
type unsaved struct {
	// slots lists those that have changed, and isListed has a flag for every slot.
	slots    []uint32
	isListed []bool
	// slotBytes is the size that those slots had when they were last saved.
	slotBytes int
	// logBytes is the size of the requests, before any compression.
	logBytes int
	// addedBytes estimates how much the rows may have added to the state.
	addedBytes int
	// worked is the nanoseconds that the functions took. Those who wait add to it, with no mutex.
	worked atomic.Int64
}

func (u *unsaved) addStep(step *aggregate.Step, encoded *workerpb.Step, requestBytes int, saved *savedState) {
	u.logBytes += requestBytes
	u.addedBytes += addedBytes(encoded)
	u.isListed = keys.Grow(u.isListed, int(encoded.SlotCount))
	for run := range step.Runs() {
		u.addSlots(run.Slots, saved)
		if run.Op == aggregate.OpMerge { // It frees its operand.
			u.addSlots(run.Operands, saved)
		}
	}
}

func (u *unsaved) addSlots(slots []uint32, saved *savedState) {
	for _, slot := range slots {
		if !u.isListed[slot] {
			u.isListed[slot] = true
			u.slots = append(u.slots, slot)
			u.slotBytes += saved.size(slot)
		}
	}
}

// addWork takes the reply to a step, which may be nil.
func (u *unsaved) addWork(reply *workerpb.Reply) {
	for _, spent := range reply.GetSpent() {
		u.worked.Add(spent)
	}
}

func (u *unsaved) isWorthSaving() bool {
	saveBytes := logBytesPerByte*u.slotBytes + logBytesPerSlot*len(u.slots)
	logIsLarge := u.logBytes > max(leastLogBytes, saveBytes)

	saveTime := time.Duration(len(u.slots))*slotSaveTime + time.Duration(u.slotBytes)*byteSaveTime
	addedSaveTime := time.Duration(u.addedBytes) * byteSaveTime
	replayIsSlow := time.Duration(u.worked.Load()) > max(leastReplayTime, workPerSave*saveTime, addedSaveTime)

	return logIsLarge || replayIsSlow
}

// take returns the changed slots, and starts to count afresh.
func (u *unsaved) take() []uint32 {
	slots := u.slots
	for _, slot := range slots {
		u.isListed[slot] = false
	}
	u.slots = nil
	u.slotBytes = 0
	u.logBytes = 0
	u.addedBytes = 0
	u.worked.Store(0)
	return slots
}

// addedBytes estimates the size of a step's rows, counting each once for every window that it joins.
// Windows that keep their rows share them, but a save writes each window's own copy, which can cost
// far more than a replay.
func addedBytes(step *workerpb.Step) int {
	rows := arrow.Uint32Traits.CastFromBytes(step.Rows)
	if len(rows) == 0 {
		return len(step.Args)
	}
	return len(step.Args) * len(rows) / int(slices.Max(rows)+1)
}
