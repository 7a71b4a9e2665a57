package recovery

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keys"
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

// Stateful is the session of an aggregate.
type Stateful struct {
	*Session
	durable bool
	// These count from the last request to save.
	isChanged              []bool
	changed                []uint32
	changedBytes, logBytes int
	addedBytes             int
	worked                 atomic.Int64
	// tried is set after the first save, which comes early to find accumulators that cannot be saved.
	tried bool
	// changedKeys holds the keys whose state the next checkpoint must get.
	changedKeys map[string]bool
}

// WithState makes a new session keep its instance's state. A durable one fails if it cannot.
func (s *Session) WithState(durable bool) *Stateful {
	s.saved = &savedState{accumulators: map[string][][]byte{}, keys: map[string][]byte{}}
	return &Stateful{Session: s, durable: durable, changedKeys: map[string]bool{}}
}

// Step sends the encoded form of a step.
func (s *Stateful) Step(ctx context.Context, step *aggregate.Step, encoded *workerpb.Step) exchange.Wait {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	size, wait := s.send(ctx, &workerpb.Request{Kind: &workerpb.Request_Step{Step: encoded}}, nil)
	if s.off {
		return wait
	}
	s.logBytes, s.isChanged = s.logBytes+size, keys.Grow(s.isChanged, int(encoded.SlotCount))
	s.addedBytes += addedBytes(encoded)
	for run := range step.Runs() {
		if s.note(run.Slots); run.Op == aggregate.OpMerge {
			s.note(run.Operands)
		}
	}
	var saving exchange.Wait
	if s.due() {
		saving = s.save(ctx)
	} else if size > 0 && s.logBytes > leastLogBytes {
		s.log[len(s.log)-1].compress()
	}
	return func(ctx context.Context) (*workerpb.Reply, error) {
		reply, err := wait(ctx)
		for _, spent := range reply.GetSpent() {
			s.worked.Add(spent)
		}
		if saving == nil || reply == nil {
			return reply, err
		}
		switch failed, unsaved := saving(ctx); {
		case unsaved == nil:
		case failed == nil || s.durable && err == nil:
			return nil, unsaved
		case s.turnOff():
			s.supervisor.logger().Warn("a worker that dies cannot be replaced in this run, because " + unsaved.Error())
		}
		return reply, err
	}
}

func (s *Stateful) note(slots []uint32) {
	for _, slot := range slots {
		if !s.isChanged[slot] {
			s.isChanged[slot], s.changed, s.changedBytes = true, append(s.changed, slot), s.changedBytes+s.saved.size(slot)
		}
	}
}

func (s *Stateful) due() bool {
	cost := time.Duration(len(s.changed))*slotSaveTime + time.Duration(s.changedBytes)*byteSaveTime
	return !s.tried ||
		s.logBytes > max(leastLogBytes, logBytesPerByte*s.changedBytes+logBytesPerSlot*len(s.changed)) ||
		time.Duration(s.worked.Load()) > max(leastReplayTime, workPerSave*cost, time.Duration(s.addedBytes)*byteSaveTime)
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

// save asks for the slots that have changed. The caller holds the mutex.
func (s *Stateful) save(ctx context.Context) exchange.Wait {
	slots := s.changed
	for _, slot := range slots {
		s.isChanged[slot] = false
	}
	s.changed, s.changedBytes, s.logBytes, s.tried = nil, 0, 0, true
	s.addedBytes = 0
	s.worked.Store(0)
	_, wait := s.send(ctx, takeSnapshot(slots), func(reply *workerpb.Reply) {
		s.saved.put(slots, reply.Snapshot)
		for _, key := range reply.Snapshot.Keys {
			if s.durable {
				s.changedKeys[string(key.KeyId)] = true
			}
		}
	})
	return wait
}

func takeSnapshot(slots []uint32) *workerpb.Request {
	return &workerpb.Request{Kind: &workerpb.Request_TakeSnapshot{TakeSnapshot: &workerpb.TakeSnapshot{Slots: slots}}}
}

// turnOff gives up on recovery, and reports whether it was on.
func (s *Stateful) turnOff() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	was := !s.off
	s.off, s.log, *s.saved = true, nil, savedState{}
	return was
}

// flush brings the saved state up to date, and reports whether there is any.
func (s *Stateful) flush(ctx context.Context) (bool, error) {
	s.mutex.Lock()
	if s.off || len(s.log) == 0 && s.tried {
		defer s.mutex.Unlock()
		return !s.off, nil
	}
	wait := s.save(ctx)
	s.mutex.Unlock()
	_, err := wait(ctx)
	if err != nil {
		s.turnOff()
	}
	return err == nil, err
}

// Snapshot returns the state of some slots, and that of the keys that have changed since it was last called.
func (s *Stateful) Snapshot(ctx context.Context, slots []uint32) (*workerpb.Snapshot, error) {
	kept, err := s.flush(ctx)
	if err != nil {
		return nil, err
	}
	if !kept {
		reply, err := s.Send(ctx, takeSnapshot(slots))(ctx)
		return reply.GetSnapshot(), err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	snapshot := s.saved.get(slots)
	snapshot.Keys, s.changedKeys = s.saved.keyStates(slices.Collect(maps.Keys(s.changedKeys))), map[string]bool{}
	return snapshot, nil
}

// Restore loads state into empty slots.
func (s *Stateful) Restore(ctx context.Context, restore *workerpb.Restore) error {
	if _, err := s.flush(ctx); err != nil {
		return err
	}
	s.mutex.Lock()
	_, wait := s.send(ctx, &workerpb.Request{Kind: &workerpb.Request_Restore{Restore: restore}}, func(*workerpb.Reply) {
		// The instance ignores aggregates that it does not have, and so must the saved state.
		maps.DeleteFunc(restore.Snapshot.Accumulators, func(name string, _ *workerpb.Snapshot_Blobs) bool {
			_, known := s.saved.accumulators[name]
			return !known
		})
		s.saved.put(restore.Slots, restore.Snapshot)
	})
	s.mutex.Unlock()
	_, err := wait(ctx)
	return err
}
