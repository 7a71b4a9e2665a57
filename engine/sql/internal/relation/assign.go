package relation

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/graph"
	"github.com/transom/transom/internal/stage"
	"github.com/transom/transom/window"
)

// TimeColumn is the last millisecond of a row's window.
const TimeColumn = "window_time"

// Assign repeats each row for each of its windows, with the window's bounds and time as new columns.
func Assign(assigner window.Assigner) graph.Operator {
	names := []string{stage.StartColumn, stage.EndColumn, TimeColumn}
	return stage.Local("assign "+stage.Describe(assigner), func(env graph.Env, in graph.Shape) (_ *stage.Stateless, err error) {
		if err := stage.CheckOverlap(assigner, env.Limits); err != nil {
			return nil, err
		}
		s, fields := unchanged(in), in.Schema.Fields()
		for _, name := range names {
			fields = append(fields, columns.Field(name, columns.Timestamp))
		}
		s.Out.Schema, err = stage.NewSchema(fields)
		s.Apply = func(batch flow.Batch) (flow.Batch, error) {
			var parents []uint32
			var starts, ends, lasts []int64
			for row, time := range batch.Times {
				windows := assigner.Assign(nil, time)
				for _, w := range slices.Backward(windows) {
					parents, starts, ends, lasts = append(parents, uint32(row)), append(starts, w.Start), append(ends, w.End), append(lasts, w.Last())
				}
				if env.Fates.Added.Add(int64(max(0, len(windows)-1))); windows == nil {
					env.Fates.Filtered.Add(1)
				}
			}
			batch, err := batch.Take(parents)
			if err == nil && parents != nil {
				bounds := []arrow.Array{columns.Times(starts), columns.Times(ends), columns.Times(lasts)}
				batch.Record = columns.Join(len(parents), batch.Record, columns.Record(names, bounds, len(parents)))
			}
			return batch, err
		}
		return s, err
	})
}
