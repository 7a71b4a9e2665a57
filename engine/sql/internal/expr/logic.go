package expr

import (
	"math"
	"slices"

	"github.com/transom/transom/internal/column/scalar"
)

func logic() map[string]function {
	return map[string]function{
		"AND": connective(false), "OR": connective(true),
		"NOT": strict(1, 1, boolType, []scalar.Kind{scalar.Bool}, func(v []scalar.Value) scalar.Value { return scalar.OfBool(!v[0].IsTrue()) }),
		"=":   comparison(equal), "<>": comparison(less | greater | unordered),
		"<": comparison(less), "<=": comparison(less | equal), ">": comparison(greater), ">=": comparison(equal | greater),
		"IS NULL": is(null), "IS TRUE": is(scalar.OfBool(true)), "IS FALSE": is(scalar.OfBool(false)),
		"IS DISTINCT FROM": {2, 2, func(call site, args []term) term {
			align(args)
			return term{call, boolType, func(row int) scalar.Value {
				return scalar.OfBool(relate(args[0].eval(row), args[1].eval(row)) != equal)
			}}
		}},
		"BETWEEN": {3, 3, func(call site, args []term) term {
			value := once(args[0])
			low := comparison(equal|greater).bind(call, []term{value, args[1]})
			high := comparison(less|equal).bind(call, []term{value, args[2]})
			return connective(false).bind(call, []term{low, high})
		}},
		"IN": {2, -1, in}, "CASE": {3, -1, choice}, "IF": {3, 3, choice},
		"CASE OF": {4, -1, func(call site, args []term) term {
			subject := once(args[0])
			arms := args[1:]
			for i := range len(arms) / 2 {
				arms[i] = comparison(equal).bind(call, []term{subject, arms[i]})
			}
			return choice(call, arms)
		}},
		"COALESCE": {1, -1, coalesce}, "IFNULL": {2, 2, coalesce},
		"NULLIF": {2, 2, func(call site, args []term) term {
			value := once(args[0])
			same := comparison(equal).bind(call, []term{value, args[1]})
			return term{call, commonType(args[:1]), func(row int) scalar.Value {
				if same.eval(row).IsTrue() {
					return null
				}
				return value.eval(row)
			}}
		}},
		"GREATEST": extreme(slices.MaxFunc[[]scalar.Value]), "LEAST": extreme(slices.MinFunc[[]scalar.Value]),
	}
}

// once is for a term that its function uses several times. It is evaluated once for each row, or
// else the work would multiply with each level of nesting.
func once(t term) term {
	var value scalar.Value
	valueRow := -1
	return term{t.of, t.sqlType, func(row int) scalar.Value {
		if row != valueRow {
			value = t.eval(row)
			valueRow = row
		}
		return value
	}}
}

// connective gives AND or OR: the value that decides it, else null if any operand is.
func connective(decisive bool) function {
	return function{2, -1, func(call site, args []term) term {
		args = each([]scalar.Kind{scalar.Bool}, args)
		return term{call, boolType, func(row int) scalar.Value {
			result := scalar.OfBool(!decisive)
			for i := range args {
				if value := args[i].eval(row); value.Kind == scalar.Null {
					result = null
				} else if value.IsTrue() == decisive {
					return value
				}
			}
			return result
		}}
	}}
}

// A relation is how one value stands to another, or a set of such ways.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unordered // NaN is neither less nor greater than anything, nor equal to it.
)

func relate(a, b scalar.Value) relation {
	if isNaN(a) || isNaN(b) {
		return unordered
	}
	return [...]relation{less, equal, greater}[compareNumbers(a, b)+1]
}

func isNaN(v scalar.Value) bool { return v.Kind == scalar.Float && math.IsNaN(v.Float()) }

func comparison(holdsFor relation) function {
	return function{2, 2, func(call site, args []term) term {
		align(args)
		orders := (holdsFor&less == 0) != (holdsFor&greater == 0)
		return apply(call, boolType, args, func(v []scalar.Value) scalar.Value {
			if orders && v[0].Kind != v[1].Kind && (!v[0].IsNumber() || !v[1].IsNumber()) {
				fail(call, "cannot compare %s with %s", v[0].Kind, v[1].Kind)
			}
			return scalar.OfBool(relate(v[0], v[1])&holdsFor != 0)
		})
	}}
}

func is(wanted scalar.Value) function {
	return function{1, 1, func(call site, args []term) term {
		if wanted.Kind == scalar.Bool {
			args[0] = as(scalar.Bool, args[0])
		}
		return term{call, boolType, func(row int) scalar.Value { return scalar.OfBool(args[0].eval(row) == wanted) }}
	}}
}

func in(call site, args []term) term {
	align(args)
	return term{call, boolType, func(row int) scalar.Value {
		value := args[0].eval(row)
		result := scalar.OfBool(false)
		for i := 1; i < len(args); i++ {
			if candidate := args[i].eval(row); candidate.Kind == scalar.Null || value.Kind == scalar.Null {
				result = null
			} else if relate(value, candidate) == equal {
				return scalar.OfBool(true)
			}
		}
		return result
	}}
}

// choice takes all the tests, then the value of each, and then the last resort.
func choice(call site, args []term) term {
	tests := each([]scalar.Kind{scalar.Bool}, args[:len(args)/2])
	values := args[len(args)/2:]
	return term{call, unify(values), func(row int) scalar.Value {
		for i := range tests {
			if tests[i].eval(row).IsTrue() {
				return values[i].eval(row)
			}
		}
		return values[len(tests)].eval(row)
	}}
}

func coalesce(call site, args []term) term {
	return term{call, unify(args), func(row int) scalar.Value {
		for i := range args {
			if value := args[i].eval(row); value.Kind != scalar.Null {
				return value
			}
		}
		return null
	}}
}

func extreme(pick func([]scalar.Value, func(a, b scalar.Value) int) scalar.Value) function {
	return function{1, -1, func(call site, args []term) term {
		return apply(call, unify(args), args, func(v []scalar.Value) scalar.Value { return pick(v, compareNumbers) })
	}}
}
