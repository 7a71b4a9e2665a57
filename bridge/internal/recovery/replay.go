package recovery

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/bridge/internal/process"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/proto/workerpb"
)

// tracing, appended to a marshalled request, makes the worker announce each call before it makes it.
var tracing, _ = exchange.Marshal(&workerpb.Request{Trace: true})

// A place is where in the log a worker died.
type place struct {
	entry *entry
	call  process.Call
}

// settle brings the instance up to date in a live worker, and returns the reply to its opening. lost is
// how its last worker ended, or nil if it has had none.
func (s *Session) settle(ctx context.Context, lost error) (*workerpb.Reply, error) {
	s.supervisor.mutex.Lock()
	defer s.supervisor.mutex.Unlock()
	var last, furthest place
	for fruitless := 0; ; fruitless++ {
		if lost != nil {
			if err := s.supervisor.retire(s.life, lost); err != nil {
				return nil, err
			}
		}
		death, _ := errors.AsType[*process.Death](lost)
		hung, waiting := death != nil && death.Hung > 0, s.unanswered()
		opened, at, err := s.replay(ctx, fruitless > 0 || hung)
		if !exchange.IsLost(err) || s.off {
			return opened, err
		}
		lost = err
		here := place{entry: at}
		if death, ok := errors.AsType[*process.Death](err); ok {
			here.call, hung = death.Call, hung && death.Hung > 0
		}
		if s.unanswered() < waiting || at != nil && at == furthest.entry && here.call.Position > furthest.call.Position {
			fruitless, furthest = 0, here
		} else if furthest.entry == nil && at != nil && !at.answered.Load() {
			furthest = here
		}
		if located := at != nil && here.call.Function != ""; located && (here == last || hung) {
			at.replayed, at.err = true, &aggregate.Error{Function: here.call.Function, Position: here.call.Position, Err: fmt.Errorf("every worker that tries it is lost: %w", err)}
			return nil, fmt.Errorf("%s: every worker that runs it is lost: %w", here.call.Function, err)
		}
		if last = here; fruitless+1 >= fruitlessTries || hung {
			return nil, fmt.Errorf("gave up after losing one worker after another with no progress: %w", err)
		}
	}
}

func (s *Session) unanswered() (count int) {
	for _, e := range s.log {
		if !e.answered.Load() {
			count++
		}
	}
	return count
}

// replay opens the instance, restores its saved state and repeats the log. It returns the entry at which
// it failed, if any.
func (s *Session) replay(ctx context.Context, trace bool) (opened *workerpb.Reply, at *entry, err error) {
	if s.life, err = s.supervisor.alive(ctx); err != nil {
		return nil, nil, err
	}
	stream, opened, err := s.life.client.Open(ctx, s.open)
	if err != nil {
		return nil, nil, err
	}
	s.stream = stream
	for restore := range s.saved.restores() {
		data, err := exchange.Marshal(&workerpb.Request{Kind: &workerpb.Request_Restore{Restore: restore}})
		if err == nil {
			_, err = stream.Send(ctx, data)(ctx)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	for _, e := range slices.Clone(s.log) {
		if s.saved == nil && e.answered.Load() {
			continue
		}
		data, err := e.request()
		if err != nil {
			return nil, nil, err
		}
		if trace && !e.answered.Load() {
			data = slices.Concat(data, tracing)
		}
		reply, err := stream.Send(ctx, data)(ctx)
		if exchange.IsLost(err) || ctx.Err() != nil {
			return nil, e, errors.Join(err, ctx.Err())
		}
		if e.answered.Store(true); !e.replayed && !e.delivered.Load() {
			e.replayed, e.reply, e.err = true, reply, err
		}
		if e.save != nil && err == nil {
			s.cover(e, reply)
		}
	}
	return opened, nil, nil
}
