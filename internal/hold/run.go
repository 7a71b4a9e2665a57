package hold

import (
	"context"
	"errors"
	"sync"
)

var errRunEnded = errors.New("a part of the job has ended meanwhile; try again")

// A Run is one of a job's, from before it opens its stages until it has closed them.
type Run struct {
	job      *Job
	requests chan Request
	left     chan struct{}
	opened   func()
}

// Enter adds a run, after any change that is under way.
func (j *Job) Enter(ctx context.Context) (*Run, error) {
	if err := j.opening.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	r := &Run{job: j, requests: make(chan Request), left: make(chan struct{}), opened: sync.OnceFunc(func() { j.opening.Release(1) })}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.runs[r] = struct{}{}
	return r, nil
}

// Flow says that the run's stages are open and restored, and begins the job.
func (r *Run) Flow() {
	r.opened()
	r.job.Begin()
}

// Requests asks the run to stand still. One that is about to end may ignore that.
func (r *Run) Requests() <-chan Request { return r.requests }

// Leave removes the run.
func (r *Run) Leave() {
	r.job.mutex.Lock()
	delete(r.job.runs, r)
	r.job.mutex.Unlock()
	close(r.left)
	r.opened()
}

// halt returns once the run stands still or has left, or ctx has ended.
func (r *Run) halt(ctx context.Context, request Request) {
	for requests := r.requests; ; requests = nil {
		select {
		case requests <- request:
			continue
		case <-request.arrived:
		case <-r.left:
		case <-ctx.Done():
		}
		return
	}
}

// A Request asks one run to stand still.
type Request struct {
	arrived  chan struct{}
	released <-chan struct{}
	cancel   context.CancelCauseFunc
}

// Released is closed once the change is over, which may be before the run has stood still.
func (r Request) Released() <-chan struct{} { return r.released }

// Stand is called at the cut, and returns when the run may go on. If ctx ends, it cancels the change and still waits
// for it, so that no stage is closed while that uses it.
func (r Request) Stand(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { r.cancel(errRunEnded) })()
	close(r.arrived)
	<-r.released
}
