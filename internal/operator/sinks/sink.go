// Package sinks holds the operators that write a stream, and the rejected rows, to a connector.
package sinks

import (
	"context"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/sinks/outputs"
)

// A Sink describes the writing of a stream.
type Sink struct {
	Open Opener
	operator.Output
	// Detail and Lenient are as in an operator.Spec.
	Detail  string
	Lenient bool
	// IsLate is set if it gets a window's late rows, and IsCounted if its rows are the job's results.
	IsLate, IsCounted bool
}

// Spec returns the sink as a node of a plan.
func (s Sink) Spec() operator.Spec {
	return operator.Spec{Name: "sink", Detail: s.Detail, Lenient: s.Lenient, Output: &s.Output, Open: s.open}
}

func (s Sink) open(ctx context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
	schema := in.Schema
	written := columns.Without(schema, columns.IsOfPath)
	if len(written) < schema.NumFields() {
		schema = columns.SelectSchema(schema, written)
	}
	sink, err := s.Open.start(ctx, env, schema, outputs.Role{Number: env.Output, Late: s.IsLate})
	return &sinkStage{sink, env, s.IsCounted, written}, err
}

type sinkStage struct {
	*openSink
	env     operator.Env
	counted bool
	// written has the positions of the columns that the sink gets.
	written []int
}

func (*sinkStage) Shape(string) operator.Shape { return operator.Shape{} }

func (s *sinkStage) Needs(in []bool, _ map[string][]bool) {
	for _, column := range s.written {
		in[column] = true
	}
}

func (s *sinkStage) Close(ctx context.Context) error {
	s.output.Ending(ctx.Err() == nil)
	return nil
}

func (s *sinkStage) Run(ctx context.Context, in flow.Input, _ operator.Outputs) error {
	if err := s.output.Start(); err != nil {
		return err
	}
	return in.Each(ctx, func(batch flow.Batch) error {
		defer s.env.Timer("sink")()
		if err := s.env.WriteRejected(ctx, batch.Rejected); err != nil || batch.Len() == 0 {
			return err
		}
		s.env.Fates.Used.Add(int64(batch.Len()))
		if s.counted {
			s.env.Counters.Out.Add(int64(batch.Len()))
		}
		if len(s.written) < int(batch.Record.NumCols()) {
			batch.Record = columns.Select(batch.Record, s.written)
		}
		return batch.Origin.Locate(s.write(ctx, batch.Record, batch.Times))
	}, flow.Absorb)
}
