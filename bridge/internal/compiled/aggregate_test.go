package compiled_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/bridge/internal/compiled"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/proto/workerpb"
	"github.com/transom/transom/window"
)

const slotCount = 24

// randomStep has every kind of operation, and now and then a null or a value that overflows.
func randomStep(random *rand.Rand, retracts bool) *aggregate.Step {
	var step aggregate.StepBuilder
	values := array.NewInt64Builder(memory.DefaultAllocator)
	for range 300 {
		slot := random.Uint32N(slotCount)
		op := []aggregate.Op{aggregate.OpAdd, aggregate.OpEmit, aggregate.Op(random.IntN(8))}[random.IntN(3)]
		switch {
		case op == aggregate.OpMerge || op == aggregate.OpMergeCopy:
			step.Append(op, slot, (slot+1+random.Uint32N(slotCount-1))%slotCount)
		case op == aggregate.OpAdd || op == aggregate.OpRetract && retracts:
			step.Append(op, slot, uint32(values.Len()))
			choice := random.IntN(40)
			values.AppendValues([]int64{[]int64{random.Int64N(20) - 5, math.MaxInt64}[choice/39]}, []bool{choice > 0})
		case op != aggregate.OpRetract:
			step.Append(op, slot, step.AddFiring(aggregate.Firing{}))
		}
	}
	return step.Build(record(values.NewArray()), nil)
}

// reopen restores each instance's snapshot in a new instance of the other mode.
func reopen(t *testing.T, sides [2]*side, plans [2]aggregate.Plan, instances *[2]aggregate.Instance) {
	var slots []aggregate.Slot
	for slot := range aggregate.Slot(slotCount) {
		slots = append(slots, slot)
	}
	old := *instances
	for i, instance := range old {
		snapshot, err := instance.Snapshot(t.Context(), slots)
		require.NoError(t, err)
		require.NoError(t, instance.Close(t.Context()))
		instances[1-i] = sides[1-i].open(plans[1-i])
		moved := slices.Concat(slots[1:], slots[:1])
		require.NoError(t, instances[1-i].Restore(t.Context(), moved, snapshot))
	}
}

func TestRandomStepsGiveWhatPythonGives(t *testing.T) {
	compiling, plain := bothSides(t)
	sides := [2]*side{compiling, plain}
	for number, job := range []string{
		"Mean", "OnlyAdds", "Greatest", "Forgetful", "Table", "Resetting", "Counting", "total", "Mean Table Greatest Counting", "Mean report", "Table report",
	} {
		names, hasReport := strings.CutSuffix(job, " report")
		calls := strings.Fields(names)
		var plans [2]aggregate.Plan
		var instances [2]aggregate.Instance
		for i, s := range sides {
			plans[i] = s.plan(aggregate.Plan{Args: intSchema, Windows: window.KindSession, Sole: len(calls) == 1, Durable: true, Chained: number%2 == 0}, calls)
			if hasReport {
				plans[i].WindowFunction = s.python.WindowFunction("simple.py:report").Function()
			}
			instances[i] = s.open(plans[i])
		}
		ranBefore, fellBackBefore := compiling.rows(calls[0])
		random := rand.New(rand.NewPCG(5, uint64(number)))
		for range 4 {
			var expected [][]string
			var waits []aggregate.Pending
			for range 3 {
				step := randomStep(random, job != "total")
				expected = append(expected, plain.apply(instances[1], step))
				waits = append(waits, instances[0].Apply(t.Context(), step))
			}
			for i, wait := range waits {
				require.Greater(t, len(expected[i]), 10, "%s: %s", job, expected[i])
				require.Equal(t, expected[i], compiling.outcome(wait), job)
			}
			reopen(t, sides, plans, &instances)
		}
		ran, fellBack := compiling.rows(calls[0])
		require.Greater(t, ran-ranBefore, 50, job)
		require.True(t, fellBack > fellBackBefore || job == "Greatest", job)
		require.Equal(t, plain.warnings(), compiling.warnings(), job)
	}
	require.Contains(t, plain.warnings(), "is a return missing?")
}

func TestAWorkerIsReplacedWithTheSlotsThatItWasGiven(t *testing.T) {
	compiling, plain := bothSides(t)
	plan := aggregate.Plan{Args: intSchema}
	ours, theirs := compiling.open(compiling.plan(plan, []string{"Mean"})), plain.open(plain.plan(plan, []string{"Mean"}))
	random := rand.New(rand.NewPCG(7, 8))
	for round := range 12 {
		if round%4 == 0 {
			compiling.killWorker()
		}
		step := randomStep(random, true)
		require.Equal(t, plain.apply(theirs, step), compiling.apply(ours, step))
	}
	require.EqualValues(t, 3, compiling.counters.Restarts.Load())
}

// adding adds the values to the slots in turn, and then emits each slot. 0 stands for a null.
func adding(slots int, values ...int64) *aggregate.Step {
	var step aggregate.StepBuilder
	column := array.NewInt64Builder(memory.DefaultAllocator)
	for row, value := range values {
		step.Append(aggregate.OpAdd, aggregate.Slot(row%slots), uint32(row))
		column.AppendValues([]int64{value}, []bool{value != 0})
	}
	for slot := range slots {
		step.Append(aggregate.OpEmit, aggregate.Slot(slot), step.AddFiring(aggregate.Firing{}))
	}
	return step.Build(record(column.NewArray()), nil)
}

