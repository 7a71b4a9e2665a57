package pipeline_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/aggregate/aggregatetest"
)

func TestEveryRuntimeKeepsTheContract(t *testing.T) {
	added := func(values []int64) float64 { return float64(sum(values)) }
	inWorker := func(class string) aggregate.Spec {
		return bridge.New(bridge.ManagedEnv(), bridge.NoCompile()).Aggregate(functions + class).As(class + " in the worker")
	}
	for _, c := range []struct {
		spec  aggregate.Spec
		model func([]int64) float64
	}{
		{aggregate.Count(), func(v []int64) float64 { return float64(len(v)) }},
		{aggregate.Sum("Value"), added},
		{aggregate.Min("Value"), func(v []int64) float64 { return float64(slices.Min(v)) }},
		{aggregate.Max("Value"), func(v []int64) float64 { return float64(slices.Max(v)) }},
		{aggregate.Avg("Value"), func(v []int64) float64 { return added(v) / float64(len(v)) }},
		{aggregate.Of(total{}), added},
		{python("Total"), added}, {python("TableTotal"), added}, {python("NumpyTotal"), added}, {python("SlotTotal"), added},
		{inWorker("Total"), added}, {inWorker("TableTotal"), added},
	} {
		t.Run(c.spec.Name(), func(t *testing.T) { aggregatetest.Contract(t, c.spec, c.model) })
	}
}

type meanOfMeans struct{}

type mean struct{ value, count float64 }

func (meanOfMeans) CreateAccumulator() mean    { return mean{} }
func (meanOfMeans) GetResult(acc mean) float64 { return acc.value }
func (meanOfMeans) Merge(a, b mean) mean       { return mean{(a.value + b.value) / 2, a.count + b.count} }
func (meanOfMeans) Add(value float64, acc mean) mean {
	return mean{acc.value + (value-acc.value)/(acc.count+1), acc.count + 1}
}

type recorder struct {
	testing.TB
	faults string
}

func (r *recorder) Errorf(format string, args ...any) { r.faults += fmt.Sprintf(format, args...) }
func (r *recorder) Error(args ...any)                 { r.faults += fmt.Sprint(args...) }

func TestLawsJudgeGoAggregates(t *testing.T) {
	aggregatetest.Laws(t, aggregate.Of(total{}), []int64{3, 1, 4, 1, 5, 9})
	judged := &recorder{TB: t}
	aggregatetest.Laws(judged, aggregate.Of(meanOfMeans{}), []float64{3, 1, 4, 1, 5, 9})
	require.Contains(t, judged.faults, "merge of split input differs")
}
