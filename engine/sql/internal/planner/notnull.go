package planner

import (
	"cmp"
	"strings"

	"github.com/transom/transom/engine/sql/internal/syntax"
)

// requiredOf lists the columns of a query's source in which a null keeps a row out of the final result.
func requiredOf(q *syntax.Select, ofResult []string) []string {
	required := notNull(q.Where, q.From)
	selectsAll := len(q.Items) == 1 && q.Items[0].Kind == syntax.Star
	keepsEachRow := q.GroupBy == nil && q.Having == nil && q.Limit < 0 && q.Offset == 0
	if selectsAll && keepsEachRow {
		required = append(required, ofResult...)
	}
	return required
}

// notNull lists the columns of which a condition on a table's rows says, beside anything else, that they are not null.
func notNull(condition *syntax.Expr, from syntax.Source) (names []string) {
	switch {
	case isOperator(condition, "AND"):
		for _, part := range condition.Args {
			names = append(names, notNull(part, from)...)
		}
	case isOperator(condition, "NOT") && isOperator(condition.Args[0], "IS NULL"):
		if tested := condition.Args[0].Args[0]; tested.Kind == syntax.Column {
			names = append(names, unqualified(tested.Name, from))
		}
	}
	return names
}

func isOperator(e *syntax.Expr, name string) bool { return e != nil && e.Operator && e.Name == name }

func unqualified(name string, from syntax.Source) string {
	table, column, dotted := strings.Cut(name, ".")
	if dotted && strings.EqualFold(table, cmp.Or(from.Alias, from.Table)) {
		return column
	}
	return name
}
