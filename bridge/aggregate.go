package bridge

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/bridge/internal/fused"
	"github.com/transom/transom/bridge/internal/pinning"
	"github.com/transom/transom/bridge/internal/recovery"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/wire"
	"github.com/transom/transom/internal/examination"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/proto/workerpb"
)

const resultColumn = "result"

// transferTask is the worker's name for its time outside the functions.
const transferTask = "transfer"

var sideSchema = arrow.NewSchema([]arrow.Field{{Name: resultColumn, Type: dynamic.Type, Nullable: true}}, nil)

type aggregateRuntime struct{ python *Python }

func (aggregateRuntime) Remote()          {}
func (aggregateRuntime) Language() string { return "Python" }

// resultsOf returns the name of each result column, and the function that makes it.
func resultsOf(plan aggregate.Plan) (names []string, producers []any) {
	if plan.WindowFunction != nil {
		return []string{resultColumn}, []any{plan.WindowFunction}
	}
	for _, call := range plan.Calls {
		names = append(names, call.Name)
		producers = append(producers, call.Function)
	}
	return names, producers
}

func (w *worker) openAggregate(ctx context.Context, plan aggregate.Plan) (*openAggregate, error) {
	open, err := w.describePlan(plan)
	if err != nil {
		return nil, err
	}
	names, producers := resultsOf(plan)
	opened, err := w.open(ctx, &workerpb.Request{Kind: &workerpb.Request_OpenAggregate{OpenAggregate: open}}, producers)
	if err != nil {
		return nil, err
	}
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		fields[i] = arrow.Field{Name: name, Type: opened.types[i], Nullable: true}
	}
	instance := &aggregateInstance{
		session:   opened.session.WithState(plan.Durable),
		orderFree: opened.orderFree,
		schema:    arrow.NewSchema(fields, nil),
		now:       plan.Host.Now,
		host:      plan.Host,
		spreads:   opened.reply.Spreads,
		reader:    fused.Reader{Shard: plan.Shard, Shards: plan.Shards, Fields: opened.reply.Fields},
		windowed:  plan.WindowFunction != nil,
		times:     newTimeFields(ctx, opened.timeFields, plan.Args),
	}
	if exam := examination.Of(plan.Host); exam != nil {
		exam.Add(examinedAggregate{exam, plan, opened.reply, instance.schema}.finding)
	}
	return &openAggregate{instance.compile(plan, opened.reply.Compiled), instance}, nil
}

func (w *worker) describePlan(plan aggregate.Plan) (*workerpb.OpenAggregate, error) {
	open := &workerpb.OpenAggregate{
		Code:         w.code(plan.Shards),
		Windows:      workerpb.OpenAggregate_Windows(plan.Windows),
		Keyed:        plan.Keys != nil && plan.Keys.NumFields() > 0,
		Retracts:     plan.Retracts,
		Merges:       plan.Merges,
		Durable:      plan.Durable,
		Recoverable:  !w.python.noRecovery,
		Compile:      !w.python.noCompile,
		Sole:         plan.Sole,
		Chained:      plan.Chained,
		SideOutputs:  plan.SideOutputs,
		Lenient:      plan.Lenient,
		Tolerant:     plan.Tolerant,
		FloatColumns: floatColumns(plan.Args),
		FloatKeys:    floatColumns(plan.Keys),
	}
	var err error
	if open.Args, err = wire.EncodeSchema(plan.Args); err != nil {
		return nil, err
	}
	for _, call := range plan.Calls {
		described := &workerpb.Call{Name: call.Name}
		if described.Function, err = w.describe(call.Function, open.Code); err != nil {
			return nil, err
		}
		described.Reduce = call.Function.(*function).reduce
		for _, column := range call.Columns {
			described.Columns = append(described.Columns, uint32(column))
		}
		open.Calls = append(open.Calls, described)
	}
	if plan.WindowFunction != nil {
		if open.WindowFunction, err = w.describe(plan.WindowFunction, open.Code); err != nil {
			return nil, err
		}
	}
	return open, nil
}

type aggregateInstance struct {
	session   *recovery.Stateful
	schema    *arrow.Schema
	times     timeFields
	now       func() time.Time
	windowed  bool // there is a window function
	orderFree bool
	reader    fused.Reader
	// statefulKeys is as of the latest reply.
	statefulKeys atomic.Int64
	host         *aggregate.Host
	spreads      bool
	// worked is the functions' time in all the replies, in nanoseconds.
	worked atomic.Int64
}

func (a *aggregateInstance) Spreads() bool { return a.spreads && !pinning.IsPinned(a.host) }

func (a *aggregateInstance) Worked() time.Duration { return time.Duration(a.worked.Load()) }

