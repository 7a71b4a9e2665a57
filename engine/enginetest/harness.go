// Package enginetest tests a job with no sleep. A [Harness] runs it on a clock that stands still, and each call returns once
// all that follows from it has reached the outputs.
//
//	h := enginetest.New(t)
//	readings := enginetest.NewInput[Reading](h)
//	means := enginetest.NewOutput[Mean]()
//	h.Start(engine.From(readings).ProcessingTime().KeyBy("Sensor").
//		Window(window.Tumbling(time.Minute)).Aggregate(aggregate.Avg("Temp").As("mean")).To(means))
//
//	readings.Push(Reading{"attic", 20}, Reading{"attic", 22})
//	h.Advance(time.Minute)
//	got := means.Take()
//
// The job is the real one, with its Python workers and its checkpoints. Whatever goes wrong fails the test, so call the
// methods from the test's goroutine.
package enginetest

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/run"
)

// A Harness runs one job, any number of times in turn. Each run resumes from the last checkpoint of those before it.
type Harness struct {
	t           testing.TB
	checkpoints string
	now         atomic.Pointer[time.Time]
	// renewals give each input a new inbox, and closings end them.
	renewals, closings []func()

	job     engine.Job
	options []engine.RunOption
	// current is nil unless the job is running.
	current *jobRun
	// isTrying is set within Try.
	isTrying bool
}

type jobRun struct {
	controls atomic.Pointer[run.Controls]
	stop     chan struct{}
	cancel   context.CancelFunc
	// err is set once ended is closed.
	ended chan struct{}
	err   error
}

// New returns a harness whose clock is at 2024-01-01T00:00:00Z. A job that still runs when the test ends is cancelled.
func New(t testing.TB) *Harness {
	h := &Harness{t: t, checkpoints: t.TempDir()}
	h.now.Store(new(time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)))
	t.Cleanup(func() {
		if h.current != nil {
			h.Crash()
		}
	})
	return h
}

// Start runs a job until it is quiet, by when it has read its bounded sources to their ends. After [Harness.Stop] or
// [Harness.Crash] it resumes, and the job may be a changed one.
//
// The run logs to the test and has its checkpoints in a temporary folder, unless the options say otherwise: with
// engine.Checkpoint("") it takes none. Its [engine.Clock] and [engine.StopOn] are the harness's.
func (h *Harness) Start(job engine.Job, options ...engine.RunOption) {
	h.t.Helper()
	if h.current != nil {
		h.t.Fatal("enginetest: the job is running already; call Stop first")
	}
	h.job = job
	h.options = options
	r := &jobRun{stop: make(chan struct{}), ended: make(chan struct{})}
	defaults := []engine.RunOption{engine.Checkpoint(h.checkpoints), engine.Logger(slog.New(slog.NewTextHandler(h.t.Output(), nil)))}
	options = slices.Concat(defaults, options, []engine.RunOption{engine.Clock(h.Now), engine.StopOn(r.stop)})
	ctx, cancel := context.WithCancel(context.Background())
	r.cancel = cancel
	flowing := make(chan struct{})
	ctx = run.WithPilot(ctx, func(controls run.Controls) {
		if r.controls.Swap(&controls) == nil {
			close(flowing)
		}
	})
	h.current = r
	go func() {
		defer close(r.ended)
		r.err = job.Run(ctx, options...)
	}()
	select {
	case <-flowing:
		h.Settle()
	case <-r.ended:
		h.check(h.awaitEnd())
	}
}

// Resume is Start with the job and the options of the last run.
func (h *Harness) Resume() {
	h.t.Helper()
	h.Start(h.job, h.options...)
}

// Settle waits until the job is quiet: all that its inboxes, channels and iterators have accepted is used, the timers that
// are due have fired, and the results have reached the sinks. It is for rows that did not come by [Input.Push].
func (h *Harness) Settle() {
	h.t.Helper()
	if h.current != nil {
		h.steer(run.Controls.Settle)
	}
}

