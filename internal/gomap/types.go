// Package gomap carries Go values into and out of Arrow columns.
package gomap

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/dynamic"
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
// Python's do.
func TypeOf[T any]() (arrow.DataType, error) { return arrowType(reflect.TypeFor[T](), nil) }

func arrowType(t reflect.Type, within []reflect.Type) (arrow.DataType, error) {
	switch {
	case slices.Contains(within, t):
		return nil, fmt.Errorf("the type %s contains itself, which a column cannot; use the type any there", t)
	case t == timeType:
		return arrow.FixedWidthTypes.Timestamp_us, nil
	case t == durationType:
		return arrow.FixedWidthTypes.Duration_us, nil
	case isBytes(t):
		return arrow.BinaryTypes.Binary, nil
	case scalarTypes[t.Kind()] != nil:
		return scalarTypes[t.Kind()], nil
	}
	within = append(within, t)
	switch t.Kind() {
	case reflect.Pointer:
		return arrowType(t.Elem(), within)
	case reflect.Slice, reflect.Array:
		element, err := arrowType(t.Elem(), within)
		if err != nil {
			return nil, err
		}
		return arrow.ListOf(element), nil
	case reflect.Map:
		key, keyErr := arrowType(t.Key(), within)
		item, itemErr := arrowType(t.Elem(), within)
		if err := cmp.Or(keyErr, itemErr); err != nil {
			return nil, err
		}
		return arrow.MapOf(key, item), nil
	case reflect.Struct:
		return structType(t, within)
	default:
		return nil, fmt.Errorf("a column cannot hold the type %s", t)
	}
}

func structType(t reflect.Type, within []reflect.Type) (arrow.DataType, error) {
	var children []arrow.Field
	for _, f := range fieldsOf(t) {
		child, err := arrowType(f.Type, within)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
		if slices.ContainsFunc(children, func(other arrow.Field) bool { return other.Name == f.column }) {
			return nil, fmt.Errorf("two fields of %s are named %q", t, f.column)
		}
		children = append(children, columns.Field(f.column, child))
	}
	if children == nil {
		return nil, fmt.Errorf("the type %s has no exported field", t)
	}
	return arrow.StructOf(children...), nil
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

func isStruct(t reflect.Type) bool { return t.Kind() == reflect.Struct && t != timeType }

type field struct {
	reflect.StructField
	column string
}

// fieldsOf lists a struct's exported fields, with those of embedded structs in their place. A
// field's column is named by its tag "transom", else by its tag "json", else after the field.
func fieldsOf(t reflect.Type) []field {
	var fields []field
	for f := range t.Fields() {
		name, _, _ := strings.Cut(cmp.Or(f.Tag.Get("transom"), f.Tag.Get("json")), ",")
		switch {
		case name == "-":
		case f.Anonymous && name == "" && isStruct(f.Type):
			for _, inner := range fieldsOf(f.Type) {
				inner.Index = slices.Concat(f.Index, inner.Index)
				fields = append(fields, inner)
			}
		case f.IsExported():
			fields = append(fields, field{f, cmp.Or(name, f.Name)})
		}
	}
	return fields
}

// among returns the position of the field's column in names, or -1. WindowStart fits window_start.
func (f field) among(names []string) int {
	if exact := slices.Index(names, f.column); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(bare.Replace(name), bare.Replace(f.column)) })
}

var bare = strings.NewReplacer("_", "", " ", "", "-", "", ".", "")
