package gomap

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
)

// assign stores a natural value in a variable, if that loses nothing.
func (o options) assign(to reflect.Value, value any) error {
	t := to.Type()
	if value != nil && o.unwraps(t) {
		return o.assignOptional(to, value)
	}
	if cell, ok := value.(jsonText); ok && o.formOf(pointee(t)) != asJSON {
		value = fromJSON(cell)
		o.inJSON = true
	}
	switch kind := t.Kind(); {
	case value == nil:
		return o.assignNull(to)
	case kind == reflect.Pointer:
		to.Set(reflect.New(t.Elem()))
		return o.assign(to.Elem(), value)
	case kind == reflect.Interface && t.NumMethod() == 0:
		to.Set(reflect.ValueOf(exported(value)))
		return nil
	case o.formOf(t) == asJSON:
		return assignJSON(to, value)
	}
	switch v := value.(type) {
	case []any:
		return o.assignSequence(to, v)
	case map[string]any:
		var object entries
		for _, key := range slices.Sorted(maps.Keys(v)) {
			object.keys = append(object.keys, key)
			object.values = append(object.values, v[key])
		}
		return o.assignEntries(to, object)
	case entries:
		return o.assignEntries(to, v)
	}
	if isOptional(t) {
		return o.assignOptional(to, value)
	}
	err := o.assignScalar(to, value)
	if errors.Is(err, errMisfit) {
		return misfit(value, t)
	}
	return err
}

// isOptional reports whether a type is like sql.NullString: a value, and whether there is one.
func isOptional(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	fields := fieldsOf(t)
	return t.NumField() == 2 && len(fields) == 2 && len(fields[0].Index) == 1 && fields[1].Name == "Valid" && fields[1].Type.Kind() == reflect.Bool
}

func (o options) assignOptional(to reflect.Value, value any) error {
	to.Field(1).SetBool(true)
	return o.assign(to.Field(0), value)
}

func (o options) assignNull(to reflect.Value) error {
	t := to.Type()
	nilable := slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map}, t.Kind())
	if !nilable && !isOptional(t) && o.formOf(t) != asJSON {
		return fmt.Errorf("a null does not fit the type %s; use *%[1]s", t)
	}
	to.SetZero()
	return nil
}

func misfit(value any, t reflect.Type) error {
	shown := fmt.Sprintf("%#v", exported(value))
	switch v := value.(type) {
	case json.Number, computed:
		shown = keyText(v)
	case scalar.Value:
		if v.Kind == scalar.Decimal || v.Kind == scalar.Time || v.Kind == scalar.Duration {
			shown = keyText(v)
		}
	}
	return fmt.Errorf("the value %s does not fit the type %s", columns.Shorten(shown), t)
}

// assignJSON takes bytes as they are, and any other value as JSON.
func assignJSON(to reflect.Value, value any) error {
	if _, raw := value.([]byte); raw && assignSame(to, value) == nil {
		return nil
	}
	cell, ok := value.(jsonText)
	if !ok {
		var err error
		if cell, err = json.Marshal(exported(value)); err != nil {
			return fmt.Errorf("%w: %w", misfit(value, to.Type()), err)
		}
	}
	return unmarshal(to, string(cell), func() error { return json.Unmarshal(cell, to.Addr().Interface()) })
}

func (o options) assignSequence(to reflect.Value, values []any) error {
	place := func(i int, value any) error { return o.assign(to.Index(i), value) }
	switch t := to.Type(); {
	case t.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(t, len(values), len(values)))
	case t.Kind() == reflect.Array && t.Len() == len(values):
	case isStruct(t) && len(fieldsOf(t)) == len(values):
		fields := fieldsOf(t)
		place = func(i int, value any) error { return o.assignField(to, fields[i], value) }
	default:
		return misfit(values, t)
	}
	for i, value := range values {
		if err := place(i, value); err != nil {
			return err
		}
	}
	return nil
}

func (o options) assignEntries(to reflect.Value, object entries) error {
	t := to.Type()
	if t.Kind() == reflect.Struct && len(fieldsOf(t)) > 0 {
		return o.assignFields(to, object)
	}
	if t.Kind() != reflect.Map {
		return o.assignSequence(to, object.values)
	}
	to.Set(reflect.MakeMapWithSize(t, len(object.keys)))
	for i, key := range object.keys {
		k := reflect.New(t.Key()).Elem()
		v := reflect.New(t.Elem()).Elem()
		if text, ok := key.(scalar.Value); ok && text.Kind == scalar.Text {
			key = text.Text
		}
		if name, ok := key.(string); ok && (k.CanInt() || k.CanUint() || k.CanFloat()) {
			key = json.Number(name) // JSON has only text for keys
		}
		if err := cmp.Or(options{}.assign(k, key), o.assign(v, object.values[i])); err != nil {
			return err
		}
		to.SetMapIndex(k, v)
	}
	return nil
}

func (o options) assignField(to reflect.Value, f field, value any) error {
	f.options.inJSON = o.inJSON
	return f.options.assign(to.FieldByIndex(f.Index), value)
}

func (o options) assignFields(to reflect.Value, object entries) error {
	names := make([]string, len(object.keys))
	for i, key := range object.keys {
		names[i] = keyText(key)
	}
	for _, f := range fieldsOf(to.Type()) {
		var value any
		if found := f.among(names); found >= 0 {
			value = object.values[found]
		}
		if err := o.assignField(to, f, value); err != nil {
			return fmt.Errorf("field %s, from the fields %q: %w", f.Name, names, err)
		}
	}
	return nil
}

// setTime avoids the allocation that reflect's Set would make.
func setTime(to reflect.Value, t time.Time) { *to.Addr().Interface().(*time.Time) = t }
