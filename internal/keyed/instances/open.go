// Package instances opens the functions of one operator, in whatever languages and on however many
// shards, as a single aggregate.Instance.
package instances

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/panics"
)

// Work is what an operator computes.
type Work struct {
	Specs []aggregate.Spec
	// WindowFunction may be nil.
	WindowFunction *aggregate.WindowSpec
}

// Functions lists the functions for aggregate.Host.
func (w Work) Functions() []any {
	var functions []any
	for _, spec := range w.Specs {
		functions = append(functions, spec.Function())
	}
	if w.WindowFunction != nil {
		functions = append(functions, w.WindowFunction.Function())
	}
	return functions
}

// Readers lists the functions that read columns of the operator's input.
func (w Work) Readers() []any {
	if len(w.Specs) == 0 {
		return w.Functions()
	}
	var readers []any
	for _, spec := range w.Specs {
		if names := spec.Columns(); names == nil || len(names) > 0 {
			readers = append(readers, spec.Function())
		}
	}
	return readers
}

// Runtimes lists the runtimes of the functions.
func (w Work) Runtimes() []any {
	var runtimes []any
	for _, spec := range w.Specs {
		runtimes = append(runtimes, spec.Runtime())
	}
	if w.WindowFunction != nil {
		runtimes = append(runtimes, w.WindowFunction.Runtime())
	}
	return runtimes
}

// Open returns the instance, and the input columns that are the arguments of its steps. plan
// supplies everything but the functions and their arguments.
func Open(ctx context.Context, work Work, input *arrow.Schema, plan aggregate.Plan) (aggregate.Instance, columns.Refs, error) {
	return OpenToSpread(ctx, work, input, plan, plan.Shards)
}

// OpenToSpread is Open for an instance that may come to have up to mostShards. Its slots must be numbered for [Shards].
func OpenToSpread(ctx context.Context, work Work, input *arrow.Schema, plan aggregate.Plan, mostShards int) (aggregate.Instance, columns.Refs, error) {
	args, calls, err := resolve(work, input)
	if err != nil {
		return nil, nil, err
	}
	plan.Args = args.Schema()
	plan.Calls = calls
	shards, err := OpenShards(ctx, plan.Shards, func(shard int) (aggregate.Instance, error) {
		plan := plan
		plan.Shard = shard
		return openShard(ctx, work, plan)
	})
	if err != nil {
		return nil, nil, err
	}
	most := mostShards / len(shards) * len(shards)
	if most <= len(shards) || !Spreads(shards[0]) {
		return joinShards(shards), args, nil
	}
	return newSpreading(work, plan, shards, most), args, nil
}

func joinShards(shards []aggregate.Instance) aggregate.Instance {
	if len(shards) == 1 {
		return shards[0]
	}
	return newSharded(shards)
}

// OpenShards opens at least one shard, all at once. If any fails, it closes the others.
func OpenShards[T interface{ Close(context.Context) error }](ctx context.Context, count int, open func(shard int) (T, error)) ([]T, error) {
	shards := make([]T, max(count, 1))
	errs := make([]error, len(shards))
	var opening sync.WaitGroup
	for i := range shards {
		opening.Go(func() {
			errs[i] = panics.Guard(func() (err error) {
				shards[i], err = open(i)
				return err
			})
		})
	}
	opening.Wait()
	err := cmp.Or(errs...)
	if err == nil {
		return shards, nil
	}
	for i, shard := range shards {
		if errs[i] == nil {
			err = errors.Join(err, shard.Close(ctx))
		}
	}
	return nil, err
}

func resolve(work Work, input *arrow.Schema) (args columns.Refs, calls []aggregate.Call, err error) {
	if len(work.Specs) == 0 {
		args, err = columns.FindAll(input, nil)
	}
	type argument struct {
		column int
		name   string
	}
	positions := map[argument]int{}
	named := map[string]bool{}
	for _, spec := range work.Specs {
		if spec.Runtime() == nil {
			return nil, nil, errors.New("an aggregate is the zero Spec; make one with aggregate.Of, a built-in or package bridge")
		}
		refs, err := columns.FindAll(input, spec.Columns())
		if err != nil {
			return nil, nil, fmt.Errorf("the aggregate %q: %w", spec.Name(), err)
		}
		call := aggregate.Call{Name: spec.Name(), Function: spec.Function(), Columns: []int{}}
		for _, ref := range refs {
			arg := argument{ref.Column, ref.Field.Name}
			if _, known := positions[arg]; !known {
				positions[arg] = len(args)
				args = append(args, ref)
			}
			call.Columns = append(call.Columns, positions[arg])
		}
		if named[call.Name] {
			return nil, nil, fmt.Errorf("two aggregates are named %q; give one another name", call.Name)
		}
		named[call.Name] = true
		calls = append(calls, call)
	}
	return args, calls, err
}

