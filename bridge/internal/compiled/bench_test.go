package compiled_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine/aggregate"
)

func BenchmarkOperation(b *testing.B) {
	const rows, slots = 4096, 1000
	s := newSide(b)
	for name, ops := range map[string][]aggregate.Op{
		"Average": {aggregate.OpAdd}, "TableAverage": {aggregate.OpAdd, aggregate.OpEmit},
	} {
		var builder aggregate.StepBuilder
		values := make([]int64, rows)
		for row := range uint32(rows) {
			values[row] = rand.Int64N(100)
			slot := rand.Uint32N(slots)
			for _, op := range ops {
				builder.Append(op, slot, row)
			}
		}
		step := builder.Build(record(ints(values...)), nil)
		instance := s.open(s.plan(aggregate.Plan{Args: intSchema}, []string{name}))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := instance.Apply(b.Context(), step)(b.Context())
				require.NoError(b, err)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}
