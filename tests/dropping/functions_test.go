// Package dropping_test tries engine.DropFailedWindows.
package dropping_test

import (
	"errors"
	"testing"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type event struct {
	ID    int64
	Key   string
	Time  int64
	Value int64
}

// A value is a digit or one of these poisons. The last three show in the digits of any total that has them.
const (
	failsInFilter = 1000
	failsInAdd    = 2000
	// Where a window has two aggregates that can fail, only the second fails on this.
	failsInOtherAdd = 3000
	failsInResult   = 10_000
	failsInMerge    = 10_000_000
	failsInFunction = 10_000_000_000
	// A window function numbers each key's calls in units of this.
	call = 10_000_000_000_000
)

func holds(total, poison int64) bool { return total/poison%1000 != 0 }

var errPoison = errors.New("poison")

func panicIf(fails bool) {
	if fails {
		panic(errPoison)
	}
}

type total struct{ bad, worse int64 }

func (total) CreateAccumulator() int64 { return 0 }

func (t total) Add(value, sum int64) int64 {
	panicIf(value == t.bad || value == t.worse)
	return sum + value
}

func (total) GetResult(sum int64) int64 {
	panicIf(holds(sum, failsInResult))
	return sum
}

func (total) Merge(a, b int64) int64 {
	panicIf(a != 0 && b != 0 && holds(a+b, failsInMerge))
	return a + b
}

type freeTotal struct {
	total
	aggregate.OrderFree
}

func goTotal(isOrderFree bool, bad, worse int64) aggregate.Spec {
	if isOrderFree {
		return aggregate.Of(freeTotal{total: total{bad, worse}}).On("Value")
	}
	return aggregate.Of(total{bad, worse}).On("Value")
}

func pythonTotal(py *bridge.Python, isOrderFree bool, bad, worse int64) aggregate.Spec {
	target := "testdata/poisoned.py:Total"
	if isOrderFree {
		target = "testdata/poisoned.py:FreeTotal"
	}
	return py.Aggregate(target, bridge.Args(bad, worse)).On("Value")
}

var calls = aggregate.KeyState[int64]("calls")

// numbered fails only after it has changed its state and made a row.
func numbered[In any](value func(In) int64) aggregate.WindowSpec {
	return aggregate.Process(func(_ string, c *aggregate.Context, inputs []In) ([]int64, error) {
		*calls.Of(c)++
		var sum int64
		for _, input := range inputs {
			sum += value(input)
		}
		results := []int64{*calls.Of(c)*call + sum}
		if holds(sum, failsInFunction) {
			return results, errPoison
		}
		return results, nil
	}, calls)
}

var wholesome = engine.TryFunc(func(e event) (bool, error) {
	if e.Value == failsInFilter {
		return false, errPoison
	}
	return true, nil
})
