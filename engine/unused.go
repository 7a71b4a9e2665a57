package engine

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/advice/unused"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/sinks"
	"github.com/transom/transom/internal/operator/sinks/outputs"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/run"
)

// warningOfUnused adds the warnings for settings that have no effect to the opening of a sink, by when the
// job has its plan and the sources are known. The settings are the user's own, with no defaults.
func warningOfUnused(job *run.Job, given run.Settings, open sinks.Opener) sinks.Opener {
	var once sync.Once
	return func(ctx context.Context, env operator.Env, schema *arrow.Schema, output *outputs.Output) (sinks.Writer, error) {
		once.Do(func() { warnOfUnused(job.Plan.Nodes, given, env) })
		return open(ctx, env, schema, output)
	}
}

func warnOfUnused(nodes []*plan.Node, given run.Settings, env operator.Env) {
	warnIf := func(isUnused bool, option, circumstances string) {
		if isUnused {
			unused.Warn(given.Logger, option, circumstances)
		}
	}
	checkpoints := given.Checkpoints
	warnIf(!checkpoints.Taken() && checkpoints.Every != 0, "engine.CheckpointEvery", "with no checkpoints")
	warnIf(!checkpoints.Taken() && checkpoints.Leave.ChangedAggregates, "engine.AllowChangedAggregates", "with no checkpoints")
	warnIf(!checkpoints.Taken() && checkpoints.Leave.DroppedState, "engine.AllowDroppedState", "with no checkpoints")

	keepsState := slices.ContainsFunc(nodes, (*plan.Node).KeepsState)
	calls := slices.ContainsFunc(nodes, func(n *plan.Node) bool { return len(n.Functions) > 0 })
	warnIf(!keepsState && !calls && given.Parallelism > 1, "engine.Parallelism", "in a job with no aggregate or function")
	warnIf(!keepsState && given.Limits.WindowsPerRow != 0, "engine.MaxWindowsPerRow", "in a job with no windows")
	warnIf(!keepsState && given.Limits.LiveState != 0, "engine.MaxLiveState", "in a job that keeps no state")
	mayDrop := slices.ContainsFunc(nodes, func(n *plan.Node) bool { return strings.HasPrefix(n.Name, "window ") || n.KeepsKey && !n.PassesRows })
	warnIf(!mayDrop && given.DropsFailedWindows, setting.DropFailedWindows.String(), "in a job with no window or process function, such as a GROUP BY alone or an OVER")

	hasPolicy := func(test func(*watermark.Policy) bool) bool {
		return slices.ContainsFunc(nodes, func(n *plan.Node) bool { return n.Policy != nil && test(n.Policy) })
	}
	waitsInVain := hasPolicy(func(p *watermark.Policy) bool { return p.Idle > 0 && (p.AtEnd || !env.Live) })
	boundInVain := hasPolicy(func(p *watermark.Policy) bool { return p.Bound > 0 && p.AtEnd })
	warnIf(waitsInVain, "engine.IdleTimeout", "unless the input is live and its windows close as it goes")
	warnIf(boundInVain, "engine.OutOfOrder", "on an unsorted input, whose windows all wait for its end")
}
