package recovery_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/transform"
)

const (
	// fatal ends every worker that meets it in testdata/mortal.py.
	fatal = 666
	// diesWhenSaved ends the first worker that saves it.
	diesWhenSaved = -100
	slotCount     = 5
)

var argSchema = arrow.NewSchema([]arrow.Field{{Name: "v", Type: arrow.PrimitiveTypes.Int64}}, nil)

// A rig runs the functions of testdata/mortal.py, and counts the workers that are replaced.
type rig struct {
	*testing.T
	python   *bridge.Python
	host     *aggregate.Host
	replaced int
}

func newRig(t *testing.T, options ...bridge.Option) *rig {
	t.Parallel()
	options = append(options, bridge.ManagedEnv(), bridge.FS(os.DirFS("testdata")), bridge.Env("MARKS="+t.TempDir()))
	r := &rig{T: t, python: bridge.New(options...), host: aggregate.NewHost()}
	r.host.Logger = slog.New(slog.DiscardHandler)
	r.host.Restarted = func() { r.replaced++ }
	t.Cleanup(func() { require.NoError(t, r.host.Close()) })
	return r
}

func (r *rig) open(class string, durable bool) aggregate.Instance {
	spec := r.python.Aggregate("mortal.py:"+class, bridge.Returns[string]())
	calls := []aggregate.Call{{Name: "list", Function: spec.Function(), Columns: []int{0}}}
	instance, err := spec.Runtime().Open(r.Context(), aggregate.Plan{Host: r.host, Args: argSchema, Calls: calls, Durable: durable})
	require.NoError(r, err)
	return instance
}

func args(values ...int64) arrow.Record {
	column := array.NewInt64Builder(memory.DefaultAllocator)
	column.AppendValues(values, nil)
	return array.NewRecord(argSchema, []arrow.Array{column.NewArray()}, int64(len(values)))
}

// adding adds values to slot 0.
func adding(values ...int64) *aggregate.Step {
	var step aggregate.StepBuilder
	for row := range values {
		step.Append(aggregate.OpAdd, 0, uint32(row))
	}
	return step.Build(args(values...), nil)
}

// A model keeps each slot's values in a list, and never dies.
type model [slotCount][]int64

// An expectation is a step in flight, with what it must emit.
type expectation struct {
	pending aggregate.Pending
	emits   []string
}

// randomStep adds the values among other operations, and does the same to the model.
func (m *model) randomStep(random *rand.Rand, values []int64) (*aggregate.Step, []string) {
	var step aggregate.StepBuilder
	var emits []string
	for row, value := range values {
		slot := random.Uint32N(slotCount)
		step.Append(aggregate.OpAdd, slot, uint32(row))
		m[slot] = append(m[slot], value)
		other := (slot + 1 + random.Uint32N(slotCount-1)) % slotCount
		switch random.IntN(8) {
		case 0:
			step.Append(aggregate.OpMerge, slot, other)
			m[slot] = append(m[slot], m[other]...)
			m[other] = nil
		case 1:
			step.Append(aggregate.OpFree, other, step.AddFiring(aggregate.Firing{}))
			m[other] = nil
		case 2, 3, 4:
			step.Append(aggregate.OpEmit, slot, step.AddFiring(aggregate.Firing{}))
			emits = append(emits, fmt.Sprint(m[slot]))
		}
	}
	return step.Build(args(values...), nil), emits
}

func (r *rig) check(inFlight []expectation) {
	for _, expected := range inFlight {
		results, err := expected.pending(r.Context())
		require.NoError(r, err)
		var emits []string
		for row := range results.Main.Firings {
			emits = append(emits, results.Main.Record.Column(0).ValueStr(row))
		}
		require.Equal(r, expected.emits, emits)
	}
}

// move goes on in a new instance, from a snapshot of the old one.
func (r *rig) move(old aggregate.Instance) aggregate.Instance {
	slots := []aggregate.Slot{0, 1, 2, 3, 4}
	snapshot, err := old.Snapshot(r.Context(), slots)
	require.NoError(r, err)
	require.NoError(r, old.Close(r.Context()))
	moved := r.open("Listing", true)
	require.NoError(r, moved.Restore(r.Context(), slots, snapshot))
	return moved
}

// randomValues returns from one to four values, of which one ends a worker if deadly is not 0.
func randomValues(random *rand.Rand, deadly int64) []int64 {
	values := make([]int64, 1+random.IntN(4))
	for i := range values {
		values[i] = 1 + random.Int64N(99)
	}
	if deadly != 0 {
		values[random.IntN(len(values))] = deadly
	}
	return values
}

