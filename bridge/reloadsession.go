package bridge

import (
	"context"
	"slices"

	"github.com/transom/transom/bridge/internal/recovery"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/proto/workerpb"
)

// A sessionPlan describes a function that runs wholly in a worker, and has all its state in slots.
type sessionPlan struct {
	function *function
	host     *aggregate.Host
	shard    int
	durable  bool
	// open opens it in a worker of any edition.
	open func(context.Context, *worker) (opened, error)
	// adopt hears of the opening that is in use from now on.
	adopt func(context.Context, opened)
}

// A replaceableSession is the session of such a function in the present edition.
type replaceableSession struct {
	*recovery.Stateful
	plan       sessionPlan
	deployment *deployment
	firstCtx   context.Context
	first      opened
}

func openSession(ctx context.Context, plan sessionPlan) (*replaceableSession, error) {
	s := &replaceableSession{plan: plan, deployment: plan.function.python.deployment(plan.host), firstCtx: ctx}
	return s, s.deployment.open(ctx, s, func(current *edition) (err error) {
		if s.first, err = plan.open(ctx, current.worker(plan.shard)); err != nil {
			return err
		}
		s.Stateful = s.first.session.WithState(plan.durable)
		plan.adopt(ctx, s.first)
		return nil
	})
}

func (s *replaceableSession) Close(ctx context.Context) error {
	s.deployment.remove(s)
	return s.Stateful.Close(ctx)
}

func (s *replaceableSession) reopen(ctx context.Context, next *edition) (successor, error) {
	opened, err := s.plan.open(withValuesOf(ctx, s.firstCtx), next.worker(s.plan.shard))
	if err != nil {
		return nil, err
	}
	heir := &sessionSuccessor{Stateful: opened.session.WithState(s.plan.durable), opened: opened, of: s}
	for i, before := range s.first.types {
		if err := checkType(s.plan.function.target, before, opened.types[i]); err != nil {
			return heir, err
		}
	}
	return heir, nil
}

type sessionSuccessor struct {
	*recovery.Stateful
	opened opened
	of     *replaceableSession
}

func (s *sessionSuccessor) inherit(ctx context.Context) error {
	for slots := range slices.Chunk(slotsBelow(s.of.SlotCount()), inheritedTogether) {
		snapshot, err := s.of.Snapshot(s.of.firstCtx, slots)
		if err != nil {
			return err
		}
		if err := s.Restore(ctx, restoreOfUsed(slots, snapshot.GetWindows().GetBlobs())); err != nil {
			return err
		}
	}
	return s.CheckState(ctx)
}

func restoreOfUsed(slots []aggregate.Slot, blobs [][]byte) *workerpb.Restore {
	used := &workerpb.Snapshot_Blobs{}
	restore := &workerpb.Restore{Snapshot: &workerpb.Snapshot{Windows: used}}
	for i, blob := range blobs {
		if len(blob) > 0 {
			restore.Slots = append(restore.Slots, slots[i])
			used.Blobs = append(used.Blobs, blob)
		}
	}
	return restore
}

func (s *sessionSuccessor) swap() {
	s.Stateful, s.of.Stateful = s.of.Stateful, s.Stateful
	s.of.plan.adopt(s.of.firstCtx, s.opened)
}
