package scriptplan

import (
	"fmt"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/row"
)

// time gives rows the times of a function or a column, or leaves them those that they have.
func (b Builder) time(step Step) (spec operator.Spec) {
	times := row.Time{Unit: time.Millisecond}
	switch {
	case step.Function != nil:
		spec = times.Function(b.rowFunction(step))
	case step.Column != "":
		spec = times.Column(step.Column)
	default:
		spec = passing("watermarks", stampIfUntimed)
	}
	spec.Policy = nil
	if marks := step.Watermarks; marks != nil {
		spec.Policy = &watermark.Policy{Bound: marks.Bound, Idle: duration(marks.Idle), Patience: duration(marks.Patience), AtEnd: marks.AtEnd, FindsSplits: true}
	}
	return spec
}

// stampIfUntimed gives rows the time 0, so that the end of their input is a watermark.
func stampIfUntimed(stage *operator.Stateless) {
	if stage.Out.Timed {
		return
	}
	stage.Out.Timed = true
	stage.Apply = func(batch flow.Batch) (flow.Batch, error) {
		batch.Times = make([]int64, batch.Len())
		return batch, nil
	}
}

// passing returns an operator that leaves the columns as they are, and does what adjust adds.
func passing(name string, adjust func(*operator.Stateless)) operator.Spec {
	spec := operator.Local(name, func(_ operator.Env, in operator.Shape) (*operator.Stateless, error) {
		stage := &operator.Stateless{Out: in, Passes: in.Schema.NumFields(), Apply: func(batch flow.Batch) (flow.Batch, error) { return batch, nil }}
		adjust(stage)
		return stage, nil
	})
	spec.KeepsColumns = true
	return spec
}

// notNone checks the results of a function that is declared to give text. A sink would take a null for a tombstone.
func notNone(place string) operator.Spec {
	return passing("check for None", func(stage *operator.Stateless) {
		stage.Apply = func(batch flow.Batch) (flow.Batch, error) {
			if batch.Record.Column(0).NullN() > 0 {
				return batch, fmt.Errorf("%s: None does not fit the declared type String; filter it out, or correct the type", place)
			}
			return batch, nil
		}
	})
}

// lastColumn keeps the result of a window or a side output, as the stream's value.
func lastColumn() operator.Spec {
	return operator.Local("result", func(_ operator.Env, in operator.Shape) (*operator.Stateless, error) {
		last := in.Schema.NumFields() - 1
		field := in.Schema.Field(last)
		reads := columns.Refs{{Column: last, Field: field}}
		field.Name = columns.Value
		in.Schema = arrow.NewSchema([]arrow.Field{field}, nil)
		return &operator.Stateless{Out: in, Reads: reads, Apply: func(batch flow.Batch) (flow.Batch, error) {
			batch.Record = columns.Record([]string{columns.Value}, []arrow.Array{batch.Record.Column(last)}, batch.Len())
			return batch, nil
		}}, nil
	})
}
