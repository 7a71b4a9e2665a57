package run

import (
	"cmp"
	"context"
	"errors"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/hold"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/panics"
	"github.com/transom/transom/internal/plan"
)

// A run's parts are nil until they are open, and checkpointer and rejects also if they are not used.
type run struct {
	Job
	env     operator.Env
	sources []*source
	opened  *plan.Opened
	// clocks has one for each node that gives rows their times, and junctions for each that has several inputs.
	clocks    map[*plan.Node]*watermark.Clock
	junctions map[*plan.Node]*input.Junction
	// alarms has one for each node that awaits the clock.
	alarms       map[*plan.Node]*flow.Alarm
	checkpointer *checkpointer
	holding      *hold.Run
	rejects      Rejects
	reception    reception
	receipts     receipts
}

// A source is one of the plan's, in a run.
type source struct {
	*input.Source
	node *plan.Node
	// isInterrupted is set if a stop came before it had shown its columns.
	isInterrupted bool
	// outlet is nil unless its rows flow.
	outlet *outlet
}

// These end a run without failing it, as input.ErrStopped does.
var (
	errFinished = errors.New("the job has already finished")
	errGaveUp   = errors.New("the rows in flight took too long")
)

// Run runs the plan until its sources end, with a host that is ready.
func (j Job) Run(ctx context.Context) error {
	return j.openFor(ctx, func(r *run, ctx context.Context) error { return r.advise(r.flow(ctx)) })
}

// Rehearse opens the plan and restores its state as Run does, and so refuses what that would. No row flows, and nothing is committed.
func (j Job) Rehearse(ctx context.Context) error {
	j.isRehearsal = true
	return j.openFor(ctx, func(*run, context.Context) error { return input.ErrStopped })
}

// openFor opens a run, uses it if its sources have columns, and ends it.
func (j Job) openFor(ctx context.Context, use func(*run, context.Context) error) error {
	r := &run{Job: j, clocks: map[*plan.Node]*watermark.Clock{}, junctions: map[*plan.Node]*input.Junction{}}
	r.alarms = map[*plan.Node]*flow.Alarm{}
	r.env = operator.Env{Host: r.Host, Counters: r.Counters, Limits: r.Limits, Shared: r.Shared, Parallelism: r.Parallelism, Stop: r.Stop}
	leaveDesks := r.attendDesks(ctx)
	r.env.DropsState = r.Checkpoints.Leave.DroppedState
	r.env.DropsFailedWindows = r.DropsFailedWindows
	work, abandon := context.WithCancel(ctx)
	defer abandon()
	err := panics.Guard(func() error {
		err := r.open(work)
		if errors.Is(err, errFinished) {
			return cmp.Or(r.confirmFinished(work), err)
		}
		if err != nil || !r.hasRows() {
			return err
		}
		return use(r, work)
	})
	leaveDesks()
	if isFailure(err) {
		abandon()
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	err = r.finish(r.close(work, err))
	if errors.Is(err, input.ErrStopped) || errors.Is(err, errGaveUp) || errors.Is(err, errFinished) {
		err = nil
	}
	r.receipts.end(err)
	return err
}

func isFailure(err error) bool { return err != nil && !errors.Is(err, input.ErrStopped) }

// firstFailure returns the outcome so far, unless that is none and the next is one.
func firstFailure(outcome, next error) error {
	if next != nil && !isFailure(outcome) {
		return next
	}
	return outcome
}

// close frees the stages, the sources and the workers.
func (r *run) close(ctx context.Context, err error) error {
	if r.ownsHost {
		hold.Of(r.Host).End()
	}
	if r.opened != nil {
		err = firstFailure(err, r.opened.Close(ctx))
	}
	if r.holding != nil {
		r.holding.Leave()
	}
	for _, s := range r.sources {
		err = firstFailure(err, s.Close())
	}
	if r.ownsHost {
		err = firstFailure(err, r.Host.Close())
	}
	return err
}

// finish ends the outputs and the checkpoints.
func (r *run) finish(err error) error {
	for _, output := range r.outputs() {
		if err == nil {
			err = output.Commit()
		} else {
			output.Abort()
		}
	}
	if r.checkpointer != nil {
		err = firstFailure(err, r.checkpointer.close())
	}
	if r.Shared != nil {
		r.Counters.Forget(r.env.Splits)
	}
	return err
}

// outputs returns those that are open.
func (r *run) outputs() (outputs []operator.Committer) {
	if r.rejects != nil {
		outputs = append(outputs, r.rejects)
	}
	if r.opened == nil {
		return outputs
	}
	for _, stage := range r.opened.Stages {
		if output, ok := stage.(operator.Committer); ok {
			outputs = append(outputs, output)
		}
	}
	return outputs
}
