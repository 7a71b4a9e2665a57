package bridge

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/compiled"
	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/process"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/wire"
	"github.com/transom/transom/internal/examination"
	"github.com/transom/transom/internal/processing"
	"github.com/transom/transom/proto/workerpb"
)

// Process describes a KeyedProcessFunction or, for two streams, a KeyedCoProcessFunction. It also takes a MapFunction,
// FlatMapFunction or FilterFunction, which may then keep keyed state.
func (p *Python) Process(target string, options ...FunctionOption) process.Spec {
	return process.Spec(processing.NewSpec(transformRuntime{p}, p.newFunction(target, options)))
}

// KeepsState implements processing.Detector.
func (r transformRuntime) KeepsState(ctx context.Context, host *aggregate.Host, function any) (bool, error) {
	if isScripted(function) { // Its driver has chosen the operator.
		return false, nil
	}
	reply, err := r.python.classify(ctx, host, function, &workerpb.Classify{AboutState: true})
	return reply.GetKeepsState(), err
}

// OpenProcess implements processing.Runtime.
func (r transformRuntime) OpenProcess(ctx context.Context, plan processing.Plan) (processing.Instance, error) {
	p := &processInstance{}
	session, err := openSession(ctx, sessionPlan{
		function: plan.Function.(*function), host: plan.Host, shard: plan.Shard, durable: plan.Durable,
		open: func(ctx context.Context, w *worker) (opened, error) { return w.openProcess(ctx, plan) },
		adopt: func(ctx context.Context, opened opened) {
			p.times = nil
			for i, input := range opened.reply.Inputs {
				p.times = append(p.times, newTimeFields(ctx, input.TimeFields, plan.Inputs[i]))
			}
		},
	})
	if err != nil {
		return nil, err
	}
	p.session = session
	p.field = columns.Field(columns.Value, session.first.types[0])
	if exam := examination.Of(plan.Host); exam != nil {
		exam.Add(func() examination.Finding {
			const reason = "it keeps keyed state and timers"
			return examination.Finding{Notes: []string{compiled.Note(nameOf(plan.Function), reason)}, Obstacle: reason, Pins: session.first.reply.Pins}
		})
	}
	return p, nil
}

func (w *worker) openProcess(ctx context.Context, plan processing.Plan) (opened, error) {
	open, err := w.describeProcess(plan)
	if err != nil {
		return opened{}, err
	}
	open.OverdueFile = filepath.Join(w.folder.Dir(), fmt.Sprint("overdue-", rowFunctionIDs.Add(1)))
	context.AfterFunc(plan.Overdue, func() {
		_ = os.WriteFile(open.OverdueFile, nil, 0o600) // The folder of an earlier edition is gone.
	})
	return w.open(ctx, &workerpb.Request{Kind: &workerpb.Request_OpenProcess{OpenProcess: open}}, []any{plan.Function})
}

func (w *worker) describeProcess(plan processing.Plan) (_ *workerpb.OpenProcess, err error) {
	open := &workerpb.OpenProcess{
		Code: w.code(plan.Shards), Role: string(plan.Role), Rejects: plan.Rejects, ChainedTimers: plan.ChainedTimers,
		FloatKeys: floatColumns(plan.Keys), SideOutputs: plan.SideOutputs, Chained: plan.Chained, Lenient: plan.Lenient,
	}
	for _, args := range plan.Inputs {
		input := &workerpb.OpenProcess_Input{FloatColumns: floatColumns(args)}
		if input.Args, err = wire.EncodeSchema(args); err != nil {
			return nil, err
		}
		open.Inputs = append(open.Inputs, input)
	}
	open.Function, err = w.describe(plan.Function, open.Code)
	return open, err
}

type processInstance struct {
	session *replaceableSession
	field   arrow.Field
	// times is by input.
	times []timeFields

	mutex sync.Mutex
	// touched has the slots whose timers have fired in the replies since the last step.
	touched []aggregate.Slot
}

func (p *processInstance) Field() arrow.Field              { return p.field }
func (p *processInstance) Close(ctx context.Context) error { return p.session.Close(ctx) }

