package process

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/jsoncell"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/windowing"
	"github.com/transom/transom/internal/processing"
)

// ownOrigin stands for the place of any row that a process function has made, since a timer's has none.
var ownOrigin = flow.Origin{Unit: "a process function's result"}

// deliver sends a round's results, with the watermarks among them.
func (s *stage) deliver(ctx context.Context, r *round, results []processing.Results) error {
	q := s.sequenceOf(r, results)
	rejected, err := s.rejections(r, q, results)
	if err != nil {
		return err
	}
	batches := map[string]flow.Batch{}
	for port := range s.Out {
		values, err := valuesAt(port, q, results)
		if err != nil {
			return err
		}
		if batches[port], err = s.batchOf(r, q, values); err != nil {
			return err
		}
		if s.Role != processing.Process { // It has no other port.
			s.Env.Fates.CountParents(r.batch.Len()-len(rejected), values.Firings)
		}
	}
	if s.Role == processing.Process {
		rows := slices.DeleteFunc(slices.Clone(rejected), func(r flow.Rejection) bool { return !r.Loss.IsOfInputRow })
		s.Env.Fates.Used.Add(int64(r.batch.Len() - len(rows)))
	}
	if err := s.settle(r, results); err != nil {
		return err
	}
	for port, batch := range batches {
		if err := s.Send(ctx, port, batch); err != nil {
			return err
		}
	}
	return s.Out.Reject(ctx, rejected)
}

// valuesAt returns what all shards have for one port, with the places of their calls.
func valuesAt(port string, q sequence, results []processing.Results) (aggregate.Rows, error) {
	parts := make([]aggregate.Rows, len(results))
	for shard, result := range results {
		parts[shard] = result.Main
		if name, isSide := strings.CutPrefix(port, windowing.SidePort); isSide {
			parts[shard] = result.Side[name]
		}
		parts[shard].Firings = columns.Gather(q.places[shard], parts[shard].Firings)
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return instances.Interleave(parts)
}

func (s *stage) batchOf(r *round, q sequence, values aggregate.Rows) (flow.Batch, error) {
	count := len(values.Firings)
	switch {
	case s.Role == processing.Filter:
		return r.batch.Take(values.Firings)
	case s.Role != processing.Process && count > 0: // With no timers, each call is a row.
		return r.batch.Replace(columns.Spread(columns.Backed(values.Record, 0)), values.Firings)
	}
	batch := flow.Batch{Origin: ownOrigin}
	if s.isTimed && !r.isLast && r.whole.Portion == nil {
		batch.Marks = flow.MoveMarks(q.marks, values.Firings)
	}
	if count == 0 {
		return batch, nil
	}
	calls := columns.Gather(q.calls, values.Firings)
	if !s.HasNoKey {
		batch.Keys = s.keysOf(calls...)
	}
	if s.isTimed {
		batch.Times = make([]int64, count)
		for i, c := range calls {
			batch.Times[i] = c.time
		}
	}
	column := columns.Backed(values.Record, 0)
	if s.AsResults {
		batch.Record = columns.Join(count, batch.Keys, columns.Record([]string{resultColumn}, []arrow.Array{column}, count))
	} else {
		batch.Record = columns.Spread(column)
	}
	return batch, nil
}

func (s *stage) keysOf(calls ...call) arrow.Record {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	ids := make([]keyed.ID, len(calls))
	for i, c := range calls {
		ids[i] = s.store.Owner(c.slot)
	}
	return s.store.Record(ids...)
}

type failure struct {
	*aggregate.Error
	place   uint32
	isFatal bool
}

// rejections returns the calls that failed, in order, or the first failure that ends the run.
func (s *stage) rejections(r *round, q sequence, results []processing.Results) (rejected []flow.Rejection, err error) {
	var failures []failure
	for shard, result := range results {
		for i, failed := range result.Failures {
			failures = append(failures, failure{failed, q.places[shard][failed.Position], result.IsCutShort && i == len(result.Failures)-1})
		}
	}
	slices.SortFunc(failures, func(a, b failure) int { return int(a.place) - int(b.place) })
	for _, failed := range failures {
		c := q.calls[failed.place]
		key := s.keysOf(c)
		failed.Key = columns.Describe(key, 0)
		if failed.isFatal {
			return nil, locate(failed.Error, r, c.row)
		}
		rejection := flow.Rejection{Reason: failed.Error.Error()}
		if c.row != noRow {
			rejection = r.batch.Reject(int(c.row), failed.Error).Rejected[0]
		}
		if s.Role == processing.Process {
			text := jsoncell.Object(key.Schema().Fields(), key.Columns())(nil, 0)
			rejection.Loss = &flow.Loss{Key: string(text), IsOfInputRow: c.row != noRow}
		}
		rejected = append(rejected, rejection)
	}
	return rejected, nil
}

// locate fills in the row of a failure, if it has one.
func locate(failed *aggregate.Error, r *round, row int32) *aggregate.Error {
	failed.Position = -1
	if row == noRow {
		return failed
	}
	origin := r.batch.Origin
	failed.Row = origin.DescribeArgs(r.whole.Args, int(row))
	origin.FillSource(failed, int(row))
	return failed
}

// locateCrash fills in the row of a call that ends every worker. It returns any other error, or nil, as it is.
func (s *stage) locateCrash(err error, r *round, shard int) error {
	failed, isCall := errors.AsType[*aggregate.Error](err)
	rows := r.parts[shard].Rows
	if !isCall || failed.Position < 0 || failed.Position >= len(rows) {
		return err
	}
	row := rows[failed.Position]
	failed.Key = columns.Describe(r.batch.Keys, int(row))
	return locate(failed, r, int32(row))
}

// Derive gives the keys their origins among the results.
func (s *stage) Derive(in operator.Lineage, out *operator.Lineage) {
	if s.AsResults {
		copy(out.Origins, in.KeyOrigins)
	}
}
