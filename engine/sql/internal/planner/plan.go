// Package planner turns a query into operators.
//
// It works from the text alone. Names and types are checked as the operators open, when the table's
// columns are known. A mistake that it finds waits its turn among those, so that a misspelt column
// is reported before what follows from it.
package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/sql/internal/relation"
	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/advice/spelling"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/group"
	"github.com/transom/transom/internal/operator/sorting"
	"github.com/transom/transom/internal/plan"
)

// A Catalog holds what a query can name. Functions are under their names in upper case.
type Catalog struct {
	Tables     map[string]plan.Handle
	Aggregates map[string]aggregate.Spec
	Functions  map[string]transform.Spec
	// Names lists the functions as they were spelt.
	Names []string
	TTL   time.Duration
	// Zone is SQL's local time zone, and InputZone that in which the tables' times were read. Either may be nil.
	Zone, InputZone *time.Location
}

// A Mode is the form in which a query's result is wanted.
type Mode uint8

// The modes.
const (
	Final Mode = iota
	Retractions
	Upserts
)

// A Plan is a query as operators.
type Plan struct {
	// Result fails when it is run if there is an Err.
	Result plan.Handle
	// Steps describes the operators, from the table on.
	Steps []string
	// Updating is set if rows of the result can change, in any mode but Final.
	Updating bool
	Err      error
}

type planner struct {
	Plan
	Catalog
	mode  Mode
	clock *relation.Clock
	// changing is the group whose updates flow at this point, or nil, and upsertKeys the columns that its keys are in.
	changing   *group.Group
	upsertKeys []string
	// hidden counts the columns that the current query has appended for its own use.
	hidden int
	// aliased holds the keys of the current GROUP BY that would mean something else if they named columns.
	aliased []*syntax.Expr
}

// Build plans a query. Its result is valid even after an error.
func Build(catalog Catalog, query *syntax.Select, mode Mode) Plan {
	p := &planner{Catalog: catalog, mode: mode}
	p.Zone = cmp.Or(catalog.Zone, time.UTC)
	p.clock = &relation.Clock{Zone: p.Zone, IsChosen: catalog.Zone != nil, Input: catalog.InputZone}
	p.query(query, nil, nil)
	switch p.Updating = p.changing != nil; {
	case mode == Final:
		p.settle()
	case mode == Upserts && p.Updating && slices.Contains(p.upsertKeys, ""):
		p.fail(query.At.Errorf("an upsert stream needs every GROUP BY key among the selected columns"))
	default:
		p.then(relation.Changelog(mode == Upserts), "")
	}
	return p.Plan
}

func (p *planner) then(spec operator.Spec, format string, args ...any) {
	if p.Err == nil {
		p.Result = p.Result.Then(spec)
		if format != "" {
			p.Steps = append(p.Steps, fmt.Sprintf(format, args...))
		}
	}
}

func (p *planner) fail(err error) {
	if p.Err == nil {
		p.Result = p.Result.Then(operator.Fail(err))
		p.Err = err
	}
}

// settle makes the rows at this point final, which puts them off until the input ends.
func (p *planner) settle() {
	if p.changing != nil {
		p.changing.Final = true
		p.changing = nil
	}
}

// source plans a FROM clause, apart from its window. named holds the queries of WITH clauses.
func (p *planner) source(from syntax.Source, named []syntax.Source, required []string) {
	for i, candidate := range slices.Backward(named) {
		if from.Query == nil && strings.EqualFold(candidate.Alias, from.Table) {
			from.Query = candidate.Query
			named = named[:i]
		}
	}
	if from.Query != nil {
		p.query(from.Query, named, required)
		return
	}
	names := slices.Sorted(maps.Keys(p.Tables))
	at := slices.Index(names, from.Table)
	if at < 0 {
		at = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, from.Table) })
	}
	if at < 0 {
		p.fail(from.At.Errorf("unknown table %q%s: the tables are %q", from.Table, spelling.Suggest(from.Table, names), names))
		return
	}
	p.Result = p.Tables[names[at]]
	scan := relation.Scan(p.clock)
	scan.Query = &operator.Query{NotNull: required}
	p.then(scan, "Scan %s", names[at])
}

