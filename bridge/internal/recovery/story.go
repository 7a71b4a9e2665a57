package recovery

import (
	"context"
	"slices"

	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/proto/workerpb"
)

// Tell sends a trigger a story, or asks for more verdicts on it. Only the last of those say which slots have changed,
// so it is their wait that saves, if that is due. The sender calls the wait, before it sends anything else.
func (s *Stateful) Tell(ctx context.Context, story *workerpb.Story) exchange.Wait {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	size, told := s.send(ctx, &workerpb.Request{Kind: &workerpb.Request_Story{Story: story}}, nil)
	if s.off {
		return told
	}
	s.unsaved.logBytes += size
	if size > 0 && s.unsaved.logBytes > leastLogBytes {
		s.log[len(s.log)-1].compress()
	}
	return func(ctx context.Context) (*workerpb.Reply, error) {
		reply, err := told(ctx)
		s.unsaved.addWork(reply)
		if err != nil || reply.Verdicts.More || reply.Verdicts.Failure != nil {
			return reply, err
		}
		if saved := s.saveIfDue(ctx, reply.Verdicts.Changed); saved != nil {
			return reply, s.awaitSave(ctx, saved, false)
		}
		return reply, nil
	}
}

// saveIfDue takes the slots that a story has changed. It returns nil if they can wait.
func (s *Stateful) saveIfDue(ctx context.Context, changed []uint32) exchange.Wait {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(changed) > 0 {
		s.unsaved.isListed = keys.Grow(s.unsaved.isListed, int(slices.Max(changed))+1)
		s.unsaved.addSlots(changed, s.saved)
	}
	if s.hasSaved && !s.unsaved.isWorthSaving() {
		return nil
	}
	return s.save(ctx)
}
