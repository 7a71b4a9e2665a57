package recovery

import (
	"context"
	"slices"

	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/proto/workerpb"
)

// Aside sends a step that changes no state. It stays in the log only until its wait returns, which may be out of turn.
func (s *Stateful) Aside(ctx context.Context, step *workerpb.Step) exchange.Wait {
	return s.aside(ctx, &workerpb.Request{Kind: &workerpb.Request_Step{Step: step}})
}

func (s *Stateful) aside(ctx context.Context, request *workerpb.Request) exchange.Wait {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	logged := len(s.log)
	_, wait := s.send(ctx, request, nil)
	if len(s.log) == logged {
		return wait
	}
	sent := s.log[logged]
	return func(ctx context.Context) (*workerpb.Reply, error) {
		reply, err := wait(ctx)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.log = slices.DeleteFunc(s.log, func(e *entry) bool { return e == sent })
		return reply, err
	}
}
