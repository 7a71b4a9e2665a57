package cells

import (
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/jsoncell"
	"github.com/transom/transom/internal/column/scalar"
)

// Fitter takes a column of one value, and returns a function that gives it as a key of some columns. Any goroutine may call that.
func Fitter(value arrow.Array) func(keys *arrow.Schema) (arrow.Record, error) {
	whole := columns.Record([]string{columns.Value}, []arrow.Array{value}, 1)
	columns.CountNulls(whole)
	return func(keys *arrow.Schema) (arrow.Record, error) {
		parts, err := keyParts(value, keys)
		if err != nil {
			return nil, err
		}
		for i, field := range keys.Fields() {
			if parts[i], err = fit(parts[i], field.Type); err != nil {
				return nil, fmt.Errorf("the key does not fit the column %q: %w", field.Name, err)
			}
		}
		return columns.Record(columns.Names(keys), parts, 1), nil
	}
}

// FitNoKey is what Fitter would give for the key of a stream that has none.
func FitNoKey(keys *arrow.Schema) (arrow.Record, error) {
	if keys.NumFields() > 0 {
		return nil, fmt.Errorf("the key has the columns %q, and struct{} is for a window with none", columns.Names(keys))
	}
	return columns.Record(nil, nil, 1), nil
}

// keyParts returns a column for each of a key's. A struct's fields go by their names if all are found, and otherwise in order.
func keyParts(value arrow.Array, keys *arrow.Schema) ([]arrow.Array, error) {
	count := keys.NumFields()
	fields, isStruct := value.(*array.Struct)
	switch {
	case count == 1 && (!isStruct || fields.NumField() != 1 || takesObject(keys.Field(0), fields)):
		return []arrow.Array{value}, nil
	case count == 0:
		return nil, errors.New("the window has no key; give struct{} for one")
	case !isStruct || fields.NumField() != count:
		return nil, fmt.Errorf("the key has the columns %q; give a struct with a field for each", columns.Names(keys))
	}
	inOrder := scalar.Fields(fields)
	byName := make([]arrow.Array, count)
	for i, field := range fields.DataType().(*arrow.StructType).Fields() {
		at := columns.Index(keys, field.Name)
		if at < 0 || byName[at] != nil {
			return inOrder, nil
		}
		byName[at] = inOrder[i]
	}
	return byName, nil
}

// takesObject reports whether a struct of one field is the value of a key's only column, and not a holder of that.
func takesObject(key arrow.Field, value *array.Struct) bool {
	name := value.DataType().(*arrow.StructType).Field(0).Name
	return (dynamic.Is(key.Type) || key.Type.ID() == arrow.STRUCT) && columns.Fold(name) != columns.Fold(key.Name)
}

// fit leaves a value as it is for a column that has only had nulls.
func fit(value arrow.Array, to arrow.DataType) (arrow.Array, error) {
	if arrow.TypeEqual(value.DataType(), to) || to.ID() == arrow.NULL {
		return value, nil
	}
	fitted := scalar.NewBuilder(to)
	cell := scalar.Reader(value)(0)
	if dynamic.Is(to) && cell.Kind != scalar.Null {
		fitted.AppendBytes(jsoncell.Encoder(value)(nil, 0))
		return fitted.NewArray(), nil
	}
	if to.ID() == arrow.INT64 && cell.Kind == scalar.Float { // A whole one is the same key as the integer.
		fitted = scalar.NewBuilder(arrow.PrimitiveTypes.Float64)
	}
	err := fitted.Append(cell)
	return fitted.NewArray(), err
}
