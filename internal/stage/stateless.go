// Package stage holds the operators of a pipeline.
package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
)

// Stateless is a stage that changes each batch on its own.
type Stateless struct {
	Out operator.Shape
	// Reads lists the columns that Apply reads.
	Reads columns.Refs
	// Passes is how many of the input's columns, from the first, go through as they are.
	Passes int
	// Apply gets only batches that have rows. A *columns.RowError is given the row's place.
	Apply func(flow.Batch) (flow.Batch, error)
}

// Shape returns Out.
func (s *Stateless) Shape(string) operator.Shape { return s.Out }

// Close does nothing.
func (*Stateless) Close(context.Context) error { return nil }

// Needs flags Reads, and what is read of the columns that pass.
func (s *Stateless) Needs(in []bool, out map[string][]bool) {
	s.Reads.Mark(in)
	Pass(in, out[operator.Main][:s.Passes])
}

// Pass flags the input columns that are needed from an output in which they have the same places.
func Pass(in, out []bool) {
	for column, needed := range out {
		in[column] = in[column] || needed
	}
}

// Run calls Apply.
func (s *Stateless) Run(ctx context.Context, in flow.Input, out operator.Outputs) error {
	return in.Each(ctx, func(batch flow.Batch) error {
		if batch.Len() == 0 {
			return out[operator.Main].Send(ctx, batch)
		}
		applied, err := s.Apply(batch)
		if err != nil {
			return batch.Origin.Locate(err)
		}
		return out[operator.Main].Send(ctx, applied)
	}, out.Signals(ctx))
}

// Local returns the operator of a Stateless stage.
func Local(name string, open func(env operator.Env, in operator.Shape) (*Stateless, error)) operator.Spec {
	return operator.Spec{Name: name, Stateless: true, Open: func(_ context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
		return open(env, in)
	}}
}

// KeyBy makes columns the stream's key.
func KeyBy(names []string) operator.Spec {
	described := Local("key by "+strings.Join(names, ", "), func(_ operator.Env, in operator.Shape) (*Stateless, error) {
		if len(names) == 0 {
			return nil, errors.New("KeyBy needs a column; for a window with no key, use WindowAll")
		}
		refs, err := columns.FindAll(in.Schema, names)
		if err != nil {
			return nil, fmt.Errorf("the key: %w", err)
		}
		in.Keys = refs.Schema()
		return &Stateless{in, refs, in.Schema.NumFields(), func(batch flow.Batch) (_ flow.Batch, err error) {
			batch.Keys, err = refs.Get(batch.Record)
			return batch, err
		}}, nil
	})
	described.KeepsColumns = true
	described.SetsKey = true
	described.KeyColumns = names
	return described
}

// Select keeps the named columns.
func Select(names []string) operator.Spec {
	described := Local("select", func(_ operator.Env, in operator.Shape) (*Stateless, error) {
		refs, err := columns.FindAll(in.Schema, names)
		if err != nil {
			return nil, err
		}
		in.Schema = refs.Schema()
		kept := columns.Names(in.Schema)
		return &Stateless{in, refs, 0, func(batch flow.Batch) (_ flow.Batch, err error) {
			batch.Absent = columns.KeepAbsent(batch.Absent, kept)
			batch.Record, err = refs.Get(batch.Record)
			return batch, err
		}}, nil
	})
	described.Detail = strings.Join(names, ", ")
	return described
}

// NewSchema refuses two columns of one name, unless one is a folder's. That keeps its place, out of sight.
func NewSchema(fields ...[]arrow.Field) (*arrow.Schema, error) {
	all := slices.Concat(fields...)
	for i, field := range all {
		shadows := func(other arrow.Field) bool {
			return !columns.IsOfFolder(other) && strings.EqualFold(other.Name, field.Name)
		}
		if columns.IsOfFolder(field) && slices.ContainsFunc(all, shadows) {
			all[i] = columns.OfPath(columns.Field(fmt.Sprintf("%s#folder%d", field.Name, i), field.Type))
		}
	}
	schema := arrow.NewSchema(all, nil)
	for _, name := range columns.Names(schema) {
		if len(schema.FieldIndices(name)) > 1 {
			return nil, fmt.Errorf("two columns of the result are named %q; give one another name", name)
		}
	}
	return schema, nil
}

// extend appends columns to a record, and gives all of them the names that NewSchema did.
func extend(record arrow.Record, to *arrow.Schema, added ...arrow.Array) arrow.Record {
	arrays := make([]arrow.Array, record.NumCols(), to.NumFields())
	for i := range arrays {
		arrays[i] = columns.Backed(record, i)
	}
	return columns.Record(columns.Names(to), append(arrays, added...), int(record.NumRows()))
}

// errFiltered is the fault of a row that the job does not want in any case.
var errFiltered = errors.New("the row is filtered out")

// dropFaulty rejects rows, which are in order, and returns the rest. If the run rejects nothing,
// the first fault is the error.
func dropFaulty(env operator.Env, batch flow.Batch, faults []*columns.RowError) (flow.Batch, error) {
	if len(faults) == 0 {
		return batch, nil
	}
	isBad := func(fault *columns.RowError) bool { return !errors.Is(fault.Err, errFiltered) }
	if at := slices.IndexFunc(faults, isBad); at >= 0 && env.Reject == nil {
		return batch, faults[at]
	}
	var kept []uint32
	batch.Rejected = slices.Clip(batch.Rejected)
	for row := range batch.Len() {
		if len(faults) == 0 || faults[0].Row != row {
			kept = append(kept, uint32(row))
			continue
		}
		if isBad(faults[0]) {
			batch = batch.Reject(row, faults[0].Err)
		} else {
			env.Fates.Filtered.Add(1)
		}
		faults = faults[1:]
	}
	return batch.Take(kept)
}

// NeedAll flags every column.
func NeedAll(needed []bool) {
	for i := range needed {
		needed[i] = true
	}
}
