package process

import (
	"errors"
	"fmt"
	"log/slog"
	"time"
)

// departurePatience is how long a tenant that leaves waits for the worker to let go of it.
const departurePatience = 3 * time.Second

// ErrNeighbour is the death of a shared worker, as the tenants see it that it was not serving.
var ErrNeighbour = errors.New("the shared Python worker was lost in a call of another pipeline")

// A Tenant is one supervisor's share of a worker.
type Tenant struct {
	shared *Shared
	number int64
	folder string
	logger *slog.Logger
	limit  time.Duration
	// farewells gets a value from each stream of output once the tenant's last line is logged.
	farewells chan struct{}
}

// Socket implements Server.
func (t *Tenant) Socket() string { return t.shared.worker.Socket() }

// Credential implements Server.
func (t *Tenant) Credential() string { return fmt.Sprint(t.number, " ", t.folder) }

// Exited implements Server.
func (t *Tenant) Exited() <-chan struct{} { return t.shared.worker.Exited() }

// Death implements Server.
func (t *Tenant) Death() error {
	if serving := t.shared.worker.serving.Load(); serving != 0 && serving != t.number {
		return ErrNeighbour
	}
	return t.shared.worker.Death()
}

// HasEndedWorker reports whether the worker died in a request of this tenant's.
func (t *Tenant) HasEndedWorker() bool { return t.shared.HasExited() && t.isServed() }

func (t *Tenant) isServed() bool { return t.shared.worker.serving.Load() == t.number }

// Close has the worker interrupt the tenant's call and free its code and state. A call that cannot be interrupted
// would hold up the other tenants for good, so it ends the worker, which they then replace.
func (t *Tenant) Close() error {
	defer t.shared.forget(t)
	_, _ = fmt.Fprintln(t.shared.departures, t.number) // It fails only if the worker is dead.
	patience := time.After(departurePatience)
	for range outputStreams {
		select {
		case <-t.farewells:
		case <-t.Exited():
			return nil
		case <-patience:
			if t.isServed() {
				_ = t.shared.worker.command.Process.Kill() // It fails only if it has exited.
			}
			return nil
		}
	}
	return nil
}
