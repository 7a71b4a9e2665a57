package recovery

import (
	"context"
	"errors"
	"slices"

	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/proto/workerpb"
)

// tracing, appended to a marshalled request, makes the worker announce each call before it makes it.
var tracing, _ = exchange.Marshal(&workerpb.Request{Trace: true})

// settle brings the instance up to date in a live worker, and returns the reply to its opening. lost is
// how its last worker ended, or nil if it has had none. The caller holds the session's mutex, or has not yet shared it.
func (s *Session) settle(ctx context.Context, lost error) (*workerpb.Reply, error) {
	s.supervisor.mutex.Lock()
	defer s.supervisor.mutex.Unlock()
	inquest := newInquest(lost)
	for {
		if lost != nil {
			if err := s.supervisor.retire(s.life, lost); err != nil {
				return nil, err
			}
		}
		waiting := s.unanswered()
		opened, stoppedAt, err := s.replay(ctx, inquest.wantsTrace())
		if !exchange.IsLost(err) || s.off {
			return opened, err
		}
		lost = err
		verdict := inquest.hear(loss{err: lost, entry: stoppedAt, answeredMore: s.unanswered() < waiting})
		if verdict != nil {
			return nil, verdict
		}
	}
}

// unanswered counts the logged requests that no worker has answered.
func (s *Session) unanswered() int {
	count := 0
	for _, e := range s.log {
		if !e.answered.Load() {
			count++
		}
	}
	return count
}

// replay opens the instance, restores its saved state and repeats the log. If it fails, it also returns
// the entry that the worker was at, if any.
func (s *Session) replay(ctx context.Context, trace bool) (opened *workerpb.Reply, stoppedAt *entry, err error) {
	opened, err = s.reopen(ctx)
	if err != nil {
		return nil, nil, err
	}
	if s.hasState() {
		if err := s.restoreSaved(ctx); err != nil {
			return nil, nil, err
		}
	}
	// A request that saves state shortens the log on the way.
	for _, e := range slices.Clone(s.log) {
		if e.answered.Load() && !s.hasState() {
			continue
		}
		request, err := e.request()
		if err != nil {
			return nil, nil, err
		}
		// Tracing is slow, and a request that some worker has answered is not to blame.
		if trace && !e.answered.Load() {
			request = slices.Concat(request, tracing)
		}
		if err := s.repeat(ctx, e, request); err != nil {
			return nil, e, err
		}
	}
	return opened, nil, nil
}

// reopen gives the session a stream to the live worker, with a new instance at its other end.
func (s *Session) reopen(ctx context.Context) (*workerpb.Reply, error) {
	life, err := s.supervisor.alive(ctx)
	if err != nil {
		return nil, err
	}
	s.life = life
	stream, opened, err := life.client.Open(ctx, s.open)
	if err != nil {
		return nil, err
	}
	s.stream = stream
	return opened, nil
}

func (s *Session) restoreSaved(ctx context.Context) error {
	for restore := range s.saved.restores() {
		request, err := exchange.Marshal(restoreRequest(restore))
		if err != nil {
			return err
		}
		wait := s.stream.Send(ctx, request)
		if _, err := wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// repeat sends an entry's request again. It fails only if no reply comes: a failure that the worker
// reports is the entry's outcome.
func (s *Session) repeat(ctx context.Context, e *entry, request []byte) error {
	wait := s.stream.Send(ctx, request)
	reply, err := wait(ctx)
	if exchange.IsLost(err) || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	e.answered.Store(true)
	if e.outcome == nil && !e.delivered.Load() {
		e.outcome = &outcome{reply: reply, err: err}
	}
	if e.save != nil && err == nil {
		s.cover(e, reply)
	}
	return nil
}
