package gomap

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
)

// A Reader turns rows into values of T. A struct takes its fields from the columns of their names.
// Any other T takes the only column, or the whole row if it is a map, a slice or any.
// Where columns were made from a value of the type that is wanted, it gives a copy of that value.
type Reader[T any] struct {
	// fields have the marks that records lack.
	fields   []arrow.Field
	bindings []binding
	whole    bool
	value    *T
}

type binding struct {
	column  int
	to      reflect.Value
	options options
}

// NewReader checks that rows of the schema fit a T. If positional is set, a struct whose names
// match no column takes the columns in order.
func NewReader[T any](schema *arrow.Schema, positional bool) (*Reader[T], error) {
	r := &Reader[T]{fields: schema.Fields(), value: new(T)}
	view := reflect.ValueOf(r.value).Elem()
	names := columns.Names(schema)
	visible := columns.Without(schema, columns.IsHidden)
	var err error
	switch t := view.Type(); {
	case isStruct(t) && (len(names) != 1 || !takesOneColumn(t, schema.Field(0))):
		err = r.bindFields(view, schema, positional)
	case len(names) == 1 && isOnlyField(schema.Field(0), t):
		r.whole = true
	case len(names) == 1 && (t.Kind() != reflect.Map || fillsMap(schema.Field(0).Type)):
		r.bindings = []binding{{to: view}}
	case slices.Contains([]reflect.Kind{reflect.Map, reflect.Slice, reflect.Array, reflect.Interface, reflect.Pointer}, t.Kind()):
		r.whole = true
	case len(visible) == 1:
		r.bindings = []binding{{column: visible[0], to: view}}
	default:
		err = fmt.Errorf("the type %s takes one column, and there are %d, %q: name one with On, or use a struct", t, len(names), names)
	}
	if err != nil {
		return nil, err
	}
	for _, b := range r.bindings {
		if field := schema.Field(b.column); !b.options.mayFit(field.Type, b.to.Type()) && !takesStored(field.Type, b.to.Type()) {
			return nil, fmt.Errorf("the column %q holds %s, which does not fit the type %s", field.Name, field.Type, b.to.Type())
		}
	}
	return r, nil
}

// isOnlyField reports whether a column is the one field of the struct that t points to.
func isOnlyField(column arrow.Field, t reflect.Type) bool {
	t = pointee(t)
	if !isStruct(t) || isNested(column.Type) {
		return false
	}
	fields := fieldsOf(t)
	return len(fields) == 1 && fields[0].among([]string{column.Name}) == 0
}

func isNested(t arrow.DataType) bool { return dynamic.Is(t) || arrow.IsNested(t.ID()) }

// fillsMap reports whether a map takes the value of a lone column, and not the row.
func fillsMap(t arrow.DataType) bool {
	return t.ID() == arrow.MAP || isNested(t) && !arrow.IsListLike(t.ID())
}

