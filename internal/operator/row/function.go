package row

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
)

// Map replaces each row with a function's value.
func Map(spec transform.Spec) operator.Spec {
	return fusible(spec, transform.Map, func(_ operator.Env, in operator.Shape, values arrow.Field) (use, error) {
		in.Schema = columns.SpreadField(values)
		in.TimeColumn = ""
		return use{in, 0, func(_ context.Context, batch flow.Batch, results transform.Results) (flow.Batch, error) {
			batch.Record = columns.Spread(results.Values)
			batch.Absent = nil
			return batch, nil
		}}, nil
	})
}

// FlatMap replaces each row with any number of values.
func FlatMap(spec transform.Spec) operator.Spec {
	return fusible(spec, transform.FlatMap, func(env operator.Env, in operator.Shape, values arrow.Field) (use, error) {
		in.Schema = columns.SpreadField(values)
		in.TimeColumn = ""
		return use{in, 0, func(_ context.Context, batch flow.Batch, results transform.Results) (flow.Batch, error) {
			env.Fates.CountParents(batch.Len(), results.Parents)
			return batch.Replace(columns.Spread(results.Values), results.Parents)
		}}, nil
	})
}

// Filter keeps the rows for which a function is true.
func Filter(spec transform.Spec) operator.Spec {
	return fusible(spec, transform.Filter, func(env operator.Env, in operator.Shape, _ arrow.Field) (use, error) {
		return use{in, in.Schema.NumFields(), func(_ context.Context, batch flow.Batch, results transform.Results) (flow.Batch, error) {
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
		return use{in, passes, func(_ context.Context, batch flow.Batch, results transform.Results) (flow.Batch, error) {
			batch.Record = operator.Extend(batch.Record, in.Schema, results.Values)
			return batch, nil
		}}, err
	})
}

// KeyByFunc makes a function's value the stream's key: the column "key", or a struct's fields.
func KeyByFunc(spec transform.Spec) operator.Spec {
	return fusible(spec, transform.Key, func(_ operator.Env, in operator.Shape, values arrow.Field) (use, error) {
		in.Keys = columns.SpreadField(values)
		if values.Type.ID() != arrow.STRUCT {
			in.Keys = arrow.NewSchema([]arrow.Field{named("key", values)}, nil)
		}
		return use{in, in.Schema.NumFields(), func(_ context.Context, batch flow.Batch, results transform.Results) (flow.Batch, error) {
			batch.Keys = columns.Record(columns.Names(in.Keys), columns.Spread(results.Values).Columns(), batch.Len())
			return batch, nil
		}}, nil
	})
}

func named(name string, field arrow.Field) arrow.Field {
	field.Name = name
	return field
}

// A use is what a stage does with a function's results.
type use struct {
	out    operator.Shape
	passes int
	apply  func(context.Context, flow.Batch, transform.Results) (flow.Batch, error)
}
