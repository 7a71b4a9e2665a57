package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/eventtime"
	"github.com/transom/transom/internal/graph"
	"github.com/transom/transom/internal/outputs"
	"github.com/transom/transom/internal/stage"
	"github.com/transom/transom/internal/unused"
)

func (j Job) hasOperator(test func(graph.Operator) bool) bool {
	return slices.ContainsFunc(j.outputs, func(o output) bool { return slices.ContainsFunc(o.stream.Operators(), test) })
}

// warningOfUnused adds the warnings for settings that have no effect to the opening of a sink, by when the
// source is known. The settings are the user's own, with no defaults.
func (j Job) warningOfUnused(given graph.Settings, open stage.Opener) stage.Opener {
	var once sync.Once
	return func(ctx context.Context, env graph.Env, schema *arrow.Schema, output *outputs.Output) (stage.Writer, error) {
		once.Do(func() { j.warnOfUnused(given, env) })
		return open(ctx, env, schema, output)
	}
}

func (j Job) warnOfUnused(given graph.Settings, env graph.Env) {
	warnIf := func(isUnused bool, setting, circumstances string) {
		if isUnused {
			unused.Warn(given.Logger, setting, circumstances)
		}
	}
	checkpoints := given.Checkpoints
	warnIf(!checkpoints.Taken() && checkpoints.Every != 0, "engine.CheckpointEvery", "with no checkpoints")
	warnIf(!checkpoints.Taken() && checkpoints.AllowAggregates, "engine.AllowChangedAggregates", "with no checkpoints")

	keepsState := j.hasOperator(func(o graph.Operator) bool { return !o.Stateless })
	calls := j.hasOperator(func(o graph.Operator) bool { return len(o.Functions) > 0 })
	warnIf(!keepsState && !calls && given.Parallelism > 1, "engine.Parallelism", "in a job with no aggregate or function")
	warnIf(!keepsState && given.Limits.WindowsPerRow != 0, "engine.MaxWindowsPerRow", "in a job with no windows")
	warnIf(!keepsState && given.Limits.LiveState != 0, "engine.MaxLiveState", "in a job that keeps no state")

	hasPolicy := func(test func(*eventtime.Policy) bool) bool {
		return j.hasOperator(func(o graph.Operator) bool { return o.Policy != nil && test(o.Policy) })
	}
	waitsInVain := hasPolicy(func(p *eventtime.Policy) bool { return p.Idle > 0 && (p.AtEnd || !env.Live) })
	boundInVain := hasPolicy(func(p *eventtime.Policy) bool { return p.Bound > 0 && p.AtEnd })
	warnIf(waitsInVain, "engine.IdleTimeout", "unless the input is live and its windows close as it goes")
	warnIf(boundInVain, "engine.OutOfOrder", "on an unsorted input, whose windows all wait for its end")
}