func (r *Reader[T]) bindFields(view reflect.Value, schema *arrow.Schema, positional bool) error {
	fields := fieldsOf(view.Type())
	names := columns.Names(schema)
	var missing []string
	for _, f := range fields {
		r.bindings = append(r.bindings, binding{f.among(names), view.FieldByIndex(f.Index), f.options})
		if f.among(names) < 0 {
			missing = append(missing, f.column)
		}
	}
	switch {
	case missing == nil:
	case len(names) == 1 && isNested(schema.Field(0).Type):
		r.bindings = []binding{{to: view}}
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
func (o options) mayFit(from arrow.DataType, to reflect.Type) bool {
	to = pointee(to)
	id := from.ID()
	zero := reflect.Zero(to)
	form := o.formOf(to)
	textual := id == arrow.STRING || id == arrow.LARGE_STRING
	numeric := arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)
	timed := id == arrow.TIMESTAMP || id == arrow.DATE32 || id == arrow.DATE64
	clock := id == arrow.TIME32 || id == arrow.TIME64
	switch {
	case id == arrow.NULL || dynamic.Is(from) || to.Kind() == reflect.Interface || form == asJSON:
		return true
	case form == asTime:
		return textual || timed || id == arrow.STRUCT && to != timeType
	case form == asDuration:
		return id == arrow.DURATION || id == arrow.STRUCT && to != durationType
	case isOptional(to) && !arrow.IsNested(id):
		return o.mayFit(from, to.Field(0).Type)
	case textual && (to == urlType || has[encoding.TextUnmarshaler](to)), (numeric || timed || clock) && takesDigits(to):
		return true
	case zero.CanInt() || zero.CanUint() || zero.CanFloat():
		return numeric
	case to.Kind() == reflect.String:
		return textual || clock || arrow.IsDecimal(id) || numeric && to == numberType
	case to.Kind() == reflect.Bool:
		return id == arrow.BOOL
	default:
		return arrow.IsNested(id) || isBytes(to) && !textual || to.Kind() == reflect.Array && isBinary(id)
	}
}

func isBinary(id arrow.Type) bool {
	return id == arrow.BINARY || id == arrow.LARGE_BINARY || id == arrow.FIXED_SIZE_BINARY
}

// takesOneColumn reports whether a struct is a single value, such as an sql.NullString, to a column that is none of its fields.
func takesOneColumn(t reflect.Type, column arrow.Field) bool {
	return len(fieldsOf(t)) > 1 && (isOptional(t) || takesDigits(t)) && options{}.mayFit(column.Type, t)
}

// Bind returns a function that reads the rows of a record. The value that it points to is
// overwritten by the next call, but whatever that value refers to is the caller's to keep.
func (r *Reader[T]) Bind(record arrow.Record) func(row int) (*T, error) {
	read := r.bindColumns(record)
	originals := columns.Originals(record)
	if originals == nil {
		return read
	}
	restore := rowRestorer(originals, reflect.ValueOf(r.value).Elem())
	if restore == nil {
		return read
	}
	return func(row int) (*T, error) {
		if restore(row) {
			return r.value, nil
		}
		*r.value = *new(T)
		return read(row)
	}
}

func (r *Reader[T]) bindColumns(record arrow.Record) func(row int) (*T, error) {
	*r.value = *new(T) // An earlier record may have set fields that these columns do not.
	if r.whole {
		get := naturalRow(r.fields, record.Columns())
		view := reflect.ValueOf(r.value).Elem()
		return func(row int) (*T, error) { return r.value, options{}.assign(view, get(row)) }
	}
	setters := make([]func(int) error, len(r.bindings))
	for i, b := range r.bindings {
		setters[i] = b.setter(r.fields[b.column], record)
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

func (b binding) setter(field arrow.Field, record arrow.Record) func(row int) error {
	column := record.Column(b.column)
	set := b.columnSetter(field, column)
	originals := columns.Originals(record)
	if originals == nil {
		return set
	}
	restore := columnRestorer(originals[b.column], b.to)
	if restore == nil {
		return set
	}
	return func(row int) error {
		if column.IsValid(row) && restore(row) {
			return nil
		}
		b.to.SetZero()
		return set(row)
	}
}

func (b binding) columnSetter(field arrow.Field, column arrow.Array) func(row int) error {
	get := naturalColumn(field, column)
	set := directSetter(column, b.to)
	if _, raw := column.(*array.Binary); !raw && b.options.formOf(pointee(b.to.Type())) == asJSON {
		get = naturalJSON(column)
	}
	if takesStored(column.DataType(), b.to.Type()) {
		get = storedColumn(field, column)
		set = nil
	}
	if set == nil || b.options.wanted != asKind {
		return func(row int) error { return b.options.assign(b.to, get(row)) }
	}
	nullable := column.NullN() > 0
	return func(row int) error {
		if nullable && column.IsNull(row) {
			return b.options.assignNull(b.to)
		}
		set(row)
		return nil
	}
}

// directSetter serves the common pairs of types, which cannot fail. It is nil for the others.
func directSetter(column arrow.Array, to reflect.Value) func(row int) {
	read := scalar.Reader(column)
	switch id := column.DataType().ID(); {
	case id == arrow.FLOAT64 && to.Kind() == reflect.Float64, (id == arrow.FLOAT32 || id == arrow.INT64) && to.CanFloat():
		return func(row int) { to.SetFloat(read(row).Float()) }
	case id == arrow.INT64 && to.CanInt() && to.Type().Bits() == 64 && to.Type() != durationType:
		return func(row int) { to.SetInt(read(row).Int) }
	case id == arrow.UINT64 && to.CanUint() && to.Type().Bits() == 64:
		values := column.(*array.Uint64).Uint64Values() // As a scalar.Value, half of all hashes would each take an allocation.
		return func(row int) { to.SetUint(values[row]) }
	case id == arrow.BOOL && to.Kind() == reflect.Bool:
		return func(row int) { to.SetBool(read(row).IsTrue()) }
	case id == arrow.TIMESTAMP && to.Type() == timeType:
		return func(row int) { setTime(to, read(row).Time()) }
	case id == arrow.STRING && to.Kind() == reflect.String:
		// A row that joins many windows is read many times running, and they share its text.
		var text string
		textRow := -1
		return func(row int) {
			if row != textRow {
				text = read(row).Owned().Text
				textRow = row
			}
			to.SetString(text)
		}
	}
	return nil
}