func openShard(ctx context.Context, work Work, plan aggregate.Plan) (aggregate.Instance, error) {
	function := work.WindowFunction
	switch {
	case function == nil:
		return openAggregates(ctx, work.Specs, plan)
	case len(work.Specs) == 0, len(work.Specs) == 1 && work.Specs[0].Runtime() == function.Runtime():
		plan.WindowFunction = function.Function()
		return function.Runtime().Open(ctx, plan)
	}
	inner := plan
	inner.Chained = true
	inner.SideOutputs = nil
	inner.Lenient = operator.IsLenient(function.Function())
	first, err := openAggregates(ctx, work.Specs, inner)
	if err != nil {
		return nil, err
	}
	plan.Args = first.Schema()
	plan.Calls = nil
	plan.Sole = false
	plan.WindowFunction = function.Function()
	second, err := function.Runtime().Open(ctx, plan)
	if err != nil {
		return nil, errors.Join(err, first.Close(ctx))
	}
	return &chain{first, second, plan.Tolerant}, nil
}

func openAggregates(ctx context.Context, specs []aggregate.Spec, plan aggregate.Plan) (aggregate.Instance, error) {
	var runtimes []aggregate.Runtime
	for _, spec := range specs {
		if !slices.Contains(runtimes, spec.Runtime()) {
			runtimes = append(runtimes, spec.Runtime())
		}
	}
	mixed := &composite{places: make([]place, len(specs))}
	for _, runtime := range runtimes {
		args := numbering{columns: []int{}, positions: map[int]int{}}
		part := plan
		part.Calls = nil
		readsAbsence := false
		for i, call := range plan.Calls {
			if specs[i].Runtime() != runtime {
				continue
			}
			mixed.places[i] = place{len(mixed.parts), len(part.Calls)}
			call.Columns = args.renumber(call.Columns)
			part.Calls = append(part.Calls, call)
			readsAbsence = readsAbsence || len(call.Columns) > 0 && columns.ReadsAbsence(call.Function)
		}
		part.Args = columns.SelectSchema(plan.Args, args.columns)
		instance, err := runtime.Open(ctx, part)
		if err != nil {
			return nil, errors.Join(err, mixed.Close(ctx))
		}
		mixed.parts = append(mixed.parts, instance)
		mixed.args = append(mixed.args, args.columns)
		mixed.readsAbsence = append(mixed.readsAbsence, readsAbsence)
	}
	if len(mixed.parts) == 1 {
		return mixed.parts[0], nil
	}
	return mixed, nil
}

// A numbering lists the columns that some calls read.
type numbering struct {
	columns   []int
	positions map[int]int
}

// renumber gives each column its position in the list, to which it adds those that are missing.
func (n *numbering) renumber(wanted []int) (positions []int) {
	for _, column := range wanted {
		if _, known := n.positions[column]; !known {
			n.positions[column] = len(n.columns)
			n.columns = append(n.columns, column)
		}
		positions = append(positions, n.positions[column])
	}
	return positions
}

func closeAll(ctx context.Context, all []aggregate.Instance) (err error) {
	for _, instance := range all {
		err = errors.Join(err, instance.Close(ctx))
	}
	return err
}

// awaitAll waits for every result, and returns the failure of the earliest operation.
func awaitAll(ctx context.Context, pending []aggregate.Pending) ([]aggregate.Results, error) {
	results := make([]aggregate.Results, len(pending))
	var first error
	for i, wait := range pending {
		var err error
		results[i], err = wait(ctx)
		if err != nil && (first == nil || position(err) < position(first)) {
			first = err
		}
	}
	return results, first
}

func position(err error) int {
	if failure, ok := errors.AsType[*aggregate.Error](err); ok {
		return failure.Position
	}
	return -1
}

// A Rewrite builds a step from the operations of another, and traces failures back to them.
type Rewrite struct {
	builder aggregate.StepBuilder
	sources []int32
	isTrial bool
}

// NewRewrite starts a step that has the same firings as step.
func NewRewrite(step *aggregate.Step) *Rewrite {
	r := &Rewrite{isTrial: step.IsTrial()}
	for _, firing := range step.Firings() {
		r.builder.AddFiring(firing)
	}
	return r
}

// Append adds an operation that stands for the one at position source.
func (r *Rewrite) Append(source int, op aggregate.Op, slot aggregate.Slot, operand uint32) {
	r.builder.Append(op, slot, operand)
	r.sources = append(r.sources, int32(source))
}

// Apply gives the step to an instance.
func (r *Rewrite) Apply(ctx context.Context, instance aggregate.Instance, args, keys arrow.Record) aggregate.Pending {
	if len(r.sources) == 0 {
		return aggregate.Done(aggregate.Results{}, nil)
	}
	step := r.builder.Build(args, keys)
	if r.isTrial {
		step = step.AsTrial()
	}
	wait := instance.Apply(ctx, step)
	return func(ctx context.Context) (aggregate.Results, error) {
		results, err := wait(ctx)
		TraceFailures(results, err, r.sources)
		return results, err
	}
}
