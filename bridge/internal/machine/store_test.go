package machine_test

import (
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/transom/transom/bridge/internal/machine"
)

var pairs = []*Class{
	{Kind: ClassNamedTuple, Name: "Pair", Fields: []string{"x", "y"}},
	{Kind: ClassDataclass, Name: "Point", Fields: []string{"x", "y"}},
}

func drawTree(rng *rand.Rand, h *Heap, depth int) Value {
	scalars := []Value{None(), Bool(true), Int(rng.Int64()), Float(rng.Float64()), Str(strconv.Itoa(rng.IntN(3)))}
	if depth == 0 {
		return scalars[rng.IntN(len(scalars))]
	}
	x, y := drawTree(rng, h, rng.IntN(depth)), drawTree(rng, h, rng.IntN(depth))
	keys := []string{"x", strconv.Itoa(rng.IntN(2))}
	trees := []Value{x, h.Tuple(), h.Tuple(x, y), h.List(x, y), h.Dict(keys, x, y), h.Instance(pairs[rng.IntN(2)], x, y)}
	return trees[rng.IntN(len(trees))]
}

func TestAStoreAgreesWithAMap(t *testing.T) {
	for seed := range uint64(8) {
		rng, heap, store, model := rand.New(rand.NewPCG(seed, 0)), NewHeap(), &Store{}, map[int]described{}
		for range 3000 {
			heap.Reset()
			slot := rng.IntN(8) * 511
			before, held := store.Get(heap, slot)
			want, isWanted := model[slot]
			require.Equal(t, isWanted, held)
			require.Equal(t, isWanted, store.Has(slot))
			if rng.IntN(8) == 0 {
				store.Clear(slot)
				delete(model, slot)
			} else {
				tree := drawTree(rng, heap, 1+int(seed%4))
				require.True(t, store.Accepts(tree) && store.Put(slot, tree))
				model[slot] = describe(tree)
			}
			if held {
				require.Equal(t, want.String(), describe(before).String())
			}
		}
	}
}

func TestAStoreCopiesTextOutOfTheInput(t *testing.T) {
	heap, store, input := NewHeap(), &Store{}, []byte("old")
	require.True(t, store.Put(0, heap.Dict([]string{borrowed(input)}, Str(borrowed(input)))))
	copy(input, "new")
	stored, _ := store.Get(heap, 0)
	require.Equal(t, `{"old":"old"}`, jsonOf(t, stored))
}

func TestAStoreRefusesWhatACopyWouldChange(t *testing.T) {
	j, store := loadJobs(t), &Store{}
	list := j.heap.List(Int(1))
	cycle := j.heap.List(None())
	j.call("store", cycle, cycle)
	constant := callProgram(t, j.heap, `{"op": "return", "args": [{"op": "constant"}]}`)
	copiedConstant, _ := j.heap.Copy(constant)
	require.True(t, store.Put(0, list))
	for name, v := range map[string]Value{
		"an alias":        j.heap.Tuple(list, j.heap.Tuple(list)),
		"a cycle":         cycle,
		"a constant":      constant,
		"a held constant": j.heap.Tuple(copiedConstant),
		"too many values": j.heap.List(nones(1000)...),
		"no value":        {},
	} {
		require.False(t, store.Accepts(v) || store.Put(0, v) || store.Put(1, v), name)
		stored, _ := store.Get(j.heap, 0)
		require.Equal(t, "[1]", jsonOf(t, stored), name)
		require.False(t, store.Has(1), name)
	}
	tuple := j.heap.Tuple(Int(1))
	require.True(t, store.Put(0, j.heap.Tuple(tuple, tuple)))
}

func TestAStoreRefusesEndlessShapesAndKeepsTheOldOnes(t *testing.T) {
	heap, store, count := NewHeap(), &Store{}, 0
	for count < 100_000 && store.Put(count, heap.Dict([]string{strconv.Itoa(count)}, Int(1))) {
		count++
	}
	require.Greater(t, count, 10_000)
	require.Less(t, count, 100_000)
	require.True(t, store.Put(count-1, heap.Dict([]string{"0"}, Int(2))))
	stored, _ := store.Get(heap, count-1)
	require.Equal(t, `{"0":2}`, jsonOf(t, stored))
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestTwoNumbersTakeUnderTwentyBytes(t *testing.T) {
	const slots = 1 << 20
	store, pair := &Store{}, NewHeap().Tuple(Float(1), Int(1))
	before := liveBytes()
	for slot := range slots {
		store.Put(slot, pair)
	}
	require.Less(t, liveBytes()-before, 20*slots)
	require.True(t, store.Has(slots-1))
}