func (p *processInstance) Apply(ctx context.Context, step *processing.Step) processing.Pending {
	encoded, err := p.encode(step)
	if err != nil {
		return func(context.Context) (processing.Results, error) { return processing.Results{}, err }
	}
	// The session learns from these which slots it must save, and what that will cost.
	var changes aggregate.StepBuilder
	for _, slot := range slices.Concat(step.Freed, step.Opened, step.Slots, p.takeTouched()) {
		changes.Append(aggregate.OpAdd, slot, 0)
		encoded.SlotCount = max(encoded.SlotCount, slot+1)
	}
	wait := p.session.Step(ctx, changes.Build(nil, nil), encoded)
	return func(ctx context.Context) (processing.Results, error) {
		reply, err := wait(ctx)
		if err != nil {
			return processing.Results{}, err
		}
		return p.decode(reply)
	}
}

func (p *processInstance) takeTouched() (slots []aggregate.Slot) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	slots, p.touched = p.touched, nil
	return slots
}

func (p *processInstance) noteTouched(slots []aggregate.Slot) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.touched = append(p.touched, slots...)
}

func (p *processInstance) encode(step *processing.Step) (_ *workerpb.Step, err error) {
	calls := &workerpb.Calls{
		Input: uint32(step.Input), Rows: packed(step.Rows), Slots: packed(step.Slots), Passed: packed(step.Passed),
		Times:      arrow.Int64Traits.CastToBytes(columns.Gather(step.Times, step.Rows)),
		Watermarks: arrow.Int64Traits.CastToBytes(step.Watermarks),
		FirstOrder: step.FirstOrder, Freed: step.Freed, Opened: step.Opened,
	}
	if portion := step.Portion; portion != nil {
		calls.PortionCount = portion.Count
		calls.PortionUntil = &workerpb.Rank{Time: portion.Until.Time, Order: portion.Until.Order}
	}
	encoded := &workerpb.Step{Calls: calls, Now: step.Now}
	if calls.Keys, err = wire.Encode(step.Keys); err != nil || len(step.Rows) == 0 {
		return encoded, err
	}
	args := step.Args
	if len(step.Rows) < int(args.NumRows()) {
		if args, err = columns.TakeRecord(args, step.Rows); err != nil {
			return nil, err
		}
	}
	encoded.Args, err = wire.Encode(p.times[step.Input].note(args))
	return encoded, err
}

func (p *processInstance) decode(reply *workerpb.Reply) (results processing.Results, err error) {
	processed := reply.Processed
	for fields := range slices.Chunk(arrow.Int64Traits.CastFromBytes(processed.Fired), 5) {
		results.Fired = append(results.Fired, processing.Fired{
			Passed: uint32(fields[0]), Slot: aggregate.Slot(fields[1]), Time: fields[2], Rank: processing.Rank{Time: fields[3], Order: uint64(fields[4])},
		})
	}
	results.IsCutShort = processed.Fatal != nil
	failures := processed.Failures
	if results.IsCutShort {
		failures = append(failures, processed.Fatal)
	}
	for _, failure := range failures {
		results.Failures = append(results.Failures, exchange.Raised(failure))
	}
	results.Touched = arrow.Uint32Traits.CastFromBytes(processed.Touched)
	p.noteTouched(results.Touched)
	results.Emptied = arrow.Uint32Traits.CastFromBytes(processed.Emptied)
	results.Live = int(processed.Live)
	results.ClockTimers = int(processed.ClockTimers)
	results.Reached = processing.Rank{Time: processed.GetReached().GetTime(), Order: processed.GetReached().GetOrder()}
	results.IsFull = processed.IsFull
	results.NextByClock = processed.NextByClock
	results.Results, err = decodeResults(reply, arrow.NewSchema([]arrow.Field{p.field}, nil))
	return results, err
}

func (p *processInstance) Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	taken, err := p.session.Snapshot(ctx, slots)
	return aggregate.Snapshot{Windows: taken.GetWindows().GetBlobs()}, err
}

func (p *processInstance) Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	blobs := &workerpb.Snapshot_Blobs{Blobs: snapshot.Windows}
	return p.session.Restore(ctx, &workerpb.Restore{Slots: slots, Snapshot: &workerpb.Snapshot{Windows: blobs}})
}
