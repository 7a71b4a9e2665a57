// Package expr evaluates SQL expressions on records.
//
// An expression is bound anew to each record, because a column's type may widen between them.
package expr

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/column/scalar"
)

var null scalar.Value

// A site is a part of a program's expression.
type site struct {
	*syntax.Expr
	program *Program
}

// A term is an expression bound to a record.
type term struct {
	of site
	sqlType
	eval func(row int) scalar.Value
}

func constant(at site, t sqlType, value scalar.Value) term {
	return term{at, t, func(int) scalar.Value { return value }}
}

// literal returns the term's value if the query spells it out.
func (t term) literal() (scalar.Value, bool) {
	if t.of.Kind != syntax.Literal {
		return null, false
	}
	return t.eval(0), true
}

// convert changes each value that is not null. A literal is changed once, and so before the first row.
func (t term) convert(to sqlType, change func(scalar.Value) scalar.Value) term {
	converted := term{t.of, to, func(row int) scalar.Value {
		value := t.eval(row)
		if value.Kind == scalar.Null {
			return null
		}
		return change(value)
	}}
	if t.of.Kind == syntax.Literal {
		return constant(t.of, to, converted.eval(0))
	}
	return converted
}

// A fault ends binding or evaluation. It travels as a panic, which keeps errors out of every closure.
type fault struct{ error }

func fail(at site, format string, args ...any) scalar.Value {
	panic(fault{at.At.Errorf(format, args...)})
}

// A function is a built-in function or operator. most is negative if there is no limit.
type function struct {
	least, most int
	bind        func(call site, args []term) term
}

func (f function) arity() string {
	switch {
	case f.most < 0:
		return fmt.Sprintf("at least %d argument(s)", f.least)
	case f.most > f.least:
		return fmt.Sprintf("%d to %d arguments", f.least, f.most)
	}
	return fmt.Sprintf("%d argument(s)", f.least)
}

var functions = func() map[string]function {
	all := map[string]function{}
	for _, family := range []map[string]function{logic(), arithmetic(), reals(), texts(), patterns(), times(), casts()} {
		maps.Copy(all, family)
	}
	return all
}()

// FunctionNames lists the built-in functions and operators, in upper case.
var FunctionNames = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(functions)) })

// A formula gives a function's value for arguments of which none is null.
type formula func(v []scalar.Value) scalar.Value

// strict describes a function whose value is null if any argument's is. The last of kinds serves
// all further arguments.
func strict(least, most int, result sqlType, kinds []scalar.Kind, compute formula) function {
	return function{least, most, func(call site, args []term) term {
		return apply(call, result, each(kinds, args), compute)
	}}
}

// each gives arguments the kinds that their function takes.
func each(kinds []scalar.Kind, args []term) []term {
	for i, arg := range args {
		args[i] = as(kinds[min(i, len(kinds)-1)], arg)
	}
	return args
}

// apply gives null if any argument does.
func apply(call site, result sqlType, args []term, compute formula) term {
	values := make([]scalar.Value, len(args))
	return term{call, result, func(row int) scalar.Value {
		for i := range args {
			values[i] = args[i].eval(row)
			if values[i].Kind == scalar.Null {
				return null
			}
		}
		return compute(values)
	}}
}
