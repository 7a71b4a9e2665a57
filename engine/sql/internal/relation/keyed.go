package relation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/graph"
	"github.com/transom/transom/internal/instances"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/stage"
	"github.com/transom/transom/window"
)

// keyedOperator describes an operator that is keyed by some of its input's columns. Its saved rows have a
// column for each aggregate, so its name lists them, and none may be added or removed.
func keyedOperator(kind string, keyNames []string, specs []aggregate.Spec, open func(context.Context, graph.Env, graph.Shape) (graph.Stage, error)) graph.Operator {
	functions := stage.Identify(specs)
	parts := []string{fmt.Sprintf("%s by %v", kind, keyNames)}
	for _, spec := range specs {
		parts = append(parts, functions[spec.Name()])
	}
	return graph.Operator{
		Name:       strings.Join(parts, ", "),
		Functions:  instances.Work{Specs: specs}.Functions(),
		Keyed:      len(keyNames) > 0,
		OwnKey:     true,
		KeyColumns: keyNames,
		Open:       open,
	}
}

// byColumns is the stage of such an operator, which has one slot and one State for each key.
type byColumns[State any] struct {
	stage.KeyedStage
	keyRefs columns.Refs
	store   keyed.Single[State]
	shape   graph.Shape
}

// start opens the aggregates and the store.
func (b *byColumns[State]) start(ctx context.Context, logic stage.KeyedLogic, specs []aggregate.Spec, in *arrow.Schema, retracts bool) error {
	plan := aggregate.Plan{Keys: b.keyRefs.Schema(), Windows: window.KindGlobal, Retracts: retracts}
	config, err := b.OpenFunctions(ctx, instances.Work{Specs: specs}, in, plan)
	if err != nil {
		return err
	}
	b.store = keyed.NewSingle[State](config)
	b.Bind(b.store, logic)
	return nil
}

func (b *byColumns[State]) Shape(string) graph.Shape { return b.shape }

func (b *byColumns[State]) Needs(in []bool, _ map[string][]bool) {
	slices.Concat(b.Args, b.keyRefs).Mark(in)
}

// keyedRows are the rows of a batch, as such an operator reads them.
type keyedRows struct {
	ids        []keyed.ID
	keys, args arrow.Record
}

// lookUp starts a batch that has rows.
func (b *byColumns[State]) lookUp(batch flow.Batch) (rows keyedRows, err error) {
	if rows.keys, err = b.keyRefs.Get(batch.Record); err != nil {
		return rows, batch.Origin.Locate(err)
	}
	if rows.args, err = b.Args.Get(batch.Record); err != nil {
		return rows, batch.Origin.Locate(err)
	}
	rows.ids = b.store.Lookup(rows.keys, batch.Len())
	return rows, b.Env.CheckLive(b.store.Span())
}
