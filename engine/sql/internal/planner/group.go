package planner

import (
	"slices"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/sql/internal/relation"
	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/advice/spelling"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/internal/operator/group"
	"github.com/transom/transom/internal/operator/over"
	"github.com/transom/transom/internal/operator/row"
	"github.com/transom/transom/internal/operator/windowing"
)

func (p *planner) aggregates(q *syntax.Select) bool {
	return q.GroupBy != nil || q.Having != nil || slices.ContainsFunc(q.Items, func(item syntax.Item) bool { return item.Find(p.isAggregate) != nil })
}

// group plans the grouping of rows, in a window or none, and puts what follows in terms of its results.
func (p *planner) group(q *syntax.Select, w *grouping) {
	var keys keyList
	for _, key := range q.GroupBy {
		if (w == nil || !w.owns(key)) && keys.find(key) < 0 {
			keys.add(key)
		}
	}
	names := p.columnsFor(keys.all)
	var set callSet
	var ungrouped *syntax.Expr
	rewriteOutputs(q, func(e *syntax.Expr) *syntax.Expr { p.refuseUnknown(e); return e })
	rewriteOutputs(q, func(e *syntax.Expr) *syntax.Expr {
		if at := keys.find(e); at >= 0 {
			return syntax.Ref(names[at], e.At)
		}
		if bound := w.bound(e); bound != nil {
			return bound
		}
		if p.isAggregate(e) {
			return p.result(&set, e)
		}
		if ungrouped == nil && (e.Kind == syntax.Column || e.Kind == syntax.Star) {
			ungrouped = e
		}
		return nil
	})
	specs, described := p.specs(set)
	if ungrouped != nil {
		if ungrouped.Kind == syntax.Column {
			p.columnsFor([]*syntax.Expr{ungrouped}) // It may simply be misspelt.
		}
		p.fail(ungrouped.At.Errorf("%s must be in GROUP BY, or inside an aggregate%s", ungrouped, spelling.Suggest(ungrouped.Name, names)))
	}
	p.hidden = 0
	if w == nil {
		p.changing = &group.Group{Specs: specs, Keys: names, TTL: p.TTL}
		p.upsertKeys = slices.Clone(names)
		p.then(p.locateAmong(p.changing.Operator(), set, q.At), "Group by [%s]: %s", syntax.List(keys.all), described)
		return
	}
	if w.Function == "SESSION" && !w.legacy && (len(keys.all) != len(w.PartitionBy) || slices.ContainsFunc(w.PartitionBy, func(e *syntax.Expr) bool { return keys.find(e) < 0 })) {
		p.fail(w.At.Errorf("SESSION must be partitioned by the keys of GROUP BY: write TABLE t PARTITION BY (%s)", syntax.List(keys.all)))
	}
	if len(names) > 0 {
		p.then(row.KeyBy(names), "")
	}
	if specs == nil {
		specs = []aggregate.Spec{aggregate.Count().As("COUNT()")}
	}
	spec := windowing.Window{Work: instances.Work{Specs: specs}, Assigner: w.assigner, Keyed: len(names) > 0, SQL: true}.Operator()
	p.then(p.locateAmong(spec, set, w.At), "Window %s(%s) by [%s]: %s", w.Function, syntax.List(w.Spans), syntax.List(keys.all), described)
}

// over plans an operator for each frame, and puts what follows in terms of their results.
func (p *planner) over(q *syntax.Select) {
	var frames []string
	sets := map[string]*callSet{}
	rewriteOutputs(q, func(e *syntax.Expr) *syntax.Expr {
		if _, _, found := p.findAggregate(e); e.Over == nil || !found {
			return nil
		}
		frame := e.Over.String()
		if sets[frame] == nil {
			frames = append(frames, frame)
			sets[frame] = &callSet{}
		}
		return p.result(sets[frame], e)
	})
	for _, text := range frames {
		set := *sets[text]
		frame := set.calls[0].Over
		switch {
		case p.changing != nil:
			p.fail(frame.At.Errorf("OVER cannot read the changing results of a GROUP BY with no window"))
		case len(frame.OrderBy) != 1 || frame.OrderBy[0].Descending:
			p.fail(frame.At.Errorf("OVER needs ORDER BY the table's event time, ascending"))
		case frame.OrderBy[0].Expr.String() != windowTime(frame.At).String():
			p.then(relation.RequireTime(frame.OrderBy[0].Expr, p.clock, nil), "")
		}
		keys := p.columnsFor(frame.PartitionBy)
		specs, described := p.specs(set)
		p.hidden += len(specs)
		p.then(p.locateAmong(over.Over{Frame: frameOf(frame), Specs: specs, Keys: keys}.Operator(), set, frame.At), "Over (%s): %s", text, described)
	}
}
