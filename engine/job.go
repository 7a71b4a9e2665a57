package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/sinks/outputs"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/run"
	"github.com/transom/transom/internal/stats"
)

const (
	defaultBatchSize     = 32768
	maxBatchSize         = 1 << 20
	maxParallelism       = 256
	defaultWindowsPerRow = 100_000
	defaultChainedTimers = 1_000_000
	defaultLiveState     = 100_000_000
)

// A Job is a pipeline with its outputs, ready to run.
type Job struct{ outputs []output }

// And adds the outputs of other jobs. What they share runs once. They may also start from other calls of [From],
// whose sources are then read side by side, and saved in the same checkpoints.
func (j Job) And(others ...Job) Job {
	for _, other := range others {
		j.outputs = slices.Concat(j.outputs, other.outputs)
	}
	return j
}

// Named names the job's last output, so that a changed job can tell a [Checkpointer] of your own from others of its
// type. Files and topics need no name.
func (j Job) Named(name string) Job {
	j.outputs = slices.Clone(j.outputs)
	if len(j.outputs) > 0 {
		j.outputs[len(j.outputs)-1].name = name
	}
	return j
}

// Explain describes the job's plan, with a line for each source, operator and sink, and the id of each that has
// state in checkpoints. It opens nothing, so a column that does not exist shows only in Run. The wording may change.
func (j Job) Explain() (string, error) {
	job, err := j.build(run.Settings{})
	if err != nil {
		return "", err
	}
	return job.Explain()
}

// Examine is Explain, and also says which Python functions are fused and compiled, which line prevents that for the rest, and
// whether the job may take more workers. It starts one worker, which loads and constructs the functions but never calls their
// open or close. Go functions are opened as in a run, and get no row. It looks at the columns of files, and opens no other
// source, no sink and no checkpoint. What keeps an operator from opening, such as a file that does not load, is a note in
// the plan and not an error. The wording may change.
func (j Job) Examine(ctx context.Context, options ...RunOption) (string, error) {
	job, err := j.prepare(ctx, options, func(error) *operator.Spec { return nil })
	if err != nil {
		return "", err
	}
	return job.Examine(ctx)
}

// Run works until the sources end, and then fires the windows that are left. If ctx ends first,
// it fires nothing more and returns the cause. No goroutine or worker of the run outlives it.
//
// A failure in a user's function is an *aggregate.Error.
func (j Job) Run(ctx context.Context, options ...RunOption) error {
	for _, desk := range plan.Desks(j.streams()...) {
		defer desk.Open()()
	}
	job, err := j.prepare(ctx, options, func(err error) *operator.Spec { return new(operator.Fail(err)) })
	if err != nil {
		return err
	}
	shared := shareAmongOutputs(job)
	err = job.Start(outputs.With(ctx, shared))
	if unfinished := shared.Err(); unfinished != nil {
		return errors.Join(err, unfinished)
	}
	return err
}

func (j Job) streams() (streams []plan.Handle) {
	for _, output := range j.outputs {
		streams = append(streams, output.stream)
	}
	return streams
}

// prepare closes the host if it fails. onFault is as for run.Settings.FindState.
func (j Job) prepare(ctx context.Context, options []RunOption, onFault func(error) *operator.Spec) (*run.Job, error) {
	settings := run.Settings{Logger: slog.Default(), Now: time.Now, Counters: &stats.Counters{}, Host: &aggregate.Host{}}
	for _, option := range options {
		run.Option(option).Apply(&settings)
	}
	if err := checkSettings(settings); err != nil {
		return nil, errors.Join(err, settings.Host.Close())
	}
	j.outputs = slices.Clone(j.outputs)
	for i, stream := range settings.FindState(ctx, j.streams(), onFault) {
		j.outputs[i].stream = stream
	}
	job, err := j.build(settings)
	if err != nil {
		return nil, errors.Join(err, settings.Host.Close())
	}
	return &job, nil
}

func checkSettings(settings run.Settings) error {
	switch {
	case settings.BatchSize < 0 || settings.BatchSize > maxBatchSize:
		return fmt.Errorf("the batch size is %d; it must be from 1 to %d", settings.BatchSize, maxBatchSize)
	case settings.DropsFailedWindows && settings.OpenRejects == nil:
		return fmt.Errorf("%s needs an output for what is lost; add %s", setting.DropFailedWindows, setting.Rejected)
	case settings.Parallelism < 0 || settings.Parallelism > maxParallelism:
		return fmt.Errorf("the parallelism is %d; it must be from 1 to %d", settings.Parallelism, maxParallelism)
	}
	return nil
}

// build makes the plan, and fills in the defaults of the user's settings.
func (j Job) build(given run.Settings) (job run.Job, err error) {
	job.Settings = given
	job.BatchSize = cmp.Or(given.BatchSize, defaultBatchSize)
	job.Checkpoints.Hastens = given.Checkpoints.Every == 0
	job.Limits.WindowsPerRow = cmp.Or(given.Limits.WindowsPerRow, defaultWindowsPerRow)
	job.Limits.LiveState = cmp.Or(given.Limits.LiveState, defaultLiveState)
	job.Limits.ChainedTimers = cmp.Or(given.Limits.ChainedTimers, defaultChainedTimers)
	ends := make([]plan.Handle, len(j.outputs))
	for i, output := range j.outputs {
		sink := output.describe()
		if i == 0 {
			sink.IsCounted = true
			sink.Open = warningOfUnused(&job, given, sink.Open)
		}
		ends[i] = output.stream.Then(sink.Spec())
		job.Sinks = append(job.Sinks, output.sink)
	}
	job.Plan, err = plan.Build(ends...)
	return job, err
}
