// Package union holds the operator that makes one stream of the rows of several.
package union

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
)

// Spec returns the union of any number of inputs.
func Spec() operator.Spec {
	return describe(unite)
}

// To returns a union whose output has a shape that is known already.
func To(out operator.Shape) operator.Spec {
	return describe(func([]operator.Shape) (operator.Shape, error) { return out, nil })
}

func describe(shapeOf func(inputs []operator.Shape) (operator.Shape, error)) operator.Spec {
	open := func(_ context.Context, env operator.Env, _ operator.Shape) (operator.Stage, error) {
		out, err := shapeOf(env.Inputs)
		if err != nil {
			return nil, err
		}
		s := &stage{out: out, names: columns.Names(out.Schema), notesAbsence: columns.ReadsAbsence(env.Host.Functions...)}
		for _, in := range env.Inputs {
			s.places = append(s.places, placesIn(in.Schema, out.Schema))
		}
		return s, nil
	}
	return operator.Spec{Name: "union", Stateless: true, KeepsColumns: true, Open: open}
}

// lacking stands for the place of a column in an input that does not have it.
const lacking = -1

// placesIn returns where an input, which may have no columns, has each of the union's.
func placesIn(in, out *arrow.Schema) []int {
	places := slices.Repeat([]int{lacking}, out.NumFields())
	if in != nil {
		for from, to := range match(in, out.Fields()) {
			if to != lacking {
				places[to] = from
			}
		}
	}
	return places
}

type stage struct {
	out   operator.Shape
	names []string
	// places has those of each input.
	places [][]int
	// notesAbsence is set if a function tells a field that a row lacks from one that is null.
	notesAbsence  bool
	records, keys columns.Widener
}

func (s *stage) Shape(string) operator.Shape { return s.out }
func (*stage) Close(context.Context) error   { return nil }

func (s *stage) Needs(in []bool, out map[string][]bool) { s.NeedsOf(0, in, out) }

func (s *stage) NeedsOf(input int, in []bool, out map[string][]bool) {
	for column, place := range s.places[input] {
		if place != lacking && out[operator.Main][column] {
			in[place] = true
		}
	}
}

func (s *stage) Run(ctx context.Context, in flow.Input, out operator.Outputs) error {
	return in.Each(ctx, func(batch flow.Batch) error {
		united, err := s.unite(batch)
		if err != nil {
			return err
		}
		return out[operator.Main].Send(ctx, united)
	}, out.Signals(ctx))
}

// unite keeps a type that has widened in one input from narrowing with the next batch of another.
func (s *stage) unite(batch flow.Batch) (_ flow.Batch, err error) {
	if !s.out.Timed {
		batch.Marks = nil
	}
	if batch.Len() > 0 && batch.Input != flow.Aligned {
		if batch, err = s.Align(batch); err != nil {
			return batch, err
		}
	}
	batch.Input = 0
	if !s.hasMisfits(batch.Record) {
		if batch.Record, err = s.records.Widen(batch.Record); err != nil {
			return batch, flow.Misfit(err)
		}
	}
	batch.Keys, err = s.keys.Widen(batch.Keys)
	return batch, err
}

// hasMisfits reports whether a record, which may be nil, has a column that has turned dynamic for this batch.
func (s *stage) hasMisfits(record arrow.Record) bool {
	for i := 0; record != nil && i < int(record.NumCols()); i++ {
		if isMisfit(record.Column(i).DataType(), s.out.Schema.Field(i).Type) {
			return true
		}
	}
	return false
}

func isMisfit(is, promised arrow.DataType) bool {
	return dynamic.Is(is) && !dynamic.Is(promised) && promised.ID() != arrow.NULL
}