func TestAFailureIsPythonsOwnAndSparesOtherSlots(t *testing.T) {
	compiling, plain := bothSides(t)
	var outcomes [2][]string
	for i, s := range []*side{compiling, plain} {
		instance := s.open(s.plan(aggregate.Plan{Args: intSchema}, []string{"Mean", "Strict"}))
		s.apply(instance, adding(4, 1, 2, 3, 4))
		outcomes[i] = s.apply(instance, adding(2, 1, 2, 3, 4, 5, 0, 7))
		var untouched aggregate.StepBuilder
		untouched.Append(aggregate.OpEmit, 3, untouched.AddFiring(aggregate.Firing{}))
		outcomes[i] = append(outcomes[i], s.apply(instance, untouched.Build(nil, nil))...)
	}
	require.Contains(t, outcomes[1][0], "acc[0] + value")
	require.Equal(t, outcomes[1], outcomes[0])
}

func TestASlotThatLeftComesBack(t *testing.T) {
	compiling, plain := bothSides(t)
	plan := aggregate.Plan{Args: intSchema}
	ours, theirs := compiling.open(compiling.plan(plan, []string{"Mean"})), plain.open(plain.plan(plan, []string{"Mean"}))
	// The first slot's sum stays past 64 bits, and the others' only pass them.
	steps := []*aggregate.Step{adding(4, slices.Repeat([]int64{math.MaxInt64}, 8)...), adding(4, 1, -math.MaxInt64, -math.MaxInt64, -math.MaxInt64)}
	steps = append(steps, adding(4, 1, -math.MaxInt64, -math.MaxInt64, -math.MaxInt64))
	for _, step := range append(steps, slices.Repeat([]*aggregate.Step{adding(4, slices.Repeat([]int64{1}, 40_000)...)}, 5)...) {
		require.Equal(t, plain.apply(theirs, step), compiling.apply(ours, step))
	}
	ran, _ := compiling.rows("Mean")
	require.Equal(t, 4+4*30_000, ran)
}

func TestCompilingStopsWhenMostRowsLeave(t *testing.T) {
	compiling, plain := bothSides(t)
	plan := aggregate.Plan{Args: intSchema}
	ours, theirs := compiling.open(compiling.plan(plan, []string{"Mean"})), plain.open(plain.plan(plan, []string{"Mean"}))
	ordinary, huge := adding(20_000, slices.Repeat([]int64{3}, 20_000)...), adding(1, slices.Repeat([]int64{math.MaxInt64}, 50_000)...)
	for _, step := range []*aggregate.Step{ordinary, huge, huge, ordinary} {
		require.Equal(t, plain.apply(theirs, step), compiling.apply(ours, step))
	}
	ran, fellBack := compiling.rows("Mean")
	require.Equal(t, [2]int{20_000, 120_000}, [2]int{ran, fellBack})
	require.Empty(t, compiling.warnings())
	ourSnapshot, err := ours.Snapshot(t.Context(), []aggregate.Slot{0, 1})
	require.NoError(t, err)
	theirSnapshot, err := theirs.Snapshot(t.Context(), []aggregate.Slot{0, 1})
	require.NoError(t, err)
	require.Equal(t, theirSnapshot, ourSnapshot)
}

// mistranslated is Latest, whose add takes any value but 1 for a float.
const mistranslated = `{"entries": {"create": 0, "add": 1, "result": 2}, "functions": [
	{"params": 0, "locals": 0, "body": [{"op": "return", "args": [{"op": "tuple", "args": [{"op": "int", "s": "0"}, {"op": "int", "s": "0"}]}]}]},
	{"params": 2, "locals": 2, "body": [{"op": "return", "args": [{"op": "tuple", "args": [
		{"op": "choose", "args": [
			{"op": "compare", "names": ["=="], "args": [{"op": "local"}, {"op": "int", "s": "1"}]},
			{"op": "local"},
			{"op": "builtin", "s": "float", "args": [{"op": "local"}]}]},
		{"op": "binary", "s": "+", "args": [{"op": "index", "args": [{"op": "local", "n": 1}, {"op": "int", "s": "1"}]}, {"op": "int", "s": "1"}]}]}]}]},
	{"params": 1, "locals": 1, "body": [{"op": "return", "args": [{"op": "local"}]}]}]}`

func openMistranslated(t *testing.T) (*side, aggregate.Instance) {
	t.Parallel()
	s := newSide(t, bridge.NoCompile())
	plan := s.plan(aggregate.Plan{Args: intSchema}, []string{"Latest"})
	worker := s.open(plan).(interface{ InWorker() compiled.Worker }).InWorker()
	instance, err := compiled.NewAggregate(worker, plan, []*workerpb.Compiled{{
		Program: []byte(mistranslated), Style: workerpb.Compiled_STREAM,
		Argument: &workerpb.Argument{Shape: workerpb.Argument_SINGLE}, Result: &workerpb.Result{Capture: workerpb.Result_TEXT},
	}})
	require.NoError(t, err)
	return s, instance
}

const differs = "simple.py:Latest: it runs in Python from here on, since its compiled form differs: in add, Python gave (2, "

func TestADifferenceInTheFirstRowsNeverShows(t *testing.T) {
	s, instance := openMistranslated(t)
	for count, value := range []int64{1, 2, 3} {
		require.Equal(t, []string{fmt.Sprintf(`0 "[%d,%d]"`, value, count+1)}, s.apply(instance, adding(1, value)))
	}
	require.Contains(t, s.warnings(), differs+"2), not (2.0, 2)")
}

func TestALaterDifferenceIsFound(t *testing.T) {
	s, instance := openMistranslated(t)
	s.apply(instance, adding(1, slices.Repeat([]int64{1}, 200)...))
	require.Empty(t, s.warnings())
	s.apply(instance, adding(1, slices.Repeat([]int64{2}, 2000)...))
	require.NoError(t, instance.Close(t.Context()))
	require.Contains(t, s.warnings(), differs)
}
