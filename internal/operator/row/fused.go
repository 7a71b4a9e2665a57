package row

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/fusion"
	"github.com/transom/transom/internal/operator"
)

// follow has the function join the pass of the one before it, if it can.
func (s *functionStage) follow(ctx context.Context) error {
	before, isFunction := s.env.Feeder.(*functionStage)
	if !isFunction || !before.fuses || s.spec.Columns() != nil {
		return nil
	}
	absorbed, err := before.leader.chain.Absorb(ctx, s.chain)
	if absorbed {
		s.leader = before.leader
		before.handsOn = true
	}
	return err
}

// Lend implements fusion.Lender.
func (s *functionStage) Lend(readers []any) bool {
	s.handsOn = s.fuses && s.leader.chain.Lend(readers)
	return s.handsOn
}

func (s *functionStage) runAsFollower(ctx context.Context, in flow.Input, out operator.Outputs) error {
	return in.Each(ctx, func(batch flow.Batch) (err error) {
		if batch.Len() > 0 {
			batch, err = s.takeTurn(ctx, batch)
		}
		if err != nil {
			return err
		}
		return out[operator.Main].Send(ctx, batch)
	}, out.Signals(ctx))
}

// locateFatal says which row a pass has failed on. The failure waits for its function's stage, since an earlier one may fail first.
func locateFatal(ctx context.Context, pass fusion.Pass, call functionCall) {
	switch fatal := pass.Fatal(); {
	case fatal == nil || fatal.Err.Position < 0:
	case fatal.Function == 0:
		fatal.Err.Row = call.Batch.Origin.DescribeArgs(call.args, fatal.Row)
	default:
		value, _ := pass.Show(ctx, fatal.Function, []uint32{uint32(fatal.Err.Position)}) // The place alone will do.
		fatal.Err.Row = call.Batch.Origin.DescribeValue(value, fatal.Row)
	}
}

// takeTurn applies the stage's share of the pass that a batch carries.
func (s *functionStage) takeTurn(ctx context.Context, batch flow.Batch) (flow.Batch, error) {
	carried := batch.Carried
	if fatal := carried.Pass.Fatal(); fatal != nil && fatal.Function == carried.Function {
		return batch, fatal.Err
	}
	outcome := carried.Pass.Outcome(carried.Function)
	results, err := pick(outcome, carried.Rows)
	if err == nil {
		batch, err = s.apply(ctx, batch, results)
	}
	if err != nil || batch.Len() == 0 {
		return batch, err
	}
	batch.Carried.Function++
	batch.Carried.Rows = renumber(batch.Carried.Rows, outcome.Starts)
	if s.handsOn {
		return batch, nil
	}
	return unload(batch)
}

// pick returns the results of some rows, which are in order, as if the function had got no others.
func pick(outcome fusion.Outcome, rows []uint32) (picked transform.Results, err error) {
	for _, failure := range outcome.Failures {
		if at, found := slices.BinarySearch(rows, uint32(failure.Position)); found {
			own := *failure
			own.Position = at
			picked.Failures = append(picked.Failures, &own)
		}
	}
	values := rows
	if outcome.Parents != nil {
		values = nil
		picked.Parents = []uint32{}
		for at, row := range rows {
			for value := outcome.Starts[row]; value < outcome.Starts[row+1]; value++ {
				values = append(values, value)
				picked.Parents = append(picked.Parents, uint32(at))
			}
		}
	}
	picked.Values, err = columns.Take(outcome.Values, values)
	return picked, err
}

// renumber gives rows their numbers for the next function. Those of a flat map share their parent's until then.
func renumber(rows, starts []uint32) []uint32 {
	if starts == nil {
		return rows
	}
	next := make([]uint32, len(rows))
	for i, row := range rows {
		next[i] = starts[row]
		if i > 0 && row == rows[i-1] {
			next[i] = next[i-1] + 1
		}
	}
	return next
}

// unload ends a pass: the batch gets its values as cells.
func unload(batch flow.Batch) (flow.Batch, error) {
	carried := batch.Carried
	batch.Carried = fusion.Carried{}
	if carried.Pass.Cells() == nil {
		return batch, nil
	}
	cells, err := columns.Take(carried.Pass.Cells(), carried.Rows)
	if err != nil {
		return batch, err
	}
	batch.Record = columns.Spread(cells)
	return batch, nil
}

// dropCarried is dropFaulty for rows whose values may be in a pass, from which it fetches those that it rejects.
func dropCarried(ctx context.Context, env operator.Env, batch flow.Batch, faults []*columns.RowError) (flow.Batch, error) {
	carried := batch.Carried
	if len(faults) == 0 || carried.Function == 0 || env.Reject == nil {
		return dropFaulty(env, batch, faults)
	}
	wanted := make([]uint32, len(faults))
	places := slices.Repeat([]uint32{uint32(len(faults))}, batch.Len())
	for i, fault := range faults {
		wanted[i] = carried.Rows[fault.Row]
		places[fault.Row] = uint32(i)
	}
	values, err := carried.Pass.Show(ctx, carried.Function, wanted)
	if err == nil {
		values, err = columns.Concatenate([]arrow.Array{values, columns.Nulls(dynamic.Type, 1)})
	}
	if err == nil {
		values, err = columns.Take(values, places)
	}
	if err != nil {
		return batch, err
	}
	batch.Record = columns.Spread(values)
	return dropFaulty(env, batch, faults)
}

func countTo(count int) []uint32 {
	numbers := make([]uint32, count)
	for i := range numbers {
		numbers[i] = uint32(i)
	}
	return numbers
}
