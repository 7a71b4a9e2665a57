package row

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/internal/operator"
)

// Map replaces each row with a function's value.
func Map(spec transform.Spec) operator.Spec {
	return function(spec, transform.Map, func(_ operator.Env, in operator.Shape, values arrow.Field) (use, error) {
		in.Schema = columns.SpreadField(values)
		in.TimeColumn = ""
		return use{in, 0, func(batch flow.Batch, results transform.Results) (flow.Batch, error) {
			batch.Record = columns.Spread(results.Values)
			batch.Absent = nil
			return batch, nil
		}}, nil
	})
}

// FlatMap replaces each row with any number of values.
func FlatMap(spec transform.Spec) operator.Spec {
	return function(spec, transform.FlatMap, func(env operator.Env, in operator.Shape, values arrow.Field) (use, error) {
		in.Schema = columns.SpreadField(values)
		in.TimeColumn = ""
		return use{in, 0, func(batch flow.Batch, results transform.Results) (flow.Batch, error) {
			fruitful := 0
			for i, parent := range results.Parents {
				if i == 0 || parent != results.Parents[i-1] {
					fruitful++
				}
			}
			env.Fates.Filtered.Add(int64(batch.Len() - fruitful))
			env.Fates.Added.Add(int64(len(results.Parents) - fruitful))
			return batch.Replace(columns.Spread(results.Values), results.Parents)
		}}, nil
	})
}

// Filter keeps the rows for which a function is true.
func Filter(spec transform.Spec) operator.Spec {
	return function(spec, transform.Filter, func(env operator.Env, in operator.Shape, _ arrow.Field) (use, error) {
		return use{in, in.Schema.NumFields(), func(batch flow.Batch, results transform.Results) (flow.Batch, error) {
			var kept []uint32
			for row, verdicts := 0, results.Values.(*array.Boolean); row < batch.Len(); row++ {
				if verdicts.IsValid(row) && verdicts.Value(row) {
					kept = append(kept, uint32(row))
				}
			}
			env.Fates.Filtered.Add(int64(batch.Len() - len(kept)))
			return batch.Take(kept)
		}}, nil
	})
}

// Derive adds a function's value as a last column.
func Derive(name string, spec transform.Spec) operator.Spec {
	return function(spec, transform.Map, func(_ operator.Env, in operator.Shape, values arrow.Field) (_ use, err error) {
		passes := in.Schema.NumFields()
		in.Schema, err = operator.NewSchema(in.Schema.Fields(), []arrow.Field{named(name, values)})
		return use{in, passes, func(batch flow.Batch, results transform.Results) (flow.Batch, error) {
			batch.Record = operator.Extend(batch.Record, in.Schema, results.Values)
			return batch, nil
		}}, err
	})
}

// KeyByFunc makes a function's value the stream's key: the column "key", or a struct's fields.
func KeyByFunc(spec transform.Spec) operator.Spec {
	return function(spec, transform.Key, func(_ operator.Env, in operator.Shape, values arrow.Field) (use, error) {
		in.Keys = columns.SpreadField(values)
		if values.Type.ID() != arrow.STRUCT {
			in.Keys = arrow.NewSchema([]arrow.Field{named("key", values)}, nil)
		}
		return use{in, in.Schema.NumFields(), func(batch flow.Batch, results transform.Results) (flow.Batch, error) {
			batch.Keys = columns.Record(columns.Names(in.Keys), columns.Spread(results.Values).Columns(), batch.Len())
			return batch, nil
		}}, nil
	})
}

// describeValues gives a function's values the marks that it knows of.
func describeValues(function transform.Instance) arrow.Field {
	if marked, ok := function.(interface{ Field() arrow.Field }); ok {
		return marked.Field()
	}
	return columns.Field(columns.Value, function.Type())
}

func named(name string, field arrow.Field) arrow.Field {
	field.Name = name
	return field
}

// A use is what a stage does with a function's results.
type use struct {
	out    operator.Shape
	passes int
	apply  func(flow.Batch, transform.Results) (flow.Batch, error)
}

type functionStage struct {
	operator.Stateless
	env    operator.Env
	spec   transform.Spec
	role   transform.Role
	use    use
	shards []transform.Instance
	turn   int
	// unanswered counts the calls that have started and whose results have not come.
	unanswered atomic.Int64
}

