package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/transom/transom/bridge/internal/scriptplan"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
)

// leastWorkerLimit is how many workers a script's own parallelism may ask for on a machine with fewer CPUs.
const leastWorkerLimit = 8

var errCancelled = errors.New("the job was cancelled")

// A Job is what one call of the script executes. It may gain fields.
type Job struct {
	// Number counts the script's jobs from 1. Name may be empty.
	Number int
	Name   string
	// Checkpoint is where it saves its state, or empty.
	Checkpoint string
	// Outputs counts its sinks.
	Outputs int
	// Endless is set if one of the script's own sources has no end, and OnlyPrints if standard output is its only output.
	Endless, OnlyPrints bool

	job     engine.Job
	options []engine.RunOption
}

// Run runs the job, once, with further options.
func (j Job) Run(ctx context.Context, more ...engine.RunOption) error {
	return j.job.Run(ctx, slices.Concat(j.options, more)...)
}

// submitted is a job from its request to its end.
type submitted struct {
	Job
	cancel context.CancelCauseFunc
	// wanted has room for the driver's one request for more values.
	wanted chan struct{}
	// seat is its number among the jobs that take checkpoints. outline and hasFailed let a later job take that over.
	seat      int
	outline   string
	hasFailed bool
	// These are set when it has finished.
	err         error
	took        time.Duration
	explanation string
}

func (j *submitted) ending() message {
	ending := message{"kind": "end", "job": j.Number - 1, "status": "FINISHED", "millis": j.took.Milliseconds()}
	if j.err != nil {
		ending["status"] = "FAILED"
		ending["error"] = j.err.Error()
	}
	if errors.Is(j.err, errCancelled) {
		ending["status"] = "CANCELED"
	}
	return ending
}

func (s *session) submit(ctx context.Context, asked request) {
	job := &submitted{Job: Job{Number: asked.Job + 1, Name: asked.Plan.Name, Endless: asked.Plan.Endless}, wanted: make(chan struct{}, 1)}
	ctx, job.cancel = context.WithCancelCause(ctx)
	host := cmp.Or(s.warm, aggregate.NewHost())
	s.warm = nil
	job.seat = s.seat(job, asked.Plan)
	s.jobs = append(s.jobs, job)
	s.running++
	go func() {
		began := time.Now()
		if asked.Kind == "submit" {
			job.err = s.execute(ctx, job, asked.Plan, host)
		}
		closeInto(&job.err, host.Close)
		job.took = time.Since(began)
		job.cancel(nil)
		s.finished <- job
	}()
}

func (s *session) execute(ctx context.Context, job *submitted, plan scriptplan.Plan, host *aggregate.Host) (err error) {
	if len(plan.Ignored) > 0 {
		s.logger.Info("these change no answer, and are ignored: " + strings.Join(plan.Ignored, ", "))
	}
	for _, warning := range plan.Warnings {
		s.logger.Warn(warning)
	}
	job.options = append(slices.Clone(s.options), engine.Logger(s.logger), engine.OnHost(host), engine.Parallelism(s.parallelism(plan)))
	closeBucket, err := s.placeCheckpoints(ctx, job, plan)
	if err != nil {
		return err
	}
	defer closeInto(&err, closeBucket)
	builder := scriptplan.Builder{
		Plan: plan, Python: s.python, Runtime: s.runtime, Loans: s.loans, Stdout: s.stdout, Collect: s.collector(job), Checkpoints: job.Checkpoint != "",
	}
	if job.job, err = builder.Build(); err != nil {
		return err
	}
	job.Outputs = len(plan.Connectors("sink"))
	job.OnlyPrints = !slices.ContainsFunc(plan.Connectors("sink"), func(connector string) bool { return connector != "print" })
	if !s.explains {
		return s.runJob(ctx, job.Job)
	}
	explanation, err := job.job.Examine(ctx, job.options...)
	job.explanation = strings.TrimSpace(fmt.Sprintf("job %d %s", job.Number, job.Name)) + ":\n" + explanation
	return err
}

// parallelism limits a script's own, which may have been meant for a cluster.
func (s *session) parallelism(plan scriptplan.Plan) int {
	most := max(runtime.NumCPU(), leastWorkerLimit)
	if s.given.Parallelism == 0 && plan.Parallelism > most {
		s.logger.Info(fmt.Sprintf("the parallelism is %d on this machine, and not the script's %d", most, plan.Parallelism))
	}
	return cmp.Or(s.given.Parallelism, min(plan.Parallelism, most))
}

// collector sends a batch to the script, and waits until it wants another.
func (s *session) collector(job *submitted) engine.Sink {
	return engine.Batches[[]byte]{Write: func(ctx context.Context, _ engine.Commit, values [][]byte) error {
		s.driver.Send(message{"kind": "values", "job": job.Number - 1, "values": values})
		select {
		case <-job.wanted:
		case <-s.given.Stop:
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	}}
}
