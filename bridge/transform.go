package bridge

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/fused"
	"github.com/transom/transom/bridge/internal/recovery"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/wire"
	"github.com/transom/transom/internal/examination"
	"github.com/transom/transom/internal/fusion"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/proto/workerpb"
)

var rowFunctionIDs atomic.Uint64

type transformRuntime struct{ python *Python }

func (transformRuntime) Remote()          {}
func (transformRuntime) Language() string { return "Python" }

func (r transformRuntime) Open(ctx context.Context, plan transform.Plan) (transform.Instance, error) {
	chain, err := r.open(ctx, plan, 1, 1)
	if err != nil {
		return nil, err
	}
	return transformInstance{chain}, nil
}

// OpenChain implements fusion.Runtime.
func (r transformRuntime) OpenChain(ctx context.Context, plan transform.Plan, mostShards int) (fusion.Chain, error) {
	return r.open(ctx, plan, plan.Shards, mostShards)
}

func (e *edition) openChain(ctx context.Context, link link) (*fused.Chain, error) {
	plan := link.plan
	id := rowFunctionIDs.Add(1)
	describe := func(shard int) (*workerpb.OpenTransform, error) { return e.worker(shard).describeTransform(plan, id) }
	shards, err := instances.OpenShards(ctx, link.count, func(i int) (openedShard, error) {
		w := e.worker(plan.Shard + i)
		open, err := describe(w.shard)
		if err != nil {
			return openedShard{}, err
		}
		open.Compile = i == 0 && !e.python.noCompile
		opened, err := w.open(ctx, &workerpb.Request{Kind: &workerpb.Request_OpenTransform{OpenTransform: open}}, []any{plan.Function})
		return openedShard{opened}, err
	})
	if err != nil {
		return nil, err
	}
	sessions := make([]*recovery.Session, len(shards))
	for i, shard := range shards {
		sessions[i] = shard.session
	}
	function := newRowFunction(ctx, plan, shards[0].opened)
	function.Describe = describe
	chain := fused.New(plan.Host, e, function, plan.Shard, sessions, link.mostShards)
	if exam := examination.Of(plan.Host); exam != nil {
		exam.Add(func() examination.Finding { return chain.Examine(exam, !e.python.noCompile) })
	}
	return chain, nil
}

type openedShard struct{ opened }

func (o openedShard) Close(ctx context.Context) error { return o.session.Close(ctx) }

func newRowFunction(ctx context.Context, plan transform.Plan, opened opened) *fused.Function {
	f := &fused.Function{
		Label: plan.Function.(*function).target, Role: plan.Role, Args: cmp.Or(plan.Args, arrow.NewSchema(nil, nil)), Rejects: plan.Rejects,
		Type: opened.types[0], Opened: opened.reply, Note: newTimeFields(ctx, opened.timeFields, plan.Args).note,
	}
	if plan.Role == transform.Filter {
		f.Type = arrow.FixedWidthTypes.Boolean
	}
	if len(opened.hints) > 0 {
		f.Hint, _ = wire.DecodeType(opened.hints[0].Declared) // It is one of a few plain types.
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: resultColumn, Type: f.Type, Nullable: true}}, nil)
	f.Decode = func(encoded *workerpb.Rows) (arrow.Array, error) {
		rows, err := decodeRows(encoded, schema)
		if err != nil {
			return nil, err
		}
		return rows.Record.Column(0), nil
	}
	return f
}

func (w *worker) describeTransform(plan transform.Plan, id uint64) (*workerpb.OpenTransform, error) {
	open := &workerpb.OpenTransform{
		Id: id, Code: w.code(plan.Shards), Role: plan.Role.String(), Rejects: plan.Rejects, Lenient: plan.Lenient, FloatColumns: floatColumns(plan.Args),
	}
	var err error
	if open.Function, err = w.describe(plan.Function, open.Code); err != nil {
		return nil, err
	}
	open.Args, err = wire.EncodeSchema(plan.Args)
	return open, err
}

// A transformInstance is a chain of one function, for a caller other than the engine.
type transformInstance struct{ fusion.Chain }

func (t transformInstance) Apply(ctx context.Context, args arrow.Record, times []int64) transform.Pending {
	wait := t.Start(ctx, args, times)
	return func(ctx context.Context) (transform.Results, error) {
		pass, err := wait(ctx)
		if err != nil {
			return transform.Results{}, err
		}
		if fatal := pass.Fatal(); fatal != nil {
			return transform.Results{}, fatal.Err
		}
		results := pass.Outcome(0).Results
		if dynamic.Is(t.Type()) && !dynamic.Is(results.Values.DataType()) {
			results.Values = instances.WithMisfits(results.Values, nil)
		}
		return results, nil
	}
}
