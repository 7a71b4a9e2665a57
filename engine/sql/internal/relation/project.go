package relation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/sql/internal/expr"
	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
)

// A Projection computes columns.
type Projection struct {
	// Items have aliases, unless they are stars.
	Items []syntax.Item
	// Checks are only checked, so that a mistake in one is shown where it stands in the query.
	Checks []*syntax.Expr
	// Aliases are names that stand for items, and so must not be those of columns.
	Aliases []*syntax.Expr
	// Appends keeps the input's columns before the items.
	Appends bool
	// Hidden is how many of the input's columns, from the last, a star leaves out.
	Hidden int
	// TimeItem, if not empty, names the item that is the event time.
	TimeItem string
	Clock    *Clock
}

// DropLast drops columns from the end.
func DropLast(count int) operator.Spec {
	return Projection{Items: []syntax.Item{{Expr: &syntax.Expr{Kind: syntax.Star}}}, Hidden: count, Clock: &Clock{Zone: time.UTC}}.Operator()
}

// Operator returns the projection as a node of a plan.
func (p Projection) Operator() operator.Spec {
	return operator.Spec{Name: "project", Detail: syntax.List(p.Items), Stateless: true, Open: p.open}
}

type projectStage struct {
	computing
	items []syntax.Item
	// passed names the input's columns that go on as they are.
	passed []string
}

func (p Projection) open(_ context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
	for _, e := range p.Checks {
		if _, err := expr.Compile(e, in.Schema, p.Clock.Zone); err != nil {
			return nil, err
		}
	}
	for _, alias := range p.Aliases {
		if at := columns.Index(in.Schema, alias.Name); at >= 0 && !columns.IsOfFolder(in.Schema.Field(at)) {
			return nil, alias.At.Errorf("%s is both a column and an alias; give the selected item another name", alias.Name)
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
		s.passed = append(s.passed, field.Name)
	}
	for _, item := range s.items {
		program, err := s.compile(item.Expr, in.Schema, env, p.Clock)
		if err != nil {
			return nil, err
		}
		field := program.Result
		field.Name = taken.take(item.Alias)
		if item.Kind == syntax.Column && program.Reads[0].Field.Name == in.TimeColumn && s.Out.TimeColumn == "" {
			s.Out.TimeColumn = field.Name
		}
		if item.Kind == syntax.Column && in.Schema.Field(program.Reads[0].Column).Name == field.Name {
			s.passed = append(s.passed, field.Name)
		}
		if item.Kind == syntax.Column && columns.IsOfFolder(in.Schema.Field(program.Reads[0].Column)) && !p.names(item.Alias) {
			field = columns.Starred(field)
		}
		fields = append(fields, field)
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
			if p.stars(field) {
				items = append(items, syntax.Item{Expr: syntax.Ref(field.Name, item.At), Alias: field.Name})
			}
		}
	}
	return items
}

// stars reports whether a star stands for a column.
func (p Projection) stars(field arrow.Field) bool {
	if columns.IsOfFolder(field) {
		return !columns.IsOfPath(field) && !p.names(field.Name)
	}
	return !columns.IsHidden(field)
}

// names reports whether an item has an alias, in any letter case.
func (p Projection) names(alias string) bool {
	return slices.ContainsFunc(p.Items, func(item syntax.Item) bool { return strings.EqualFold(item.Alias, alias) })
}

func (s *projectStage) apply(batch flow.Batch) (flow.Batch, error) {
	arrays := slices.Clone(batch.Record.Columns()[:s.Passes])
	for _, program := range s.programs {
		column, err := program.Evaluate(batch.Record)
		if err != nil {
			return batch, err
		}
		arrays = append(arrays, column)
	}
	batch.Record = columns.Record(columns.Names(s.Out.Schema), arrays, batch.Len())
	batch.Absent = columns.KeepAbsent(batch.Absent, s.passed)
	return batch, nil
}

func (s *projectStage) Derive(in operator.Lineage, out *operator.Lineage) {
	traced := func(e *syntax.Expr) *syntax.Expr {
		if e.Kind == syntax.Column {
			return syntax.Ref(in.OriginOf(e.Name), e.At)
		}
		return nil
	}
	for i, item := range s.items {
		out.Origins[s.Passes+i] = item.Rewrite(traced).String()
	}
}
