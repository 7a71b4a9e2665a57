package operator

import (
	"context"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
)

// Stateless is a stage that changes each batch on its own.
type Stateless struct {
	Out Shape
	// Reads lists the columns that Apply reads.
	Reads columns.Refs
	// Passes is how many of the input's columns, from the first, go through as they are.
	Passes int
	// Apply gets only batches that have rows. A *columns.RowError is given the row's place.
	Apply func(flow.Batch) (flow.Batch, error)
}

// Shape returns Out.
func (s *Stateless) Shape(string) Shape { return s.Out }

// Close does nothing.
func (*Stateless) Close(context.Context) error { return nil }

// Needs flags Reads, and what is read of the columns that pass.
func (s *Stateless) Needs(in []bool, out map[string][]bool) {
	s.Reads.Mark(in)
	Pass(in, out[Main][:s.Passes])
}

// Pass flags the input columns that are needed from an output in which they have the same places.
func Pass(in, out []bool) {
	for column, needed := range out {
		in[column] = in[column] || needed
	}
}

// Run calls Apply.
func (s *Stateless) Run(ctx context.Context, in flow.Input, out Outputs) error {
	return in.Each(ctx, func(batch flow.Batch) error {
		if batch.Len() == 0 {
			return out[Main].Send(ctx, batch)
		}
		applied, err := s.Apply(batch)
		if err != nil {
			return batch.Origin.Locate(err)
		}
		return out[Main].Send(ctx, applied)
	}, out.Signals(ctx))
}

// Local returns the operator of a Stateless stage.
func Local(name string, open func(env Env, in Shape) (*Stateless, error)) Spec {
	return Spec{Name: name, Stateless: true, Open: func(_ context.Context, env Env, in Shape) (Stage, error) {
		return open(env, in)
	}}
}
