package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
)

// normalise returns a copy of a query in which every item has an alias, and no expression has a
// table's name, a frame's name, an alias or a position in place of what it stands for.
func (p *planner) normalise(original *syntax.Select) *syntax.Select {
	q := *original
	plain := p.plain(original)
	q.Items = slices.Clone(q.Items)
	q.OrderBy = slices.Clone(q.OrderBy)
	rewriteOutputs(&q, plain)
	q.Where = q.Where.Rewrite(plain)
	q.GroupBy = syntax.RewriteAll(q.GroupBy, plain)
	aliases := aliasesOf(q.Items)
	p.resolveKeys(&q, aliases)
	var keys keyList
	for _, key := range q.GroupBy {
		if key.Kind == syntax.Column {
			keys.add(key)
		}
	}
	q.Having = q.Having.Rewrite(func(e *syntax.Expr) *syntax.Expr {
		if p.isAggregate(e) || keys.find(e) >= 0 {
			return e
		}
		return aliases.find(e)
	})
	q.OrderBy = slices.DeleteFunc(q.OrderBy, func(order syntax.Order) bool {
		aliased := aliases.find(order.Expr) // A constant orders nothing, and would be taken for a position.
		return aliased != nil && aliased.Kind == syntax.Literal
	})
	for i, order := range q.OrderBy {
		q.OrderBy[i].Expr = order.Rewrite(func(e *syntax.Expr) *syntax.Expr {
			if p.isAggregate(e) {
				return e
			}
			return aliases.find(e)
		})
	}
	for i, item := range q.Items {
		if item.Kind == syntax.Column && !original.Items[i].Signed {
			q.Items[i].Alias = cmp.Or(item.Alias, item.Name)
		} else if item.Kind != syntax.Star {
			q.Items[i].Alias = cmp.Or(item.Alias, fmt.Sprint("EXPR$", i))
		}
	}
	return &q
}

// plain returns the rewrite that takes the names of a query's table and frames out of its expressions.
func (p *planner) plain(q *syntax.Select) func(*syntax.Expr) *syntax.Expr {
	tableName := cmp.Or(q.From.Alias, q.From.Table)
	return func(e *syntax.Expr) *syntax.Expr {
		switch table, column, dotted := strings.Cut(e.Name, "."); {
		case e.Kind == syntax.Column && dotted && strings.EqualFold(table, tableName):
			return &syntax.Expr{Kind: syntax.Column, Name: column, At: e.At, Qualified: true}
		case e.Kind == syntax.Star && e.Name != "" && !strings.EqualFold(e.Name, tableName):
			p.fail(e.At.Errorf("%q is not the name of this query's table; name the fields of a column one by one", e.Name))
		case e.Over != nil && e.Over.Name != "":
			return p.withFrame(e, q.Frames).RewriteParts(p.plain(q))
		}
		return nil
	}
}

// resolveKeys replaces the positions and aliases in GROUP BY. Flink has neither, so where the query would also
// make sense with a column of an alias's name, that name is noted in p.aliased.
func (p *planner) resolveKeys(q *syntax.Select, aliases aliasTable) {
	var written, resolved keyList
	var replaced []*syntax.Expr
	for i, key := range q.GroupBy {
		written.add(key)
		if position := key.Value.Int; key.Value.Kind == scalar.Int && 1 <= position && position <= int64(len(q.Items)) {
			q.GroupBy[i] = q.Items[position-1].Expr
		} else if aliased := aliases.find(key); aliased != nil && aliased.Find(p.isAggregate) == nil && aliased.Find(sameColumn(key)) == nil {
			q.GroupBy[i] = aliased
			replaced = append(replaced, key)
		}
		resolved.add(q.GroupBy[i])
	}
	p.aliased = slices.DeleteFunc(replaced, func(key *syntax.Expr) bool {
		return resolved.find(key) >= 0 || !written.determines(aliases.find(key))
	})
}

// rewriteOutputs rewrites the expressions that follow the grouping of rows.
func rewriteOutputs(q *syntax.Select, replace func(*syntax.Expr) *syntax.Expr) {
	for i, item := range q.Items {
		q.Items[i].Expr = item.Rewrite(replace)
	}
	q.Having = q.Having.Rewrite(replace)
	for i, order := range q.OrderBy {
		if order.Kind != syntax.Literal { // A number here is a position.
			q.OrderBy[i].Expr = order.Rewrite(replace)
		}
	}
}

func sameColumn(column *syntax.Expr) func(*syntax.Expr) bool {
	return func(e *syntax.Expr) bool {
		return e.Kind == syntax.Column && column.Kind == syntax.Column && strings.EqualFold(e.Name, column.Name)
	}
}

// An aliasTable has the first item of each alias, in any letter case.
type aliasTable map[string]*syntax.Expr

func aliasesOf(items []syntax.Item) aliasTable {
	aliases := aliasTable{}
	for _, item := range slices.Backward(items) {
		aliases[columns.Fold(item.Alias)] = item.Expr
	}
	return aliases
}

// find returns the item that e names, or nil.
func (a aliasTable) find(e *syntax.Expr) *syntax.Expr {
	if e.Kind != syntax.Column || e.Qualified {
		return nil
	}
	return a[columns.Fold(e.Name)]
}

func (p *planner) withFrame(call *syntax.Expr, frames []*syntax.Frame) *syntax.Expr {
	resolved := *call
	resolved.Over = &syntax.Frame{}
	if at := slices.IndexFunc(frames, func(f *syntax.Frame) bool { return strings.EqualFold(f.Name, call.Over.Name) }); at >= 0 {
		*resolved.Over = *frames[at]
	} else {
		p.fail(call.Over.At.Errorf("no WINDOW clause defines %q", call.Over.Name))
	}
	return &resolved
}
