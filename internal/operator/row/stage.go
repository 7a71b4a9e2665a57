package row

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/fusion"
	"github.com/transom/transom/internal/operator"
)

// A preparation says what a stage does, given its input and its function's values.
type preparation func(operator.Env, operator.Shape, arrow.Field) (use, error)

type functionStage struct {
	operator.Stateless
	env  operator.Env
	spec transform.Spec
	role transform.Role
	use  use
	// chain is the function as it opened. If leader is another stage, that one's chain has absorbed it.
	chain  fusion.Chain
	leader *functionStage
	// fuses is set if the stage may share a pass, and handsOn once a later stage takes part in that.
	fuses, handsOn bool
	// unanswered counts the calls that have started and whose results have not come.
	unanswered atomic.Int64
}

// fusible is function for a stage whose rows leave with no more columns than their value.
func fusible(spec transform.Spec, role transform.Role, prepare preparation) operator.Spec {
	described := function(spec, role, prepare)
	described.WithState = withState(spec, role)
	open := described.Open
	described.Open = func(ctx context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
		stage, err := open(ctx, env, in)
		if err != nil {
			return nil, err
		}
		s := stage.(*functionStage)
		s.fuses = true
		if err := s.follow(ctx); err != nil {
			return nil, errors.Join(err, s.Close(ctx))
		}
		return s, nil
	}
	return described
}

func function(spec transform.Spec, role transform.Role, prepare preparation) operator.Spec {
	open := func(ctx context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
		if spec.Runtime() == nil {
			return nil, fmt.Errorf("the %s function is the zero Spec; make one with engine.Func or package bridge", role)
		}
		args, err := columns.FindAll(in.Schema, spec.Columns())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", spec.Function(), err)
		}
		s := &functionStage{env: env, spec: spec, role: role}
		s.leader = s
		plan := transform.Plan{
			Host: env.Host, Function: spec.Function(), Role: role, Args: args.Schema(), Rejects: env.Reject != nil, Lenient: env.Lenient, Shards: env.Shards(spec.Runtime()),
		}
		if s.chain, err = openChain(ctx, spec.Runtime(), plan, env.MostShards()); err != nil {
			return nil, err
		}
		if s.use, err = prepare(env, in, describeValues(s.chain)); err != nil {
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
	if s.leader != s {
		return nil
	}
	if s.unanswered.Load() == 0 || ctx.Err() != nil {
		return s.chain.Close(ctx)
	}
	patient, cancel := context.WithTimeout(ctx, closePatience)
	defer cancel()
	err := s.chain.Close(patient)
	if patient.Err() == nil {
		return err
	}
	s.env.Host.Logger.Warn(fmt.Sprintf("%s was still busy with rows that the stop has left, so it has ended without a call of close", s.spec.Function()))
	return nil
}

// A functionCall is a message on its way through the stage. wait is nil unless it has rows.
type functionCall struct {
	flow.Message
	args arrow.Record
	wait func(context.Context) (fusion.Pass, error)
}

func (s *functionStage) Run(ctx context.Context, in flow.Input, out operator.Outputs) error {
	if s.leader != s {
		return s.runAsFollower(ctx, in, out)
	}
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

func (s *functionStage) start(ctx context.Context, batch flow.Batch) (call functionCall, err error) {
	call.Batch = batch
	if batch.Len() == 0 {
		return call, nil
	}
	if call.args, err = s.Reads.Get(batch.Record); err != nil {
		return call, batch.Origin.Locate(err)
	}
	s.unanswered.Add(1)
	call.wait = s.chain.Start(ctx, operator.WithAbsent(call.args, batch, s.spec.Function()), batch.Times)
	return call, nil
}

func (s *functionStage) collect(ctx context.Context, call functionCall) (flow.Batch, error) {
	batch := call.Batch
	if call.wait == nil {
		return batch, nil
	}
	pass, err := call.wait(ctx)
	if failure, ok := errors.AsType[*aggregate.Error](err); ok && failure.Position >= 0 {
		failure.Row = batch.Origin.DescribeArgs(call.args, failure.Position)
	}
	if err != nil {
		return batch, err
	}
	s.unanswered.Add(-1)
	locateFatal(ctx, pass, call)
	if !s.handsOn && pass.Fatal() == nil {
		return s.apply(ctx, batch, pass.Outcome(0).Results)
	}
	batch.Carried = fusion.Carried{Pass: pass, Rows: countTo(batch.Len())}
	return s.takeTurn(ctx, batch)
}

// apply uses a function's results, which are those of the batch's rows.
func (s *functionStage) apply(ctx context.Context, batch flow.Batch, results transform.Results) (_ flow.Batch, err error) {
	if len(results.Failures) > 0 {
		batch, results, err = s.dropFailed(ctx, batch, results)
	}
	if err != nil || batch.Len() == 0 {
		return batch, err
	}
	applied, err := s.use.apply(ctx, batch, results)
	return applied, batch.Origin.Locate(err)
}

// dropFailed rejects the rows that the function failed on, and renumbers the results of the rest.
func (s *functionStage) dropFailed(ctx context.Context, batch flow.Batch, results transform.Results) (_ flow.Batch, _ transform.Results, err error) {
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
	batch, err = dropCarried(ctx, s.env, batch, faults)
	return batch, results, err
}
