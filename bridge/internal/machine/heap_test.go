package machine_test

import (
	"runtime"
	"strconv"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	. "github.com/transom/transom/bridge/internal/machine"
)

func jsonOf(t *testing.T, v Value) string {
	t.Helper()
	text, ok := AppendJSON(nil, v)
	require.True(t, ok)
	return string(text)
}

// borrowed returns a string that changes when the bytes do, as one in a buffer of input may.
func borrowed(text []byte) string { return unsafe.String(&text[0], len(text)) }

func TestRewindKeepsWhatCameBeforeTheMarkAsTheHeapGrows(t *testing.T) {
	heap := NewHeap()
	for range 3 {
		heap.Reset()
		require.Zero(t, heap.Size())
		var kept []Value
		for i := range 3000 {
			kept = append(kept, heap.List(heap.Str(strconv.Itoa(i)), heap.Tuple(Int(int64(i)))))
			mark, size := heap.Mark(), heap.Size()
			for range i % 70 {
				heap.Dict([]string{"dropped"}, heap.Str("filtered"))
			}
			heap.Rewind(mark)
			require.Equal(t, size, heap.Size())
		}
		runtime.GC()
		for i, v := range kept {
			require.Equal(t, `["`+strconv.Itoa(i)+`",[`+strconv.Itoa(i)+`]]`, jsonOf(t, v))
		}
	}
}

func TestAStoreLeavesUnlessTheContainerIsTheCallsOwn(t *testing.T) {
	j := loadJobs(t)
	stores := func(container Value) bool {
		_, ok := j.call("store", container, Int(2))
		return ok
	}
	foreign, frozen := NewHeap().List(Int(1)), j.heap.List(Int(1))
	for range 200_000 {
		j.heap.Freeze()
		require.False(t, stores(foreign) || stores(frozen))
	}
	require.Equal(t, "[[1],[1]]", jsonOf(t, j.heap.Tuple(foreign, frozen)))
	thawed, ok := j.heap.Copy(frozen)
	require.True(t, ok && stores(thawed))
	require.Equal(t, "[[2],[1]]", jsonOf(t, j.heap.Tuple(thawed, frozen)))
}

func TestACopyKeepsAliasesAndOwnsItsText(t *testing.T) {
	j, source, input := loadJobs(t), NewHeap(), []byte("key")
	var lists []Value
	for range 50 {
		list := source.List(Int(1))
		lists = append(lists, list, list)
	}
	original := source.Tuple(source.Dict([]string{borrowed(input)}, Str(borrowed(input))), source.Tuple(lists...))
	copied, ok := j.heap.Copy(original)
	require.True(t, ok)
	source.Reset()
	copy(input, "new")
	require.Equal(t, `{"key":"key"}`, jsonOf(t, copied.Items()[0]))
	lists = copied.Items()[1].Items()
	for i := 0; i < len(lists); i += 2 {
		require.Equal(t, "[1]", jsonOf(t, lists[i]))
		j.call("store", lists[i], Int(2))
		require.Equal(t, "[2]", jsonOf(t, lists[i+1]))
	}
}
