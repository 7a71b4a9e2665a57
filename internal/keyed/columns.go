package keyed

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/window"
)

// SpecByColumns describes an operator that is keyed by some of its input's columns. Its saved rows have a
// column for each aggregate, so its name lists them, and none may be added or removed.
func SpecByColumns(kind string, keyNames []string, specs []aggregate.Spec, open func(context.Context, operator.Env, operator.Shape) (operator.Stage, error)) operator.Spec {
	functions := operator.Identify(specs)
	parts := []string{fmt.Sprintf("%s by %v", kind, keyNames)}
	for _, spec := range specs {
		parts = append(parts, functions[spec.Name()])
	}
	return operator.Spec{
		Name:       strings.Join(parts, ", "),
		Functions:  instances.Work{Specs: specs}.Functions(),
		Keyed:      len(keyNames) > 0,
		OwnKey:     true,
		KeyColumns: keyNames,
		Open:       open,
	}
}

// ByColumns is the stage of such an operator, which has one slot and one State for each key.
type ByColumns[State any] struct {
	Stage
	KeyRefs columns.Refs
	Store   Single[State]
	// Gives is the shape of the output.
	Gives operator.Shape
}

// Start opens the aggregates and the store.
func (b *ByColumns[State]) Start(ctx context.Context, logic Logic, specs []aggregate.Spec, in *arrow.Schema, retracts bool) error {
	plan := aggregate.Plan{Keys: b.KeyRefs.Schema(), Windows: window.KindGlobal, Retracts: retracts}
	config, err := b.OpenFunctions(ctx, instances.Work{Specs: specs}, in, plan)
	if err != nil {
		return err
	}
	b.Store = NewSingle[State](config)
	b.Bind(b.Store, logic)
	return nil
}

// Shape implements operator.Stage.
func (b *ByColumns[State]) Shape(string) operator.Shape { return b.Gives }

// Needs flags the keys and the arguments.
func (b *ByColumns[State]) Needs(in []bool, _ map[string][]bool) {
	slices.Concat(b.Args, b.KeyRefs).Mark(in)
}

// Rows are the rows of a batch, as such an operator reads them.
type Rows struct {
	IDs        []ID
	Keys, Args arrow.Record
}

// LookUp starts a batch that has rows.
func (b *ByColumns[State]) LookUp(batch flow.Batch) (rows Rows, err error) {
	if rows.Keys, err = b.KeyRefs.Get(batch.Record); err != nil {
		return rows, batch.Origin.Locate(err)
	}
	if rows.Args, err = b.Args.Get(batch.Record); err != nil {
		return rows, batch.Origin.Locate(err)
	}
	rows.IDs = b.Store.Lookup(rows.Keys, batch.Len())
	return rows, b.Env.CheckLive(b.Store.Span())
}

// StateLayout describes the keys and the aggregates.
func (b *ByColumns[State]) StateLayout(in operator.Lineage, specs []aggregate.Spec) operator.Layout {
	layout := operator.ArgumentLayout(in, specs)
	layout[operator.KeyPart] = operator.Part{Columns: in.Kept(b.KeyRefs), Encoded: true}
	// The operator's name does not tell COUNT(v) from COUNT(DISTINCT v).
	calls := make([]string, len(specs))
	for i, spec := range specs {
		calls[i] = spec.Name()
	}
	layout["the aggregates"] = operator.Part{Setting: strings.Join(calls, ", ")}
	return layout
}
