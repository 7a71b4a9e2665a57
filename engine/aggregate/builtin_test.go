package aggregate_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/decimal256"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/jsoncell"
)

// columnOf reads numbers in Arrow's spelling, decimals exactly, and a dynamic column's cells as they are.
func columnOf(t *testing.T, of arrow.DataType, cells ...string) arrow.Array {
	if dynamic.Is(of) {
		builder := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
		builder.AppendStringValues(cells, nil)
		return dynamic.Wrap(builder.NewArray())
	}
	if of.ID() >= arrow.DATE32 && of.ID() <= arrow.TIME64 || of.ID() == arrow.DURATION {
		storage := arrow.PrimitiveTypes.Int64
		if of.(arrow.FixedWidthDataType).Bytes() == 4 {
			storage = arrow.PrimitiveTypes.Int32
		}
		return array.MakeFromData(array.NewData(of, len(cells), columnOf(t, storage, cells...).Data().Buffers(), nil, 0, 0))
	}
	builder := array.NewBuilder(memory.DefaultAllocator, of)
	_, scale, _ := decimal.Shape(of)
	for _, cell := range cells {
		switch b := builder.(type) {
		case *array.Decimal128Builder:
			b.Append(decimal128.FromBigInt(unscaled(cell, scale)))
		case *array.Decimal256Builder:
			b.Append(decimal256.FromBigInt(unscaled(cell, scale)))
		default:
			require.NoError(t, builder.AppendValueFromString(cell))
		}
	}
	return builder.NewArray()
}

// A driver gives steps to one built-in.
type driver struct {
	t        *testing.T
	plan     aggregate.Plan
	spec     aggregate.Spec
	instance aggregate.Instance
	step     aggregate.StepBuilder
}

func drive(t *testing.T, name string, arg arrow.Field, retracts bool) *driver {
	spec, _ := aggregate.Builtin(name)
	d := &driver{t: t, spec: spec, plan: aggregate.Plan{
		Host: aggregate.NewHost(), Args: arrow.NewSchema([]arrow.Field{arg}, nil), Durable: true, Retracts: retracts,
		Calls: []aggregate.Call{{Name: "a", Function: spec.Function(), Columns: []int{0}}},
	}}
	d.open()
	return d
}

func (d *driver) open() {
	var err error
	d.instance, err = d.spec.Runtime().Open(d.t.Context(), d.plan)
	require.NoError(d.t, err)
}

// restart goes on from a snapshot of the first two slots.
func (d *driver) restart() {
	slots := []aggregate.Slot{0, 1}
	snapshot, err := d.instance.Snapshot(d.t.Context(), slots)
	require.NoError(d.t, err)
	d.open()
	require.NoError(d.t, d.instance.Restore(d.t.Context(), slots, snapshot))
}

func (d *driver) emit() { d.step.Append(aggregate.OpEmit, 0, d.step.AddFiring(aggregate.Firing{})) }

// run applies the operations so far, and returns the results as JSON without quotes.
func (d *driver) run(column arrow.Array) (results []string, err error) {
	args := columns.Record([]string{"v"}, []arrow.Array{column}, column.Len())
	all, err := d.instance.Apply(d.t.Context(), d.step.Build(args, nil))(d.t.Context())
	for row := range all.Main.Firings {
		results = append(results, strings.Trim(string(jsoncell.Encoder(all.Main.Record.Column(0))(nil, row)), `"`))
	}
	return results, err
}

// resultOf spreads the rows over two slots, restarts, and merges them.
func resultOf(t *testing.T, name string, column arrow.Array, retracts bool) (result string, of arrow.DataType) {
	d := drive(t, name, columns.Field("v", column.DataType()), retracts)
	for row := range column.Len() {
		d.step.Append(aggregate.OpAdd, aggregate.Slot(2*row/column.Len()), uint32(row))
	}
	_, err := d.run(column)
	require.NoError(t, err)
	d.restart()
	d.step.Append(aggregate.OpMerge, 0, 1)
	d.emit()
	results, err := d.run(column)
	if err != nil {
		return err.Error(), nil
	}
	return results[0], d.instance.Schema().Field(0).Type
}

