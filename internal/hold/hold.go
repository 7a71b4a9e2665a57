// Package hold lets a job be changed while it runs. It has all the job's runs in this process stand still at one cut.
package hold

import (
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/transom/transom/engine/aggregate"
)

// finishPatience is how long the end of a job waits for a change to tidy up.
const finishPatience = 2 * time.Second

// everyRun is the weight with which a change keeps all runs from opening.
const everyRun = math.MaxInt64

// ErrNotRunning is the error of a change before the job has begun, or after it has ended.
var ErrNotRunning = errors.New("the job is not running")

// A Change is made to a running job. No run opens its stages between its Prepare and its Apply.
type Change interface {
	// Prepare is called while rows flow.
	Prepare(ctx context.Context) error
	// Apply is called at the cut: every row that has met a function has reached the sinks, and no other will until it returns.
	Apply(ctx context.Context) error
	// Finish follows Prepare whatever has happened, once rows flow again.
	Finish(ctx context.Context)
}

// A Deployer is a function that wants to hear of each job that it is in, even one that never opens it.
type Deployer interface {
	Deploy(host *aggregate.Host)
}

// A Job is the runs that share a host.
type Job struct {
	host *aggregate.Host
	// opening is held by each run until its rows flow, and wholly by a change.
	opening *semaphore.Weighted
	// ended is done when the job is.
	ended   context.Context
	end     context.CancelFunc
	changes sync.WaitGroup

	mutex    sync.Mutex
	hasBegun bool
	runs     map[*Run]struct{}
}

// Of returns a host's job.
func Of(host *aggregate.Host) *Job {
	type key struct{}
	shared, _ := host.Share(key{}, func() (io.Closer, error) { // It cannot fail.
		j := &Job{host: host, opening: semaphore.NewWeighted(everyRun), runs: map[*Run]struct{}{}}
		j.ended, j.end = context.WithCancel(context.Background())
		return j, nil
	})
	return shared.(*Job)
}

// Begin allows changes.
func (j *Job) Begin() {
	for _, function := range j.host.Functions {
		if deployer, ok := function.(Deployer); ok {
			deployer.Deploy(j.host)
		}
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.hasBegun = true
}

// End refuses changes, cancels those under way and waits for them. It must come before the host closes, which they use.
func (j *Job) End() {
	j.mutex.Lock()
	j.end()
	j.mutex.Unlock()
	j.changes.Wait()
}

// Close is for the host.
func (*Job) Close() error { return nil }

// Change makes one change, after any that is under way.
func (j *Job) Change(ctx context.Context, change Change) error {
	if !j.admitChange() {
		return ErrNotRunning
	}
	defer j.changes.Done()
	changing, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(j.ended, func() { cancel(ErrNotRunning) })()
	if err := j.opening.Acquire(changing, everyRun); err != nil {
		return context.Cause(changing)
	}
	defer j.finish(ctx, change)
	defer j.opening.Release(everyRun)
	err := change.Prepare(changing)
	if err == nil {
		err = j.atCut(changing, cancel, change.Apply)
	}
	if err != nil && changing.Err() != nil {
		return context.Cause(changing)
	}
	return err
}

func (j *Job) admitChange() bool {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if !j.hasBegun || j.ended.Err() != nil {
		return false
	}
	j.changes.Add(1)
	return true
}

func (j *Job) finish(ctx context.Context, change Change) {
	finishing, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(j.ended, func() { time.AfterFunc(finishPatience, cancel) })()
	change.Finish(finishing)
}

// atCut calls apply once every run stands still or has left.
func (j *Job) atCut(ctx context.Context, cancel context.CancelCauseFunc, apply func(context.Context) error) error {
	j.mutex.Lock()
	runs := slices.Collect(maps.Keys(j.runs))
	j.mutex.Unlock()
	released := make(chan struct{})
	defer close(released)
	var halting sync.WaitGroup
	for _, run := range runs {
		halting.Go(func() { run.halt(ctx, Request{arrived: make(chan struct{}), released: released, cancel: cancel}) })
	}
	halting.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return apply(ctx)
}
