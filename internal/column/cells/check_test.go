package cells

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/tagged"
)

var samples = []struct {
	of   arrow.DataType
	json string
}{
	{arrow.PrimitiveTypes.Int64, `[7]`},
	{arrow.PrimitiveTypes.Float64, `[1.5]`},
	{arrow.FixedWidthTypes.Boolean, `[true]`},
	{arrow.BinaryTypes.String, `["a"]`},
	{arrow.PrimitiveTypes.Int16, `[300]`},
	{&arrow.FixedSizeBinaryType{ByteWidth: 3}, `["YWJj"]`},
	{columns.Timestamp, `[1700000000000]`},
	{arrow.ListOf(arrow.BinaryTypes.String), `[["a", null]]`},
	{arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Int64), `[[1, 2]]`},
	{arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64), `[[{"key": "a", "value": 1}]]`},
	{arrow.StructOf(columns.Field("x", arrow.PrimitiveTypes.Float64), columns.Field("y", arrow.Null)), `[{"x": 0.5}]`},
}

func sample(t *testing.T, i int) (string, *arrow.Schema) {
	column, _, err := array.FromJSON(memory.DefaultAllocator, samples[i].of, strings.NewReader(samples[i].json))
	require.NoError(t, err)
	return string(Exact(column)(nil, 0)), arrow.NewSchema([]arrow.Field{columns.Field("c", samples[i].of)}, nil)
}

func TestACellFitsOnlyItsOwnType(t *testing.T) {
	const whole, fraction, boolean, text = 0, 1, 2, 3
	alike := map[[2]int]bool{{whole, fraction}: true, {boolean, whole}: true, {boolean, fraction}: true}
	for from := range samples {
		cell, _ := sample(t, from)
		for to, target := range samples {
			isBytes := to == text && cell[0] == tagged.Bytes
			require.Equal(t, from == to || alike[[2]int{from, to}] || isBytes, Fits(cell, target.of), "%s as %s", samples[from].of, target.of)
		}
	}
}

func TestWhatPassesTheCheckDecodes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range samples {
		cell, schema := sample(t, i)
		checker := NewChecker(schema)
		for length := range len(cell) {
			require.Error(t, checker.Row(cell[:length]))
		}
		for range 500 {
			damaged := []byte(cell)
			damaged[random.IntN(len(damaged))] = byte(random.IntN(8))
			if checker.Row(string(damaged)) == nil {
				builder := NewBuilder(schema)
				require.Empty(t, builder.Append(string(damaged)))
				require.EqualValues(t, 1, builder.NewRecord().NumRows())
			}
		}
	}
}
