package recovery

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/proto/workerpb"
)

// AllKeys returns the state of every key. The next Snapshot still has those that have changed.
func (s *Stateful) AllKeys(ctx context.Context) ([]*workerpb.Snapshot_KeyState, error) {
	kept, err := s.flush(ctx)
	if err != nil {
		return nil, err
	}
	if !kept {
		wait := s.Send(ctx, &workerpb.Request{Kind: &workerpb.Request_ExportKeys{ExportKeys: &workerpb.ExportKeys{}}})
		reply, err := wait(ctx)
		return reply.GetSnapshot().GetKeys(), err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.saved.keyStates(slices.Collect(maps.Keys(s.saved.keys))), nil
}

// Vet has the instance try some saved accumulators.
func (s *Stateful) Vet(ctx context.Context, vet *workerpb.Vet) (*workerpb.Reply, error) {
	return s.aside(ctx, &workerpb.Request{Kind: &workerpb.Request_Vet{Vet: vet}})(ctx)
}

// CheckState fails if the instance has declared some state as another kind than it was restored with.
func (s *Stateful) CheckState(ctx context.Context) error {
	_, err := s.aside(ctx, &workerpb.Request{Kind: &workerpb.Request_CheckState{CheckState: &workerpb.CheckState{}}})(ctx)
	return err
}

// SlotCount is beyond every slot that the instance has been told of.
func (s *Stateful) SlotCount() uint32 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.slotCount
}

// noteSlots is for the holder of the mutex.
func (s *Session) noteSlots(request *workerpb.Request) {
	s.slotCount = max(s.slotCount, request.GetStep().GetSlotCount())
	for _, slots := range [][]uint32{request.GetRestore().GetSlots(), arrow.Uint32Traits.CastFromBytes(request.GetStory().GetSlots())} {
		if len(slots) > 0 {
			s.slotCount = max(s.slotCount, slices.Max(slots)+1)
		}
	}
}
