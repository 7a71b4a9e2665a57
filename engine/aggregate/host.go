package aggregate

import (
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// A Host is what one run offers the runtimes in it.
type Host struct {
	Logger *slog.Logger
	// Now is the run's clock, for processing time and for the expiry of state.
	Now func() time.Time
	// Functions lists the function of every spec in the run, so that a runtime can load its own together.
	Functions []any

	mutex  sync.Mutex
	shared []sharedResource
}

type sharedResource struct {
	key      any
	resource io.Closer
}

// NewHost returns a host with the default logger and the wall clock.
func NewHost(functions ...any) *Host {
	return &Host{Logger: slog.Default(), Now: time.Now, Functions: functions}
}

// Share returns the run's resource for key, such as a worker process, and opens it on first use.
func (h *Host) Share(key any, open func() (io.Closer, error)) (io.Closer, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, shared := range h.shared {
		if shared.key == key {
			return shared.resource, nil
		}
	}
	resource, err := open()
	if err != nil {
		return nil, err
	}
	h.shared = append(h.shared, sharedResource{key, resource})
	return resource, nil
}

// Close closes the shared resources. The run calls it after it has closed every instance.
func (h *Host) Close() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	var err error
	for _, shared := range slices.Backward(h.shared) {
		err = errors.Join(err, shared.resource.Close())
	}
	h.shared = nil
	return err
}
