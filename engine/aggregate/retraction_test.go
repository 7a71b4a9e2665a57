package aggregate_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
)

func fraction(text string) *big.Rat {
	x, _ := new(big.Rat).SetString(text)
	return x
}

func unscaled(text string, scale int) *big.Int {
	return new(big.Rat).Mul(fraction(text), fraction("1e"+strconv.Itoa(scale))).Num()
}

// churn adds the rows and retracts some at random, with restarts. It returns the result after each change, and the rows then left.
func churn(t *testing.T, name string, column arrow.Array, random *rand.Rand) (results []string, left [][]int) {
	d := drive(t, name, columns.Field("v", column.DataType()), true)
	var held []int
	for row := 0; row < column.Len(); {
		if len(held) > 1 && random.IntN(8) < len(held) {
			at := random.IntN(len(held))
			d.step.Append(aggregate.OpRetract, 0, uint32(held[at]))
			held = slices.Delete(held, at, at+1)
		} else {
			d.step.Append(aggregate.OpAdd, 0, uint32(row))
			held = append(held, row)
			row++
		}
		d.emit()
		left = append(left, slices.Clone(held))
		if random.IntN(20) == 0 || row == column.Len() {
			more, err := d.run(column)
			require.NoError(t, err)
			results = append(results, more...)
			d.restart()
		}
	}
	return results, left
}

// measure returns the exact sum and sample variance. The variance is nil for one value.
func measure(values []*big.Rat) (sum, variance *big.Rat) {
	sum, variance = new(big.Rat), new(big.Rat)
	for _, x := range values {
		sum.Add(sum, x)
	}
	if len(values) < 2 {
		return sum, nil
	}
	mean := new(big.Rat).Quo(sum, big.NewRat(int64(len(values)), 1))
	for _, x := range values {
		distance := new(big.Rat).Sub(x, mean)
		variance.Add(variance, distance.Mul(distance, distance))
	}
	return sum, variance.Quo(variance, big.NewRat(int64(len(values)-1), 1))
}

func nearest(x *big.Rat) float64 {
	rounded, _ := x.Float64()
	return rounded
}

func floatModel(name string, values []float64) float64 {
	var finite []*big.Rat
	var others float64
	for _, x := range values {
		if exact := new(big.Rat).SetFloat64(x); exact != nil {
			finite = append(finite, exact)
		} else {
			others += x
		}
	}
	sum, variance := measure(finite)
	// Java's order: -0.0 is less than 0.0, and NaN is the greatest.
	rank := func(x float64) int64 {
		return int64(math.Float64bits(x)) ^ int64(math.Float64bits(x))>>63&math.MaxInt64
	}
	slices.SortFunc(values, func(a, b float64) int { return big.NewInt(rank(a)).Cmp(big.NewInt(rank(b))) })
	switch {
	case name == "min":
		return values[0]
	case name == "max":
		return values[len(values)-1]
	case others != 0 && name == "variance":
		return math.NaN()
	case others != 0:
		return others
	case name == "sum":
		return nearest(sum)
	case name == "avg":
		return nearest(sum) / float64(len(values))
	}
	return nearest(variance)
}

func TestRetractedFloatsLeaveNoTrace(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	extremes := []float64{9.9e37, -1e300, math.MaxFloat64, math.MaxFloat64, 5e-324, 1e-140, math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 20.5}
	values, cells := make([]float64, 400), make([]string, 400)
	for i := range values {
		values[i] = random.NormFloat64() * math.Pow10(random.IntN(9)-4)
		if i > 100 && random.IntN(4) == 0 { // The first sums fit two floats.
			values[i] = extremes[random.IntN(len(extremes))]
		}
		cells[i] = fmt.Sprint(values[i])
	}
	for _, name := range []string{"sum", "avg", "variance", "min", "max"} {
		results, left := churn(t, name, columnOf(t, arrow.PrimitiveTypes.Float64, cells...), random)
		for i, rows := range left {
			var held []float64
			for _, row := range rows {
				held = append(held, values[row])
			}
			if name == "variance" && len(held) == 1 {
				require.Equal(t, "null", results[i])
				continue
			}
			got, err := strconv.ParseFloat(results[i], 64)
			require.NoError(t, err)
			require.Equal(t, fmt.Sprint(floatModel(name, held)), fmt.Sprint(got), "%s of %v", name, held)
		}
	}
}

