package recovery

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/proto/workerpb"
)

// A Session is one instance, in whichever worker is alive. One goroutine sends, and another may wait.
//
// It logs the requests that a new worker would need: those not yet answered or, if the instance has
// state, all since that was last saved.
type Session struct {
	supervisor *Supervisor
	open       []byte

	mutex  sync.Mutex
	life   *life
	stream *exchange.Stream
	log    []*entry
	// saved is nil for an instance that has no state.
	saved *savedState
	// off is set once a death can no longer be made good. Nothing is logged then.
	off bool
	// broken is why the session takes no more requests: a recovery has failed, or it was abandoned.
	broken error
	// slotCount is beyond every slot in the requests so far.
	slotCount uint32
}

// Life numbers the shard's worker, by how many were lost before it.
func (s *Session) Life() int64 { return s.supervisor.lost.Load() }

func (s *Session) hasState() bool { return s.saved != nil }

// Open starts an instance with its first request, and returns the reply.
func (s *Supervisor) Open(ctx context.Context, request *workerpb.Request) (*Session, *workerpb.Reply, error) {
	open, err := exchange.Marshal(request)
	if err != nil {
		return nil, nil, err
	}
	session := &Session{supervisor: s, open: open, off: s.Off}
	reply, err := session.settle(ctx, nil)
	return session, reply, err
}

// Reopen changes the request that opens the instance, here and in any later worker. Nothing may be in flight.
func (s *Session) Reopen(ctx context.Context, request *workerpb.Request) error {
	open, err := exchange.Marshal(request)
	if err != nil {
		return err
	}
	s.mutex.Lock()
	s.open = open
	s.mutex.Unlock()
	_, err = s.Send(ctx, request)(ctx)
	return err
}

// Send queues a request, and keeps no reference to it. It blocks while too much is in flight.
func (s *Session) Send(ctx context.Context, request *workerpb.Request) exchange.Wait {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, wait := s.send(ctx, request, nil)
	return wait
}

// send is Send for the holder of the mutex. It also returns the request's size.
func (s *Session) send(ctx context.Context, request *workerpb.Request, save func(*workerpb.Reply)) (int, exchange.Wait) {
	data, wire, err := s.marshal(request)
	if refusal := errors.Join(err, s.broken); refusal != nil {
		return 0, func(context.Context) (*workerpb.Reply, error) { return nil, refusal }
	}
	s.noteSlots(request)
	wait := s.stream.Send(ctx, wire)
	if s.off {
		return len(data), s.supervisor.counted(wait)
	}
	if !s.hasState() {
		s.log = slices.DeleteFunc(s.log, func(e *entry) bool { return e.delivered.Load() })
	}
	sent := &entry{data: data, save: save}
	s.log = append(s.log, sent)
	return len(data), s.supervisor.counted(func(ctx context.Context) (*workerpb.Reply, error) {
		return s.await(ctx, sent, wait)
	})
}

// await waits for the reply to a logged request, from the worker that it was sent to or else from another.
func (s *Session) await(ctx context.Context, sent *entry, wait exchange.Wait) (*workerpb.Reply, error) {
	defer sent.delivered.Store(true)
	reply, err := wait(ctx)
	switch {
	case exchange.IsLost(err):
		return s.makeGood(ctx, sent, err)
	case sent.save != nil && err == nil:
		return s.keep(sent, reply)
	}
	// The usual way takes no mutex, which a sender may hold until there is room in the stream.
	sent.answered.Store(true)
	return reply, err
}

// makeGood returns the outcome of a request whose worker was lost. One recovery answers all those in flight.
func (s *Session) makeGood(ctx context.Context, sent *entry, lost error) (*workerpb.Reply, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if sent.outcome != nil {
		return sent.outcome.take()
	}
	if s.off {
		return nil, lost
	}
	if s.broken == nil {
		_, s.broken = s.settle(ctx, lost)
	}
	if sent.outcome == nil {
		return nil, s.broken
	}
	return sent.outcome.take()
}

// keep saves the state in a reply, unless a recovery has repeated the request and saved its own.
func (s *Session) keep(sent *entry, reply *workerpb.Reply) (*workerpb.Reply, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if sent.outcome != nil {
		return sent.outcome.take()
	}
	s.cover(sent, reply)
	return reply, nil
}

// cover saves the state in a reply, and drops the log that led to it. It does nothing for an entry that has left the log.
func (s *Session) cover(sent *entry, reply *workerpb.Reply) {
	at := slices.Index(s.log, sent)
	if at < 0 {
		return
	}
	sent.save(reply)
	s.log = slices.Clone(s.log[at+1:])
}

// Close has the worker close the instance. If ctx has ended, it waits for nothing.
func (s *Session) Close(ctx context.Context) (err error) {
	if ctx.Err() == nil && s.Err() == nil {
		wait := s.Send(ctx, &workerpb.Request{Kind: &workerpb.Request_Close{Close: &workerpb.Close{}}})
		_, err = wait(ctx)
	}
	s.Abandon()
	return err
}

// Err returns the reason why the session can take no more requests, or nil.
func (s *Session) Err() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.broken
}

// Abandon ends the session without a word to the instance.
func (s *Session) Abandon() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.stream.Abandon()
	s.off = true
	s.log = nil
	s.broken = exchange.ErrClosed
}
