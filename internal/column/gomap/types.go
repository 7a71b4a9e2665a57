// Package gomap carries Go values into and out of Arrow columns.
package gomap

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
)

var scalarTypes = map[reflect.Kind]arrow.DataType{
	reflect.Bool: arrow.FixedWidthTypes.Boolean, reflect.String: arrow.BinaryTypes.String,
	reflect.Int: arrow.PrimitiveTypes.Int64, reflect.Int8: arrow.PrimitiveTypes.Int64, reflect.Int16: arrow.PrimitiveTypes.Int64,
	reflect.Int32: arrow.PrimitiveTypes.Int64, reflect.Int64: arrow.PrimitiveTypes.Int64,
	reflect.Uint8: arrow.PrimitiveTypes.Int64, reflect.Uint16: arrow.PrimitiveTypes.Int64, reflect.Uint32: arrow.PrimitiveTypes.Int64,
	reflect.Uint: arrow.PrimitiveTypes.Uint64, reflect.Uint64: arrow.PrimitiveTypes.Uint64,
	reflect.Float32: arrow.PrimitiveTypes.Float32, reflect.Float64: arrow.PrimitiveTypes.Float64,
	reflect.Interface: dynamic.Type,
}

// TypeOf returns the Arrow type that holds values of T. Times and durations keep microseconds, as
// Python's do, unless a tag asks for more.
func TypeOf[T any]() (arrow.DataType, error) {
	column, err := options{}.column("", reflect.TypeFor[T](), nil)
	return column.Type, err
}

// FieldOf is TypeOf with a name and marks, for a T that a column is known to hold.
func FieldOf[T any](name string) arrow.Field {
	column, _ := options{}.column(name, reflect.TypeFor[T](), nil)
	return column
}

// column describes the column for a type, with its marks.
func (o options) column(name string, t reflect.Type, within []reflect.Type) (arrow.Field, error) {
	if slices.Contains(within, t) {
		return arrow.Field{}, fmt.Errorf("the type %s contains itself, which a column cannot; use the type any there", t)
	}
	within = append(within, t)
	if t.Kind() == reflect.Pointer {
		return o.column(name, t.Elem(), within)
	}
	if o.unwraps(t) {
		column, err := o.column(name, t.Field(0).Type, within)
		if err == nil && column.Type.ID() == arrow.STRUCT {
			err = fmt.Errorf("the tag nullable does not apply to %s, which holds a struct; use a pointer", t)
		}
		return column, err
	}
	dataType, err := o.arrowType(t, within)
	if err != nil {
		return arrow.Field{}, err
	}
	column := columns.Field(name, dataType)
	switch form := ownForm(t); {
	case o.formOf(t) != form:
	case form == asDecimal:
		column = columns.DeclareDecimal(column)
	case form != asKind && (t.Kind() == reflect.Array || t.Kind() == reflect.Slice):
		column = columns.MarkBytesType(column, t)
	}
	return column, nil
}

func (o options) arrowType(t reflect.Type, within []reflect.Type) (arrow.DataType, error) {
	form := o.formOf(t)
	switch kind := t.Kind(); {
	case form == asKind && (kind == reflect.Slice || kind == reflect.Array) && !isBytes(t):
		element, err := o.column("item", t.Elem(), within)
		if err != nil {
			return nil, err
		}
		return arrow.ListOfField(element), nil
	case form == asKind && kind == reflect.Map:
		key, keyErr := options{}.column("", t.Key(), within)
		item, itemErr := o.column("", t.Elem(), within)
		if err := cmp.Or(keyErr, itemErr); err != nil {
			return nil, err
		}
		return arrow.MapOfWithMetadata(key.Type, key.Metadata, item.Type, item.Metadata), nil
	}
	if err := o.check(t, form); err != nil {
		return nil, err
	}
	switch {
	case form != asKind:
		return o.typeOfForm(t, form), nil
	case isBytes(t):
		return arrow.BinaryTypes.Binary, nil
	case t.Kind() == reflect.Struct:
		return structType(t, within)
	case scalarTypes[t.Kind()] != nil:
		return scalarTypes[t.Kind()], nil
	}
	return nil, fmt.Errorf("a column cannot hold the type %s; the tag `transom:\"-\"` keeps a field out of the columns", t)
}

func structType(t reflect.Type, within []reflect.Type) (arrow.DataType, error) {
	var children []arrow.Field
	for _, f := range fieldsOf(t) {
		child, err := f.options.column(f.column, f.Type, within)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
		if slices.ContainsFunc(children, func(other arrow.Field) bool { return other.Name == f.column }) {
			return nil, fmt.Errorf("two fields of %s are named %q", t, f.column)
		}
		children = append(children, child)
	}
	if children == nil {
		return nil, fmt.Errorf("the type %s has no exported field, and no method MarshalText or MarshalJSON", t)
	}
	return arrow.StructOf(children...), nil
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// isStruct reports whether a type has a column for each field.
func isStruct(t reflect.Type) bool { return t.Kind() == reflect.Struct && ownForm(t) == asKind }

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer && t.Elem() != t {
		t = t.Elem()
	}
	return t
}

type field struct {
	reflect.StructField
	column  string
	options options
}

var knownFields sync.Map

// fieldsOf lists a struct's exported fields, with those of embedded structs in their place. A
// field's column is named by its tag "transom", else by its tag "json", else after the field.
func fieldsOf(t reflect.Type) []field {
	return remember(&knownFields, t, func() (fields []field) {
		for f := range t.Fields() {
			switch name := tagName(f); {
			case name == "-":
			case isFlattened(f):
				for _, inner := range fieldsOf(f.Type) {
					inner.Index = slices.Concat(f.Index, inner.Index)
					fields = append(fields, inner)
				}
			case f.IsExported():
				fields = append(fields, field{f, cmp.Or(name, f.Name), parseOptions(f.Tag.Get("transom"))})
			}
		}
		return fields
	})
}

func tagName(f reflect.StructField) string {
	name, _, _ := strings.Cut(cmp.Or(f.Tag.Get("transom"), f.Tag.Get("json")), ",")
	return name
}

func isFlattened(f reflect.StructField) bool {
	return f.Anonymous && tagName(f) == "" && f.Type.Kind() == reflect.Struct && f.Type != timeType
}

// inColumns reports whether columns hold a field, or the fields in it.
func inColumns(f reflect.StructField) bool {
	return isFlattened(f) || f.IsExported() && tagName(f) != "-"
}

// remember works out a fact about a type once.
func remember[Fact any](known *sync.Map, key any, find func() Fact) Fact {
	fact, ok := known.Load(key)
	if !ok {
		fact, _ = known.LoadOrStore(key, find())
	}
	return fact.(Fact)
}

// among returns the position of the field's column in names, or -1. WindowStart fits window_start.
func (f field) among(names []string) int {
	if exact := slices.Index(names, f.column); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(bare.Replace(name), bare.Replace(f.column)) })
}

var bare = strings.NewReplacer("_", "", " ", "", "-", "", ".", "")
