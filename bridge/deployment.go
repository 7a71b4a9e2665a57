package bridge

import (
	"context"
	"io"
	"math"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/hold"
)

// everyOpening is the weight with which a reload keeps all functions from opening.
const everyOpening = math.MaxInt64

// A deployment is one Python in one job: its present edition, and the functions that are open in that.
type deployment struct {
	python *Python
	host   *aggregate.Host
	job    *hold.Job
	// opening is held by each function while it opens, and wholly by a reload. It keeps the edition in place.
	opening *semaphore.Weighted

	mutex sync.Mutex
	// current is nil until it is needed.
	current *edition
	// functions are in the order in which they opened.
	functions []replaceable
}

// A replaceable is an open function that a reload can move to another edition.
type replaceable interface {
	// reopen opens it in the next edition, and refuses code that does not fit the job. Rows may be flowing.
	// What it returns must be closed, even if it comes with an error.
	reopen(ctx context.Context, next *edition) (successor, error)
}

// A successor is a function in the next edition.
type successor interface {
	// inherit copies the state of the function in use, and changes nothing of it. No rows flow.
	// It asks that function in the context of its run, since a save that ctx cut off would end its recovery.
	inherit(ctx context.Context) error
	// swap changes places with the function in use. No rows flow.
	swap()
	// Close closes whichever of the two is not in use.
	Close(ctx context.Context) error
}

// deployment returns the Python's in a job, which lasts until the host closes.
func (p *Python) deployment(host *aggregate.Host) *deployment {
	shared, _ := host.Share(p, func() (io.Closer, error) { // It cannot fail.
		d := &deployment{python: p, host: host, job: hold.Of(host), opening: semaphore.NewWeighted(everyOpening)}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.deployments = append(p.deployments, d)
		return d, nil
	})
	return shared.(*deployment)
}

// Deploy implements hold.Deployer.
func (f *function) Deploy(host *aggregate.Host) { f.python.deployment(host) }

func (d *deployment) edition() (_ *edition, err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.current == nil {
		d.current, err = d.python.newEdition(d.host, d.python.currentFiles())
	}
	return d.current, err
}

// open has a function opened in the present edition, and lists it for reloads until it is removed.
func (d *deployment) open(ctx context.Context, function replaceable, open func(*edition) error) error {
	if err := d.opening.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.opening.Release(1)
	current, err := d.edition()
	if err != nil {
		return err
	}
	if err := open(current); err != nil {
		return err
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.functions = append(d.functions, function)
	return nil
}

func (d *deployment) remove(function replaceable) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.functions = slices.DeleteFunc(d.functions, func(other replaceable) bool { return other == function })
}

func (d *deployment) openFunctions() []replaceable {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.Clone(d.functions)
}

// Close ends the workers.
func (d *deployment) Close() error {
	d.python.mutex.Lock()
	d.python.deployments = slices.DeleteFunc(d.python.deployments, func(other *deployment) bool { return other == d })
	d.python.mutex.Unlock()
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.current == nil {
		return nil
	}
	return d.current.Close()
}

// withValuesOf returns a context that ends with ctx, and has the values of the one that a function first opened in.
func withValuesOf(ctx, first context.Context) context.Context {
	return valuesOf{ctx, context.WithoutCancel(first)}
}

type valuesOf struct {
	context.Context
	first context.Context
}

func (v valuesOf) Value(key any) any {
	if value := v.first.Value(key); value != nil {
		return value
	}
	return v.Context.Value(key)
}
