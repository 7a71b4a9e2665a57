// Package expr evaluates SQL expressions on records.
//
// An expression is bound anew to each record, because a column's type may widen between them.
package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/dynamic"
	"github.com/transom/transom/internal/scalar"
)

// Timestamp is SQL's TIMESTAMP. It has no zone, as in Flink, and means UTC.
var Timestamp arrow.DataType = &arrow.TimestampType{Unit: arrow.Microsecond}

var (
	boolType  arrow.DataType = arrow.FixedWidthTypes.Boolean
	intType   arrow.DataType = arrow.PrimitiveTypes.Int64
	floatType arrow.DataType = arrow.PrimitiveTypes.Float64
	textType  arrow.DataType = arrow.BinaryTypes.String
	null      scalar.Value
)

// A term is an expression bound to a record.
type term struct {
	of   *syntax.Expr
	typ  arrow.DataType
	eval func(row int) scalar.Value
}

// kind is Null if only the values can tell.
func (t term) kind() scalar.Kind { return scalar.KindOf(t.typ) }

// A fault ends binding or evaluation. It travels as a panic, which keeps errors out of every closure.
type fault struct{ error }

func fail(at *syntax.Expr, format string, args ...any) scalar.Value {
	panic(fault{at.At.Errorf(format, args...)})
}

func catch(err *error, row *int) {
	switch caught := recover().(type) {
	case nil:
	case fault:
		if *err = caught.error; *row >= 0 {
			*err = &columns.RowError{Row: *row, Err: caught.error}
		}
	default:
		panic(caught)
	}
}

// Check returns an expression's type, and the columns that it reads.
func Check(e *syntax.Expr, schema *arrow.Schema) (t arrow.DataType, reads columns.Refs, err error) {
	defer catch(&err, new(-1))
	b := binder{schema: schema}
	bound := b.bind(e)
	return bound.typ, b.reads, nil
}

// Evaluate returns an expression's value for each row. A fault in one is a *columns.RowError.
func Evaluate(e *syntax.Expr, record arrow.Record) (values arrow.Array, err error) {
	row := -1
	defer catch(&err, &row)
	b := binder{schema: record.Schema(), record: record}
	if e.Kind == syntax.Column {
		_, column := b.column(e)
		return column, nil
	}
	t := b.bind(e)
	builder := scalar.NewBuilder(t.typ)
	builder.Reserve(int(record.NumRows()))
	for row = range int(record.NumRows()) {
		if err := builder.Append(t.eval(row)); err != nil {
			fail(e, "%w", err)
		}
	}
	return builder.NewArray(), nil
}

type binder struct {
	schema *arrow.Schema
	// record is nil while types are checked.
	record arrow.Record
	reads  columns.Refs
}

func (b *binder) column(e *syntax.Expr) (arrow.DataType, arrow.Array) {
	ref, err := columns.Find(b.schema, e.Name)
	if err != nil && b.record != nil { // The column that holds this field has had only nulls.
		return arrow.Null, columns.Nulls(arrow.Null, int(b.record.NumRows()))
	}
	if err != nil {
		fail(e, "%w", err)
	}
	if b.reads = append(b.reads, ref); b.record == nil {
		return ref.Field.Type, columns.Nulls(arrow.Null, 0)
	}
	column, err := ref.Get(b.record)
	if err != nil {
		panic(fault{err})
	}
	return column.DataType(), column
}

var typeOfKind = map[scalar.Kind]arrow.DataType{
	scalar.Null: arrow.Null, scalar.Bool: boolType, scalar.Int: intType, scalar.Float: floatType, scalar.Text: textType, scalar.Time: Timestamp,
}

func (b *binder) bind(e *syntax.Expr) term {
	switch e.Kind {
	case syntax.Literal:
		return term{e, typeOfKind[e.Value.Kind], func(int) scalar.Value { return e.Value }}
	case syntax.Column:
		t, column := b.column(e)
		return term{e, t, scalar.Reader(column)}
	case syntax.Interval, syntax.Star:
		fail(e, "an interval can only be added to a timestamp, or give the size of a window")
	default:
	}
	if shifted, ok := b.shift(e); ok {
		return shifted
	}
	f, known := functions[strings.ToUpper(e.Name)]
	if !known {
		fail(e, "unknown function %q", e.Name)
	}
	if len(e.Args) < f.least || f.most >= 0 && len(e.Args) > f.most {
		fail(e, "%s takes %s, and is given %d", strings.ToUpper(e.Name), f.arity(), len(e.Args))
	}
	args := make([]term, len(e.Args))
	for i, arg := range e.Args {
		args[i] = b.bind(arg)
	}
	return f.bind(e, args)
}

