package graph

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/eventtime"
	"github.com/transom/transom/internal/flow"
)

// pipeBatches is how many batches may wait between two stages.
const pipeBatches = 1

// Settings adjust a run.
type Settings struct {
	// Parallelism and BatchSize are 0 for the default.
	Parallelism, BatchSize int
	Logger                 *slog.Logger
	Now                    func() time.Time
	Counters               *Counters
	Host                   *aggregate.Host
	// OpenRejects is nil if a bad row fails the run.
	OpenRejects func(ctx context.Context, env Env) (Rejects, error)
}

// Rejects is an open output for rejected rows.
type Rejects interface {
	Committer
	Write(ctx context.Context, rows []flow.Rejection) error
}

type run struct {
	Settings
	env        Env
	tasks      []*task
	head       *head
	committers []Committer
}

// Run runs the tree that leads to the given sinks until its source ends.
func Run(ctx context.Context, ends []Handle, settings Settings) error {
	tasks, err := plan(ends)
	if err != nil {
		return err
	}
	r := &run{Settings: settings, tasks: tasks}
	host := r.Host
	host.Logger, host.Now, host.Spend = r.Logger, r.Now, r.Counters.Spend
	for _, t := range tasks {
		host.Functions = append(host.Functions, t.operator.Functions...)
	}
	r.env = Env{Host: host, Fates: &Fates{}, Counters: r.Counters, parallelism: r.Parallelism}

	work, stop := context.WithCancel(ctx)
	defer stop()
	if err = r.open(work); err == nil && r.head.schema != nil {
		err = r.flow(work)
	}
	if err != nil {
		stop()
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return r.finish(r.close(work, err))
}

func (r *run) open(ctx context.Context) error {
	splits, err := r.tasks[0].source(ctx, r.Settings)
	if err != nil {
		return err
	}
	for _, split := range splits {
		r.env.Inputs, r.env.Live = append(r.env.Inputs, split.Name()), r.env.Live || split.Live()
	}
	if r.head, err = openHead(ctx, r.env, splits); err != nil {
		return err
	}
	if r.OpenRejects != nil {
		rejects, err := r.OpenRejects(ctx, r.env)
		if err != nil {
			return err
		}
		r.env.Reject, r.committers = rejects.Write, append(r.committers, rejects)
	}
	for _, t := range r.tasks {
		t.env = r.env
		if t.operator.Policy != nil && !t.operator.Policy.Processing && len(splits) > 1 && t.sharesSplits() && t != mergePoint(r.tasks[0]) {
			return fmt.Errorf("the source has %d splits, each with its own watermark, so EventTime must come once, before the stream feeds a second output", len(splits))
		}
	}
	countFates(r.tasks[0], &r.Counters.Fates)
	return r.openStages(ctx)
}

func (r *run) openStages(ctx context.Context) (err error) {
	for _, t := range r.tasks[1:] {
		switch {
		case r.head.schema != nil:
			err = t.open(ctx, Shape{Schema: r.head.schema})
		case t.operator.err != nil:
			err = t.operator.err
		case len(t.children) == 0: // An input with no columns still replaces the outputs.
			t.stage, err = t.operator.Open(ctx, t.env, Shape{Schema: arrow.NewSchema(nil, nil)})
		}
		if err != nil {
			t.stage = nil
			return err
		}
		if committer, ok := t.stage.(Committer); ok {
			r.committers = append(r.committers, committer)
		}
	}
	return nil
}

// flow starts a goroutine for each split and stage, and waits for them all.
func (r *run) flow(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	// A pipe is closed only on success, so that no stage takes a failure for the end of input.
	start := func(out Outputs, work func() error) {
		group.Go(func() error {
			if err := work(); err != nil {
				return err
			}
			for _, consumers := range out {
				for _, consumer := range consumers {
					close(consumer)
				}
			}
			return nil
		})
	}
	root, pipes := r.tasks[0], map[*task]chan flow.Batch{}
	r.head.needed = root.needs(Shape{Schema: r.head.schema})[Main]
	if r.env.Reject != nil { // A rejected row is reported whole.
		r.head.needed = slices.Repeat([]bool{true}, len(r.head.needed))
	}
	for _, t := range r.tasks {
		out := Outputs{}
		for _, child := range t.children {
			pipes[child] = make(chan flow.Batch, pipeBatches)
			out[child.input.port] = append(out[child.input.port], pipes[child])
		}
		if merges := t == mergePoint(root); merges || t.operator.Policy != nil {
			pipe, marked := make(chan flow.Batch, pipeBatches), out[Main]
			start(out, func() error { return r.mark(ctx, t.operator.Policy, merges, pipe, marked) })
			out = Outputs{Main: {pipe}}
		}
		if in := pipes[t]; t != root {
			start(out, func() error { return t.stage.Run(ctx, in, out) })
		} else {
			start(out, func() error { return r.read(ctx, out[Main]) })
		}
	}
	return group.Wait()
}

func (r *run) read(ctx context.Context, out flow.Output) error {
	group, ctx := errgroup.WithContext(ctx)
	for split := range r.head.feeds {
		group.Go(func() error { return r.head.read(ctx, split, out) })
	}
	return group.Wait()
}

func (r *run) mark(ctx context.Context, policy *eventtime.Policy, merges bool, in flow.Input, out flow.Output) error {
	if !merges {
		return restamp(ctx, eventtime.NewWatermarks(*policy, 1, r.Now), r.Counters, in, out)
	}
	m := &merger{env: r.env, out: out, feeds: r.head.feeds}
	m.ticks = slices.ContainsFunc(r.tasks, func(t *task) bool { return t.operator.Policy != nil && t.operator.Policy.Ticks() })
	if policy != nil {
		m.watermarks = eventtime.NewWatermarks(*policy, len(m.feeds), r.Now)
	}
	return m.run(ctx, in)
}

// close frees everything, and returns the first error.
func (r *run) close(ctx context.Context, err error) error {
	keep := func(next error) {
		if err == nil {
			err = next
		}
	}
	for _, t := range r.tasks {
		if t.stage != nil {
			keep(t.stage.Close(ctx))
		}
	}
	if r.head != nil {
		keep(r.head.close())
	}
	keep(r.env.Host.Close())
	return err
}

func (r *run) finish(err error) error {
	for _, committer := range r.committers {
		if err == nil {
			err = committer.Commit()
		} else {
			committer.Abort()
		}
	}
	return err
}
