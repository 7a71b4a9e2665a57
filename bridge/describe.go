package bridge

import (
	jsonv1 "encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/go-json-experiment/json"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/wire"
	"github.com/transom/transom/proto/workerpb"
)

// check reports the mistakes that can be seen without starting Python.
func (f *function) check() error {
	switch {
	case f.err != nil:
		return fmt.Errorf("%s: %w", f.target, f.err)
	case !f.converts() && !slices.Contains([]string{"", "tuple", "row", "dict", "json", "arguments"}, f.value):
		return fmt.Errorf("%s: unknown value shape %q; use tuple, row, dict, json or file.py:name", f.target, f.value)
	}
	return nil
}

// describe puts a function in the worker's terms, and adds its targets to code.
func (w *worker) describe(value any, code *workerpb.Code) (*workerpb.Function, error) {
	f, ok := value.(*function)
	if !ok {
		return nil, fmt.Errorf("%T is not a Python function", value)
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	described := &workerpb.Function{Label: f.target, Target: w.require(f.target, code), Value: f.value}
	if f.parcel != nil {
		described.Bundle = f.parcel.Bundle
		described.Parcel = f.parcel.Number
	}
	if f.converts() {
		described.Value = w.require(f.value, code)
	}
	var err error
	if len(f.args)+len(f.kwargs) > 0 {
		described.Arguments, err = json.Marshal([]any{f.args, f.kwargs}, json.Deterministic(true), json.WithMarshalers(pythonNumbers))
		if err != nil {
			return nil, fmt.Errorf("%s: cannot pass the constructor's arguments: %w", f.target, err)
		}
	}
	if f.outputType != nil {
		if described.OutputType, err = wire.EncodeType(f.outputType); err != nil {
			return nil, fmt.Errorf("%s: cannot use the output type %s: %w", f.target, f.outputType, err)
		}
	}
	return described, nil
}

// floatColumns lists the decimals that Python gets as floats. The schema may be nil.
func floatColumns(schema *arrow.Schema) (positions []uint32) {
	for i := 0; schema != nil && i < schema.NumFields(); i++ {
		if columns.IsFloatInPython(schema.Field(i)) {
			positions = append(positions, uint32(i))
		}
	}
	return positions
}

// pythonNumbers writes numbers so that Python reads each as the kind that it is in Go.
var pythonNumbers = json.JoinMarshalers(
	json.MarshalFunc(func(x float64) ([]byte, error) { return pythonFloat(x, 64) }),
	json.MarshalFunc(func(x float32) ([]byte, error) { return pythonFloat(float64(x), 32) }),
	json.MarshalFunc(func(x jsonv1.Number) ([]byte, error) { return []byte(x), nil }),
)

func pythonFloat(x float64, bits int) ([]byte, error) {
	if math.IsNaN(x) {
		return nil, errors.New("JSON has no NaN")
	}
	// JSON has no infinity either, but Python reads a number past the range of floats as one.
	text := strings.NewReplacer("+Inf", "1e999", "-Inf", "-1e999").Replace(strconv.FormatFloat(x, 'e', -1, bits))
	return []byte(text), nil
}
