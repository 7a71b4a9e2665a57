package gomap

import (
	"bytes"
	jsonv1 "encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/jsoncell"
	"github.com/transom/transom/internal/column/scalar"
)

// entries is a struct's fields or a map's entries, in order.
type entries struct{ keys, values []any }

// jsonText is a cell that has not been decoded.
type jsonText []byte

// computed is a decimal that a variable of the type any takes as a float, even if it is whole.
type computed struct{ scalar.Value }

// natural returns a function that gives a cell as a tree of []any and entries, whose leaves are nil, scalar.Value,
// []byte or jsonText. Decoding that gives what encoding/json does, with json.Number.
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
	case interface{ Value(int) string }:
		return func(row int) any { return scalar.OfText(c.Value(row)).Owned() }
	case interface{ Value(int) []byte }:
		return func(row int) any { return slices.Clone(c.Value(row)) }
	case *array.Map:
		key := natural(c.Keys())
		item := natural(c.Items())
		return func(row int) any { return entries{span(c, row, key), span(c, row, item)} }
	case array.ListLike:
		element := natural(c.ListValues())
		return func(row int) any { return span(c, row, element) }
	case *array.Struct:
		return naturalRow(c.DataType().(*arrow.StructType).Fields(), scalar.Fields(c))
	}
	if isSpelt(column.DataType()) {
		return naturalJSON(column)
	}
	read := scalar.Reader(column)
	return func(row int) any { return read(row) }
}

// isSpelt reports whether a Go variable gets the cells of a type as a text output would write them.
func isSpelt(t arrow.DataType) bool {
	kind := scalar.KindOf(t)
	return kind == scalar.Null || kind == scalar.Opaque || kind == scalar.TimeOfDay || t.ID() == arrow.FLOAT16 || t.ID() == arrow.DATE64
}

// naturalJSON gives each cell as a text output would write it.
func naturalJSON(column arrow.Array) func(row int) any {
	encode := jsoncell.Encoder(column)
	return func(row int) any {
		if columns.IsNull(column, row) {
			return nil
		}
		return jsonText(encode(nil, row))
	}
}

// naturalColumn is natural for a column whose field may have marks.
func naturalColumn(field arrow.Field, column arrow.Array) func(row int) any {
	get := natural(column)
	if !columns.IsFloatInPython(field) {
		return get
	}
	return func(row int) any {
		value := get(row)
		if exact, ok := value.(scalar.Value); ok && exact.Kind == scalar.Decimal {
			return computed{exact}
		}
		return value
	}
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
	names := make([]any, len(fields))
	getters := make([]func(int) any, len(fields))
	for i, field := range fields {
		names[i] = field.Name
		getters[i] = naturalColumn(field, children[i])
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
	case jsonText:
		return exported(fromJSON(v))
	case computed:
		return v.Float()
	case scalar.Value:
		return goValue(v)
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
			object[keyText(key)] = exported(v.values[i])
		}
		return object
	}
	return value
}

// goValue returns what a variable of the type any receives for a single value.
func goValue(v scalar.Value) any {
	switch v.Kind {
	case scalar.Bool:
		return v.IsTrue()
	case scalar.Int:
		return v.Int
	case scalar.Float:
		return v.Float()
	case scalar.Decimal:
		if v.Decimal().Scale() > 0 {
			return v.Float()
		}
		if whole, fits := v.Decimal().Int64(); fits {
			return whole
		}
		return jsonv1.Number(v.String())
	case scalar.Time:
		return v.Time()
	case scalar.Duration:
		if length, fits := v.ExactDuration(); fits {
			return length
		}
		seconds, _ := v.Parts()
		return fmt.Sprintf("%d seconds", seconds)
	default:
		return v.Text
	}
}

// keyText writes a map's key or a field's name.
func keyText(key any) string {
	switch k := key.(type) {
	case jsonText:
		key = fromJSON(k)
	case scalar.Value:
		if k.Kind != scalar.Decimal {
			key = goValue(k)
		}
	}
	return fmt.Sprint(key)
}
