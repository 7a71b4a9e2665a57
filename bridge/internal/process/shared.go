package process

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

const (
	// SharedBeat is how often a shared worker gives a sign of progress. Its tenants' limits are not known when it starts.
	SharedBeat = 50 * time.Millisecond
	// exitPatience is how long a shared worker with no tenants gets to run its exit handlers.
	exitPatience = 2 * time.Second
)

// A Shared worker serves any number of tenants, one request at a time. _worker/tenants.py is its other half.
//
// It gets a pipe as descriptor 4, on which the host names the tenants that leave. It says on the status pipe whose
// request it is at, and in its output whose lines follow.
type Shared struct {
	worker     *Worker
	departures *os.File

	mutex   sync.Mutex
	tenants map[int64]*Tenant
	last    int64
}

// StartShared has start run a worker with a pipe and a logger. What no tenant prints goes to logger while the worker
// starts, and then to the default one. idleLimit is for a worker that hangs between requests.
func StartShared(logger *slog.Logger, idleLimit time.Duration, start func(departures *os.File, output *slog.Logger) (*Worker, error)) (*Shared, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("cannot start a shared Python worker: %w", err)
	}
	s := &Shared{departures: writer, tenants: map[int64]*Tenant{}}
	output := newSwitchboard(s, logger)
	s.worker, err = start(reader, slog.New(output))
	_ = reader.Close() // The worker has its own.
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	output.unclaimed.Store(slog.Default())
	s.worker.watch(SharedBeat, func() time.Duration {
		if tenant := s.tenant(s.worker.serving.Load()); tenant != nil {
			return tenant.limit
		}
		return idleLimit
	})
	return s, nil
}

// Admit adds a tenant, whose output goes to logger and whose calls may take limit, or any time if that is 0.
func (s *Shared) Admit(logger *slog.Logger, limit time.Duration) *Tenant {
	folder, _ := os.Getwd() // Without one, the tenant stays in the worker's.
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.last++
	tenant := &Tenant{shared: s, number: s.last, folder: folder, logger: logger, limit: limit, farewells: make(chan struct{}, outputStreams)}
	s.tenants[tenant.number] = tenant
	return tenant
}

// tenant returns nil for one that has left.
func (s *Shared) tenant(number int64) *Tenant {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.tenants[number]
}

func (s *Shared) forget(tenant *Tenant) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.tenants, tenant.number)
}

// HasExited reports whether the worker is dead.
func (s *Shared) HasExited() bool {
	select {
	case <-s.worker.exited:
		return true
	default:
		return false
	}
}

// Close ends the worker and everything that it started. It first lets it exit by itself.
func (s *Shared) Close() error {
	err := s.departures.Close()
	select {
	case <-s.worker.exited:
	case <-time.After(exitPatience):
	}
	return errors.Join(err, s.worker.Close())
}