func (a *aggregateInstance) StatefulKeys() int { return int(a.statefulKeys.Load()) }

func (a *aggregateInstance) OrderFree() bool { return a.orderFree }

func (a *aggregateInstance) Schema() *arrow.Schema { return a.schema }

func (a *aggregateInstance) SideSchema(string) *arrow.Schema { return sideSchema }

func (a *aggregateInstance) Apply(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	return a.ApplyAdopting(ctx, step, nil)
}

func (a *aggregateInstance) ApplyAdopting(ctx context.Context, step *aggregate.Step, adopted []*workerpb.SlotState) aggregate.Pending {
	encoded, err := a.encodeStep(ctx, step)
	if err == nil && a.windowed {
		encoded.Now = a.now().UnixMilli()
		encoded.Firings, err = encodeFirings(step)
	}
	if err != nil {
		return aggregate.Done(aggregate.Results{}, err)
	}
	encoded.Adopted = adopted
	encoded.Trial = step.IsTrial()
	wait := a.session.Step(ctx, step, encoded)
	return func(ctx context.Context) (aggregate.Results, error) {
		reply, err := wait(ctx)
		if err != nil {
			return aggregate.Results{}, err
		}
		a.statefulKeys.Store(reply.StatefulKeys)
		for task, spent := range reply.Spent {
			if task != transferTask {
				a.worked.Add(spent)
			}
		}
		return decodeResults(reply, a.schema)
	}
}

func decodeResults(reply *workerpb.Reply, schema *arrow.Schema) (results aggregate.Results, err error) {
	if results.Main, err = decodeRows(reply.Main, schema); err != nil {
		return aggregate.Results{}, err
	}
	for _, failure := range reply.Failures {
		results.Failures = append(results.Failures, exchange.Raised(failure))
	}
	slices.SortStableFunc(results.Failures, func(a, b *aggregate.Error) int { return a.Position - b.Position })
	if len(reply.Side) > 0 {
		results.Side = make(map[string]aggregate.Rows, len(reply.Side))
	}
	for name, rows := range reply.Side {
		if results.Side[name], err = decodeRows(rows, sideSchema); err != nil {
			return aggregate.Results{}, err
		}
	}
	return results, nil
}

func decodeRows(rows *workerpb.Rows, schema *arrow.Schema) (aggregate.Rows, error) {
	if rows == nil {
		return aggregate.Rows{}, nil
	}
	record, err := wire.Decode(rows.Record, schema)
	if err == nil && len(rows.Misfits) > 0 {
		record, err = withMisfits(record, rows.Misfits)
	}
	return aggregate.Rows{Record: record, Firings: arrow.Uint32Traits.CastFromBytes(rows.Origins)}, err
}

// withMisfits makes the columns dynamic that have values which do not fit their types.
func withMisfits(record arrow.Record, misfits map[uint32][]byte) (arrow.Record, error) {
	arrays := slices.Clone(record.Columns())
	for column, encoded := range misfits {
		cells, err := wire.Decode(encoded, nil)
		if err != nil {
			return nil, err
		}
		arrays[column] = instances.WithMisfits(arrays[column], cells.Column(0).(*array.Binary))
	}
	return columns.Record(columns.Names(record.Schema()), arrays, int(record.NumRows())), nil
}

func (a *aggregateInstance) Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	taken, err := a.session.Snapshot(ctx, slots)
	if err != nil {
		return aggregate.Snapshot{}, err
	}
	snapshot := aggregate.Snapshot{Accumulators: map[string][][]byte{}}
	for name, blobs := range taken.GetAccumulators() {
		snapshot.Accumulators[name] = blobs.Blobs
	}
	if a.windowed {
		snapshot.Windows = append([][]byte{}, taken.GetWindows().GetBlobs()...)
		snapshot.Keys = map[string][]byte{}
	}
	for _, key := range taken.GetKeys() {
		snapshot.Keys[string(key.KeyId)] = key.State
	}
	return snapshot, nil
}

func (a *aggregateInstance) Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	encoded := &workerpb.Snapshot{
		Accumulators: map[string]*workerpb.Snapshot_Blobs{},
		Windows:      &workerpb.Snapshot_Blobs{Blobs: snapshot.Windows},
	}
	for name, blobs := range snapshot.Accumulators {
		encoded.Accumulators[name] = &workerpb.Snapshot_Blobs{Blobs: blobs}
	}
	for key, state := range snapshot.Keys {
		encoded.Keys = append(encoded.Keys, &workerpb.Snapshot_KeyState{KeyId: []byte(key), State: state})
	}
	return a.session.Restore(ctx, &workerpb.Restore{Slots: slots, Snapshot: encoded})
}

func (a *aggregateInstance) Close(ctx context.Context) error { return a.session.Close(ctx) }
