package windowing

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/stats"
	"github.com/transom/transom/window"
)

// Repeated rows are sent on once they take mostRepeatedBytes. Each has boundsBytes besides its own.
const (
	mostRepeatedBytes = 4 << 20
	boundsBytes       = 64
)

// Assign repeats each row for each of its windows, with the window's bounds and, under the name
// timeColumn, its last millisecond as new columns.
func Assign(assigner window.Assigner, timeColumn string) operator.Spec {
	open := func(_ context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
		if err := CheckOverlap(assigner, env.Limits); err != nil {
			return nil, err
		}
		s := &assignStage{assigner: assigner, fates: env.Fates}
		s.Out = in
		s.Passes = in.Schema.NumFields()
		fields := in.Schema.Fields()
		for _, name := range []string{StartColumn, EndColumn, timeColumn} {
			fields = append(fields, columns.Field(name, columns.Timestamp))
		}
		var err error
		s.Out.Schema, err = operator.NewSchema(fields)
		return s, err
	}
	// It may give several batches for one. That is safe, since it needs times and so follows the merging of the splits.
	return operator.Spec{Name: "assign " + Describe(assigner), Stateless: true, IsRule: true, Open: open}
}

type assignStage struct {
	operator.Stateless
	assigner window.Assigner
	fates    *stats.Fates
}

// repeats are rows of a batch, each with one of its windows.
type repeats struct {
	parents             []uint32
	starts, ends, lasts []int64
	bytes               int
}

func (s *assignStage) Run(ctx context.Context, in flow.Input, out operator.Outputs) error {
	return in.Each(ctx, func(batch flow.Batch) error {
		if batch.Len() == 0 {
			return out[operator.Main].Send(ctx, batch)
		}
		return s.repeat(ctx, batch, out[operator.Main])
	}, out.Signals(ctx))
}

func (s *assignStage) repeat(ctx context.Context, batch flow.Batch, out flow.Output) error {
	var r repeats
	var windows []window.Window
	for row, time := range batch.Times {
		windows = s.assigner.Assign(windows[:0], time)
		bytes := boundsBytes
		if len(windows) == 0 {
			s.fates.Filtered.Add(1)
		} else if len(windows) > 1 {
			s.fates.Added.Add(int64(len(windows) - 1))
			bytes += keyed.RecordBytes(batch.Record, row, row+1)
		}
		for _, w := range slices.Backward(windows) {
			r.parents = append(r.parents, uint32(row))
			r.starts = append(r.starts, w.Start)
			r.ends = append(r.ends, w.End)
			r.lasts = append(r.lasts, w.Last())
			r.bytes += bytes
			if r.bytes < mostRepeatedBytes {
				continue
			}
			if err := s.send(ctx, cutBefore(&batch, row), r, out); err != nil {
				return err
			}
			r = repeats{}
		}
	}
	return s.send(ctx, batch, r, out)
}

// cutBefore returns a batch's rows with only the marks that precede one of them, which the batch loses.
func cutBefore(batch *flow.Batch, row int) flow.Batch {
	passed := 0
	for passed < len(batch.Marks) && batch.Marks[passed].Row <= row {
		passed++
	}
	part := flow.Batch{Record: batch.Record, Keys: batch.Keys, Times: batch.Times, Origin: batch.Origin, Changes: batch.Changes, Marks: batch.Marks[:passed]}
	batch.Marks = batch.Marks[passed:]
	return part
}

func (s *assignStage) send(ctx context.Context, from flow.Batch, r repeats, out flow.Output) error {
	batch, err := from.Take(r.parents)
	if err != nil {
		return err
	}
	if rows := len(r.parents); rows > 0 {
		bounds := []arrow.Array{columns.Times(r.starts), columns.Times(r.ends), columns.Times(r.lasts)}
		batch.Record = operator.Extend(batch.Record, s.Out.Schema, bounds...)
	}
	return out.Send(ctx, batch)
}
