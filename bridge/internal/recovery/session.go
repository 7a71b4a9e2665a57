package recovery

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/snappy"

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
	// off is set once a death can no longer be made good, and broken once one was not.
	off    bool
	broken error
}

// An entry is a logged request.
type entry struct {
	data []byte
	// compressed is set in a long log, where memory matters more than the time.
	compressed bool
	// answered is set once the reply has come from any worker, and delivered once it is no longer needed.
	answered, delivered atomic.Bool
	// A replay leaves the outcome here.
	replayed bool
	reply    *workerpb.Reply
	err      error
	// save, if not nil, takes the reply into the saved state, which then covers the log up to here.
	save func(*workerpb.Reply)
}

func (e *entry) request() ([]byte, error) {
	if e.compressed {
		return snappy.Decode(nil, e.data)
	}
	return e.data, nil
}

func (e *entry) compress() { e.data, e.compressed = slices.Clone(snappy.Encode(nil, e.data)), true }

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

// Send queues a request, and keeps no reference to it. It blocks while too much is in flight.
func (s *Session) Send(ctx context.Context, request *workerpb.Request) exchange.Wait {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, wait := s.send(ctx, request, nil)
	return wait
}

// send is Send for the holder of the mutex. It also returns the request's size.
func (s *Session) send(ctx context.Context, request *workerpb.Request, save func(*workerpb.Reply)) (int, exchange.Wait) {
	data, err := exchange.Marshal(request)
	if err = errors.Join(err, s.broken); err != nil {
		return 0, func(context.Context) (*workerpb.Reply, error) { return nil, err }
	}
	wait := s.stream.Send(ctx, data)
	if s.off {
		return len(data), s.supervisor.counted(wait)
	}
	if s.saved == nil {
		s.log = slices.DeleteFunc(s.log, func(e *entry) bool { return e.delivered.Load() })
	}
	sent := &entry{data: data, save: save}
	s.log = append(s.log, sent)
	return len(data), s.supervisor.counted(func(ctx context.Context) (*workerpb.Reply, error) {
		defer sent.delivered.Store(true)
		reply, err := wait(ctx)
		if !exchange.IsLost(err) && (save == nil || err != nil) {
			sent.answered.Store(true)
			return reply, err
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		return s.conclude(ctx, sent, reply, err)
	})
}

// conclude finishes a request that saves state, or whose worker was lost.
func (s *Session) conclude(ctx context.Context, sent *entry, reply *workerpb.Reply, err error) (*workerpb.Reply, error) {
	switch {
	case sent.replayed:
	case err == nil:
		s.cover(sent, reply)
		return reply, nil
	case s.off:
		return nil, err
	case s.broken == nil:
		_, s.broken = s.settle(ctx, err)
	}
	if !sent.replayed {
		return nil, s.broken
	}
	reply, sent.reply = sent.reply, nil
	return reply, sent.err
}

// cover saves the state in a reply, and drops the log that led to it.
func (s *Session) cover(sent *entry, reply *workerpb.Reply) {
	if at := slices.Index(s.log, sent); at >= 0 {
		sent.save(reply)
		s.log = slices.Clone(s.log[at+1:])
	}
}

// Close has the worker close the instance. If ctx has ended, it waits for nothing.
func (s *Session) Close(ctx context.Context) (err error) {
	if ctx.Err() == nil && s.Err() == nil {
		_, err = s.Send(ctx, &workerpb.Request{Kind: &workerpb.Request_Close{Close: &workerpb.Close{}}})(ctx)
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
	s.off, s.log, s.broken = true, nil, exchange.ErrClosed
}
