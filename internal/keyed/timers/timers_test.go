package timers_test

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/keyed/timers"
)

type timer struct {
	owner uint32
	time  int64
	order uint64
}

// first returns the timer that a scan of all of them finds due first.
func first(model map[uint32]timer, now int64) (timer, bool) {
	if len(model) == 0 {
		return timer{}, false
	}
	least := slices.MinFunc(slices.Collect(maps.Values(model)), func(a, b timer) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.order, b.order))
	})
	return least, least.time <= now
}

func randomTime(random *rand.Rand) int64 {
	if random.IntN(20) == 0 {
		return []int64{math.MinInt64, math.MaxInt64}[random.IntN(2)]
	}
	return random.Int64N(40) - 20
}

func TestAQueueEqualsAScan(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		owners := 1 + random.Uint32N(100)
		var queue timers.Queue
		model := map[uint32]timer{}
		for range 2000 {
			owner := random.Uint32N(owners)
			switch random.IntN(6) {
			case 0:
				queue.Delete(owner)
				delete(model, owner)
			case 1:
				now := randomTime(random)
				want, due := first(model, now)
				got, time, found := queue.Next(now)
				require.Equal(t, due, found, "seed %d", seed)
				if found {
					require.Equal(t, want, timer{got, time, want.order}, "seed %d", seed)
					delete(model, got)
				}
			default:
				order := uint64(random.Uint32N(2)*owners + owner) // No two owners share one.
				model[owner] = timer{owner, randomTime(random), order}
				queue.Set(owner, model[owner].time, order)
			}
			want, has := model[owner]
			time, set := queue.Due(owner)
			require.Equal(t, has, set, "seed %d", seed)
			require.Equal(t, want.time, time, "seed %d", seed)
			require.Len(t, model, queue.Len(), "seed %d", seed)
		}
	}
}

func TestSeveralTimersEqualAList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var several timers.Several
	var model []timers.Timer
	for order := range uint64(5000) {
		drawn := timers.Timer{Owner: random.Uint32N(4), Time: randomTime(random), Order: order}
		at := slices.IndexFunc(model, func(set timers.Timer) bool { return set.Owner == drawn.Owner && set.Time == drawn.Time })
		if random.Uint64N(500) < order%500 { // They grow, and dwindle, by turns.
			several.Delete(drawn.Owner, drawn.Time)
			model = slices.Delete(model, max(at, 0), at+1)
		} else {
			several.Add(drawn)
			if at < 0 {
				model = append(model, drawn)
			}
		}
		own := slices.DeleteFunc(slices.Clone(model), func(set timers.Timer) bool { return set.Owner != drawn.Owner })
		require.ElementsMatch(t, own, slices.Collect(several.Of(drawn.Owner)))
		require.Len(t, model, several.Len())
		if got, found := several.First(); found {
			require.Equal(t, slices.MinFunc(model, func(a, b timers.Timer) int { return cmp.Compare(a.Time, b.Time) }), got)
		}
	}
}

func TestNamedTimersEqualAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var named timers.Named[rune]
	model := map[rune]int64{}
	for now := range int64(5000) {
		name := 'a' + random.Int32N(26)
		if random.IntN(4) == 0 {
			named.Delete(name)
			delete(model, name)
		} else {
			model[name] = now + random.Int64N(40)
			named.Set(name, model[name])
		}
		var want, got []rune
		for name, time := range model {
			if time <= now {
				want = append(want, name)
				delete(model, name)
			}
		}
		for name, found := named.Next(now); found; name, found = named.Next(now) {
			got = append(got, name)
		}
		require.ElementsMatch(t, want, got, "at %d", now)
	}
}

func TestAfterSaturates(t *testing.T) {
	require.Equal(t, int64(-2), timers.After(-5, 3))
	require.Equal(t, int64(math.MaxInt64), timers.After(math.MaxInt64-2, 3))
}
