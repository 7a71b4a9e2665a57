package gomap

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/dynamic"
)

// A Reader turns rows into values of T. A struct takes its fields from the columns of their names.
// Any other T takes the only column, or the whole row if it is a map, a slice or any.
type Reader[T any] struct {
	bindings []binding
	whole    bool
	value    *T
}

type binding struct {
	column int
	to     reflect.Value
}

// NewReader checks that rows of the schema fit a T. If positional is set, a struct whose names
// match no column takes the columns in order.
func NewReader[T any](schema *arrow.Schema, positional bool) (*Reader[T], error) {
	r := &Reader[T]{value: new(T)}
	view, names := reflect.ValueOf(r.value).Elem(), columns.Names(schema)
	var err error
	switch t := view.Type(); {
	case isStruct(t):
		err = r.bindFields(view, schema, positional)
	case len(names) == 1 && (t.Kind() != reflect.Map || isNested(schema.Field(0).Type)):
		r.bindings = []binding{{0, view}}
	case slices.Contains([]reflect.Kind{reflect.Map, reflect.Slice, reflect.Array, reflect.Interface, reflect.Pointer}, t.Kind()):
		r.whole = true
	default:
		err = fmt.Errorf("the type %s takes one column, and there are %d, %q: name one with On, or use a struct", t, len(names), names)
	}
	if err != nil {
		return nil, err
	}
	for _, b := range r.bindings {
		if field := schema.Field(b.column); !mayFit(field.Type, b.to.Type()) {
			return nil, fmt.Errorf("the column %q holds %s, which does not fit the type %s", field.Name, field.Type, b.to.Type())
		}
	}
	return r, nil
}

func isNested(t arrow.DataType) bool { return dynamic.Is(t) || arrow.IsNested(t.ID()) }

func (r *Reader[T]) bindFields(view reflect.Value, schema *arrow.Schema, positional bool) error {
	fields, names := fieldsOf(view.Type()), columns.Names(schema)
	var missing []string
	for _, f := range fields {
		r.bindings = append(r.bindings, binding{f.among(names), view.FieldByIndex(f.Index)})
		if f.among(names) < 0 {
			missing = append(missing, f.column)
		}
	}
	switch {
	case missing == nil:
	case len(names) == 1 && isNested(schema.Field(0).Type):
		r.bindings = []binding{{0, view}}
	case positional && len(missing) == len(fields) && len(fields) == len(names):
		for i := range r.bindings {
			r.bindings[i].column = i
		}
	default:
		return fmt.Errorf("no column for the field %s of %s: the columns are %q; a tag such as `transom:\"name\"` names one",
			strings.Join(missing, ", "), view.Type(), names)
	}
	return nil
}

// mayFit rules out what can be seen from the types alone.
func mayFit(from arrow.DataType, to reflect.Type) bool {
	for to.Kind() == reflect.Pointer {
		to = to.Elem()
	}
	id, zero := from.ID(), reflect.Zero(to)
	textual := id == arrow.STRING || id == arrow.LARGE_STRING
	switch {
	case id == arrow.NULL || dynamic.Is(from) || to.Kind() == reflect.Interface:
		return true
	case to == timeType:
		return textual || id == arrow.TIMESTAMP || id == arrow.DATE32 || id == arrow.DATE64
	case to == durationType:
		return id == arrow.DURATION
	case zero.CanInt() || zero.CanUint() || zero.CanFloat():
		return arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)
	case to.Kind() == reflect.String:
		return textual || arrow.IsDecimal(id) || id == arrow.TIME32 || id == arrow.TIME64
	case to.Kind() == reflect.Bool:
		return id == arrow.BOOL
	default:
		return arrow.IsNested(id) || isBytes(to) && !textual
	}
}

// Bind returns a function that reads the rows of a record. The value that it points to is
// overwritten by the next call, but whatever that value refers to is the caller's to keep.
func (r *Reader[T]) Bind(record arrow.Record) func(row int) (*T, error) {
	if r.whole {
		get, view := naturalRow(record.Schema().Fields(), record.Columns()), reflect.ValueOf(r.value).Elem()
		return func(row int) (*T, error) { return r.value, assign(view, get(row)) }
	}
	setters := make([]func(int) error, len(r.bindings))
	for i, b := range r.bindings {
		setters[i] = setter(record.Column(b.column), b.to)
	}
	return func(row int) (*T, error) {
		for i, set := range setters {
			if err := set(row); err != nil {
				return nil, fmt.Errorf("column %q: %w", record.ColumnName(r.bindings[i].column), err)
			}
		}
		return r.value, nil
	}
}

func setter(column arrow.Array, to reflect.Value) func(row int) error {
	get, set := natural(column), directSetter(column, to)
	if set == nil {
		return func(row int) error { return assign(to, get(row)) }
	}
	nullable := column.NullN() > 0
	return func(row int) error {
		if nullable && column.IsNull(row) {
			return assign(to, nil)
		}
		set(row)
		return nil
	}
}

// directSetter serves the common pairs of types, which cannot fail. It is nil for the others.
func directSetter(column arrow.Array, to reflect.Value) func(row int) {
	switch c := column.(type) {
	case *array.Float64:
		if to.CanFloat() {
			return func(row int) { to.SetFloat(c.Value(row)) }
		}
	case *array.Int64:
		if to.CanFloat() {
			return func(row int) { to.SetFloat(float64(c.Value(row))) }
		}
		if to.CanInt() && to.Type().Bits() == 64 && to.Type() != durationType {
			return func(row int) { to.SetInt(c.Value(row)) }
		}
	case *array.String:
		if to.Kind() == reflect.String {
			// A row that joins many windows is read many times running, and they share its text.
			text, textRow := "", -1
			return func(row int) {
				if row != textRow {
					text, textRow = strings.Clone(c.Value(row)), row
				}
				to.SetString(text)
			}
		}
	case *array.Boolean:
		if to.Kind() == reflect.Bool {
			return func(row int) { to.SetBool(c.Value(row)) }
		}
	case *array.Timestamp:
		if unit := c.DataType().(*arrow.TimestampType).Unit; to.Type() == timeType {
			return func(row int) { setTime(to, c.Value(row).ToTime(unit)) }
		}
	}
	return nil
}
