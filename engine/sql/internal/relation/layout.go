package relation

import (
	"fmt"
	"strings"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/graph"
	"github.com/transom/transom/internal/stage"
)

func (s *projectStage) Derive(in graph.Lineage, out *graph.Lineage) {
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

func (b *byColumns[State]) layout(in graph.Lineage, specs []aggregate.Spec) graph.Layout {
	layout := stage.ArgumentLayout(in, specs)
	layout[stage.KeyPart] = graph.Part{Columns: in.Kept(b.keyRefs), Encoded: true}
	// The operator's name does not tell COUNT(v) from COUNT(DISTINCT v).
	calls := make([]string, len(specs))
	for i, spec := range specs {
		calls[i] = spec.Name()
	}
	layout["the aggregates"] = graph.Part{Setting: strings.Join(calls, ", ")}
	return layout
}

func (s *groupStage) Layout(in graph.Lineage, _ []bool) graph.Layout {
	layout := s.layout(in, s.Specs)
	if !s.Final {
		results := graph.Part{Encoded: true}
		for _, field := range s.shape.Schema.Fields()[len(s.keyRefs):] {
			results.Columns = append(results.Columns, graph.Keep("", field.Name, field.Type))
		}
		layout["the last results"] = results
	}
	return layout
}

func (s *groupStage) Derive(in graph.Lineage, out *graph.Lineage) {
	for i, ref := range s.keyRefs {
		out.Origins[i] = in.Origin(ref)
	}
}

// Layout leaves out the columns that nothing reads, which are stored as nulls.
func (s *overStage) Layout(in graph.Lineage, read []bool) graph.Layout {
	layout := s.layout(in, s.Specs)
	layout["the frames"] = graph.Part{Columns: in.Kept(s.Args), Encoded: true}
	layout[stage.RowsPart] = rowsPart(in, func(column int) bool { return read[column] })
	return layout
}

func (s *sortStage) Layout(in graph.Lineage, _ []bool) graph.Layout {
	layout := graph.Layout{"the limit": {Setting: s.describeLimit()}}
	if s.By == nil {
		return layout
	}
	var order []string
	for _, key := range s.By {
		if key.NullsFirst {
			order = append(order, key.String()+" NULLS FIRST")
		} else {
			order = append(order, key.String()+" NULLS LAST")
		}
	}
	layout["the order"] = graph.Part{Setting: strings.Join(order, ", ")}
	layout[stage.RowsPart] = rowsPart(in, func(int) bool { return true })
	return layout
}

func (s Sort) describeLimit() string {
	if s.Limit < 0 {
		return fmt.Sprintf("OFFSET %d and no LIMIT", s.Offset)
	}
	return fmt.Sprintf("LIMIT %d OFFSET %d", s.Limit, s.Offset)
}

func rowsPart(in graph.Lineage, counts func(column int) bool) graph.Part {
	part := graph.Part{Encoded: true}
	for i, field := range in.Schema.Fields() {
		if counts(i) {
			part.Columns = append(part.Columns, graph.Keep(field.Name, in.Origins[i], field.Type))
		}
	}
	return part
}
