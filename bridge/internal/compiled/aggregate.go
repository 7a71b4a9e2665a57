package compiled

import (
	"context"
	"fmt"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/proto/workerpb"
)

// OpAdopt gives a worker's slot the accumulators that its operand numbers, among those that come with the step.
const OpAdopt aggregate.Op = 254

// A Worker is an instance in Python that can share its slots with the host.
type Worker interface {
	aggregate.Instance
	StatefulKeys() int
	// Spreads and Worked tell an operator whether it may take more workers, and whether it needs them.
	Spreads() bool
	Worked() time.Duration
	// ApplyAdopting is Apply for a step that has OpAdopt.
	ApplyAdopting(ctx context.Context, step *aggregate.Step, adopted []*workerpb.SlotState) aggregate.Pending
	// Sample runs a step on slots of its own. Its wait gives the first difference from what is expected, or nil.
	Sample(ctx context.Context, step *aggregate.Step, adopted []*workerpb.SlotState, expected []*workerpb.Outcome) Verdict
	// Recall returns copies of some slots.
	Recall(ctx context.Context, slots []aggregate.Slot) ([]*workerpb.SlotState, error)
}

// An instance runs aggregates in the host. Each slot is at home or away, in the worker. An operation that leaves takes
// its slot away, where every later one follows it, until the slot is emptied or recalled.
type instance struct {
	Worker
	host          *aggregate.Host
	names, labels []string
	// windowed is set if there is a window function, which gets every emit and every free.
	windowed bool
	// omitsNone is set if a result of None gives no row.
	omitsNone bool

	// home is nil once everything has moved to the worker.
	home *home
	away slotSet
	// slotCount is beyond every slot that has been used.
	slotCount aggregate.Slot
	// retiring is set once compiling is off. Everything moves before the next step.
	retiring bool
	// isFedByPython is set if its rows are objects of functions that do not compile. It then counts as not compiled.
	isFedByPython bool

	// results has a column for each call, or is nil if only the worker can make them.
	results []*Results
	firings []uint32

	outgoing outgoing
	sampler  sampler
	ledger   ledger
}

// NewAggregate returns an instance that runs the plan's calls in the host wherever it can, and otherwise in the worker.
// An error says why the worker must be used alone.
func NewAggregate(worker Worker, plan aggregate.Plan, described []*workerpb.Compiled) (aggregate.Instance, error) {
	if len(plan.Calls) == 0 || len(described) != len(plan.Calls) {
		return nil, ErrRefused
	}
	a := &instance{Worker: worker, host: plan.Host, windowed: plan.WindowFunction != nil}
	a.omitsNone = plan.Sole && described[0].Style != workerpb.Compiled_TABLE
	var functions []*methods
	for i, call := range plan.Calls {
		function, err := Load(described[i], plan.Args, call.Columns)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", call.Function, err)
		}
		functions = append(functions, newMethods(function, described[i]))
		a.names = append(a.names, call.Name)
		a.labels = append(a.labels, fmt.Sprint(call.Function))
	}
	a.home = newHome(functions)
	a.sampler.stage = newHome(functions)
	if !a.windowed {
		a.results = newColumns(described, worker.Schema())
	}
	return &overlapped{instance: a}, nil
}

func newColumns(described []*workerpb.Compiled, schema *arrow.Schema) (columns []*Results) {
	for i, call := range described {
		column, err := NewResults(call.Result, schema.Field(i).Type)
		if err != nil {
			return nil
		}
		columns = append(columns, column)
	}
	return columns
}

func (a *instance) Apply(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	if column, isLent := lent(step.Args()); isLent && column.IsMadeInPython() {
		a.isFedByPython, a.retiring = true, true
	}
	if a.home == nil {
		a.report(0, countRows(step), 0)
		return a.Worker.Apply(ctx, step)
	}
	if step.IsTrial() {
		return a.try(ctx, step)
	}
	err := a.review(ctx)
	if err != nil {
		return aggregate.Done(aggregate.Results{}, err)
	}
	if a.retiring {
		moves := a.retire(ctx)
		return after(moves, a.Apply(ctx, step))
	}
	began := time.Now()
	a.bind(step.Args())
	err = a.run(ctx, step)
	a.bind(nil)
	a.home.heap.Reset()
	own := a.takeRows()
	rows, fellBack := a.ledger.closeStep()
	a.report(rows-fellBack, fellBack, time.Since(began)-a.sampler.takeWaited())
	theirs := a.send(ctx, step)
	switch {
	case err != nil:
		return after(theirs, aggregate.Done(aggregate.Results{}, err))
	case theirs == nil:
		return aggregate.Done(aggregate.Results{Main: own}, nil)
	}
	return joined(own, theirs)
}

func (a *instance) bind(args arrow.Record) {
	for _, c := range a.home.calls {
		c.Arguments.Bind(args)
	}
}

func (a *instance) report(ran, fellBack int, spent time.Duration) {
	if a.isFedByPython {
		return
	}
	for _, label := range a.labels {
		Report(a.host, label, ran, fellBack, spent/time.Duration(len(a.labels)))
	}
}

func readsRow(op aggregate.Op) bool { return op == aggregate.OpAdd || op == aggregate.OpRetract }

func countRows(step *aggregate.Step) (rows int) {
	for run := range step.Runs() {
		if readsRow(run.Op) {
			rows += len(run.Slots)
		}
	}
	return rows
}

func (a *instance) Close(ctx context.Context) error {
	a.awaitSample(ctx)
	return a.Worker.Close(ctx)
}
