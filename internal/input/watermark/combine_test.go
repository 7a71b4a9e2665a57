package watermark

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/window"
)

func TestTheRuleOnItsEdges(t *testing.T) {
	idle := func(time int64) Progress { return Progress{Watermark: time, Idle: true} }
	ended := func(time int64) Progress { return Progress{Watermark: time, Ended: true} }
	for name, c := range map[string]struct {
		streams []Progress
		want    int64
	}{
		"no stream":                     {nil, window.MinTime},
		"one with no row holds back":    {[]Progress{{Watermark: 5}, Fresh}, window.MinTime},
		"an idle one does not":          {[]Progress{{Watermark: 5}, idle(2), idle(window.MinTime)}, 5},
		"nor one that has ended":        {[]Progress{{Watermark: 5}, ended(2)}, 5},
		"all are idle":                  {[]Progress{idle(7), idle(window.MinTime), idle(3)}, 3},
		"only one that ended had a row": {[]Progress{ended(4), idle(window.MinTime)}, 4},
		"the end of one is not a time":  {[]Progress{ended(window.MaxTime), idle(window.MinTime)}, window.MinTime},
		"all have ended":                {[]Progress{ended(1), ended(2)}, window.MaxTime},
	} {
		var combiner Combiner
		combiner.Grow(len(c.streams))
		for at, progress := range c.streams {
			combiner.Set(at, progress)
		}
		require.Equal(t, c.want, combiner.Watermark(), name)
	}
}

func TestTheLeastActiveStreamHoldsTheWatermark(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 2))
		var combiner Combiner
		var model []Progress
		least := func(without int) int64 {
			times := []int64{window.MaxTime}
			for at, progress := range model {
				if at != without && !progress.Idle && !progress.Ended {
					times = append(times, progress.Watermark)
				}
			}
			return slices.Min(times)
		}
		for step := range 200 {
			if step%25 == 0 {
				model = append(model, slices.Repeat([]Progress{Fresh}, 1+random.IntN(3))...)
				combiner.Grow(len(model))
			}
			at := random.IntN(len(model))
			model[at] = Progress{Watermark: random.Int64N(1000), Idle: random.IntN(4) == 0, Ended: random.IntN(8) == 0}
			combiner.Set(at, model[at])
			require.Equal(t, least(at), combiner.Ceiling(at), "seed %d", seed)
			require.Equal(t, least(-1) == window.MaxTime, combiner.IsQuiet(), "seed %d", seed)
			if !combiner.IsQuiet() {
				require.Equal(t, least(-1), combiner.Watermark(), "seed %d", seed)
				require.Equal(t, least(-1), model[combiner.Slowest()].Watermark, "seed %d", seed)
			}
		}
	}
}
