package instances

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
)

// A composite gives each step to the instances of several runtimes, and puts their results side by side.
type composite struct {
	parts []aggregate.Instance
	// args lists the argument columns that each part reads.
	args [][]int
	// readsAbsence flags the parts that are also told which fields the rows lack.
	readsAbsence []bool
	// places says where each call's result is.
	places []place
}

type place struct{ part, column int }

func (c *composite) Schema() *arrow.Schema {
	fields := make([]arrow.Field, len(c.places))
	for i, at := range c.places {
		fields[i] = c.parts[at.part].Schema().Field(at.column)
	}
	return arrow.NewSchema(fields, nil)
}

func (*composite) SideSchema(string) *arrow.Schema   { return nil }
func (c *composite) Close(ctx context.Context) error { return closeAll(ctx, c.parts) }

func (c *composite) OrderFree() bool {
	return !slices.ContainsFunc(c.parts, func(part aggregate.Instance) bool { return !part.OrderFree() })
}

func (c *composite) Apply(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	pending := make([]aggregate.Pending, len(c.parts))
	_, absent := columns.CutAbsent(step.Args())
	for i, part := range c.parts {
		args := columns.Select(step.Args(), c.args[i])
		if c.readsAbsence[i] {
			args = columns.NoteAbsent(args, absent)
		}
		pending[i] = part.Apply(ctx, step.WithArgs(args))
	}
	return func(ctx context.Context) (aggregate.Results, error) {
		results, err := awaitAll(ctx, pending)
		if err == nil {
			err = keepCommonFirings(results)
		}
		whole := aggregate.Results{Failures: joinFailures(results...)}
		if err != nil || len(results[0].Main.Firings) == 0 {
			return whole, err
		}
		names := make([]string, len(c.places))
		arrays := make([]arrow.Array, len(c.places))
		for i, at := range c.places {
			record := results[at.part].Main.Record
			names[i] = record.ColumnName(at.column)
			arrays[i] = columns.Backed(record, at.column)
		}
		firings := results[0].Main.Firings
		whole.Main = aggregate.Rows{Record: columns.Record(names, arrays, len(firings)), Firings: firings}
		return whole, nil
	}
}

func (c *composite) Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	whole := aggregate.Snapshot{Accumulators: map[string][][]byte{}}
	for _, part := range c.parts {
		snapshot, err := part.Snapshot(ctx, slots)
		if err != nil {
			return aggregate.Snapshot{}, err
		}
		maps.Copy(whole.Accumulators, snapshot.Accumulators)
	}
	return whole, nil
}

func (c *composite) Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	for _, part := range c.parts {
		if err := part.Restore(ctx, slots, snapshot); err != nil {
			return err
		}
	}
	return nil
}
