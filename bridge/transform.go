package bridge

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/bridge/internal/recovery"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/wire"
	"github.com/transom/transom/proto/workerpb"
)

type transformRuntime struct{ python *Python }

func (transformRuntime) Remote()          {}
func (transformRuntime) Language() string { return "Python" }

func (r transformRuntime) Open(ctx context.Context, plan transform.Plan) (transform.Instance, error) {
	w, err := r.python.worker(plan.Host, plan.Shard)
	if err != nil {
		return nil, err
	}
	open := &workerpb.OpenTransform{Code: w.code(plan.Shards), Role: plan.Role.String(), Rejects: plan.Rejects, Lenient: plan.Lenient, FloatColumns: floatColumns(plan.Args)}
	if open.Function, err = w.describe(plan.Function, open.Code); err != nil {
		return nil, err
	}
	if open.Args, err = wire.EncodeSchema(plan.Args); err != nil {
		return nil, err
	}
	opened, err := w.open(ctx, &workerpb.Request{Kind: &workerpb.Request_OpenTransform{OpenTransform: open}}, []any{plan.Function})
	if err != nil {
		return nil, err
	}
	result := arrow.Field{Name: resultColumn, Type: opened.types[0], Nullable: true}
	if plan.Role == transform.Filter {
		result.Type = arrow.FixedWidthTypes.Boolean
	}
	var hint arrow.DataType
	if len(opened.hints) > 0 {
		hint, _ = wire.DecodeType(opened.hints[0].Declared) // It is one of a few plain types.
	}
	return &transformInstance{
		hint:    hint,
		session: opened.session,
		role:    plan.Role,
		schema:  arrow.NewSchema([]arrow.Field{result}, nil),
		times:   newTimeFields(ctx, opened.timeFields, plan.Args),
	}, nil
}

type transformInstance struct {
	session *recovery.Session
	role    transform.Role
	hint    arrow.DataType
	schema  *arrow.Schema
	times   timeFields
}

func (t *transformInstance) Type() arrow.DataType { return t.schema.Field(0).Type }

// Hint returns the type that a key function is annotated with, if its keys are dynamic all the same, or nil.
func (t *transformInstance) Hint() arrow.DataType { return t.hint }

func (t *transformInstance) Apply(ctx context.Context, args arrow.Record, times []int64) transform.Pending {
	encoded, err := wire.Encode(t.times.note(args))
	if err != nil {
		return func(context.Context) (transform.Results, error) { return transform.Results{}, err }
	}
	batch := &workerpb.Batch{Args: encoded, RowCount: uint32(args.NumRows())}
	if t.role == transform.Time {
		batch.Times = times
	}
	wait := t.session.Send(ctx, &workerpb.Request{Kind: &workerpb.Request_Batch{Batch: batch}})
	return func(ctx context.Context) (transform.Results, error) {
		reply, err := wait(ctx)
		if err != nil {
			return transform.Results{}, err
		}
		rows, err := decodeRows(reply.Main, t.schema)
		if err != nil {
			return transform.Results{}, err
		}
		results := transform.Results{Values: rows.Record.Column(0)}
		if t.role == transform.FlatMap {
			results.Parents = append([]uint32{}, rows.Firings...)
		}
		for _, failure := range reply.RowFailures {
			results.Failures = append(results.Failures, exchange.Raised(failure))
		}
		return results, nil
	}
}

func (t *transformInstance) Close(ctx context.Context) error { return t.session.Close(ctx) }