// A function is a built-in function or operator. most is negative if there is no limit.
type function struct {
	least, most int
	bind        func(call *syntax.Expr, args []term) term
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
	for _, family := range []map[string]function{logic(), arithmetic(), texts(), times(), casts()} {
		maps.Copy(all, family)
	}
	return all
}()

// FunctionNames lists the built-in functions and operators, in upper case.
var FunctionNames = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(functions)) })

// as returns a term whose values are null or of the wanted kind. Float stands for any number, and
// text is read as a time where one is wanted.
func as(want scalar.Kind, t term) term {
	fits := func(kind scalar.Kind) bool {
		return kind == want || kind == scalar.Null || want == scalar.Float && kind == scalar.Int
	}
	misfit := func(kind scalar.Kind) scalar.Value {
		return fail(t.of, "this is %s, where %s is needed; CAST converts between types", kind, strings.Replace(want.String(), "a float", "a number", 1))
	}
	switch {
	case fits(t.kind()) && !dynamic.Is(t.typ):
		return t
	case !dynamic.Is(t.typ) && (want != scalar.Time || t.kind() != scalar.Text):
		misfit(t.kind())
	}
	checked := term{t.of, typeOfKind[want], func(row int) scalar.Value {
		switch value := t.eval(row); {
		case fits(value.Kind):
			return value
		case want == scalar.Time && value.Kind == scalar.Text:
			return must(t.of)(toTime(value))
		default:
			return misfit(value.Kind)
		}
	}}
	if want == scalar.Float {
		checked.typ = dynamic.Type
	}
	return checked
}

func must(at *syntax.Expr) func(scalar.Value, error) scalar.Value {
	return func(value scalar.Value, err error) scalar.Value {
		if err != nil {
			fail(at, "%w", err)
		}
		return value
	}
}

// strict describes a function whose value is null if any argument's is. The last of kinds serves
// all further arguments.
func strict(least, most int, result arrow.DataType, kinds []scalar.Kind, compute func(call *syntax.Expr, v []scalar.Value) scalar.Value) function {
	return function{least, most, func(call *syntax.Expr, args []term) term {
		for i, arg := range args {
			args[i] = as(kinds[min(i, len(kinds)-1)], arg)
		}
		return applyStrictly(call, result, args, compute)
	}}
}

func applyStrictly(call *syntax.Expr, result arrow.DataType, args []term, compute func(*syntax.Expr, []scalar.Value) scalar.Value) term {
	values := make([]scalar.Value, len(args))
	return term{call, result, func(row int) scalar.Value {
		for i, arg := range args {
			if values[i] = arg.eval(row); values[i].Kind == scalar.Null {
				return null
			}
		}
		return compute(call, values)
	}}
}

// unify converts terms so that they can be compared or take each other's place, and returns their type.
func unify(terms []term) arrow.DataType {
	common := typeOfKind[scalar.Null]
	for _, t := range terms {
		a, b := scalar.KindOf(common), t.kind()
		switch typ := scalar.Canonical(t.typ); {
		case typ.ID() == arrow.NULL, arrow.TypeEqual(common, typ):
		case common.ID() == arrow.NULL:
			common = typ
		case a == scalar.Time && b != scalar.Int && b != scalar.Float, b == scalar.Time && a != scalar.Int && a != scalar.Float:
			common = Timestamp
		case dynamic.Is(common) || dynamic.Is(typ):
			common = dynamic.Type
		case (a == scalar.Int || a == scalar.Float) && (b == scalar.Int || b == scalar.Float):
			common = typeOfKind[max(a, b)]
		default:
			fail(t.of, "this is %s, which does not go with %s; CAST converts between types", b, a)
		}
	}
	for i, t := range terms {
		if scalar.KindOf(common) == scalar.Time {
			terms[i] = as(scalar.Time, t)
		}
	}
	return common
}
