package watermark

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/window"
)

func TestTheWatermarkIsTheLeastOfTheOpenSplits(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		greatest := map[int]int64{}
		splits := 1 + random.IntN(7)
		for split := range splits {
			greatest[split] = window.MinTime + 1
		}
		w, want := NewClock(Policy{}, splits, time.Now), window.MinTime
		for range 100 {
			split := random.IntN(splits)
			_, open := greatest[split]
			switch event := random.IntN(20); {
			case event == 0:
				w.Add()
				greatest[splits] = window.MinTime + 1
				splits++
			case event == 1 && len(greatest) > 1:
				w.End(split)
				delete(greatest, split)
			case open:
				time := random.Int64N(1000)
				w.Stamp(split, flow.Batch{Times: []int64{time}})
				greatest[split] = max(greatest[split], time)
			}
			w.Idled()
			least := window.MaxTime
			for _, time := range greatest {
				least = min(least, time-1)
			}
			want = max(want, least)
			require.Equal(t, want, w.Current, "seed %d", seed)
		}
	}
}
