package keyed

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/examination"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/internal/operator"
)

// A Logic is what one keyed operator does with its input.
type Logic interface {
	// Add takes a batch's rows and watermarks. It may have neither, as when an alarm has rung.
	Add(ctx context.Context, batch flow.Batch) error
	// End follows the last batch, if the input has ended well.
	End(ctx context.Context) error
}

// A Receiver is a Logic that errands may be meant for. It sees them all, each between two batches. Its own go no further.
type Receiver interface {
	Receive(ctx context.Context, errand *flow.Errand) (isOwn bool, err error)
}

// A Stage is embedded in the stage of every keyed operator. It opens and closes the functions, takes
// the input, and keeps signals in their place among the results.
type Stage struct {
	Env operator.Env
	// OpenFunctions sets Instance, and Args to the input columns that are the arguments of its steps.
	Instance aggregate.Instance
	Args     columns.Refs
	// Out and Dispatch are set while the stage runs. Only a Deliver may send to Out.
	Out      operator.Outputs
	Dispatch Dispatch
	// SendsRejected is set if the logic takes a batch's rejected rows with it, and sends them on itself.
	SendsRejected bool

	store Ledger
	logic Logic
}

// OpenFunctions opens work on its shards, and returns the configuration for a store to go with it. plan has
// what the operator decides, and gains what the run does.
func (k *Stage) OpenFunctions(ctx context.Context, work instances.Work, in *arrow.Schema, plan aggregate.Plan) (Config, error) {
	plan.Host = k.Env.Host
	plan.Chained = k.Env.Chained
	plan.Lenient = k.Env.Lenient
	plan.Durable = k.Env.Durable
	plan.Shards = 1
	mostShards := 0
	if plan.Keys.NumFields() > 0 {
		plan.Shards = k.Env.Shards(work.Runtimes()...)
		// The runs of a Kafka group share their workers, so none can judge the load. A group grows by its processes.
		if k.Env.Shared == nil && slices.ContainsFunc(work.Runtimes(), operator.IsRemote) {
			mostShards = k.Env.MostShards()
		}
	}
	var err error
	k.Instance, k.Args, err = instances.OpenToSpread(ctx, work, in, plan, mostShards)
	if exam := examination.Of(plan.Host); exam != nil && err == nil {
		exam.Add(func() examination.Finding { return examination.Finding{Obstacle: k.obstacle(plan)} })
	}
	return Config{Keys: plan.Keys, Shards: instances.Shards(k.Instance), Durable: plan.Durable}, err
}

// obstacle says why the operator takes no more workers, where its runtimes have given no reason.
func (k *Stage) obstacle(plan aggregate.Plan) string {
	switch {
	case plan.Keys.NumFields() == 0:
		return "it has no key"
	case k.Env.Shared != nil:
		return "a Kafka group grows by its processes"
	case !instances.Spreads(k.Instance):
		return "it has a function written in Go, or a call with DISTINCT or FILTER"
	}
	return ""
}

// Bind says what Run drives.
func (k *Stage) Bind(store Ledger, logic Logic) {
	k.store = store
	k.logic = logic
}

// Run implements operator.Stage.
func (k *Stage) Run(ctx context.Context, in flow.Input, out operator.Outputs) error {
	k.Out = out
	return Run(ctx, k.Instance, k.store, func(ctx context.Context, dispatch Dispatch) error {
		k.Dispatch = dispatch
		onBatch := func(batch flow.Batch) error { return k.take(ctx, batch) }
		onSignal := func(signal flow.Signal) error { return k.signal(ctx, signal) }
		return in.Each(ctx, onBatch, onSignal)
	})
}

// take gives the logic a batch without its rejected rows, and sends those on behind the batch's results.
func (k *Stage) take(ctx context.Context, batch flow.Batch) error {
	if k.SendsRejected {
		return k.logic.Add(ctx, batch)
	}
	rejected := batch.Rejected
	batch.Rejected = nil
	if err := k.logic.Add(ctx, batch); err != nil || len(rejected) == 0 {
		return err
	}
	return k.Then(func(ctx context.Context) error { return k.Out.Reject(ctx, rejected) })
}

func (k *Stage) signal(ctx context.Context, signal flow.Signal) error {
	if isOwn, err := k.heed(ctx, signal); isOwn || err != nil {
		return err
	}
	return k.Then(func(ctx context.Context) error { return k.Out.Signal(ctx, signal) })
}

func (k *Stage) heed(ctx context.Context, signal flow.Signal) (isOwn bool, err error) {
	switch signal := signal.(type) {
	case *flow.Errand:
		if receiver, receives := k.logic.(Receiver); receives {
			return receiver.Receive(ctx, signal)
		}
	case flow.End:
		return false, k.logic.End(ctx)
	case flow.Tick:
		if k.Env.Alarm != nil {
			return false, k.logic.Add(ctx, flow.Batch{})
		}
	}
	return false, nil
}

// Then has send called once all that was dispatched before has been delivered.
func (k *Stage) Then(send func(context.Context) error) error {
	return k.Dispatch(nil, flow.Origin{}, func(ctx context.Context, _ aggregate.Results) error { return send(ctx) })
}

// Send gives a batch to the consumers of a port, unless it has nothing to tell. It is for a Deliver.
func (k *Stage) Send(ctx context.Context, port string, batch flow.Batch) error {
	if batch.Empty() {
		return nil
	}
	return k.Out[port].Send(ctx, batch)
}

// Close implements operator.Stage.
func (k *Stage) Close(ctx context.Context) error { return k.Instance.Close(ctx) }
