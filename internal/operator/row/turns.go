package row

import (
	"context"
	"errors"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/fusion"
	"github.com/transom/transom/internal/keyed/instances"
)

func openChain(ctx context.Context, runtime transform.Runtime, plan transform.Plan, mostShards int) (fusion.Chain, error) {
	if fusing, fuses := runtime.(fusion.Runtime); fuses {
		return fusing.OpenChain(ctx, plan, mostShards)
	}
	shards, err := instances.OpenShards(ctx, plan.Shards, func(shard int) (transform.Instance, error) {
		plan := plan
		plan.Shard = shard
		return runtime.Open(ctx, plan)
	})
	for _, shard := range shards {
		if backer, ok := shard.(interface{ BackValues() }); ok {
			backer.BackValues()
		}
	}
	return &turns{shards: shards}, err
}

// describeValues gives a function's values the marks that it knows of.
func describeValues(function fusion.Chain) arrow.Field {
	if plain, ok := function.(*turns); ok {
		if marked, ok := plain.shards[0].(interface{ Field() arrow.Field }); ok {
			return marked.Field()
		}
	}
	return columns.Field(columns.Value, function.Type())
}

// turns is the chain of one function that cannot fuse, whose shards take the batches in turn.
type turns struct {
	shards []transform.Instance
	turn   int
}

func (t *turns) Type() arrow.DataType                             { return t.shards[0].Type() }
func (*turns) Hint() arrow.DataType                               { return nil }
func (*turns) Absorb(context.Context, fusion.Chain) (bool, error) { return false, nil }
func (*turns) Lend([]any) bool                                    { return false }

func (t *turns) Start(ctx context.Context, args arrow.Record, times []int64) func(context.Context) (fusion.Pass, error) {
	wait := t.shards[t.turn].Apply(ctx, args, times)
	t.turn = (t.turn + 1) % len(t.shards)
	return func(ctx context.Context) (fusion.Pass, error) {
		results, err := wait(ctx)
		return lonePass{results: results}, err
	}
}

func (t *turns) Close(ctx context.Context) (err error) {
	for _, shard := range t.shards {
		err = errors.Join(err, shard.Close(ctx))
	}
	return err
}

// A lonePass has the results of one function. It is never carried, so it is asked nothing else.
type lonePass struct {
	fusion.Pass
	results transform.Results
}

func (p lonePass) Outcome(int) fusion.Outcome { return fusion.Outcome{Results: p.results} }
func (lonePass) Fatal() *fusion.Fatal         { return nil }
