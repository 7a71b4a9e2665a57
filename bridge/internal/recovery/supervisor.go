// Package recovery replaces workers that die, so that their instances go on as if nothing had happened.
package recovery

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/bridge/internal/process"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/proto/workerpb"
)

// A Supervisor keeps one shard supplied with a worker.
type Supervisor struct {
	// Start starts a worker process.
	Start func(ctx context.Context) (process.Server, error)
	Host  *aggregate.Host
	Shard int
	// Off makes a worker's death fail the run.
	Off bool

	// mutex is held through a whole recovery, so that a second death can be laid to that session.
	mutex   sync.Mutex
	current *life
	lost    atomic.Int64
}

// A life is one worker process.
type life struct {
	process process.Server
	client  *exchange.Client
	number  int64
}

// alive returns the current worker, or a new one if there is none. The caller holds the mutex.
func (s *Supervisor) alive(ctx context.Context) (*life, error) {
	for tries := 1; s.current == nil; tries++ {
		started, err := s.Start(ctx)
		if wasKilled(err) && !s.Off && tries < fruitlessTries {
			continue
		}
		if err != nil {
			return nil, err
		}
		client, err := exchange.Dial(started, s.Host)
		if err != nil {
			return nil, errors.Join(err, started.Close())
		}
		s.current = &life{started, client, s.lost.Load()}
	}
	return s.current, nil
}

// Warm starts a worker in the background. If that fails, its first use tries again and reports it.
func (s *Supervisor) Warm(ctx context.Context) {
	s.mutex.Lock()
	go func() {
		defer s.mutex.Unlock()
		_, _ = s.alive(ctx)
	}()
}

// wasKilled tells a worker that a signal ended from one that cannot start.
func wasKilled(err error) bool {
	death, died := errors.AsType[*process.Death](err)
	return died && death.Signaled
}

// retire ends a worker that was lost, unless another session has. The caller holds the mutex.
func (s *Supervisor) retire(lost *life, cause error) error {
	if s.current != lost {
		return nil
	}
	if errors.Is(cause, process.ErrNeighbour) {
		s.logger().Info("moving to another worker: " + cause.Error())
	} else {
		s.logger().Warn("replacing a worker: " + cause.Error())
		s.Host.Restarted()
	}
	s.current = nil
	defer s.lost.Add(1)
	return errors.Join(lost.process.Close(), lost.client.Close())
}

// counted makes a wait pass on its reply's statistics. A replay's are never waited for, so none counts twice.
func (s *Supervisor) counted(wait exchange.Wait) exchange.Wait {
	return func(ctx context.Context) (*workerpb.Reply, error) {
		reply, err := wait(ctx)
		for _, count := range reply.GetCounts() {
			s.Host.Count(count.Function, count.Name, count.Added)
		}
		if reply != nil {
			s.Host.Weigh(s.Shard, reply.PeakBytes)
		}
		return reply, err
	}
}

func (s *Supervisor) logger() *slog.Logger { return s.Host.Logger }

// Close ends the worker and everything that it started.
func (s *Supervisor) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.current == nil {
		return nil
	}
	return errors.Join(s.current.client.Close(), s.current.process.Close())
}
