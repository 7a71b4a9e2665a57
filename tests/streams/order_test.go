package streams_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/process"
	"github.com/transom/transom/internal/testenv"
	"github.com/transom/transom/window"
)

const disorder = 20

func forSeeds(t *testing.T, test func(t *testing.T, random *rand.Rand)) {
	t.Parallel()
	seeds := uint64(2)
	if testenv.Full {
		seeds = 40
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(seed, 7))) })
	}
}

// draw gives events that are a little out of order, with values that count up from a first.
func draw(random *rand.Rand, first int64, count int) (events []event) {
	at, step := 1000+random.Int64N(100), 2+random.Int64N(10)
	for i := range int64(count) {
		at += random.Int64N(step)
		events = append(events, event{fmt.Sprint("k", random.IntN(4)), first + i, at - random.Int64N(disorder)})
	}
	return events
}

func loosely(events []event) engine.Stream {
	return timed(engine.Slice(events), engine.OutOfOrder(disorder*time.Millisecond))
}

// inTurns is the manual's order: the input whose next row is earliest gives so many.
func inTurns(turn int, inputs ...[]event) (merged []event) {
	for inputs = slices.Clone(inputs); ; {
		next := -1
		for i, events := range inputs {
			if len(events) > 0 && (next < 0 || events[0].At < inputs[next][0].At) {
				next = i
			}
		}
		if next < 0 {
			return merged
		}
		rows := min(turn, len(inputs[next]))
		merged = append(merged, inputs[next][:rows]...)
		inputs[next] = inputs[next][rows:]
	}
}

func valuesOf(events []event) (values []string) {
	for _, e := range events {
		values = append(values, strconv.FormatInt(e.Value, 10))
	}
	return values
}

func TestUnitedSourcesTakeTurnsAfterTheTables(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		a, b := draw(random, 0, 4096+random.IntN(5000)), draw(random, 100_000, 4096*(1+random.IntN(2)))
		c, table, otherTable := draw(random, 200_000, random.IntN(3)), draw(random, 300_000, 50), draw(random, 400_000, 50)
		build := func() engine.Stream {
			return loosely(a).Union(slice(table...), loosely(b).Union(loosely(c), slice(otherTable...))).Select("Value")
		}
		want := valuesOf(slices.Concat(table, otherTable, inTurns(4096, a, b, c)))
		require.True(t, slices.Equal(want, throughCrashes(t, random, len(want), build)))
	})
}

// trace gives each row's value, and the watermark that it met.
var trace = process.CoFunc(traceRow, traceRow, nil)

func traceRow(_ string, c *process.Context, e event) ([]string, error) {
	return []string{fmt.Sprint(e.Value, "@", c.Watermark)}, nil
}

func isKept(e event) bool { return e.Value%3 > 0 }

func TestConnectedSourcesGoInOrderOfTime(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		inputs := [][]event{draw(random, 0, 1+random.IntN(300)), draw(random, 1000, 1+random.IntN(300))}
		build := func() engine.Stream {
			return loosely(inputs[0]).Filter(engine.Func(isKept)).KeyBy("Key").Connect(loosely(inputs[1]).KeyBy("Key")).Process(trace).Stream
		}
		var want []string
		watermarks := []int64{window.MinTime, window.MinTime}
		for _, e := range inTurns(1, inputs...) {
			input := e.Value / 1000
			if input == 1 || isKept(e) {
				want = append(want, fmt.Sprint(e.Value, "@", slices.Min(watermarks)))
			}
			watermarks[input] = max(watermarks[input], e.At-disorder-1)
			if e == inputs[input][len(inputs[input])-1] {
				watermarks[input] = window.MaxTime
			}
		}
		require.Equal(t, want, collect[string](t, build()))
		require.Equal(t, want, throughCrashes(t, random, len(want), build))
	})
}

func TestBranchesOfOneSourceKeepItsOrder(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		events := draw(random, 0, 400)
		branches := func() (kept, doubled engine.Stream) {
			rows := loosely(events).KeyBy("Key")
			return rows.Filter(engine.Func(isKept)), rows.FlatMap(engine.Func(func(e event) []event {
				e.Value += 1000
				return slices.Repeat([]event{e}, int(e.At%3))
			}))
		}
		var want []string
		for _, e := range events {
			if isKept(e) {
				want = append(want, fmt.Sprint(e.Value))
			}
			want = append(want, slices.Repeat([]string{fmt.Sprint(e.Value + 1000)}, int(e.At%3))...)
		}
		value := func(_ string, _ *process.Context, e event) ([]int64, error) { return []int64{e.Value}, nil }
		for _, build := range []func() engine.Stream{
			func() engine.Stream { kept, doubled := branches(); return kept.Union(doubled).Select("Value") },
			func() engine.Stream {
				kept, doubled := branches()
				return kept.Connect(doubled).Process(process.CoFunc(value, value, nil)).Stream
			},
		} {
			require.Len(t, collect[int64](t, build()), len(want))
			require.Equal(t, want, throughCrashes(t, random, len(want), build))
		}
	})
}

func TestUnitedResultsComeInOneOrderAndAreNotLate(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		a, b := draw(random, 0, 300), draw(random, 1000, 300)
		sums := func(rows engine.Stream, size time.Duration) engine.Stream {
			return rows.KeyBy("Key").Window(window.Tumbling(size)).Aggregate(aggregate.Sum("Value").As("Value")).Select("Key", "Value")
		}
		united := func() engine.Stream {
			rows := loosely(a)
			return sums(rows, 10*time.Millisecond).Union(sums(rows, 50*time.Millisecond), rows).Union(sums(loosely(b), 10*time.Millisecond))
		}
		var want, got int64
		for _, e := range slices.Concat(a, a, a, b) {
			want += e.Value
		}
		for _, e := range collect[event](t, sums(united(), 100*time.Millisecond).Derive("At", engine.Func(func(any) int64 { return 0 }))) {
			got += e.Value
		}
		require.Equal(t, want, got)

		var inOrder []string
		for _, value := range collect[int64](t, united().Select("Value")) {
			inOrder = append(inOrder, fmt.Sprint(value))
		}
		require.Equal(t, inOrder, throughCrashes(t, random, len(inOrder), func() engine.Stream { return united().Select("Value") }))
	})
}

func TestAStopAmongTurnsResumesInTheSameOrder(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		a, b := draw(random, 0, 200), draw(random, 1000, 200)
		job := loosely(a).KeyBy("Key").Connect(loosely(b).KeyBy("Key")).Process(trace).Stream
		var got []string
		for state := t.TempDir(); len(got) < 400; {
			stop, stopAt := make(chan struct{}), len(got)+1+random.IntN(150)
			require.NoError(t, job.To(engine.Each(func(row string) error {
				got = append(got, row)
				if len(got) == stopAt {
					close(stop)
				}
				return nil
			})).Run(t.Context(), engine.Checkpoint(state), engine.StopOn(stop)))
		}
		require.Equal(t, collect[string](t, job), got)
	})
}
