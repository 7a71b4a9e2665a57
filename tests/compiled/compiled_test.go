// Package compiled_test runs generated programs through the engine, compiled and in Python alone, and compares.
//
//	TRANSOM_SEED      the seed, which is 1 by default
//	TRANSOM_PROGRAMS  about how many programs to draw
//	TRANSOM_PYTHON    the interpreter
package compiled_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const programsPerRound = 200

// inRounds runs a test on each recipe, and again with other seeds until there have been enough programs.
func inRounds(t *testing.T, recipes []recipe, test func(*testing.T, *batch)) {
	usual := programsPerRound
	if harness.Full {
		usual *= 8
	}
	programs, err := strconv.Atoi(cmp.Or(os.Getenv("TRANSOM_PROGRAMS"), strconv.Itoa(usual)))
	require.NoError(t, err)
	t.Parallel()
	for round := range max(programs/programsPerRound, 1) {
		for place, r := range recipes {
			t.Run(fmt.Sprintf("%d.%d-%s", round, place, r.source), func(t *testing.T) {
				t.Parallel()
				test(t, generate(t, r))
			})
		}
	}
}

func TestCompiledAndPlainRunsAgree(t *testing.T) {
	recipes := []recipe{
		{source: "lines", programs: 5, ordinary: 3000, awkward: 400},
		{source: "typed", programs: 5, ordinary: 3000, awkward: 400},
	}
	// Opening a function takes longer the more classes its file has.
	for _, source := range []string{"lines", "lines", "lines", "typed", "typed", "typed", "sparse"} {
		recipes = append(recipes, recipe{source: source, programs: 25, ordinary: 100, awkward: 120})
	}
	var all coverage
	t.Cleanup(func() {
		t.Logf("the host ran most rows of %d functions in %d", all.compiled.Load(), all.functions.Load())
		assert.Greater(t, all.compiled.Load(), all.functions.Load()*3/4)
		assert.Greater(t, all.results.Load(), 10*all.functions.Load())
	})
	inRounds(t, recipes, func(t *testing.T, b *batch) {
		plain, compiled := b.rejecting(t, b.input(), false), b.rejecting(t, b.input(), true)
		b.requireAlike(t, plain, compiled)
		assert.Empty(t, plain.fallback)
		all.add(t, b, compiled)
	})
}

func TestAFailureIsTheSameForTheSameRow(t *testing.T) {
	alone := recipe{programs: 1, ordinary: 2000, awkward: 2000, raises: true}
	var recipes []recipe
	for _, alone.source = range []string{"lines", "lines", "typed", "sparse"} {
		recipes = append(recipes, alone)
	}
	var failures atomic.Int64
	t.Cleanup(func() { assert.Positive(t, failures.Load(), "no compiled program failed") })
	inRounds(t, recipes, func(t *testing.T, b *batch) {
		// Passing over the rows that row functions fail on lets the aggregate have its turn.
		var options []engine.RunOption
		if b.Programs[0].End == "aggregate" {
			options = append(options, engine.RejectTo(keep(new([]string))))
		}
		plain, compiled := b.run(t, b.input(), false, options...), b.run(t, b.input(), true, options...)
		if plain.err == nil {
			b.requireAlike(t, plain, compiled)
			return
		}
		var want, got *aggregate.Error
		require.ErrorAs(t, plain.err, &want, b.Programs[0].Text)
		require.ErrorAs(t, compiled.err, &got, b.Programs[0].Text)
		assert.Equal(t, want.Traceback, got.Traceback)
		assert.Equal(t, plain.err.Error(), compiled.err.Error(), b.Programs[0].Text)
		requireNoDifference(t, compiled)
		share, wasCompiled := compiled.fallback[got.Function]
		if wasCompiled && share < 1 && got.Traceback != "" {
			t.Logf("%s failed with %v", got.Method, got.Err)
			failures.Add(1)
		}
	})
}

func TestEitherModeResumesTheOthersAccumulators(t *testing.T) {
	inRounds(t, []recipe{{source: "typed", programs: 16, ordinary: 100, awkward: 200}}, func(t *testing.T, b *batch) {
		// A count that a function keeps in a global starts again with the worker.
		b.Programs = slices.DeleteFunc(b.Programs, func(p program) bool { return !p.Inside })
		rows := b.readings()
		plain := b.rejecting(t, engine.Slice(rows), false)
		resumed, checkpoints := &outcome{results: make([][]string, len(b.Programs))}, t.TempDir()
		parts := slices.Collect(slices.Chunk(rows, len(rows)/3+1))
		for i, part := range parts {
			inbox, stop := engine.NewInbox[reading](len(part)), make(chan struct{})
			for _, row := range part {
				require.NoError(t, inbox.Push(t.Context(), row))
			}
			if i == len(parts)-1 {
				inbox.Close()
			} else {
				go func() {
					defer close(stop)
					_ = inbox.Ready(t.Context())
				}()
			}
			o := b.rejecting(t, inbox, i%2 == 0, engine.Checkpoint(checkpoints), engine.StopOn(stop))
			require.NoError(t, o.err)
			requireNoDifference(t, o)
			for number, results := range o.results {
				resumed.results[number] = append(resumed.results[number], results...)
			}
		}
		plain.rejected = nil // They name another source.
		b.requireAlike(t, plain, resumed)
	})
}

// rejecting is a run that passes over the rows that row functions fail on.
func (b *batch) rejecting(t *testing.T, source engine.Source, compiles bool, options ...engine.RunOption) *outcome {
	t.Helper()
	var rejected []string
	o := b.run(t, source, compiles, append(options, engine.RejectTo(keep(&rejected)))...)
	slices.Sort(rejected)
	o.rejected = rejected
	return o
}

func (b *batch) requireAlike(t *testing.T, plain, compiled *outcome) {
	t.Helper()
	require.NoError(t, plain.err)
	require.NoError(t, compiled.err)
	requireNoDifference(t, compiled)
	for number, p := range b.Programs {
		requireSameRows(t, plain.results[number], compiled.results[number], p.Text)
	}
	requireSameRows(t, plain.rejected, compiled.rejected, "the rejected rows")
}

func requireSameRows(t *testing.T, want, got []string, about string) {
	t.Helper()
	for i := range min(len(want), len(got)) {
		require.Equal(t, want[i], got[i], "row %d of\n%s", i, about)
	}
	require.Len(t, got, len(want), about)
}

// requireNoDifference fails if the sample check has hidden a wrong answer.
func requireNoDifference(t *testing.T, o *outcome) {
	t.Helper()
	for _, message := range o.logged {
		require.NotContains(t, message, "compiled form differs")
	}
}

// A coverage counts the functions of programs in the subset, those whose rows ran mostly in the host, and results.
type coverage struct{ functions, compiled, results atomic.Int64 }

// add also checks that no function outside the subset was compiled.
func (c *coverage) add(t *testing.T, b *batch, o *outcome) {
	t.Helper()
	for number, p := range b.Programs {
		c.results.Add(int64(len(o.results[number])))
		for _, s := range p.Steps {
			share, isCompiled := o.fallback[b.target(s.Name)]
			assert.False(t, isCompiled && s.Outside, "%s was compiled:\n%s", s.Name, p.Text)
			if p.Inside {
				c.functions.Add(1)
			}
			if p.Inside && isCompiled && share < 0.5 {
				c.compiled.Add(1)
			}
		}
	}
}