// randomDeaths gives, for each of some steps, a value that ends a worker once or else 0.
func randomDeaths(random *rand.Rand, steps, deaths int) []int64 {
	deadly := make([]int64, steps)
	for i, step := range random.Perm(steps)[:deaths] {
		deadly[step] = int64(-1 - i)
	}
	return deadly
}

func TestDeathsChangeNoResultOfAnAggregate(t *testing.T) {
	const deaths = 3
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := newRig(t)
			random := rand.New(rand.NewPCG(seed, 0))
			instance := r.open("Listing", true)
			var lists model
			var inFlight []expectation
			for _, deadly := range randomDeaths(random, 40, deaths) {
				step, emits := lists.randomStep(random, randomValues(random, deadly))
				inFlight = append(inFlight, expectation{instance.Apply(t.Context(), step), emits})
				switch random.IntN(8) {
				case 0:
					r.check(inFlight)
					inFlight = nil
					instance = r.move(instance)
				case 1, 2:
					due := random.IntN(len(inFlight) + 1)
					r.check(inFlight[:due])
					inFlight = inFlight[due:]
				}
			}
			r.check(inFlight)
			require.NoError(t, instance.Close(t.Context()))
			require.Equal(t, deaths, r.replaced)
		})
	}
}

func TestDeathsChangeNoResultOfARowFunction(t *testing.T) {
	const deaths = 3
	r := newRig(t)
	random := rand.New(rand.NewPCG(1, 0))
	spec := r.python.Func("mortal.py:double", bridge.Returns[int64]())
	instance, err := spec.Runtime().Open(t.Context(), transform.Plan{Host: r.host, Function: spec.Function(), Role: transform.Map, Args: argSchema})
	require.NoError(t, err)
	var checks []func()
	for _, deadly := range randomDeaths(random, 20, deaths) {
		values := randomValues(random, deadly)
		pending := instance.Apply(t.Context(), args(values...), nil)
		checks = append(checks, func() {
			results, err := pending(t.Context())
			require.NoError(t, err)
			require.Equal(t, len(values), results.Values.Len())
			for row, value := range values {
				require.Equal(t, 2*value, results.Values.(*array.Int64).Value(row))
			}
		})
		if random.IntN(2) == 0 {
			checks[0]()
			checks = checks[1:]
		}
	}
	for _, check := range checks {
		check()
	}
	require.Equal(t, deaths, r.replaced)
}

func TestADeathWhileSavingIsMadeGoodForEveryInstanceInTheWorker(t *testing.T) {
	r := newRig(t)
	bystander := r.open("Listing", true)
	saver := r.open("Listing", true)
	r.check([]expectation{
		{pending: bystander.Apply(t.Context(), adding(1))},
		{pending: bystander.Apply(t.Context(), adding(2))},
	})
	r.check([]expectation{{pending: saver.Apply(t.Context(), adding(3, diesWhenSaved))}})

	var emit aggregate.StepBuilder
	emit.Append(aggregate.OpEmit, 0, emit.AddFiring(aggregate.Firing{}))
	step := emit.Build(nil, nil)
	r.check([]expectation{
		{bystander.Apply(t.Context(), step), []string{"[1 2]"}},
		{saver.Apply(t.Context(), step), []string{"[3 -100]"}},
	})
	require.Equal(t, 1, r.replaced)
}

func TestACallThatEndsEveryWorkerIsBlamed(t *testing.T) {
	r := newRig(t)
	instance := r.open("Listing", false)
	before := instance.Apply(t.Context(), adding(1))
	guilty := instance.Apply(t.Context(), adding(2, 3, fatal, 4))
	after := instance.Apply(t.Context(), adding(5))
	r.check([]expectation{{pending: before}})

	_, err := guilty(t.Context())
	var failure *aggregate.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, 2, failure.Position)
	_, err = after(t.Context())
	require.ErrorContains(t, err, "every worker that runs it is lost")
}

func TestADeathIsFinalWithNoRecovery(t *testing.T) {
	r := newRig(t, bridge.NoRecovery())
	_, err := r.open("Listing", false).Apply(t.Context(), adding(-1))(t.Context())
	require.ErrorContains(t, err, "SIGKILL")
	require.Zero(t, r.replaced)
}

func TestStateThatCannotBeSavedEndsRecoveryOrADurableRun(t *testing.T) {
	r := newRig(t)
	_, err := r.open("Unsavable", true).Apply(t.Context(), adding(1))(t.Context())
	require.ErrorContains(t, err, "lock")

	instance := r.open("Unsavable", false)
	r.check([]expectation{{pending: instance.Apply(t.Context(), adding(1))}})
	_, err = instance.Apply(t.Context(), adding(-1))(t.Context())
	require.ErrorContains(t, err, "SIGKILL")
	require.Zero(t, r.replaced)
}
