package gomap

import (
	"cmp"
	jsonv1 "encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/timetext"
)

func text(value any) string { return fmt.Sprint(value) }

// assign stores a natural value in a variable, if that loses nothing.
func assign(to reflect.Value, value any) error {
	t := to.Type()
	switch kind := t.Kind(); {
	case value == nil && !slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map}, kind):
		return fmt.Errorf("a null does not fit the type %s; use *%[1]s", t)
	case value == nil:
		to.SetZero()
		return nil
	case kind == reflect.Pointer:
		to.Set(reflect.New(t.Elem()))
		return assign(to.Elem(), value)
	case kind == reflect.Interface && t.NumMethod() == 0:
		to.Set(reflect.ValueOf(exported(value)))
		return nil
	}
	switch v := value.(type) {
	case []any:
		return assignSequence(to, v)
	case map[string]any:
		var object entries
		for _, key := range slices.Sorted(maps.Keys(v)) {
			object.keys, object.values = append(object.keys, key), append(object.values, v[key])
		}
		return assignEntries(to, object)
	case entries:
		return assignEntries(to, v)
	case string:
		if t == timeType {
			parsed, err := timetext.Parser{}.Parse(v)
			to.Set(reflect.ValueOf(parsed))
			return err
		}
	}
	if !assignScalar(to, value) {
		return misfit(value, t)
	}
	return nil
}

func misfit(value any, t reflect.Type) error {
	return fmt.Errorf("the value %s does not fit the type %s", columns.Shorten(fmt.Sprintf("%#v", exported(value))), t)
}

func assignScalar(to reflect.Value, value any) bool {
	switch v := value.(type) {
	case int64:
		return assignNumber(to, strconv.FormatInt(v, 10))
	case float64:
		return assignNumber(to, strconv.FormatFloat(v, 'f', -1, 64))
	case jsonv1.Number:
		return assignNumber(to, string(v)) || assignSame(to, v)
	case string:
		special := v == "NaN" || v == "Infinity" || v == "-Infinity"
		return assignSame(to, v) || special && assignNumber(to, v)
	}
	return assignSame(to, value)
}

func assignSame(to reflect.Value, value any) bool {
	v := reflect.ValueOf(value)
	if v.Kind() != to.Kind() || !v.CanConvert(to.Type()) {
		return false
	}
	to.Set(v.Convert(to.Type()))
	return true
}

func assignNumber(to reflect.Value, number string) bool {
	fraction, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return false
	}
	if fraction == math.Trunc(fraction) && math.Abs(fraction) < 1<<53 {
		number = strconv.FormatInt(int64(fraction), 10)
	}
	switch {
	case to.CanFloat():
		to.SetFloat(fraction)
		return true
	case to.CanInt() && to.Type() != durationType:
		whole, err := strconv.ParseInt(number, 10, to.Type().Bits())
		to.SetInt(whole)
		return err == nil
	case to.CanUint():
		whole, err := strconv.ParseUint(number, 10, to.Type().Bits())
		to.SetUint(whole)
		return err == nil
	}
	return false
}

func assignSequence(to reflect.Value, values []any) error {
	place := to.Index
	switch t := to.Type(); {
	case t.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(t, len(values), len(values)))
	case t.Kind() == reflect.Array && t.Len() == len(values):
	case isStruct(t) && len(fieldsOf(t)) == len(values):
		fields := fieldsOf(t)
		place = func(i int) reflect.Value { return to.FieldByIndex(fields[i].Index) }
	default:
		return misfit(values, t)
	}
	for i, value := range values {
		if err := assign(place(i), value); err != nil {
			return err
		}
	}
	return nil
}

func assignEntries(to reflect.Value, object entries) error {
	t := to.Type()
	if isStruct(t) {
		return assignFields(to, object)
	}
	if t.Kind() != reflect.Map {
		return assignSequence(to, object.values)
	}
	to.Set(reflect.MakeMapWithSize(t, len(object.keys)))
	for i, key := range object.keys {
		k, v := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		if name, ok := key.(string); ok && (k.CanInt() || k.CanUint() || k.CanFloat()) {
			key = jsonv1.Number(name) // JSON has only text for keys
		}
		if err := cmp.Or(assign(k, key), assign(v, object.values[i])); err != nil {
			return err
		}
		to.SetMapIndex(k, v)
	}
	return nil
}

func assignFields(to reflect.Value, object entries) error {
	names := make([]string, len(object.keys))
	for i, key := range object.keys {
		names[i] = text(key)
	}
	for _, f := range fieldsOf(to.Type()) {
		var value any
		if found := f.among(names); found >= 0 {
			value = object.values[found]
		}
		if err := assign(to.FieldByIndex(f.Index), value); err != nil {
			return fmt.Errorf("field %s, from the fields %q: %w", f.Name, names, err)
		}
	}
	return nil
}

// setTime avoids the allocation that reflect's Set would make.
func setTime(to reflect.Value, t time.Time) { *to.Addr().Interface().(*time.Time) = t }
