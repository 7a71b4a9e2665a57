package bridge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/transom/transom/internal/hold"
	"github.com/transom/transom/proto/workerpb"
)

// ErrNotRunning is the error of a reload before its job has started, or after that has ended.
var ErrNotRunning = hold.ErrNotRunning

// Reload gives a running job the Python files as they are now, with the modules that they import.
//
// New workers load the code and open its functions while rows flow. The job then takes a cut, with a checkpoint if it
// takes any, and waits while its state is copied. Every row before the cut meets the old code in all functions, and every
// row after it the new. Accumulators, keyed state and timers carry over. What is on self or in a global starts afresh.
//
// If the new code does not load or open, has other result types, or cannot read the state, or if ctx ends first, the old
// code goes on and the error says why. To find out, Reload asks each new aggregate for the result of a copy of every accumulator.
//
// It reloads every job that is running with this Python, one after another and each on its own. To reload pipelines apart,
// give each its own Python. In a Kafka group it reloads this process. It must not be called from a function or a sink of the job.
func (p *Python) Reload(ctx context.Context) error { return p.ReloadFS(ctx, nil) }

// ReloadFS is [Python.Reload] with files in place of those given to [FS]. If it succeeds, later runs and reloads use
// them too. With nil, the files stay.
func (p *Python) ReloadFS(ctx context.Context, files fs.FS) error {
	p.mutex.Lock()
	deployments := slices.Clone(p.deployments)
	p.mutex.Unlock()
	var outcomes []error
	for _, d := range deployments {
		if err := d.reload(ctx, files); !errors.Is(err, ErrNotRunning) {
			outcomes = append(outcomes, err)
		}
	}
	if outcomes == nil {
		return fmt.Errorf("cannot reload the Python code: %w", ErrNotRunning)
	}
	if err := errors.Join(outcomes...); err != nil {
		return fmt.Errorf("cannot reload the Python code, so the old goes on: %w", err)
	}
	if files != nil {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.files = files
	}
	return nil
}

func (p *Python) currentFiles() fs.FS {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.files
}

func (d *deployment) reload(ctx context.Context, files fs.FS) error {
	return d.job.Change(ctx, &reload{deployment: d, files: files, successors: map[replaceable]successor{}})
}

// A reload is a hold.Change.
type reload struct {
	*deployment
	files fs.FS
	// spare is the edition that is not in use: the new one and, after the swap, the old. It may be nil.
	spare      *edition
	successors map[replaceable]successor
	// opened has the successors in order.
	opened []successor
	// keepsOut is set while no function can open.
	keepsOut bool
}

func (r *reload) Prepare(ctx context.Context) (err error) {
	if err := r.opening.Acquire(ctx, everyOpening); err != nil {
		return err
	}
	r.keepsOut = true
	if r.files == nil {
		r.files = r.python.currentFiles()
	}
	if r.spare, err = r.python.newEdition(r.host, r.files); err != nil {
		return err
	}
	functions := r.openFunctions()
	if len(functions) == 0 {
		return r.spare.worker(0).load(ctx)
	}
	for _, function := range functions {
		next, err := function.reopen(ctx, r.spare)
		if next != nil {
			r.opened = append(r.opened, next)
		}
		if err != nil {
			return err
		}
		r.successors[function] = next
	}
	return nil
}

// load has the worker load all the job's code, for a member of a Kafka group that has no partition.
func (w *worker) load(ctx context.Context) error {
	session, _, err := w.supervisor.Open(ctx, &workerpb.Request{Kind: &workerpb.Request_Load{Load: w.code(1)}})
	if err == nil {
		session.Abandon()
	}
	return err
}

// Apply leaves out the functions that have closed meanwhile.
func (r *reload) Apply(ctx context.Context) error {
	functions := r.openFunctions()
	for _, function := range functions {
		if err := r.successors[function].inherit(ctx); err != nil {
			return err
		}
	}
	for _, function := range functions {
		r.successors[function].swap()
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.current, r.spare = r.spare, r.current
	r.host.Logger.Info("reloaded the Python code")
	return nil
}

func (r *reload) Finish(ctx context.Context) {
	if r.keepsOut {
		r.opening.Release(everyOpening)
	}
	var err error
	for _, unused := range r.opened {
		err = errors.Join(err, unused.Close(ctx))
	}
	if r.spare != nil {
		err = errors.Join(err, r.spare.Close())
	}
	if err != nil {
		r.host.Logger.Warn("the Python code that a reload has set aside did not close: " + err.Error())
	}
}
