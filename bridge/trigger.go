package bridge

import (
	"context"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/compiled"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/wire"
	"github.com/transom/transom/internal/examination"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/windowing/remote"
	"github.com/transom/transom/proto/workerpb"
	"github.com/transom/transom/window"
)

// Trigger describes a PyFlink Trigger, for engine.Trigger. Its on_element gets the whole row, in the shape that
// [Value] or its annotation gives. It runs in the workers, so window.Purging is the only Go trigger that can wrap it.
func (p *Python) Trigger(target string, options ...FunctionOption) window.Trigger {
	return trigger{p.newFunction(target, options)}
}

// A trigger is a remote.Trigger.
type trigger struct{ function *function }

// String is its part in a job's identity.
func (t trigger) String() string  { return "python:" + operator.FunctionName(t.function) }
func (t trigger) Function() any   { return t.function }
func (t trigger) Validate() error { return t.function.check() }

func (t trigger) OnRow(*window.TriggerContext, int64) window.Action   { panic(t.wrapped()) }
func (t trigger) OnTimer(*window.TriggerContext, int64) window.Action { panic(t.wrapped()) }
func (t trigger) OnMerge(*window.TriggerContext, window.TriggerState) { panic(t.wrapped()) }

func (t trigger) wrapped() error {
	return fmt.Errorf("%s is a Python trigger, which Go code cannot call; give it to engine.Trigger as it is, or wrap it in Python", t.function)
}

func (t trigger) Open(ctx context.Context, plan remote.Plan) (remote.Instance, error) {
	instance := &triggerInstance{}
	session, err := openSession(ctx, sessionPlan{
		function: t.function, host: plan.Host, shard: plan.Shard, durable: plan.Durable,
		open: func(ctx context.Context, w *worker) (opened, error) { return w.openTrigger(ctx, t.function, plan) },
		adopt: func(ctx context.Context, opened opened) {
			instance.times = newTimeFields(ctx, opened.timeFields, plan.Args)
		},
	})
	if err != nil {
		return nil, err
	}
	instance.session = session
	if exam := examination.Of(plan.Host); exam != nil {
		exam.Add(func() examination.Finding { return t.finding(session.first.reply.Pins) })
	}
	return instance, nil
}

func (t trigger) finding(pins bool) examination.Finding {
	name := t.function.name()
	obstacle := name + ", a trigger keeps the workers that it starts with"
	if pins {
		obstacle = name + ", it may change a global"
	}
	return examination.Finding{Notes: []string{compiled.Note(name, "it is a trigger")}, Obstacle: obstacle, Pins: pins}
}

func (w *worker) openTrigger(ctx context.Context, f *function, plan remote.Plan) (_ opened, err error) {
	open := &workerpb.OpenTrigger{
		Code:         w.code(plan.Shards),
		Windows:      workerpb.OpenAggregate_Windows(plan.Windows),
		FloatColumns: floatColumns(plan.Args),
		Lateness:     plan.Lateness,
		ByClock:      plan.ByClock,
	}
	if open.Args, err = wire.EncodeSchema(plan.Args); err != nil {
		return opened{}, err
	}
	if open.Function, err = w.describe(f, open.Code); err != nil {
		return opened{}, err
	}
	return w.open(ctx, &workerpb.Request{Kind: &workerpb.Request_OpenTrigger{OpenTrigger: open}}, nil)
}

// A triggerInstance is a remote.Instance.
type triggerInstance struct {
	session *replaceableSession
	times   timeFields
}

func (t *triggerInstance) Tell(ctx context.Context, story remote.Story) remote.Pending {
	encoded, rows := encodeStory(story)
	var err error
	if encoded.Args, err = t.encodeRows(story.Args, rows); err != nil {
		return func(context.Context) (remote.Verdicts, error) { return remote.Verdicts{}, err }
	}
	wait := t.session.Tell(ctx, encoded)
	return func(ctx context.Context) (remote.Verdicts, error) {
		reply, err := wait(ctx)
		if err != nil {
			return remote.Verdicts{}, err
		}
		if reply.Verdicts.More {
			wait = t.session.Tell(ctx, &workerpb.Story{})
		}
		return decodeVerdicts(reply.Verdicts), nil
	}
}

func (t *triggerInstance) encodeRows(args arrow.Record, rows []uint32) (_ []byte, err error) {
	if len(rows) == 0 {
		return nil, nil
	}
	if len(rows) < int(args.NumRows()) {
		if args, err = columns.TakeRecord(args, rows); err != nil {
			return nil, err
		}
	}
	return wire.Encode(t.times.note(args))
}

func (t *triggerInstance) Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	taken, err := t.session.Snapshot(ctx, slots)
	return aggregate.Snapshot{Windows: taken.GetWindows().GetBlobs()}, err
}

func (t *triggerInstance) Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	encoded := &workerpb.Snapshot{Windows: &workerpb.Snapshot_Blobs{Blobs: snapshot.Windows}}
	return t.session.Restore(ctx, &workerpb.Restore{Slots: slots, Snapshot: encoded})
}

func (t *triggerInstance) Close(ctx context.Context) error { return t.session.Close(ctx) }
