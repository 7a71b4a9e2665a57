package instances

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/panics"
)

// A sharded instance spreads slots over copies of one instance: slot s is slot s / n of shard s % n.
// Results come back in the order of their firings, so the number of shards never shows.
type sharded struct {
	aggregate.Instance // the first shard, which describes them all
	Keepers[aggregate.Instance]
}

func newSharded(shards []aggregate.Instance) *sharded {
	return &sharded{shards[0], NewKeepers(shards)}
}

func (s *sharded) Close(ctx context.Context) error { return closeAll(ctx, s.shards) }

func (s *sharded) Apply(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	n := aggregate.Slot(len(s.shards))
	parts := make([]*Rewrite, n)
	for i := range parts {
		parts[i] = NewRewrite(step)
	}
	for run := range step.Runs() {
		for i, slot := range run.Slots {
			operand := run.Operands[i]
			divisor := s.divisors[slot%n]
			if run.Op == aggregate.OpMerge || run.Op == aggregate.OpMergeCopy {
				operand /= divisor
			}
			parts[slot%n].Append(run.First+i, run.Op, slot/divisor, operand)
		}
	}
	for _, record := range []arrow.Record{step.Args(), step.Keys()} {
		if record != nil {
			columns.CountNulls(record)
		}
	}
	pending := make([]aggregate.Pending, n)
	var starting sync.WaitGroup
	for i, part := range parts {
		starting.Go(func() {
			if err := panics.Guard(func() error {
				pending[i] = part.Apply(ctx, s.shards[i], step.Args(), step.Keys())
				return nil
			}); err != nil {
				pending[i] = aggregate.Done(aggregate.Results{}, err)
			}
		})
	}
	starting.Wait()
	return func(ctx context.Context) (aggregate.Results, error) {
		results, err := awaitAll(ctx, pending)
		if err != nil {
			return aggregate.Results{}, err
		}
		return InterleaveResults(results)
	}
}

// InterleaveResults joins those of several parts of one step.
func InterleaveResults(results []aggregate.Results) (whole aggregate.Results, err error) {
	var main []aggregate.Rows
	sides := map[string][]aggregate.Rows{}
	for _, result := range results {
		main = append(main, result.Main)
		for name, rows := range result.Side {
			sides[name] = append(sides[name], rows)
		}
	}
	whole.Failures = joinFailures(results...)
	whole.Main, err = Interleave(main)
	whole.Side = map[string]aggregate.Rows{}
	for name, parts := range sides {
		if err == nil {
			whole.Side[name], err = Interleave(parts)
		}
	}
	return whole, err
}

// Interleave puts the rows of several instances in the order of their firings.
func Interleave(parts []aggregate.Rows) (aggregate.Rows, error) {
	var firings, order []uint32
	var records []arrow.Record
	for _, part := range parts {
		if len(part.Firings) > 0 {
			firings = append(firings, part.Firings...)
			records = append(records, part.Record)
		}
	}
	if records == nil {
		return aggregate.Rows{}, nil
	}
	for row := range firings {
		order = append(order, uint32(row))
	}
	slices.SortFunc(order, func(a, b uint32) int { return cmp.Or(cmp.Compare(firings[a], firings[b]), cmp.Compare(a, b)) })
	agreeOnMisfits(records)
	record, err := columns.ConcatenateRecords(records)
	if err == nil {
		record, err = columns.TakeRecord(record, order)
	}
	return aggregate.Rows{Record: record, Firings: columns.Gather(firings, order)}, err
}

func (s *sharded) Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	return s.Keepers.Snapshot(ctx, slots)
}

func (s *sharded) Restore(ctx context.Context, slots []aggregate.Slot, whole aggregate.Snapshot) error {
	return s.Keepers.Restore(ctx, slots, whole)
}
