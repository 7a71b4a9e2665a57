// Package run runs a plan: it opens the sources and the stages, lets rows flow, takes the checkpoints, and ends it all.
package run

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/ability"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/hold"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/panics"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/stats"
	"github.com/transom/transom/internal/text/eventtime"
)

// A Job is a plan with settings.
type Job struct {
	Plan *plan.Plan
	Settings
}

// Settings adjust a run.
type Settings struct {
	// Parallelism is 0 for the default.
	Parallelism, BatchSize int
	Logger                 *slog.Logger
	Now                    func() time.Time
	Counters               *stats.Counters
	Host                   *aggregate.Host
	Limits                 operator.Limits
	// OpenRejects is nil if a bad row fails the run.
	OpenRejects func(ctx context.Context, env operator.Env) (Rejects, error)
	// ReconfirmRejects may be nil.
	ReconfirmRejects operator.Reconfirm
	Skipped          []input.Row
	Checkpoints      Checkpoints
	// DropsFailedWindows needs OpenRejects.
	DropsFailedWindows bool
	// Stop, which may be nil, is closed to end the run between two batches.
	Stop <-chan struct{}
	// Sinks holds the values that the user described the sinks with: that of rejected rows, if any, and then the plan's.
	Sinks []any
	// Shared is for operator.Env.
	Shared *sync.Mutex
	// Delivered, if not nil, is for a run with no checkpoints. It hears how far the splits' rows have reached the sinks:
	// each Checkpoints.Every, at a stop, and at the end.
	Delivered func([]checkpoint.Split)
	// Observe, if not nil, sees the splits whenever a run has opened them.
	Observe func([]input.Split)

	ownsHost, isRehearsal bool
}

// An Option changes Settings.
type Option struct{ apply func(*Settings) }

// NewOption returns the option of a change.
func NewOption(apply func(*Settings)) Option { return Option{apply} }

// Apply makes the change.
func (o Option) Apply(settings *Settings) { o.apply(settings) }

// Rejects is an open output for rejected rows.
type Rejects interface {
	operator.Committer
	operator.Stateful
	Write(ctx context.Context, rows []flow.Rejection) error
}

// A Driver is a source or a sink that decides how its job runs: in parts, or in transactions.
type Driver interface {
	// Drive calls Run any number of times, on the job or on parts of it.
	Drive(ctx context.Context, job Job) error
}

// An Annotator is a Driver that has something to say of a plan, such as where it would cut it.
type Annotator interface {
	Annotate(p *plan.Plan) (plan.Notes, error)
}

// Start runs a job, through its first Driver if it has one, and closes its host.
func (j Job) Start(ctx context.Context) error {
	ctx = checkpoint.WithRun(ctx, j.Logger, j.Stop)
	if j.Checkpoints.Bucket != nil {
		j.Checkpoints.Bucket = checkpoint.Guard(j.Checkpoints.Bucket)
	}
	j.equipHost()
	ctx = j.withSpelling(ctx)
	if driver, found := j.driver(); found {
		err := panics.Guard(func() error { return driver.Drive(ctx, j) })
		hold.Of(j.Host).End()
		return cmp.Or(err, j.Host.Close())
	}
	j.ownsHost = true
	return j.Run(ctx)
}

// withSpelling says how times are read, since a part of the plan may lack the step that reads them.
func (j Job) withSpelling(ctx context.Context) context.Context {
	if sources := j.Plan.Sources(); len(sources) == 1 && j.Plan.Spelling(sources[0]) != nil {
		return eventtime.WithSpelling(ctx, *j.Plan.Spelling(sources[0]))
	}
	return ctx
}

func (j Job) equipHost() {
	host := j.Host
	host.Logger = j.Logger
	host.Now = j.Now
	host.Spend = j.Counters.Spend
	host.Count = j.Counters.Count
	host.Weigh = j.Counters.Weigh
	host.Restarted = func() { j.Counters.Restarts.Add(1) }
	host.Functions = append(host.Functions, j.Plan.Functions()...)
}

func (j Job) driver() (Driver, bool) {
	var parts []any
	for _, source := range j.Plan.Sources() {
		parts = append(parts, source.Source.Origin)
	}
	for _, part := range append(parts, j.Sinks...) {
		if driver, found := ability.Find[Driver](part); found {
			return driver, true
		}
	}
	return nil, false
}

// Explain describes the plan, with nothing opened.
func (j Job) Explain() (string, error) {
	notes, err := j.annotate()
	if err != nil {
		return "", err
	}
	return j.Plan.Explain(notes), nil
}

// annotate checks the plan, and returns what its driver has to say of it.
func (j Job) annotate() (plan.Notes, error) {
	if err := j.Plan.Check(); err != nil {
		return nil, err
	}
	notes := plan.Notes{}
	driver, _ := j.driver()
	annotator, annotates := driver.(Annotator)
	if !annotates {
		return notes, nil
	}
	added, err := annotator.Annotate(j.Plan)
	maps.Copy(notes, added)
	return notes, err
}
