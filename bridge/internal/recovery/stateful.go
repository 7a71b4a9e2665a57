package recovery

import (
	"context"
	"maps"
	"slices"

	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/proto/workerpb"
)

// Stateful is the session of an aggregate.
type Stateful struct {
	*Session
	durable bool
	unsaved unsaved
	// hasSaved is set by the first save, which comes early to find accumulators that cannot be saved.
	hasSaved bool
	// changedKeys holds the keys whose state the next checkpoint must get.
	changedKeys map[string]bool
}

// WithState makes a new session keep its instance's state. A durable one fails if it cannot.
func (s *Session) WithState(durable bool) *Stateful {
	s.saved = newSavedState()
	return &Stateful{Session: s, durable: durable, changedKeys: map[string]bool{}}
}

// Step sends the encoded form of a step, and after it a request to save if one is due.
func (s *Stateful) Step(ctx context.Context, step *aggregate.Step, encoded *workerpb.Step) exchange.Wait {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	size, stepped := s.send(ctx, &workerpb.Request{Kind: &workerpb.Request_Step{Step: encoded}}, nil)
	if s.off {
		return stepped
	}
	s.unsaved.addStep(step, encoded, size, s.saved)
	wasLogged := size > 0
	var saved exchange.Wait
	switch {
	case !s.hasSaved || s.unsaved.isWorthSaving():
		saved = s.save(ctx)
	case wasLogged && s.unsaved.logBytes > leastLogBytes:
		s.log[len(s.log)-1].compress()
	}
	return func(ctx context.Context) (*workerpb.Reply, error) {
		reply, err := stepped(ctx)
		s.unsaved.addWork(reply)
		if saved == nil || reply == nil {
			return reply, err
		}
		if fatal := s.awaitSave(ctx, saved, err != nil); fatal != nil {
			return nil, fatal
		}
		return reply, err
	}
}

// awaitSave waits for the save that follows a step, and returns an error if the step must fail with it.
// Otherwise a state that cannot be saved only turns recovery off.
func (s *Stateful) awaitSave(ctx context.Context, saved exchange.Wait, stepFailed bool) error {
	reply, err := saved(ctx)
	switch {
	case err == nil:
		return nil
	case reply == nil: // The worker did not refuse: it never answered.
		return err
	case s.durable && !stepFailed:
		return err
	}
	wasOn := s.turnOff()
	if wasOn {
		s.supervisor.logger().Warn("a worker that dies cannot be replaced in this run, because " + err.Error())
	}
	return nil
}

// save asks for the slots that have changed. The caller holds the mutex.
func (s *Stateful) save(ctx context.Context) exchange.Wait {
	slots := s.unsaved.take()
	s.hasSaved = true
	request := takeSnapshot(slots)
	request.GetTakeSnapshot().AndOthers = true
	_, wait := s.send(ctx, request, func(reply *workerpb.Reply) {
		s.saved.put(slices.Concat(slots, reply.Snapshot.Others), reply.Snapshot)
		if !s.durable {
			return
		}
		for _, key := range reply.Snapshot.Keys {
			s.changedKeys[string(key.KeyId)] = true
		}
	})
	return wait
}

func restoreRequest(restore *workerpb.Restore) *workerpb.Request {
	return &workerpb.Request{Kind: &workerpb.Request_Restore{Restore: restore}}
}

func takeSnapshot(slots []uint32) *workerpb.Request {
	return &workerpb.Request{Kind: &workerpb.Request_TakeSnapshot{TakeSnapshot: &workerpb.TakeSnapshot{Slots: slots}}}
}

// turnOff gives up on recovery, and reports whether it was on.
func (s *Stateful) turnOff() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	wasOn := !s.off
	s.off = true
	s.log = nil
	*s.saved = savedState{}
	return wasOn
}

// flush brings the saved state up to date, and reports whether one is kept.
func (s *Stateful) flush(ctx context.Context) (kept bool, err error) {
	saved, kept := s.saveIfBehind(ctx)
	if saved == nil {
		return kept, nil
	}
	if _, err := saved(ctx); err != nil {
		s.turnOff()
		return false, err
	}
	return true, nil
}

// saveIfBehind returns no wait if the saved state is up to date, or if none is kept.
func (s *Stateful) saveIfBehind(ctx context.Context) (saved exchange.Wait, kept bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.off {
		return nil, false
	}
	if s.hasSaved && len(s.log) == 0 {
		return nil, true
	}
	return s.save(ctx), true
}

// Snapshot returns the state of some slots, and that of the keys that have changed since it was last called.
func (s *Stateful) Snapshot(ctx context.Context, slots []uint32) (*workerpb.Snapshot, error) {
	kept, err := s.flush(ctx)
	if err != nil {
		return nil, err
	}
	if !kept {
		wait := s.Send(ctx, takeSnapshot(slots))
		reply, err := wait(ctx)
		return reply.GetSnapshot(), err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	snapshot := s.saved.get(slots)
	snapshot.Keys = s.saved.keyStates(slices.Collect(maps.Keys(s.changedKeys)))
	s.changedKeys = map[string]bool{}
	return snapshot, nil
}

// Restore loads state into empty slots.
func (s *Stateful) Restore(ctx context.Context, restore *workerpb.Restore) error {
	if _, err := s.flush(ctx); err != nil {
		return err
	}
	s.mutex.Lock()
	_, wait := s.send(ctx, restoreRequest(restore), func(*workerpb.Reply) {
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
