package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/sql/internal/planner"
	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
)

// A Table is the result of a query. Its methods return new tables.
type Table struct {
	names planner.Catalog
	query *syntax.Select
	err   error
}

// Query parses a SELECT. Each ? in it takes the next parameter, which is a value and never SQL:
// nil, a bool, a number, a string or a time.Time. A *big.Int and a decimal.Decimal are exact, and a type with MarshalText is text.
func (c *Catalog) Query(text string, parameters ...any) Table {
	values, err := bind(parameters)
	t := Table{names: c.snapshot(), err: err}
	if err == nil {
		t.query, t.err = syntax.Parse(text, values)
	}
	return t
}

// From starts a chain with a registered table.
func (c *Catalog) From(name string) Table {
	return Table{names: c.snapshot(), query: selectAll(syntax.Source{At: syntax.Position{Text: name}, Table: name})}
}

func selectAll(from syntax.Source) *syntax.Select {
	return &syntax.Select{At: from.At, Items: []syntax.Item{{Expr: &syntax.Expr{Kind: syntax.Star}}}, From: from, Limit: -1}
}

// then returns a query of t, which fill completes from a list of expressions.
func (t Table) then(list string, parameters []any, fill func(*syntax.Select, []syntax.Item)) Table {
	var items []syntax.Item
	values, err := bind(parameters)
	if err == nil {
		items, err = syntax.ParseItems(list, values)
	}
	if t.err = cmp.Or(t.err, err); t.err == nil {
		t.query = selectAll(syntax.Source{At: syntax.Position{Text: list}, Query: t.query})
		fill(t.query, items)
	}
	return t
}

// Select computes columns, written as in a select list: "id, temp * 1.8 + 32 AS fahrenheit".
func (t Table) Select(items string, parameters ...any) Table {
	return t.then(items, parameters, func(q *syntax.Select, items []syntax.Item) { q.Items = items })
}

// Where keeps the rows for which a condition is true.
func (t Table) Where(condition string, parameters ...any) Table {
	return t.then(condition, parameters, func(q *syntax.Select, items []syntax.Item) {
		q.Where = syntax.Operate("AND", q.At, &syntax.Expr{Value: scalar.OfBool(true)})
		for _, item := range items {
			q.Where.Args = append(q.Where.Args, item.Expr)
		}
	})
}

// A GroupedTable is a table with its rows in groups.
type GroupedTable struct {
	table Table
	keys  []syntax.Item
}

// GroupBy groups rows by some expressions, among which may be a window such as
// "TUMBLE(ts, INTERVAL '1' MINUTE)". With none, the result is a changelog.
func (t Table) GroupBy(keys string) GroupedTable {
	items, err := syntax.ParseItems(keys, nil)
	t.err = cmp.Or(t.err, err)
	return GroupedTable{t, items}
}

// Select computes columns from the keys and from aggregates.
func (g GroupedTable) Select(items string, parameters ...any) Table {
	return g.selecting(nil, items, parameters)
}

// Aggregate is Select with the keys, other than a window, before the given columns.
func (g GroupedTable) Aggregate(calls string, parameters ...any) Table {
	keys := slices.DeleteFunc(slices.Clone(g.keys), func(key syntax.Item) bool {
		return key.Kind == syntax.Call && slices.ContainsFunc(key.Args, func(arg *syntax.Expr) bool { return arg.Kind == syntax.Interval }) && !key.Operator
	})
	return g.selecting(keys, calls, parameters)
}

func (g GroupedTable) selecting(first []syntax.Item, list string, parameters []any) Table {
	return g.table.then(list, parameters, func(q *syntax.Select, items []syntax.Item) {
		q.Items = slices.Concat(first, items)
		for _, key := range g.keys {
			q.GroupBy = append(q.GroupBy, key.Expr)
		}
	})
}

// Final returns the rows that the table ends with. Those of a GROUP BY with no window, or of an
// ORDER BY, come when the input ends. Others come as soon as they are known.
func (t Table) Final() engine.Stream { return engine.Stream(t.plan(planner.Final).Result) }

// RetractStream returns the table's changes, with a first column "op": +I for a new row, -U and +U
// for the two halves of an update, and -D for a row that is gone.
func (t Table) RetractStream() engine.Stream {
	return engine.Stream(t.plan(planner.Retractions).Result)
}

// UpsertStream is RetractStream without the -U rows: +U replaces the row that has the same GROUP BY keys.
func (t Table) UpsertStream() engine.Stream { return engine.Stream(t.plan(planner.Upserts).Result) }

// Err returns a mistake that shows in the query's text alone. Run reports it too.
func (t Table) Err() error { return t.plan(planner.Final).Err }

// Updates reports whether rows of the table can change or go.
func (t Table) Updates() bool { return t.plan(planner.Final).Updating }

// IsExplain reports whether the query starts with EXPLAIN, which changes nothing else about the table.
func (t Table) IsExplain() bool { return t.query != nil && t.query.Explain }

// Explain describes the operators in the order that rows pass them, with the language of each call.
func (t Table) Explain() (string, error) {
	planned := t.plan(planner.Final)
	return strings.Join(planned.Steps, "\n  -> ") + "\n", planned.Err
}

func (t Table) plan(mode planner.Mode) planner.Plan {
	if t.err != nil {
		return planner.Plan{Result: plan.Handle{}.Then(operator.Fail(t.err)), Err: t.err}
	}
	return planner.Build(t.names, t.query, mode)
}
