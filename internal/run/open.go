package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/stats"
)

// open readies all for the first row, and changes nothing that a refusal would have to undo.
func (r *run) open(ctx context.Context) error {
	steps := []func(context.Context) error{r.openSources, r.attendLedgers, r.openCheckpoints, r.noteIfBlank, r.describeSources, r.openRejects, r.makeClocks, r.enter, r.openStages, r.restore}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) openSources(ctx context.Context) error {
	options := input.Options{BatchSize: r.BatchSize, Rejects: r.OpenRejects != nil, Checkpoints: r.Checkpoints.Taken(), Logger: r.Logger}
	config := input.Config{Logger: r.Logger, Now: r.Now, Counters: r.Counters, Skipped: r.Skipped, Stop: r.Stop}
	var all []input.Split
	for _, node := range r.Plan.Sources() {
		splits, err := node.Source.Open(ctx, options)
		if err == nil && len(splits) == 0 {
			err = errors.New("the source has no split; its Open must return at least one")
		}
		if err != nil {
			r.abandonUnopened(err)
			return err
		}
		r.sources = append(r.sources, &source{Source: input.NewSource(splits, config), node: node})
		all = append(all, splits...)
	}
	if r.Observe != nil {
		r.Observe(all)
	}
	for _, split := range all {
		r.env.Splits = append(r.env.Splits, split.Name())
		r.env.Live = r.env.Live || split.Live()
	}
	r.labelSplits()
	return r.checkSkipped()
}

// abandonUnopened tells the sources after one that has failed to open, since the program may be waiting on them.
func (r *run) abandonUnopened(cause error) {
	for _, node := range r.Plan.Sources()[len(r.sources)+1:] {
		if node.Source.Abandon != nil {
			node.Source.Abandon(cause)
		}
	}
}

func (r *run) checkSkipped() error {
	for _, row := range r.Skipped {
		if r.OpenRejects == nil || r.Shared == nil && !slices.Contains(r.env.Splits, row.Split) {
			return fmt.Errorf("cannot skip a row of %s: that needs a rejected output, and one of the inputs %q", row.Split, r.env.Splits)
		}
	}
	return nil
}

// describeSources finds their columns. After a stop the run starts only if some source has shown them.
func (r *run) describeSources(ctx context.Context) error {
	for _, s := range r.sources {
		err := s.Describe(ctx)
		s.isInterrupted = errors.Is(err, input.ErrStopped)
		if s.isInterrupted {
			continue
		}
		if err != nil {
			return err
		}
		if err := s.Widen(); err != nil {
			return r.checkpointer.refuse(err)
		}
	}
	if r.hasRows() || !slices.ContainsFunc(r.sources, func(s *source) bool { return s.isInterrupted }) {
		return nil
	}
	if r.checkpointer == nil {
		return input.ErrStopped
	}
	return cmp.Or(r.checkpointer.saveHeld(), input.ErrStopped)
}

// hasRows reports whether any source has columns.
func (r *run) hasRows() bool {
	return slices.ContainsFunc(r.sources, func(s *source) bool { return s.Shape().Schema != nil })
}

func (r *run) openRejects(ctx context.Context) error {
	if r.OpenRejects == nil {
		return nil
	}
	env := r.env
	env.Fates = &stats.Fates{}
	env.State = r.checkpointer.savedState(checkpoint.RunOwner)
	env.Resumed = r.checkpointer != nil && r.checkpointer.hasBegun
	rejects, err := r.OpenRejects(ctx, env)
	if err != nil {
		return err
	}
	r.rejects = rejects
	r.env.Reject = rejects.Write
	return nil
}

func (r *run) makeClocks(context.Context) error {
	for _, node := range r.Plan.Nodes {
		if node.AwaitsClock {
			r.alarms[node] = flow.NewAlarm()
		}
		if node.Policy == nil {
			continue
		}
		from := r.sourceOf(node)
		switch splits := len(from.Splits()); {
		case node == plan.MergePoint(from.node):
			r.clocks[node] = from.NewClock(*node.Policy, r.checkpointer.succession().Before(node) != nil)
		case node.Policy.FindsSplits:
			r.clocks[node] = r.clockOfSplits(node)
		case !node.Policy.Processing && splits > 1 && node.SharesSplits():
			return fmt.Errorf("the source has %d splits, each with its own watermark, so EventTime must come once, before the stream feeds a second output", splits)
		default:
			r.warnOfOneWatermark(node)
			r.clocks[node] = watermark.NewClock(*node.Policy, 1, r.Now)
		}
	}
	return nil
}

func (r *run) sourceOf(node *plan.Node) *source {
	root := node.Root()
	return r.sources[slices.IndexFunc(r.sources, func(s *source) bool { return s.node == root })]
}

func (r *run) openStages(ctx context.Context) error {
	opening := plan.Opening{Sources: map[*plan.Node]operator.Shape{}, Env: r.envs(), Succession: r.checkpointer.succession()}
	for _, s := range r.sources {
		opening.Sources[s.node] = s.Shape()
	}
	opened, refusing, err := r.Plan.Open(ctx, opening)
	r.opened = opened
	if err != nil {
		for _, root := range refusing.Roots() {
			r.sourceOf(root).ExplainRefusal(err)
		}
		return err
	}
	r.makeJunctions()
	return nil
}

// envs returns the function that gives each node what is its own.
func (r *run) envs() func(*plan.Node) operator.Env {
	accountants := r.Plan.Accountants()
	job := r.Plan.Record()
	if r.checkpointer != nil {
		job = r.checkpointer.job
	}
	return func(node *plan.Node) operator.Env {
		env := r.env
		env.Fates = &stats.Fates{}
		if accountants[node] {
			env.Fates = &r.Counters.Fates
		}
		env.Alarm = r.alarms[node]
		env.Output = job[node.Index].Output
		env.State = r.checkpointer.stateOf(node)
		env.Resumed = r.checkpointer.succession().Before(node) != nil
		return env
	}
}