// query takes the columns of its result that the queries around it require not to be null.
func (p *planner) query(original *syntax.Select, named []syntax.Source, required []string) {
	p.source(original.From, slices.Concat(named, original.With), requiredOf(original, required))
	p.hidden = 0
	q := p.normalise(original)
	window := p.window(q)
	p.filter(q.Where, "WHERE")
	if p.aggregates(q) {
		p.group(q, window)
		p.filter(q.Having, "HAVING")
	}
	p.over(q)
	p.finish(q)
}

func (p *planner) filter(condition *syntax.Expr, clause string) {
	if condition != nil {
		p.refuseAggregates(condition, clause)
		p.then(relation.Filter{Condition: p.lift(condition), WholeUpdates: p.mode == Upserts, Clock: p.clock}.Operator(), "Filter %s", condition)
	}
}

// finish plans the select list, DISTINCT, ORDER BY and LIMIT.
func (p *planner) finish(q *syntax.Select) {
	items := slices.Clone(q.Items)
	orderBy := slices.Clone(q.OrderBy)
	selected := map[string]int{}
	for i, item := range slices.Backward(items) {
		selected[item.Typed()] = i
	}
	for i, order := range orderBy {
		if order.Kind == syntax.Literal {
			continue
		}
		at, found := selected[order.Typed()]
		if !found && q.Distinct && items[0].Kind != syntax.Star {
			p.fail(order.At.Errorf("with DISTINCT, ORDER BY can use only what is selected"))
		} else if !found {
			at = len(items)
			selected[order.Typed()] = at
			items = append(items, syntax.Item{Expr: order.Expr, Alias: fmt.Sprint("ORDER$", i)})
		}
		orderBy[i].Expr = syntax.Ref(items[at].Alias, order.At)
	}
	projection := relation.Projection{Items: slices.Clone(items), Clock: p.clock}
	for i, item := range items {
		projection.Items[i].Expr = p.lift(item.Expr)
		if item.Expr.String() == windowTime(item.At).String() {
			projection.TimeItem = item.Alias
		}
	}
	projection.Hidden = p.hidden
	p.then(projection.Operator(), "Select %s", syntax.List(items))
	p.followUpsertKeys(items)
	if q.Distinct {
		p.changing = &group.Group{TTL: p.TTL}
		p.upsertKeys = nil
		p.then(p.changing.Operator(), "Distinct")
	}
	if orderBy != nil || q.Limit >= 0 || q.Offset > 0 {
		p.settle()
		sort := sorting.Sort{By: sortKeys(orderBy), Limit: q.Limit, Offset: q.Offset}
		p.then(sort.Operator(), "Sort by [%s], offset %d, limit %s", syntax.List(q.OrderBy), q.Offset, strings.Replace(fmt.Sprint(q.Limit), "-1", "none", 1))
	}
	if extra := len(items) - len(q.Items); extra > 0 {
		p.then(relation.DropLast(extra), "")
	}
}

// followUpsertKeys renames the keys as a select list does. One that it drops becomes "".
func (p *planner) followUpsertKeys(items []syntax.Item) {
	lastStar := -1
	lastUse := map[string]int{}
	for at, item := range items {
		if item.Kind == syntax.Star {
			lastStar = at
		}
		if item.Kind == syntax.Column {
			lastUse[columns.Fold(item.Name)] = at
		}
	}
	for i, key := range p.upsertKeys {
		at, used := lastUse[columns.Fold(key)]
		switch {
		case key != "" && used && at > lastStar:
			p.upsertKeys[i] = cmp.Or(items[at].Alias, key)
		case lastStar < 0:
			p.upsertKeys[i] = ""
		}
	}
}
