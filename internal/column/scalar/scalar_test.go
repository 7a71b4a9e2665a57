package scalar_test

import (
	"cmp"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
)

func exactly(text string) scalar.Value {
	x, _ := decimal.Parse(text)
	return scalar.OfDecimal(x)
}

func TestValuesAreInOrder(t *testing.T) {
	at := func(seconds, nanos int64) scalar.Value { return scalar.OfTime(time.Unix(seconds, nanos)) }
	// The values of one row are equal.
	rising := [][]scalar.Value{
		{{}},
		{scalar.OfBool(true)},
		{scalar.OfFloat(math.Inf(-1))},
		{exactly("-1e400")},
		{exactly("-9223372036854775809")},
		{scalar.OfInt(math.MinInt64), scalar.OfFloat(math.MinInt64), exactly("-9223372036854775808.0")},
		{scalar.OfInt(0), scalar.OfFloat(math.Copysign(0, -1)), exactly("0.00")},
		{exactly("1e-400")},
		{exactly("0.1"), exactly("0.100000000000000000000000")},
		{scalar.OfFloat(0.1)},
		{scalar.OfFloat(1 << 53), scalar.OfUint(1 << 53)},
		{scalar.OfInt(1<<53 + 1), exactly("9007199254740993")},
		{scalar.OfUint(math.MaxUint64 - 1)},
		{scalar.OfUint(math.MaxUint64)},
		{scalar.OfFloat(1 << 64)},
		{scalar.OfFloat(math.Inf(1))},
		{scalar.OfFloat(math.NaN())},
		{scalar.OfText("")},
		{at(-1<<55, 0)}, {at(-1<<55, 1)}, {at(-1<<50, 0)}, {at(-1, 999_999_999)}, {at(0, 0)}, {at(0, 255)}, {at(0, 256)}, {at(1<<50, 0)}, {at(1<<55, 0)},
		{scalar.OfDuration(time.Second), scalar.OfSeconds(decimal.FromInt(1))},
		{scalar.OfSeconds(decimal.FromUint(math.MaxUint64))},
	}
	for i, lefts := range rising {
		for j, rights := range rising {
			for _, left := range lefts {
				for _, right := range rights {
					require.Equal(t, cmp.Compare(i, j), scalar.Compare(left, right), "%s and %s", left, right)
				}
			}
		}
	}
}

func TestABuilderRoundsAndRefusesWhatDoesNotFit(t *testing.T) {
	types, times := arrow.PrimitiveTypes, arrow.FixedWidthTypes
	far, early := scalar.OfTime(time.Date(300_000, 1, 1, 0, 0, 0, 1, time.UTC)), scalar.OfTime(time.Unix(0, -1))
	for _, c := range []struct {
		of    arrow.DataType
		value scalar.Value
		want  string
	}{
		{decimal.Type(3, 2), scalar.OfFloat(2.675), "2.68"},
		{decimal.Type(3, 2), exactly("-9.994"), "-9.99"},
		{decimal.Type(3, 2), exactly("9.995"), "overflow: 9.995 does not fit"},
		{decimal.Type(3, 2), scalar.OfFloat(math.NaN()), "overflow"},
		{decimal.Type(3, 2), scalar.OfText("1"), "text does not fit"},
		{decimal.Type(76, 60), scalar.OfInt(-7), "-7." + strings.Repeat("0", 60)},
		{types.Float64, exactly("0.1"), "0.1"},
		{types.Uint64, scalar.OfUint(math.MaxUint64), "18446744073709551615"},
		{types.Uint64, scalar.OfInt(-1), "overflow"},
		{types.Int64, scalar.OfUint(math.MaxUint64), "a decimal does not fit"},
		{types.Int8, scalar.OfInt(-128), "-128"},
		{types.Int32, scalar.OfInt(1 << 31), "overflow"},
		{times.Timestamp_ms, early, "1969-12-31T23:59:59.999Z"},
		{times.Date32, early, "1969-12-31T00:00:00.000Z"},
		{times.Timestamp_ms, far, "300000-01-01T00:00:00.000Z"},
		{times.Timestamp_us, far, "overflow"},
		{times.Timestamp_ns, scalar.OfTime(time.Date(2263, 1, 1, 0, 0, 0, 0, time.UTC)), "overflow"},
		{times.Duration_ms, scalar.OfDuration(-1500 * time.Microsecond), "-PT0.002S"},
		{dynamic.Type, scalar.OfDuration(time.Second), "PT1.000000000S"},
		{dynamic.Type, exactly("1.000000000000000000001"), "1.000000000000000000001"},
		{arrow.ListOf(types.Int64), scalar.Value{Kind: scalar.Opaque, Text: "[]"}, "a nested value does not fit"},
	} {
		builder := scalar.NewBuilder(c.of)
		if err := builder.Append(c.value); err != nil {
			require.ErrorContains(t, err, c.want)
			require.Regexp(t, "overflow|fit", c.want)
			require.Zero(t, builder.Len())
		} else {
			require.Equal(t, c.want, scalar.Reader(builder.NewArray())(0).String())
		}
	}
}

func TestDurationsSaturate(t *testing.T) {
	require.Equal(t, time.Duration(math.MinInt64), scalar.OfDuration(math.MinInt64).Duration())
	require.Equal(t, -time.Duration(math.MaxInt64), scalar.OfSeconds(decimal.FromInt(-1e12)).Duration())
}
