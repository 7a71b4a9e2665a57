package run

import (
	"context"
	"log/slog"

	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/stats"
)

// Survey waits for the columns of every source, and calls the plan's Survey with them. It reads no row.
// bind gives the context that a source is opened with.
func (j Job) Survey(ctx context.Context, bind func(source *plan.Node) context.Context) error {
	shapes := map[*plan.Node]operator.Shape{}
	for _, node := range j.Plan.Sources() {
		shape, err := j.findShape(bind(node), node)
		if err != nil {
			return err
		}
		shapes[node] = shape
	}
	env := operator.Env{
		Host: j.Host, Counters: &stats.Counters{}, Fates: &stats.Fates{}, Limits: j.Limits, Shared: j.Shared, Parallelism: j.Parallelism, Durable: true,
	}
	return j.Plan.Survey(ctx, env, shapes)
}

// findShape opens a source only to see its columns.
func (j Job) findShape(ctx context.Context, node *plan.Node) (operator.Shape, error) {
	quiet := slog.New(slog.DiscardHandler)
	splits, err := node.Source.Open(ctx, input.Options{BatchSize: j.BatchSize, Rejects: true, Logger: quiet})
	if err != nil || len(splits) == 0 {
		return operator.Shape{}, err
	}
	source := input.NewSource(splits, input.Config{Logger: quiet, Now: j.Now, Counters: &stats.Counters{}})
	defer func() { _ = source.Close() }() // Nothing of it has been read.
	err = source.Describe(ctx)
	return source.Shape(), err
}
