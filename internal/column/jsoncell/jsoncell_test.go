package jsoncell_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/jsoncell"
)

func cells(t *testing.T, column arrow.Array) string {
	t.Helper()
	encode := jsoncell.Encoder(column)
	var texts []string
	for row := range column.Len() {
		text := encode([]byte("kept"), row)[len("kept"):]
		require.True(t, json.Valid(text), "%s", text)
		texts = append(texts, string(text))
	}
	return strings.Join(texts, " ")
}

func TestEachType(t *testing.T) {
	integer, text := arrow.PrimitiveTypes.Int32, arrow.BinaryTypes.String
	pair := func(a, b string) arrow.DataType {
		return arrow.StructOf(arrow.Field{Name: a, Type: integer}, arrow.Field{Name: b, Type: text})
	}
	for _, c := range []struct {
		kind       arrow.DataType
		rows, want string
	}{
		{arrow.Null, `null`, `null`},
		{arrow.FixedWidthTypes.Boolean, `true, false`, `true false`},
		{arrow.PrimitiveTypes.Int64, `9007199254740993, -1`, `9007199254740993 -1`},
		{arrow.PrimitiveTypes.Uint8, `255`, `255`},
		{arrow.PrimitiveTypes.Float32, `0.1, 2`, `0.1 2.0`},
		{arrow.PrimitiveTypes.Float64, `0, 1e300, 1e-9, "NaN", "Inf", "-Inf"`, `0.0 1e+300 1e-09 "NaN" "Infinity" "-Infinity"`},
		{text, `"a\"\n\u001b<é"`, `"a\"\n\u001b<é"`},
		{arrow.BinaryTypes.StringView, `"a"`, `"a"`},
		{arrow.BinaryTypes.Binary, `"AP8="`, `"AP8="`},
		{arrow.FixedWidthTypes.Timestamp_ms, `0, 0, -1`, `"1970-01-01T00:00:00.000Z" "1970-01-01T00:00:00.000Z" "1969-12-31T23:59:59.999Z"`},
		{&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "+01:00"}, `1`, `"1970-01-01T01:00:00.000001+01:00"`},
		{arrow.FixedWidthTypes.Date32, `"2024-02-29"`, `"2024-02-29"`},
		{arrow.FixedWidthTypes.Time64us, `"01:02:03.5"`, `"01:02:03.500"`},
		{arrow.FixedWidthTypes.Duration_ms, `-1500`, `"-PT1.500S"`},
		{arrow.FixedWidthTypes.MonthDayNanoInterval, `{"months":1,"days":2,"nanoseconds":3}`, `{"months":1,"days":2,"nanoseconds":3}`},
		{arrow.ListOf(integer), `[1, null], []`, `[1,null] []`},
		{arrow.FixedSizeListOf(2, integer), `[1, 2]`, `[1,2]`},
		{pair("n", "s"), `{"n": 1, "s": "x"}`, `{"n":1,"s":"x"}`},
		{pair("f0", "f1"), `{"f0": 1, "f1": "x"}`, `[1,"x"]`},
		{arrow.MapOf(integer, text), `[{"key": 1, "value": "x"}, {"key": 2, "value": null}]`, `{"1":"x","2":null}`},
		{&arrow.DictionaryType{IndexType: integer, ValueType: text}, `"a", "b", "a"`, `"a" "b" "a"`},
	} {
		column, _, err := array.FromJSON(memory.DefaultAllocator, c.kind, strings.NewReader("[null, "+c.rows+"]"), array.WithUseNumber())
		require.NoError(t, err, c.kind)
		assert.Equal(t, "null "+c.want, cells(t, column), c.kind)
		assert.Equal(t, c.want, cells(t, array.NewSlice(column, 1, int64(column.Len()))), c.kind)
	}
}

func TestDecimalsKeepEveryDigit(t *testing.T) {
	builder := array.NewDecimal128Builder(memory.DefaultAllocator, &arrow.Decimal128Type{Precision: 38, Scale: 3})
	builder.AppendValues([]decimal128.Num{decimal128.FromI64(-5), decimal128.FromI64(0), decimal128.GetMaxValue(38)}, nil)
	assert.Equal(t, "-0.005 0.000 "+strings.Repeat("9", 35)+".999", cells(t, builder.NewArray()))
}

func TestDynamicCellsAreInline(t *testing.T) {
	builder := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	builder.AppendStringValues([]string{"{\"a\":1}\x00pickle", ""}, []bool{true, false})
	assert.Equal(t, `{"a":1} null`, cells(t, dynamic.Wrap(builder.NewArray())))
}

func TestFloatsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	builder := array.NewFloat64Builder(memory.DefaultAllocator)
	for range 2000 {
		builder.Append(math.Ldexp(random.NormFloat64(), random.IntN(160)-80))
	}
	column := builder.NewFloat64Array()
	for row, text := range strings.Fields(cells(t, column)) {
		value, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		require.Equal(t, math.Float64bits(column.Value(row)), math.Float64bits(value))
		require.True(t, strings.ContainsAny(text, ".e"), text)
	}
}
