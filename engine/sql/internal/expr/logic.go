package expr

import (
	"slices"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/scalar"
)

func logic() map[string]function {
	return map[string]function{
		"AND": connective(false), "OR": connective(true),
		"NOT": strict(1, 1, boolType, []scalar.Kind{scalar.Bool}, func(_ *syntax.Expr, v []scalar.Value) scalar.Value { return scalar.OfBool(!v[0].IsTrue()) }),
		"=":   comparison(0), "<>": comparison(-1, 1), "<": comparison(-1), "<=": comparison(-1, 0), ">": comparison(1), ">=": comparison(0, 1),
		"IS NULL": is(null), "IS TRUE": is(scalar.OfBool(true)), "IS FALSE": is(scalar.OfBool(false)),
		"IS DISTINCT FROM": {2, 2, func(call *syntax.Expr, args []term) term {
			unify(args)
			return term{call, boolType, func(row int) scalar.Value {
				return scalar.OfBool(scalar.Compare(args[0].eval(row), args[1].eval(row)) != 0)
			}}
		}},
		"BETWEEN": {3, 3, func(call *syntax.Expr, args []term) term {
			args[0] = once(args[0])
			low, high := comparison(0, 1).bind(call, []term{args[0], args[1]}), comparison(-1, 0).bind(call, []term{args[0], args[2]})
			return connective(false).bind(call, []term{low, high})
		}},
		"IN": {2, -1, in}, "CASE": {3, -1, choice}, "IF": {3, 3, choice},
		"CASE OF": {4, -1, func(call *syntax.Expr, args []term) term {
			args[0] = once(args[0])
			for i := 1; i < len(args)-1; i += 2 {
				args[i] = comparison(0).bind(call, []term{args[0], args[i]})
			}
			return choice(call, args[1:])
		}},
		"COALESCE": {1, -1, coalesce}, "IFNULL": {2, 2, coalesce},
		"NULLIF": {2, 2, func(call *syntax.Expr, args []term) term {
			args[0] = once(args[0])
			return choice(call, []term{comparison(0).bind(call, slices.Clone(args)), {call, typeOfKind[scalar.Null], func(int) scalar.Value { return null }}, args[0]})
		}},
		"GREATEST": extreme(slices.MaxFunc[[]scalar.Value]), "LEAST": extreme(slices.MinFunc[[]scalar.Value]),
	}
}

// once is for a term that its function uses several times. It is evaluated once for each row, or
// else the work would multiply with each level of nesting.
func once(t term) term {
	var value scalar.Value
	valueRow := -1
	return term{t.of, t.typ, func(row int) scalar.Value {
		if row != valueRow {
			value = t.eval(row)
			valueRow = row
		}
		return value
	}}
}

// connective gives AND or OR: the value that decides it, else null if any operand is.
func connective(decisive bool) function {
	return function{2, -1, func(call *syntax.Expr, args []term) term {
		for i, arg := range args {
			args[i] = as(scalar.Bool, arg)
		}
		return term{call, boolType, func(row int) scalar.Value {
			result := scalar.OfBool(!decisive)
			for _, arg := range args {
				if value := arg.eval(row); value.Kind == scalar.Null {
					result = null
				} else if value.IsTrue() == decisive {
					return value
				}
			}
			return result
		}}
	}}
}

func comparison(holdsFor ...int) function {
	return function{2, 2, func(call *syntax.Expr, args []term) term {
		unify(args)
		orders := slices.Contains(holdsFor, -1) != slices.Contains(holdsFor, 1)
		return applyStrictly(call, boolType, args, func(call *syntax.Expr, v []scalar.Value) scalar.Value {
			if orders && v[0].Kind != v[1].Kind && (!v[0].IsNumber() || !v[1].IsNumber()) {
				fail(call, "cannot compare %s with %s", v[0].Kind, v[1].Kind)
			}
			return scalar.OfBool(slices.Contains(holdsFor, scalar.Compare(v[0], v[1])))
		})
	}}
}

func is(wanted scalar.Value) function {
	return function{1, 1, func(call *syntax.Expr, args []term) term {
		if wanted.Kind == scalar.Bool {
			args[0] = as(scalar.Bool, args[0])
		}
		return term{call, boolType, func(row int) scalar.Value { return scalar.OfBool(args[0].eval(row) == wanted) }}
	}}
}

func in(call *syntax.Expr, args []term) term {
	unify(args)
	return term{call, boolType, func(row int) scalar.Value {
		value, result := args[0].eval(row), scalar.OfBool(false)
		for _, arg := range args[1:] {
			if candidate := arg.eval(row); candidate.Kind == scalar.Null || value.Kind == scalar.Null {
				result = null
			} else if scalar.Compare(value, candidate) == 0 {
				return scalar.OfBool(true)
			}
		}
		return result
	}}
}

// choice takes tests and values in turn, and then the last resort.
func choice(call *syntax.Expr, args []term) term {
	var tests, values []term
	for i := 0; i < len(args)-1; i += 2 {
		tests, values = append(tests, as(scalar.Bool, args[i])), append(values, args[i+1])
	}
	values = append(values, args[len(args)-1])
	return term{call, unify(values), func(row int) scalar.Value {
		for i, test := range tests {
			if test.eval(row).IsTrue() {
				return values[i].eval(row)
			}
		}
		return values[len(tests)].eval(row)
	}}
}

func coalesce(call *syntax.Expr, args []term) term {
	return term{call, unify(args), func(row int) scalar.Value {
		for _, arg := range args {
			if value := arg.eval(row); value.Kind != scalar.Null {
				return value
			}
		}
		return null
	}}
}

func extreme(pick func([]scalar.Value, func(a, b scalar.Value) int) scalar.Value) function {
	return function{1, -1, func(call *syntax.Expr, args []term) term {
		return applyStrictly(call, unify(args), args, func(_ *syntax.Expr, v []scalar.Value) scalar.Value { return pick(v, scalar.Compare) })
	}}
}