func TestRetractedDecimalsLeaveNoTrace(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, precision := range []int{30, 70} {
		cells := make([]string, 200)
		for i := range cells {
			cells[i] = fmt.Sprintf("%d%s.%02d", random.IntN(199)-99, strings.Repeat("7", random.IntN(2)*random.IntN(precision-4)), 1+random.IntN(99))
		}
		for _, name := range []string{"sum", "avg", "variance", "max"} {
			results, left := churn(t, name, columnOf(t, decimal.Type(precision, 2), cells...), random)
			for i, rows := range left {
				var held []*big.Rat
				for _, row := range rows {
					held = append(held, fraction(cells[row]))
				}
				switch sum, variance := measure(held); {
				case name == "sum":
					require.Equal(t, sum.FloatString(2), results[i])
				case name == "avg":
					require.Equal(t, sum.Quo(sum, big.NewRat(int64(len(held)), 1)).FloatString(6), results[i])
				case name == "max":
					require.Equal(t, slices.MaxFunc(held, (*big.Rat).Cmp).FloatString(2), results[i])
				case variance != nil:
					require.Equal(t, nearest(variance), nearest(fraction(results[i])))
				}
			}
		}
	}
}

func TestARetractionTakesTheValueThatWasAdded(t *testing.T) {
	floats := arrow.PrimitiveTypes.Float64
	for _, c := range []struct {
		name      string
		of        arrow.DataType
		cells     string
		retracted uint32
		want      string
	}{
		{"sum", dynamic.Type, "9007199254740993 0.5 2", 1, "9007199254740995"},
		{"sum", dynamic.Type, "1 0.123456789012345678901 2", 1, "3"},
		{"sum", dynamic.Type, "1 0.25 0.5", 1, "1.5"},
		{"min", dynamic.Type, "1 1.0", 0, "1.0"},
		{"min", dynamic.Type, "1 1.0", 1, "1"},
		{"first_value", dynamic.Type, "1 1.0", 1, "1"},
		{"first_value", floats, "0 -0", 1, "0.0"},
		{"last_value", floats, "1 NaN", 1, "1.0"},
		{"var_pop", floats, "1e300 3", 0, "0.0"},
		{"stddev", arrow.PrimitiveTypes.Int64, "-9223372036854775808 1 2 3", 0, "1.0"},
	} {
		column := columnOf(t, c.of, strings.Fields(c.cells)...)
		d := drive(t, c.name, columns.Field("v", c.of), true)
		for row := range column.Len() {
			d.step.Append(aggregate.OpAdd, 0, uint32(row))
		}
		d.step.Append(aggregate.OpRetract, 0, c.retracted)
		d.emit()
		results, err := d.run(column)
		require.NoError(t, err)
		require.Equal(t, []string{c.want}, results, "%s of %s", c.name, c.cells)
	}
}

func TestAnIntegerIsRetractedAfterItsColumnWidens(t *testing.T) {
	for name, want := range map[string]string{"sum": "2.1", "max": "2.0", "first_value": "2.0", "variance": "1.805"} {
		d := drive(t, name, columns.Field("v", arrow.PrimitiveTypes.Int64), true)
		d.step.Append(aggregate.OpAdd, 0, 0)
		d.step.Append(aggregate.OpAdd, 0, 1)
		_, err := d.run(columnOf(t, arrow.PrimitiveTypes.Int64, "9007199254740992", "2"))
		require.NoError(t, err)
		d.step.Append(aggregate.OpAdd, 0, 1)
		d.step.Append(aggregate.OpRetract, 0, 0)
		d.emit()
		results, err := d.run(columnOf(t, arrow.PrimitiveTypes.Float64, "9007199254740992", "0.1"))
		require.NoError(t, err)
		require.Equal(t, []string{want}, results, name)
	}
}

func TestADecimalIsRetractedAfterItsColumnWidens(t *testing.T) {
	for name, want := range map[string]string{"sum": "0.0", "min": "0.0", "max": "0.0", "first_value": "0.0", "stddev": "0.0"} {
		d := drive(t, name, columns.Field("v", decimal.Type(5, 2)), true)
		d.step.Append(aggregate.OpAdd, 0, 0)
		d.step.Append(aggregate.OpAdd, 0, 1)
		_, err := d.run(columnOf(t, decimal.Type(5, 2), "0.15", "-0.70"))
		require.NoError(t, err)
		for _, row := range []uint32{2, 3, 3} {
			d.step.Append(aggregate.OpAdd, 0, row)
		}
		for row := range uint32(3) {
			d.step.Append(aggregate.OpRetract, 0, row)
		}
		d.emit()
		results, err := d.run(columnOf(t, arrow.PrimitiveTypes.Float64, "0.15", "-0.7", "1e-9", "0"))
		require.NoError(t, err)
		require.Equal(t, []string{want}, results, name)
	}
}

func TestRetractingWhatWasNeverAddedDoesNotStickAnExtreme(t *testing.T) {
	d := drive(t, "max", columns.Field("v", arrow.PrimitiveTypes.Int64), true)
	for row := range uint32(5) {
		d.step.Append(aggregate.OpAdd, 0, row)
	}
	d.step.Append(aggregate.OpRetract, 0, 5)
	d.step.Append(aggregate.OpRetract, 0, 4)
	d.emit()
	results, err := d.run(columnOf(t, arrow.PrimitiveTypes.Int64, "0", "1", "2", "3", "4", "9"))
	require.NoError(t, err)
	require.Equal(t, []string{"3"}, results)
}
