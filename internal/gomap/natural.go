package gomap

import (
	"bytes"
	jsonv1 "encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/jsoncell"
)

// entries is a struct's fields or a map's entries, in order.
type entries struct{ keys, values []any }

// natural returns a function that gives a cell as nil, bool, int64, float64, json.Number (for what
// neither holds exactly), string, []byte, time.Time, time.Duration, []any, map[string]any or entries.
func natural(column arrow.Array) func(row int) any {
	get := naturalValue(column)
	return func(row int) any {
		if columns.IsNull(column, row) {
			return nil
		}
		return get(row)
	}
}

func naturalValue(column arrow.Array) func(row int) any {
	switch c := column.(type) {
	case *array.Float64:
		return func(row int) any { return c.Value(row) }
	case *array.Float32:
		return func(row int) any { return float64(c.Value(row)) }
	case *array.Int64:
		return func(row int) any { return c.Value(row) }
	case interface{ Value(int) string }:
		return func(row int) any { return strings.Clone(c.Value(row)) }
	case interface{ Value(int) []byte }:
		return func(row int) any { return slices.Clone(c.Value(row)) }
	case *array.Timestamp:
		unit := c.DataType().(*arrow.TimestampType).Unit
		return func(row int) any { return c.Value(row).ToTime(unit) }
	case *array.Date32:
		return func(row int) any { return c.Value(row).ToTime() }
	case *array.Duration:
		unit := c.DataType().(*arrow.DurationType).Unit
		return func(row int) any { return time.Duration(c.Value(row)) * unit.Multiplier() }
	case *array.Map:
		key, item := natural(c.Keys()), natural(c.Items())
		return func(row int) any { return entries{span(c, row, key), span(c, row, item)} }
	case array.ListLike:
		element := natural(c.ListValues())
		return func(row int) any { return span(c, row, element) }
	case *array.Struct:
		children := make([]arrow.Array, c.NumField())
		for i := range children {
			children[i] = c.Field(i)
		}
		return naturalRow(c.DataType().(*arrow.StructType).Fields(), children)
	}
	encode := jsoncell.Encoder(column)
	return func(row int) any { return fromJSON(encode(nil, row)) }
}

func span(column array.ListLike, row int, element func(int) any) []any {
	start, end := column.ValueOffsets(row)
	values := make([]any, end-start)
	for i := range values {
		values[i] = element(int(start) + i)
	}
	return values
}

func naturalRow(fields []arrow.Field, children []arrow.Array) func(row int) any {
	names, getters := make([]any, len(fields)), make([]func(int) any, len(fields))
	for i, field := range fields {
		names[i], getters[i] = field.Name, natural(children[i])
	}
	tuple := jsoncell.IsTuple(fields)
	return func(row int) any {
		values := make([]any, len(getters))
		for i, get := range getters {
			values[i] = get(row)
		}
		if tuple {
			return values
		}
		return entries{names, values}
	}
}

// fromJSON reads the JSON of a cell, which is always valid.
func fromJSON(text []byte) any {
	decoder := jsonv1.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value)
	return value
}

// exported turns a natural value into what a variable of the type any receives.
func exported(value any) any {
	switch v := value.(type) {
	case jsonv1.Number:
		if whole, err := v.Int64(); err == nil {
			return whole
		}
		if fraction, err := v.Float64(); err == nil && strings.ContainsAny(string(v), ".eE") {
			return fraction
		}
	case []any:
		for i := range v {
			v[i] = exported(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = exported(v[key])
		}
	case entries:
		object := make(map[string]any, len(v.keys))
		for i, key := range v.keys {
			object[text(key)] = exported(v.values[i])
		}
		return object
	}
	return value
}
