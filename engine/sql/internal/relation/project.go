package relation

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/sql/internal/expr"
	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/graph"
	"github.com/transom/transom/internal/stage"
)

// A Projection computes columns.
type Projection struct {
	// Items have aliases, unless they are stars.
	Items []syntax.Item
	// Checks are only checked, so that a mistake in one is shown where it stands in the query.
	Checks []*syntax.Expr
	// Appends keeps the input's columns before the items.
	Appends bool
	// Hidden is how many of the input's columns, from the last, a star leaves out.
	Hidden int
	// TimeItem, if not empty, names the item that is the event time.
	TimeItem string
}

// DropLast drops columns from the end.
func DropLast(count int) graph.Operator {
	return Projection{Items: []syntax.Item{{Expr: &syntax.Expr{Kind: syntax.Star}}}, Hidden: count}.Operator()
}

// Operator returns the projection as a node of a graph.
func (p Projection) Operator() graph.Operator {
	return graph.Operator{Name: "project", Stateless: true, Open: p.open}
}

type projectStage struct {
	stage.Stateless
	items []syntax.Item
}

func (p Projection) open(_ context.Context, _ graph.Env, in graph.Shape) (graph.Stage, error) {
	for _, e := range p.Checks {
		if _, _, err := expr.Check(e, in.Schema); err != nil {
			return nil, err
		}
	}
	if p.Appends && p.Items == nil {
		return unchanged(in), nil
	}
	s := &projectStage{items: p.expand(in.Schema)}
	s.Out = in
	s.Apply = s.apply
	var fields []arrow.Field
	if p.Appends {
		fields = in.Schema.Fields()
		s.Passes = len(fields)
	} else {
		s.Out.TimeColumn = p.TimeItem
	}
	taken := takenNames{}
	for _, field := range fields {
		taken[field.Name] = 0
	}
	for _, item := range s.items {
		t, reads, err := expr.Check(item.Expr, in.Schema)
		if err != nil {
			return nil, err
		}
		name := taken.take(item.Alias)
		if item.Kind == syntax.Column && reads[0].Field.Name == in.TimeColumn && s.Out.TimeColumn == "" {
			s.Out.TimeColumn = name
		}
		fields = append(fields, columns.Field(name, t))
		s.Reads = append(s.Reads, reads...)
	}
	s.Out.Schema = arrow.NewSchema(fields, nil)
	return s, nil
}

// takenNames has, for each name in use, the next number to try after it.
type takenNames map[string]int

// take numbers a name that is in use, as Flink does.
func (t takenNames) take(wanted string) string {
	name := wanted
	for t.has(name) {
		name = fmt.Sprint(wanted, t[wanted])
		t[wanted]++
	}
	t[name] = 0
	return name
}

func (t takenNames) has(name string) bool {
	_, taken := t[name]
	return taken
}

func (p Projection) expand(in *arrow.Schema) (items []syntax.Item) {
	for _, item := range p.Items {
		if item.Kind != syntax.Star {
			items = append(items, item)
			continue
		}
		for _, field := range in.Fields()[:in.NumFields()-p.Hidden] {
			if !columns.IsHidden(field) {
				items = append(items, syntax.Item{Expr: syntax.Ref(field.Name, item.At), Alias: field.Name})
			}
		}
	}
	return items
}

func (s *projectStage) apply(batch flow.Batch) (flow.Batch, error) {
	arrays := slices.Clone(batch.Record.Columns()[:s.Passes])
	for _, item := range s.items {
		column, err := expr.Evaluate(item.Expr, batch.Record)
		if err != nil {
			return batch, err
		}
		arrays = append(arrays, column)
	}
	batch.Record = columns.Record(columns.Names(s.Out.Schema), arrays, batch.Len())
	return batch, nil
}