func function(spec transform.Spec, role transform.Role, prepare func(operator.Env, operator.Shape, arrow.Field) (use, error)) operator.Spec {
	open := func(ctx context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
		if spec.Runtime() == nil {
			return nil, fmt.Errorf("the %s function is the zero Spec; make one with engine.Func or package bridge", role)
		}
		args, err := columns.FindAll(in.Schema, spec.Columns())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", spec.Function(), err)
		}
		s := &functionStage{env: env, spec: spec, role: role}
		count := env.Shards(spec.Runtime())
		if s.shards, err = instances.OpenShards(ctx, count, func(shard int) (transform.Instance, error) {
			return spec.Runtime().Open(ctx, transform.Plan{
				Host: env.Host, Function: spec.Function(), Role: role, Args: args.Schema(), Rejects: env.Reject != nil, Lenient: env.Lenient, Shard: shard, Shards: count,
			})
		}); err != nil {
			return nil, err
		}
		for _, shard := range s.shards {
			if backer, ok := shard.(interface{ BackValues() }); ok {
				backer.BackValues()
			}
		}
		if s.use, err = prepare(env, in, describeValues(s.shards[0])); err != nil {
			return nil, errors.Join(err, s.Close(ctx))
		}
		s.Stateless = operator.Stateless{Out: s.use.out, Reads: args, Passes: s.use.passes}
		return s, nil
	}
	return operator.Spec{
		Name: role.String() + " function", Detail: operator.FunctionName(spec.Function()), Stateless: true, Functions: []any{spec.Function()}, Open: open,
		KeepsColumns: role != transform.Map && role != transform.FlatMap, SetsKey: role == transform.Key, Multiplies: role == transform.FlatMap,
	}
}

// closePatience is how long a function may go on with rows that a stop has left, before it ends unclosed.
const closePatience = 2 * time.Second

func (s *functionStage) Close(ctx context.Context) error {
	if s.unanswered.Load() == 0 || ctx.Err() != nil {
		return s.closeShards(ctx)
	}
	patient, cancel := context.WithTimeout(ctx, closePatience)
	defer cancel()
	err := s.closeShards(patient)
	if patient.Err() == nil {
		return err
	}
	s.env.Host.Logger.Warn(fmt.Sprintf("%s was still busy with rows that the stop has left, so it has ended without a call of close", s.spec.Function()))
	return nil
}

func (s *functionStage) closeShards(ctx context.Context) (err error) {
	for _, shard := range s.shards {
		err = errors.Join(err, shard.Close(ctx))
	}
	return err
}

// A functionCall is a message on its way through the stage. wait is nil unless it has rows.
type functionCall struct {
	flow.Message
	args arrow.Record
	wait transform.Pending
}

func (s *functionStage) Run(ctx context.Context, in flow.Input, out operator.Outputs) error {
	start := func(ctx context.Context, handOn func(functionCall) error) error {
		return in.Each(ctx, func(batch flow.Batch) error {
			call, err := s.start(ctx, batch)
			if err != nil {
				return err
			}
			return handOn(call)
		}, func(signal flow.Signal) error {
			return handOn(functionCall{Message: flow.Message{Signal: signal}})
		})
	}
	return flow.Overlap(ctx, start, func(ctx context.Context, call functionCall) error {
		if call.Signal != nil {
			return out.Signal(ctx, call.Signal)
		}
		batch, err := s.collect(ctx, call)
		if err != nil {
			return err
		}
		return out[operator.Main].Send(ctx, batch)
	})
}

// start gives a batch's rows to the shard whose turn it is.
func (s *functionStage) start(ctx context.Context, batch flow.Batch) (call functionCall, err error) {
	call.Batch = batch
	if batch.Len() == 0 {
		return call, nil
	}
	if call.args, err = s.Reads.Get(batch.Record); err != nil {
		return call, batch.Origin.Locate(err)
	}
	s.unanswered.Add(1)
	call.wait = s.shards[s.turn].Apply(ctx, operator.WithAbsent(call.args, batch, s.spec.Function()), batch.Times)
	s.turn = (s.turn + 1) % len(s.shards)
	return call, nil
}

func (s *functionStage) collect(ctx context.Context, call functionCall) (flow.Batch, error) {
	batch := call.Batch
	if call.wait == nil {
		return batch, nil
	}
	results, err := call.wait(ctx)
	if err == nil {
		s.unanswered.Add(-1)
	}
	if failure, ok := errors.AsType[*aggregate.Error](err); ok && failure.Position >= 0 {
		failure.Row = batch.Origin.DescribeArgs(call.args, failure.Position)
	}
	if err == nil && len(results.Failures) > 0 {
		batch, results, err = s.dropFailed(batch, results)
	}
	if err != nil || batch.Len() == 0 {
		return batch, err
	}
	applied, err := s.use.apply(batch, results)
	return applied, batch.Origin.Locate(err)
}

// dropFailed rejects the rows that the function failed on, and renumbers the results of the rest.
func (s *functionStage) dropFailed(batch flow.Batch, results transform.Results) (_ flow.Batch, _ transform.Results, err error) {
	var faults []*columns.RowError
	var kept []uint32
	renumbered := make([]uint32, batch.Len())
	for row := range renumbered {
		if len(faults) < len(results.Failures) && results.Failures[len(faults)].Position == row {
			failure := results.Failures[len(faults)]
			failure.Traceback = ""
			faults = append(faults, &columns.RowError{Row: row, Err: failure})
		} else {
			renumbered[row] = uint32(len(kept))
			kept = append(kept, uint32(row))
		}
	}
	if results.Parents != nil {
		results.Parents = columns.Gather(renumbered, results.Parents)
	} else if results.Values, err = columns.Take(results.Values, kept); err != nil {
		return batch, results, err
	}
	batch, err = dropFaulty(s.env, batch, faults)
	return batch, results, err
}
