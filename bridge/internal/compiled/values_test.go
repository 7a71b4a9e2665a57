package compiled_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/bridge/internal/compiled"
	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/wire"
	"github.com/transom/transom/proto/workerpb"
)

var (
	int64Type, float64Type = arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64
	stringType             = arrow.BinaryTypes.String
)

func structOf(first string, a arrow.DataType, second string, b arrow.DataType) arrow.DataType {
	return arrow.StructOf(columns.Field(first, a), columns.Field(second, b))
}

func parsed(t *testing.T, dataType arrow.DataType, text string) arrow.Array {
	column, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(text))
	require.NoError(t, err)
	return column
}

func cells(texts ...string) arrow.Array {
	builder := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	builder.AppendStringValues(texts, nil)
	return dynamic.Wrap(builder.NewArray())
}

// pythonValues returns VALUES, as a map would give them.
func pythonValues(plain *side) arrow.Array {
	count, _ := plain.call("count", transform.Plan{Role: transform.Map}, ints(0))
	var numbers []int64
	for number := range count.(*array.Int64).Value(0) {
		numbers = append(numbers, number)
	}
	values, failed := plain.call("pick", transform.Plan{Role: transform.Map}, ints(numbers...))
	require.Empty(plain.t, failed)
	return values
}

// echo has an aggregate give back each row on both sides, and returns how many rows ran compiled.
func echo(compiling, plain *side, name string, plan aggregate.Plan, args arrow.Record, options ...bridge.FunctionOption) int {
	t := compiling.t
	if plan.Args == nil {
		bare, _ := columns.CutAbsent(args)
		plan.Args = bare.Schema()
	}
	before, _ := compiling.rows(name)
	var outcomes [2][]string
	for i, s := range []*side{compiling, plain} {
		instance := s.open(s.plan(plan, []string{name}, options...))
		var waits []aggregate.Pending
		for row := range uint32(args.NumRows()) {
			var step aggregate.StepBuilder
			step.Append(aggregate.OpAdd, row, row)
			step.Append(aggregate.OpEmit, row, step.AddFiring(aggregate.Firing{}))
			waits = append(waits, instance.Apply(t.Context(), step.Build(args, nil)))
		}
		for _, wait := range waits {
			outcomes[i] = append(outcomes[i], s.outcome(wait)...)
		}
		require.NoError(t, instance.Close(t.Context()))
	}
	require.Equal(t, outcomes[1], outcomes[0], args.Schema())
	require.Equal(t, plain.warnings(), compiling.warnings())
	ran, _ := compiling.rows(name)
	return ran - before
}

var chained = aggregate.Plan{Chained: true}

func TestAColumnGivesTheValuesThatPythonReads(t *testing.T) {
	compiling, plain := bothSides(t)
	broken := array.NewStringBuilder(memory.DefaultAllocator)
	broken.AppendValues([]string{"é", "\xff"}, nil)
	unsigned := array.NewUint64Builder(memory.DefaultAllocator)
	unsigned.AppendValues([]uint64{math.MaxInt64, math.MaxUint64}, nil)
	maps := `[[{"key": "a", "value": 1}, {"key": "b", "value": null}], [], null, [{"key": "a", "value": 1}, {"key": "a", "value": 2}]]`
	nested, _ := plain.call("pick", transform.Plan{Role: transform.Map}, ints(42))
	parent := nested.(*dynamic.Array).Cell(0)
	for _, c := range []struct {
		column arrow.Array
		ran    int
	}{
		{array.NewNull(2), 2},
		{parsed(t, arrow.FixedWidthTypes.Boolean, "[true, false, null]"), 3},
		{parsed(t, arrow.PrimitiveTypes.Int8, "[-128, null]"), 2},
		{parsed(t, arrow.PrimitiveTypes.Int16, "[-300]"), 1},
		{parsed(t, arrow.PrimitiveTypes.Int32, "[-70000]"), 1},
		{parsed(t, arrow.PrimitiveTypes.Uint8, "[255]"), 1},
		{parsed(t, arrow.PrimitiveTypes.Uint16, "[65535]"), 1},
		{parsed(t, arrow.PrimitiveTypes.Uint32, "[4294967295]"), 1},
		{unsigned.NewArray(), 1},
		{parsed(t, arrow.PrimitiveTypes.Float32, `[0.1, "NaN"]`), 1},
		{array.NewSlice(parsed(t, float64Type, `[1, 2, null, -0.0, "NaN"]`), 1, 5), 4},
		{broken.NewArray(), 1},
		{parsed(t, arrow.BinaryTypes.LargeString, `["a", null]`), 2},
		{parsed(t, &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: stringType}, `["a", "b", null, "a"]`), 4},
		{array.NewSlice(parsed(t, arrow.ListOf(float64Type), "[[9], [1, null], [], null]"), 1, 4), 3},
		{parsed(t, arrow.MapOf(stringType, int64Type), maps), 3},
		{array.NewSlice(parsed(t, structOf("f0", int64Type, "f1", stringType), `[{"f0": 9}, {"f0": 1, "f1": "a"}, null]`), 1, 3), 2},
		{parsed(t, structOf("x", int64Type, "y", arrow.ListOf(stringType)), `[{"x": 1, "y": ["a"]}, {}]`), 2},
		{cells(`{"a": [1, 2.0]}`, "1.50\x00#\x00", "1e400", "{", "\"\xff\""), 3},
		{cells(string(dynamic.Field(parent, []string{"y"}, []byte("0"))), string(dynamic.Field(parent, []string{"y", "0"}, []byte("0")))), 1},
		{parsed(t, arrow.FixedWidthTypes.Date32, `["2024-03-01"]`), 0},
	} {
		require.Equal(t, c.ran, echo(compiling, plain, "Echo", chained, record(c.column)), c.column)
	}
	widened := aggregate.Plan{Chained: true, Args: record(array.NewNull(0)).Schema()}
	require.Equal(t, 1, echo(compiling, plain, "Echo", widened, record(ints(1)), bridge.Value("dict")))
	require.Equal(t, 1, echo(compiling, plain, "Echo", widened, record(parsed(t, arrow.FixedWidthTypes.Date32, `["2024-03-01"]`)))+1)
}

