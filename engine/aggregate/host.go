package aggregate

import (
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/transom/transom/internal/panics"
)

// A Host is what one run offers the runtimes in it.
type Host struct {
	Logger *slog.Logger
	// Now is the run's clock, for processing time and for the expiry of state.
	Now func() time.Time
	// Spend adds to the time that the run's profile shows for a task.
	Spend func(task string, spent time.Duration)
	// Count adds to one of a function's own counters.
	Count func(function, name string, added int64)
	// Weigh notes the memory of a shard's worker, and Restarted that a worker was replaced.
	Weigh     func(shard int, bytes int64)
	Restarted func()
	// Functions lists the function of every spec in the run, so that a runtime can load its own together.
	Functions []any

	mutex  sync.Mutex
	shared []sharedResource
}

type sharedResource struct {
	key any
	get func() (io.Closer, error)
}

// NewHost returns a host with the default logger and the wall clock, which keeps no statistics.
func NewHost(functions ...any) *Host {
	return &Host{
		Logger: slog.Default(), Now: time.Now, Functions: functions,
		Spend: func(string, time.Duration) {}, Count: func(string, string, int64) {}, Weigh: func(int, int64) {}, Restarted: func() {},
	}
}

// Share returns the run's resource for key, such as a worker process, and opens it on first use.
func (h *Host) Share(key any, open func() (io.Closer, error)) (io.Closer, error) {
	h.mutex.Lock()
	at := slices.IndexFunc(h.shared, func(shared sharedResource) bool { return shared.key == key })
	if at < 0 {
		at = len(h.shared)
		h.shared = append(h.shared, sharedResource{key, sync.OnceValues(open)})
	}
	get := h.shared[at].get
	h.mutex.Unlock()
	return get()
}

// Close closes the shared resources. The run calls it after it has closed every instance.
func (h *Host) Close() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	errs := make([]error, len(h.shared))
	var closing sync.WaitGroup
	for i, shared := range h.shared {
		if resource, err := shared.get(); err == nil {
			closing.Go(func() { errs[i] = panics.Guard(resource.Close) })
		}
	}
	closing.Wait()
	h.shared = nil
	return errors.Join(errs...)
}
