// Package relation holds the operators of SQL queries.
package relation

import (
	"context"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/engine/sql/internal/expr"
	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/engine/sql/internal/wallclock"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
)

func unchanged(in operator.Shape) *operator.Stateless {
	return &operator.Stateless{Out: in, Passes: in.Schema.NumFields(), Apply: func(batch flow.Batch) (flow.Batch, error) { return batch, nil }}
}

// RequireTime refuses a query that windows or orders by anything but the event time. grid is nil but for windows that have one.
func RequireTime(column *syntax.Expr, clock *Clock, grid wallclock.Grid) operator.Spec {
	return operator.Local("require time", func(env operator.Env, in operator.Shape) (*operator.Stateless, error) {
		clock.lay(env, grid)
		if in.Timed && in.TimeColumn == "" && column.Kind == syntax.Column && strings.EqualFold(column.Name, "rowtime") {
			return unchanged(in), nil
		}
		program, err := expr.Compile(column, in.Schema, time.UTC)
		switch {
		case err != nil:
			return nil, err
		case !in.Timed:
			return nil, column.At.Errorf("this must be the table's event time, and it has none; give it one with %s", setting.EventTime.With(column.String()))
		case in.TimeColumn == "":
			return nil, column.At.Errorf("this must be the table's event time, which none of its columns holds; write rowtime for it")
		case column.Kind != syntax.Column || program.Reads[0].Field.Name != in.TimeColumn:
			return nil, column.At.Errorf("this must be the table's event time, which is %q", in.TimeColumn)
		}
		return unchanged(in), nil
	})
}

// Changelog makes each row's change its first column, "op". With upserts it drops the -U rows.
func Changelog(upserts bool) operator.Spec {
	return operator.Local("changelog", func(_ operator.Env, in operator.Shape) (*operator.Stateless, error) {
		reads, _ := columns.FindAll(in.Schema, nil) // With no names, none is unknown.
		schema, err := operator.NewSchema([]arrow.Field{columns.Field("op", arrow.BinaryTypes.String)}, in.Schema.Fields())
		in.Schema = schema
		in.Updating = false
		return &operator.Stateless{Out: in, Reads: reads, Apply: func(batch flow.Batch) (flow.Batch, error) {
			ops := array.NewStringBuilder(memory.DefaultAllocator)
			kept := make([]uint32, 0, batch.Len())
			ops.Reserve(batch.Len())
			for row := range batch.Len() {
				change := flow.Insert
				if batch.Changes != nil {
					change = batch.Changes[row]
				}
				ops.Append(change.String())
				if !upserts || change != flow.UpdateBefore {
					kept = append(kept, uint32(row))
				}
			}
			batch.Changes = nil
			batch.Record = columns.Record(columns.Names(schema), append([]arrow.Array{ops.NewArray()}, batch.Record.Columns()...), batch.Len())
			if len(kept) == batch.Len() {
				return batch, nil
			}
			return batch.Take(kept)
		}}, err
	})
}

// Located places an operator's refusal to open in the query.
func Located(spec operator.Spec, place func(error) syntax.Position) operator.Spec {
	open := spec.Open
	spec.Open = func(ctx context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
		opened, err := open(ctx, env, in)
		if err != nil && ctx.Err() == nil {
			return nil, place(err).Errorf("%w", err)
		}
		return opened, err
	}
	return spec
}