func TestARowHasTheShapeThatPythonGivesIt(t *testing.T) {
	compiling, plain := bothSides(t)
	rows := columns.Record([]string{"Sensor ID", "temp"}, []arrow.Array{parsed(t, stringType, `["s1", "é1", null]`), parsed(t, float64Type, "[1.5, null, null]")}, 3)
	lacking := parsed(t, arrow.FixedWidthTypes.Boolean, "[true, true, false]")
	noted := columns.NoteAbsent(rows, columns.Record([]string{"temp", "elsewhere"}, []arrow.Array{lacking, lacking}, 3))
	values := record(pythonValues(plain))
	for _, shape := range []string{"", "tuple", "row", "dict", "json", "simple.py:Reading", "simple.py:Point"} {
		require.Equal(t, 3, echo(compiling, plain, "Echo", chained, rows, bridge.Value(shape)), shape)
		require.GreaterOrEqual(t, echo(compiling, plain, "Echo", chained, noted, bridge.Value(shape)), 2, shape)
		require.Greater(t, echo(compiling, plain, "EchoRecords", chained, values, bridge.Value(shape)), 40, shape)
	}
	require.Equal(t, 3, echo(compiling, plain, "EchoIndexed", chained, rows))
	require.Equal(t, 3, echo(compiling, plain, "EchoTable", chained, rows))
	require.Zero(t, echo(compiling, plain, "Echo", chained, rows, bridge.Value("simple.py:same")))
}

func TestResultsMakeTheColumnThatPythonMakes(t *testing.T) {
	compiling, plain := bothSides(t)
	values := record(pythonValues(plain))
	for _, declared := range []arrow.DataType{
		nil, arrow.FixedWidthTypes.Boolean, arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Uint8, arrow.PrimitiveTypes.Uint64, int64Type,
		arrow.PrimitiveTypes.Float32, float64Type, stringType, arrow.BinaryTypes.Binary, arrow.ListOf(int64Type), arrow.ListOf(dynamic.Type),
		arrow.ListOf(arrow.ListOf(float64Type)), arrow.MapOf(stringType, int64Type), structOf("MaxTemp", float64Type, "Name", stringType),
	} {
		require.Greater(t, echo(compiling, plain, "EchoRecords", aggregate.Plan{}, values, bridge.OutputType(declared)), 40, declared)
	}
	for _, plan := range []aggregate.Plan{{}, {Lenient: true, Chained: true}} {
		require.Greater(t, echo(compiling, plain, "EchoFloat", plan, values), 40)
	}
}

const identity = `{"entries": {"call": 0}, "functions": [{"params": 1, "locals": 1, "body": [{"op": "return", "args": [{"op": "local"}]}]}],
	"classes": [{"kind": "namedtuple", "module": "simple", "name": "Point", "fields": ["x", "y"]}]}`

func TestKeysAndTruthAreThoseOfPython(t *testing.T) {
	t.Parallel()
	plain := newSide(t, bridge.NoCompile())
	values := pythonValues(plain)
	function, err := compiled.Load(&workerpb.Compiled{Program: []byte(identity), Argument: &workerpb.Argument{Shape: workerpb.Argument_SINGLE}}, record(values).Schema(), []int{0})
	require.NoError(t, err)
	function.Arguments.Bind(record(values))
	for _, c := range []struct {
		name    string
		role    transform.Role
		capture workerpb.Result_Capture
		hint    arrow.DataType
		least   int
	}{
		{"same", transform.Filter, workerpb.Result_TRUTH, nil, 45},
		{"same", transform.Key, workerpb.Result_KEY, nil, 28},
		{"as_float", transform.Key, workerpb.Result_KEY, float64Type, 15},
		{"as_int", transform.Key, workerpb.Result_KEY, int64Type, 15},
		{"as_str", transform.Key, workerpb.Result_KEY, stringType, 5},
	} {
		expected, failed := plain.call(c.name, transform.Plan{Role: c.role, Lenient: true}, values)
		described := &workerpb.Result{Capture: c.capture}
		if c.hint != nil {
			described.KeyHint, err = wire.EncodeType(c.hint)
			require.NoError(t, err)
		}
		results, err := compiled.NewResults(described, expected.DataType())
		require.NoError(t, err)
		var kept []int
		for row := range values.Len() {
			args, ok := function.Arguments.Append(nil, machine.NewHeap(), row)
			if ok && results.Append(args[0]) {
				kept = append(kept, row)
			}
		}
		require.GreaterOrEqual(t, len(kept), c.least, c)
		column := results.Take()
		for i, row := range kept {
			require.False(t, failed[row])
			require.Equal(t, spell(expected, row), spell(column, i), fmt.Sprint(c, row))
		}
	}
}
