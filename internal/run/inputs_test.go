package run_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/window"
)

type tick struct{ TS, V int64 }

func TestAnOperatorWithSeveralInputsHasTheLeastWatermarkAcrossCrashes(t *testing.T) {
	crash := errors.New("a crash")
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 3))
		inputs, want := make([][]tick, 3), make([]int64, 20)
		for i := range inputs {
			for at := int64(0); at < int64(1000*(1+random.IntN(20))); at += 1 + random.Int64N(60) {
				inputs[i] = append(inputs[i], tick{at, 1 + random.Int64N(9)})
			}
		}
		// The first input is read twice, so that a source also has two ways to the sink.
		for _, ticks := range append(inputs, inputs[0]) {
			for _, row := range ticks {
				want[row.TS/1000] += row.V
			}
		}
		folder := t.TempDir()
		run := func(failAfter int64) error {
			var streams []engine.Stream
			for _, ticks := range inputs {
				streams = append(streams, engine.From(engine.Slice(ticks)).EventTime("TS"))
			}
			passed := int64(0)
			failing := engine.TryFunc(func(tick) (bool, error) {
				passed++
				if passed == failAfter {
					return false, crash
				}
				return true, nil
			})
			sums := streams[0].Union(streams[1], streams[2], streams[0]).Filter(failing).WindowAll(window.Tumbling(time.Second)).Aggregate(aggregate.Sum("V").As("s"))
			return sums.Select("s").To(file.Sink(filepath.Join(folder, "out.csv"))).
				Run(t.Context(), engine.Checkpoint(filepath.Join(folder, "state")), engine.CheckpointEvery(time.Millisecond), engine.BatchSize(2))
		}
		for range 4 {
			if err := run(1 + random.Int64N(150)); err != nil {
				require.ErrorIs(t, err, crash, "seed %d", seed)
			}
		}
		require.NoError(t, run(0), "seed %d", seed)
		written, err := os.ReadFile(filepath.Join(folder, "out.csv"))
		require.NoError(t, err)
		require.Equal(t, spell(want), strings.Fields(string(written))[1:], "seed %d", seed)
	}
}

func spell(sums []int64) (texts []string) {
	for _, sum := range sums {
		if sum > 0 {
			texts = append(texts, strconv.FormatInt(sum, 10))
		}
	}
	return texts
}
