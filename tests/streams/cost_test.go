package streams_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/process"
)

// BenchmarkInputs gives two inputs rows whose times alternate after every so many.
func BenchmarkInputs(b *testing.B) {
	const rows = 40_000
	drop := func(string, *process.Context, event) ([]int64, error) { return nil, nil }
	connect := func(first, second engine.Stream) engine.Stream {
		return first.KeyBy("Key").Connect(second.KeyBy("Key")).Process(process.CoFunc(drop, drop, nil)).Stream
	}
	for _, c := range []struct {
		name  string
		run   int
		build func(first, second engine.Stream) engine.Stream
	}{
		{"one input", rows, func(first, _ engine.Stream) engine.Stream { return sums(first) }},
		{"union", 1, func(first, second engine.Stream) engine.Stream { return sums(first.Union(second)) }},
		{"union with itself", 1, func(first, _ engine.Stream) engine.Stream { return sums(first.Union(first)) }},
		{"connect", 1, connect},
		{"connect", 1000, connect},
	} {
		var inputs [2][]event
		for i := range rows {
			inputs[i/c.run%2] = append(inputs[i/c.run%2], event{fmt.Sprint(i % 100), 1, int64(i)})
		}
		job := c.build(timed(engine.Slice(inputs[0])), timed(engine.Slice(inputs[1]))).To(engine.Each(func(any) error { return nil }))
		b.Run(fmt.Sprint(c.name, "/", c.run), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, job.Run(b.Context()))
			}
			b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
