package expr

import (
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
)

// A Program is an expression that has been checked against its input's columns. One goroutine uses it at a time.
type Program struct {
	Context
	// Result describes its column, but for the name.
	Result arrow.Field
	Reads  columns.Refs
	// ReadsClock is set if its values depend on the local time zone.
	ReadsClock bool

	root *syntax.Expr
	// isColumn is set if the result is a column of the input, as it is.
	isColumn bool
	// readsNull is set once the current binding has met a column that has had only nulls.
	readsNull bool
	// fields has each column as the input's schema describes it, with marks that a record lacks.
	fields map[*syntax.Expr]arrow.Field
	// histories has an entry for each part whose value depends on whether a number is whole.
	histories map[use]*history
}

// A Context is what an expression's value depends on, apart from its columns.
type Context struct {
	// Zone is SQL's local time zone. InputZone is that of the times that a column's text gives, or nil for the same.
	Zone, InputZone *time.Location
	// Micros keeps computed timestamps to microseconds, in which a job of the first release has stored them.
	Micros bool
	Warn   func(message string)
}

// Compile checks an expression that is never evaluated.
func Compile(e *syntax.Expr, schema *arrow.Schema, zone *time.Location) (*Program, error) {
	return Context{Zone: zone}.Compile(e, schema)
}

// Compile checks an expression.
func (c Context) Compile(e *syntax.Expr, schema *arrow.Schema) (_ *Program, err error) {
	defer catch(&err, new(-1))
	p := &Program{Context: c, root: e, fields: map[*syntax.Expr]arrow.Field{}, histories: map[use]*history{}}
	bound := binder{Program: p, schema: schema}.bind(e)
	p.isColumn = e.Kind == syntax.Column
	if p.isColumn {
		p.Result = p.fields[e]
	} else {
		p.Result = columns.Computed(bound.field(), p.Reads.Schema().Fields()...)
		if columns.IsFloatInPython(p.Result) && p.choosesColumn(e) {
			p.Result = bound.field()
		}
	}
	return p, nil
}

// choosesColumn reports whether each value is null, or that of a column which has the result's type and is no
// computed decimal.
func (p *Program) choosesColumn(e *syntax.Expr) bool {
	if e.Kind != syntax.Call {
		field, isColumn := p.fields[e]
		return isColumn && arrow.TypeEqual(field.Type, p.Result.Type) && !columns.IsFloatInPython(field) ||
			e.Kind == syntax.Literal && e.Value.Kind == scalar.Null
	}
	values := e.Args
	switch strings.ToUpper(e.Name) {
	case "CASE", "CASE OF", "IF":
		values = values[len(values)/2:]
	case "NULLIF":
		values = values[:1]
	case "COALESCE", "IFNULL", "GREATEST", "LEAST":
	default:
		return false
	}
	return !slices.ContainsFunc(values, func(value *syntax.Expr) bool { return !p.choosesColumn(value) })
}

// Evaluate returns the value for each row. A fault in one is a *columns.RowError.
func (p *Program) Evaluate(record arrow.Record) (values arrow.Array, err error) {
	row := -1
	defer catch(&err, &row)
	b := binder{Program: p, schema: record.Schema(), record: record}
	if p.isColumn {
		return b.column(site{p.root, p}), nil
	}
	p.readsNull = false
	t := b.bind(p.root)
	builder := scalar.NewBuilder(t.typ)
	builder.Reserve(int(record.NumRows()))
	for row = range int(record.NumRows()) {
		if err := builder.Append(t.eval(row)); err != nil {
			fail(t.of, "%w", err)
		}
	}
	return builder.NewArray(), nil
}

func catch(err *error, row *int) {
	switch caught := recover().(type) {
	case nil:
	case fault:
		*err = caught.error
		if *row >= 0 {
			*err = &columns.RowError{Row: *row, Err: caught.error}
		}
	default:
		panic(caught)
	}
}

type binder struct {
	*Program
	schema *arrow.Schema
	// record is nil while the program is compiled.
	record arrow.Record
}

func (b binder) bind(e *syntax.Expr) term {
	at := site{e, b.Program}
	switch e.Kind {
	case syntax.Literal:
		return bindLiteral(at)
	case syntax.Column:
		column := b.bindColumn(at)
		b.readsNull = b.readsNull || column.is(arrow.NULL)
		return column
	case syntax.Interval, syntax.Star:
		fail(at, "an interval can only be added to a timestamp, or give the size of a window")
	default:
	}
	if moment, by, ok := shiftOf(e); ok {
		return shift(at, b.bind(moment), by)
	}
	f, known := functions[strings.ToUpper(e.Name)]
	if !known {
		fail(at, "unknown function %q", e.Name)
	}
	if len(e.Args) < f.least || f.most >= 0 && len(e.Args) > f.most {
		fail(at, "%s takes %s, and is given %d", strings.ToUpper(e.Name), f.arity(), len(e.Args))
	}
	args := make([]term, len(e.Args))
	for i, arg := range e.Args {
		args[i] = b.bind(arg)
	}
	return f.bind(at, args)
}

func bindLiteral(at site) term {
	value := at.Value
	switch value.Kind {
	case scalar.Int:
		if value.Int == int64(int32(value.Int)) {
			return constant(at, intType, value)
		}
		return constant(at, bigintType, value)
	case scalar.Decimal:
		return constant(at, decimalType(at.Digits, value.Decimal().Scale()), value)
	case scalar.Time:
		if at.IsDate {
			return constant(at, dateType, dateOf(value.Time()))
		}
		if at.Written != "" {
			local, _ := at.parser()(at.Written) // The parser has read it.
			value = scalar.OfTime(local)
		}
		return constant(at, at.timestampType(at.Digits), value)
	default:
		return constant(at, plainTypes[value.Kind], value)
	}
}

func (b binder) bindColumn(at site) term {
	if b.record != nil {
		column := b.column(at)
		field := b.fields[at.Expr]
		field.Type = column.DataType()
		return term{at, typeOf(field), scalar.Reader(column)}
	}
	ref, err := columns.Find(b.schema, at.Name)
	if err != nil {
		fail(at, "%w", err)
	}
	b.Reads = append(b.Reads, ref)
	b.fields[at.Expr] = ref.Field
	return constant(at, typeOf(ref.Field), null)
}

func (b binder) column(at site) arrow.Array {
	ref, err := columns.Find(b.schema, at.Name)
	if err != nil { // The column that holds this field has had only nulls.
		return columns.Nulls(arrow.Null, int(b.record.NumRows()))
	}
	column, err := ref.Get(b.record)
	if err != nil {
		panic(fault{err})
	}
	return column
}
