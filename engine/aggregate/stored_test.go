package aggregate_test

import (
	"encoding/hex"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/decimal"
)

type storedAccumulator struct {
	column, function string
	retracts         bool
	blob             []byte
}

// version1 returns what the first release saved after two rows. The file is never written again.
func version1(t *testing.T) (all []storedAccumulator) {
	text, err := os.ReadFile("testdata/version1.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		blob, err := hex.DecodeString(fields[3])
		require.NoError(t, err)
		all = append(all, storedAccumulator{fields[0], fields[1], fields[2] == "true", blob})
	}
	return all
}

func (s storedAccumulator) restore(t *testing.T, of arrow.DataType) (*driver, error) {
	d := drive(t, s.function, columns.Field("v", of), s.retracts)
	return d, d.instance.Restore(t.Context(), []aggregate.Slot{0}, aggregate.Snapshot{Accumulators: map[string][][]byte{"a": {s.blob}}})
}

func TestVersion1AccumulatorsGoOn(t *testing.T) {
	types, times := arrow.PrimitiveTypes, arrow.FixedWidthTypes
	// The first two cells are those that were saved.
	inputs := map[string]struct {
		of    arrow.DataType
		cells string
	}{
		"decimal":      {decimal.Type(10, 2), "0.10 0.20 0.15"},
		"long-decimal": {decimal.Type(50, 2), "-100000000000000000000.25 3.00 -100000000000000000000.24"},
		"uint64":       {types.Uint64, "18446744073709551614 5 18446744073709551615"},
		"float32":      {types.Float32, "0.1 0.3 0.2"},
		"int64":        {types.Int64, "1 2 6"},
		"float64":      {types.Float64, "0.5 1.5 2.5"},
		"not-finite":   {types.Float64, "NaN 1.5 2.5"},
		"duration":     {times.Duration_ms, "1500 7 9"},
		"time":         {times.Time32s, "255 256 1"},
		"date64":       {times.Date64, "86400000 0 0"},
	}
	for _, stored := range version1(t) {
		input := inputs[stored.column]
		column := columnOf(t, input.of, strings.Fields(input.cells)...)
		goOn := func(d *driver) []string {
			d.emit()
			d.step.Append(aggregate.OpAdd, 0, 2)
			d.emit()
			if stored.retracts && stored.column != "not-finite" { // Beside a NaN, the rest was not saved.
				d.step.Append(aggregate.OpRetract, 0, 0)
				d.emit()
			}
			results, err := d.run(column)
			require.NoError(t, err)
			return results
		}
		fresh := drive(t, stored.function, columns.Field("v", input.of), stored.retracts)
		fresh.step.Append(aggregate.OpAdd, 0, 0)
		fresh.step.Append(aggregate.OpAdd, 0, 1)
		resumed, err := stored.restore(t, input.of)
		require.NoError(t, err)
		resumed.restart()
		want, got := goOn(fresh), goOn(resumed)
		if stored.function != "var_pop" {
			require.Equal(t, want, got, "%s of %s, retracts: %t", stored.function, stored.column, stored.retracts)
			continue
		}
		for i := range want { // It was saved as rounded floats.
			require.InEpsilon(t, nearest(fraction(want[i])), nearest(fraction(got[i])), 1e-12)
		}
	}
}

func TestASavedSumThatIsNotFiniteIsNoDecimal(t *testing.T) {
	refused := 0
	for _, stored := range version1(t) {
		if stored.column == "not-finite" && stored.function == "sum" {
			_, err := stored.restore(t, decimal.Type(10, 2))
			require.ErrorContains(t, err, "it holds a sum of NaN")
			refused++
		}
	}
	require.Equal(t, 2, refused)
}
