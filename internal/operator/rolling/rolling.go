// Package rolling is the operator that gives, for each row, the aggregate of its key's rows so far.
package rolling

import (
	"context"
	"errors"
	"fmt"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/window"
)

// Operator returns the node of a plan. With asResults its rows have the key columns and the aggregate's.
func Operator(function aggregate.Spec, asResults bool) operator.Spec {
	work := instances.Work{Specs: []aggregate.Spec{function}}
	open := func(ctx context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
		if err := in.CheckKeyed(); err != nil {
			return nil, fmt.Errorf("a rolling reduce: %w", err)
		}
		s := &stage{Stage: keyed.Stage{Env: env}, work: work, gives: in, asResults: asResults}
		config, err := s.OpenFunctions(ctx, work, in.Schema, aggregate.Plan{Keys: in.Keys, Windows: window.KindGlobal, Sole: true})
		if err != nil {
			return nil, err
		}
		s.gives.Schema = columns.SpreadField(s.Instance.Schema().Field(0))
		if asResults {
			if s.gives.Schema, err = operator.NewSchema(in.Keys.Fields(), s.Instance.Schema().Fields()); err != nil {
				return nil, errors.Join(err, s.Close(ctx))
			}
		}
		s.gives.TimeColumn = ""
		s.store = keyed.NewSingle[struct{}](config)
		s.Bind(s.store, s)
		return s, nil
	}
	return operator.Spec{
		Name: "rolling " + operator.Identify(work.Specs)[function.Name()], Functions: work.Functions(), Open: open,
		Keyed: true, KeepsKey: true, PassesRows: true, Lenient: operator.IsLenient(function.Function()),
	}
}

type stage struct {
	keyed.Stage
	work      instances.Work
	gives     operator.Shape
	store     keyed.Single[struct{}]
	asResults bool
}

func (s *stage) Shape(string) operator.Shape          { return s.gives }
func (s *stage) Needs(in []bool, _ map[string][]bool) { s.Args.Mark(in) }
func (s *stage) End(context.Context) error            { return nil }

func (s *stage) Add(_ context.Context, batch flow.Batch) error {
	if batch.Len() == 0 {
		return s.Then(func(ctx context.Context) error { return s.Send(ctx, operator.Main, batch) })
	}
	args, err := s.Args.Get(batch.Record)
	if err != nil {
		return batch.Origin.Locate(err)
	}
	for row, id := range s.store.Lookup(batch.Keys, batch.Len()) {
		slot := s.store.Open(id).Slot
		s.store.Ops.Append(aggregate.OpAdd, slot, uint32(row))
		s.store.Emit(slot)
	}
	if err := s.Env.CheckLive(s.store.Span()); err != nil {
		return err
	}
	step := s.store.Build(operator.WithAbsent(args, batch, s.work.Readers()...))
	return s.Dispatch(step, batch.Origin, func(ctx context.Context, results aggregate.Results) error {
		return s.deliver(ctx, batch, results.Main)
	})
}

// deliver takes results whose firings are their rows.
func (s *stage) deliver(ctx context.Context, batch flow.Batch, results aggregate.Rows) error {
	s.Env.Fates.Filtered.Add(int64(batch.Len() - len(results.Firings)))
	batch, err := batch.Replace(results.Record, results.Firings)
	switch {
	case err != nil:
		return err
	case batch.Len() == 0:
	case s.asResults:
		batch.Record = columns.Join(batch.Len(), batch.Keys, batch.Record)
	default:
		batch.Record = columns.Spread(columns.Backed(batch.Record, 0))
	}
	return s.Send(ctx, operator.Main, batch)
}

// savedKey is part of the stored format. A key has nothing but its accumulator.
type savedKey struct{}

func (s *stage) Save(ctx context.Context, changes *checkpoint.Changes) error {
	return keyed.Save(ctx, s.store.Store, s.Instance, changes, func(id keyed.ID) (savedKey, []aggregate.Slot, bool) {
		return savedKey{}, []aggregate.Slot{s.store.Key(id).Slot}, true
	})
}

func (s *stage) Load(ctx context.Context, state map[string][]byte) error {
	return keyed.Load(ctx, s.store.Store, s.Instance, state, func(id keyed.ID, _ savedKey) ([]aggregate.Slot, error) {
		return []aggregate.Slot{s.store.Open(id).Slot}, nil
	})
}

func (s *stage) Layout(in operator.Lineage, _ []bool) operator.Layout {
	layout := operator.ArgumentLayout(in, s.work.Specs)
	layout[operator.KeyPart] = operator.StreamKey(in)
	// An accumulator is saved under its aggregate's name.
	layout["the aggregate"] = operator.Part{Setting: s.work.Specs[0].Name()}
	return layout
}
