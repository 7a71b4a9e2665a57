// Package pipeline_test tries the Go API with real workers.
package pipeline_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

var py = bridge.New(bridge.ManagedEnv())

const functions = "testdata/functions.py:"

func python(class string, options ...bridge.FunctionOption) aggregate.Spec {
	return py.Aggregate(functions+class, options...).On("Value").As(class)
}

type event struct {
	Key       string
	Value, At int64
}

func keyed(source engine.Source, options ...engine.TimeOption) engine.Stream {
	return engine.From(source).EventTime("At", append(options, engine.TimeUnit(time.Millisecond))...).KeyBy("Key")
}

func collect[T any](t *testing.T, stream engine.Stream, options ...engine.RunOption) (rows []T) {
	t.Helper()
	require.NoError(t, stream.To(engine.Collect(&rows)).Run(t.Context(), options...))
	return rows
}

// results returns the column "result".
func results[T any](t *testing.T, from engine.Results, options ...engine.RunOption) (values []T) {
	t.Helper()
	for _, row := range collect[struct{ Result T }](t, from.Stream, options...) {
		values = append(values, row.Result)
	}
	return values
}

type values struct{}

func (values) CreateAccumulator() []int64           { return nil }
func (values) Add(value int64, acc []int64) []int64 { return append(acc, value) }
func (values) GetResult(acc []int64) []int64        { return acc }
func (values) Merge(a, b []int64) []int64           { return append(a, b...) }

type total struct{ aggregate.OrderFree }

func (total) CreateAccumulator() int64       { return 0 }
func (total) Add(value, acc int64) int64     { return acc + value }
func (total) Retract(value, acc int64) int64 { return acc - value }
func (total) GetResult(acc int64) int64      { return acc }
func (total) Merge(a, b int64) int64         { return a + b }