// Now reads the job's clock. Any goroutine may call it.
func (h *Harness) Now() time.Time { return *h.now.Load() }

// Advance moves the clock on.
func (h *Harness) Advance(d time.Duration) {
	h.t.Helper()
	h.SetClock(h.Now().Add(d))
}

// SetClock moves the clock in one step, so the timers that then fire all see the new time. It may go back only while
// the job is not running.
func (h *Harness) SetClock(now time.Time) {
	h.t.Helper()
	if h.current != nil && now.Before(h.Now()) {
		h.t.Fatalf("enginetest: the clock of a running job cannot go back, from %s to %s", h.Now(), now)
	}
	h.Settle()
	h.now.Store(&now)
	h.Settle()
}

// Watermark moves the watermark of every input up to a time, which fires the windows that end by then.
func (h *Harness) Watermark(t time.Time) {
	h.t.Helper()
	h.Settle()
	h.steer(func(c run.Controls, ctx context.Context) error { return c.Raise(ctx, t.UnixMilli(), nil) })
	h.Settle()
}

// Checkpoint takes one. The only others are those of Stop and Finish, and those that an [engine.Receipt] waits for.
func (h *Harness) Checkpoint() {
	h.t.Helper()
	h.Settle()
	h.steer(run.Controls.Checkpoint)
}

// Stop ends the run as [engine.StopOn] does: no window fires, and a last checkpoint is taken.
func (h *Harness) Stop() {
	h.t.Helper()
	h.Settle()
	h.requireRun()
	close(h.current.stop)
	h.check(h.awaitEnd())
}

// Crash cancels the run, which loses all since its last checkpoint. The outputs keep what they have got.
func (h *Harness) Crash() {
	h.t.Helper()
	h.requireRun()
	h.current.cancel()
	if err := h.awaitEnd(); !errors.Is(err, context.Canceled) {
		h.check(err)
	}
}

// Finish closes every [Input] in the order of their making, which fires the windows that are left, and waits for the job's end.
// Any other live source must have been closed before.
func (h *Harness) Finish() {
	h.t.Helper()
	for _, closeInput := range h.closings {
		closeInput()
	}
	h.Settle()
	if h.current != nil {
		h.t.Fatal("enginetest: the job cannot finish, since it has a live source that is no Input; close that first, or call Stop")
	}
}

// A failure is the panic that leaves the steps of Try.
type failure struct{ error }

// Try is for steps on which the job is meant to fail. It leaves them at the first failure, and returns that in place
// of failing the test. The job can then be resumed.
func (h *Harness) Try(steps func()) (err error) {
	wasTrying := h.isTrying
	h.isTrying = true
	defer func() {
		h.isTrying = wasTrying
		switch caught := recover().(type) {
		case nil:
		case failure:
			err = caught.error
		default:
			panic(caught)
		}
	}()
	steps()
	return nil
}

func (h *Harness) check(err error) {
	h.t.Helper()
	switch {
	case err == nil:
	case h.isTrying:
		panic(failure{err})
	default:
		h.t.Fatalf("enginetest: %v", err)
	}
}

func (h *Harness) requireRun() {
	h.t.Helper()
	if h.current == nil {
		h.t.Fatal("enginetest: the job is not running; it has not started, or has ended")
	}
}

// steer takes the end of the run for an answer, since that is what the end of the last source leads to.
func (h *Harness) steer(use func(run.Controls, context.Context) error) {
	h.t.Helper()
	h.requireRun()
	err := use(*h.current.controls.Load(), context.Background())
	if errors.Is(err, engine.ErrEnded) {
		err = h.awaitEnd()
	}
	h.check(err)
}

func (h *Harness) awaitEnd() error {
	r := h.current
	<-r.ended
	r.cancel()
	h.current = nil
	for _, renew := range h.renewals {
		renew()
	}
	return r.err
}
