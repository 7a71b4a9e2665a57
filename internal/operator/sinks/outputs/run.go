// Package outputs carries what a run and its file sinks must know of each other. It goes past any
// Sink or Writer that a user has put between them.
package outputs

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/transom/transom/internal/checkpoint"
)

// A Run is what the outputs of one job share. Its methods may be called from any goroutine.
type Run struct {
	// Store is where the checkpoints are, or nil. Folder is its path, unless it is an object store.
	Store  checkpoint.Bucket
	Folder string
	// AllowChanges is set if a resume may have other aggregates, and so other columns.
	AllowChanges bool
	// OnlyAtEnd is set if the run takes no checkpoint but its last.
	OnlyAtEnd bool
	// Reads, unless it is nil, reports whether the source would take a new file for an input.
	Reads func(path string) bool
	// Stop, which may be nil, is closed to stop the run.
	Stop <-chan struct{}

	started atomic.Bool
	sound   atomic.Bool
	opened  sync.Map

	mutex   sync.Mutex
	targets map[string]Target
	starts  []func() error
	faults  error
}

type runKey struct{}

// With returns a context in which the sinks of a run are opened.
func With(ctx context.Context, run *Run) context.Context {
	return context.WithValue(ctx, runKey{}, run)
}

func runOf(ctx context.Context) *Run {
	if run, ok := ctx.Value(runKey{}).(*Run); ok {
		return run
	}
	return &Run{}
}

// OnStart puts work off until the run can no longer be refused.
func (r *Run) OnStart(work func() error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.starts = append(r.starts, work)
}

// Start does what was put off.
func (r *Run) Start() (err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, work := range r.starts {
		err = errors.Join(err, work())
	}
	r.starts = nil
	r.started.Store(true)
	return err
}

// Started reports whether Start was called.
func (r *Run) Started() bool { return r.started.Load() }

// Ending tells the outputs, before they are ended, whether the run is free of failure.
func (r *Run) Ending(sound bool) { r.sound.Store(sound) }

// Stopped reports whether an Abort comes from a stop, at which the rows so far are to be delivered.
func (r *Run) Stopped() bool {
	select {
	case <-r.Stop:
		return r.sound.Load()
	default:
		return false
	}
}

// Report keeps the error, if any, of an Abort, which cannot return it.
func (r *Run) Report(err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.faults = errors.Join(r.faults, err)
}

// Err returns what was reported.
func (r *Run) Err() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.faults
}