func TestBuiltinsAreExactInEveryType(t *testing.T) {
	types, nines := arrow.PrimitiveTypes, strings.Repeat("9", 38)
	times := arrow.FixedWidthTypes
	for _, c := range []struct {
		of    arrow.DataType
		cells string
		want  map[string]string
	}{
		{decimal.Type(10, 2), "0.10 0.20", map[string]string{"sum": "0.30", "avg": "0.150000", "min": "0.10", "last_value": "0.20"}},
		{decimal.Type(10, 2), "-0.01 -0.01 0.00", map[string]string{"avg": "-0.006667"}},
		{decimal.Type(5, -2), "1200 -300", map[string]string{"sum": "900", "avg": "450.000000", "min": "-300"}},
		{decimal.Type(38, 18), "12345678901234567890.000000000000000001 12345678901234567891.000000000000000001", map[string]string{
			"sum": "24691357802469135781.000000000000000002", "avg": "12345678901234567890.500000000000000001",
			"max": "12345678901234567891.000000000000000001", "var_pop": "0.25",
		}},
		{decimal.Type(38, 0), strings.Repeat(nines+" ", 4) + strings.Repeat(" -"+nines, 4) + " 7", map[string]string{"sum": "7", "min": "-" + nines}},
		{decimal.Type(38, 0), nines + " 1", map[string]string{"sum": "overflow", "avg": "overflow"}},
		{decimal.Type(76, 1), "-" + nines + nines[:30] + ".5 -" + nines + nines[:30] + ".4 1.0", map[string]string{
			"min": "-" + nines + nines[:30] + ".5", "max": "1.0", "sum": "-1" + nines + nines[:29] + "7.9",
		}},
		{types.Uint64, "18446744073709551615 18446744073709551614", map[string]string{
			"min": "18446744073709551614", "max": "18446744073709551615", "first_value": "18446744073709551615",
			"avg": "1.8446744073709552e+19", "variance": "0.5", "sum": "overflow",
		}},
		{types.Uint64, "18446744073709551610 5", map[string]string{"sum": "18446744073709551615", "min": "5"}},
		{types.Int64, "9223372036854775807 9223372036854775805 9223372036854775803", map[string]string{"avg": "9.223372036854776e+18", "variance": "4.0", "sum": "overflow"}},
		{types.Int64, "9007199254740993 9007199254740993 9007199254740993", map[string]string{"avg": "9007199254740992.0", "stddev": "0.0"}},
		{types.Float32, "0.1 0.3", map[string]string{"min": "0.1", "max": "0.3", "first_value": "0.1"}},
		{times.Float16, "0.5 -2", map[string]string{"min": "-2.0", "sum": "-1.5"}},
		{types.Float64, "-Inf 1 1 1", map[string]string{"sum": "-Infinity"}},
		{types.Float64, "1e300 1 1e-300 1e300 1 1e-300", map[string]string{"sum": "2e+300"}},
		{dynamic.Type, "1 1e999 2 3", map[string]string{"sum": "Infinity"}},
		{types.Float64, "Inf", map[string]string{"var_pop": "NaN"}},
		{types.Float64, "1e200 1e200 1e200 1e200", map[string]string{"variance": "0.0"}},
		{times.Timestamp_ns, "2 1 -1", map[string]string{"max": "1970-01-01T00:00:00.000000002Z", "min": "1969-12-31T23:59:59.999999999Z"}},
		{times.Timestamp_ns, "9223372036854775807 -9223372036854775808", map[string]string{"max": "2262-04-11T23:47:16.854775807Z", "min": "1677-09-21T00:12:43.145224192Z"}},
		{times.Timestamp_s, "31556889864403199 31556889864403198 0", map[string]string{"max": "1000000000-12-31T23:59:59.000Z"}},
		{times.Date32, "-719163 2932897", map[string]string{"min": "0000-12-31", "max": "10000-01-01"}},
		{times.Date64, "86400000 -86400000", map[string]string{"min": "1969-12-31", "last_value": "1969-12-31"}},
		{times.Time32s, "256 255", map[string]string{"min": "00:04:15.000", "max": "00:04:16.000"}},
		{times.Time64ns, "86399999999999 1", map[string]string{"max": "23:59:59.999999999"}},
		{times.Duration_ns, "1 2 -256", map[string]string{"sum": "-PT0.000000253S", "avg": "-PT0.000000084S", "min": "-PT0.000000256S"}},
		{times.Duration_s, "1 2", map[string]string{"sum": "PT3S", "avg": "PT1.500000S", "max": "PT2S"}},
		{times.Duration_s, "9223372036854775807 1", map[string]string{"max": "PT9223372036854775807S", "sum": "overflow"}},
		{dynamic.Type, "18446744073709551615 18446744073709551614 1e30", map[string]string{"min": "18446744073709551614", "max": "1e+30"}},
		{dynamic.Type, "9223372036854775807 1 0.123456789012345678901", map[string]string{"sum": "9223372036854775808.123456789012345678901"}},
		{dynamic.Type, `0.123456789012345678902 0.123456789012345678901 0.5 "a"`, map[string]string{"min": "0.123456789012345678901", "max": "a"}},
	} {
		column := columnOf(t, c.of, strings.Fields(c.cells)...)
		for name, want := range c.want {
			for _, retracts := range []bool{false, true} {
				got, of := resultOf(t, name, column, retracts)
				if of == nil && want == "overflow" {
					require.Contains(t, got, want)
				} else {
					require.Equal(t, want, got, "%s of %s %s, retracts: %t", name, c.of, c.cells, retracts)
				}
			}
		}
	}
}

func TestDecimalResultsHaveFlinksTypesAndTheirMarks(t *testing.T) {
	read := columns.Field("v", decimal.Type(10, 2))
	result := func(name string, arg arrow.Field) arrow.Field {
		return drive(t, name, arg, false).instance.Schema().Field(0)
	}
	require.Equal(t, decimal.Type(38, 2), result("sum", read).Type)
	require.Equal(t, decimal.Type(38, 6), result("avg", read).Type)
	require.Equal(t, decimal.Type(38, 8), result("avg", columns.Field("v", decimal.Type(10, 8))).Type)
	require.Equal(t, read.Type, result("max", read).Type)

	require.True(t, columns.IsFloatInPython(result("sum", read)))
	require.True(t, columns.IsFloatInPython(result("max", result("avg", read))))
	require.False(t, columns.IsFloatInPython(result("max", read)))
	require.False(t, columns.IsFloatInPython(result("sum", result("last_value", columns.DeclareDecimal(read)))))
}
