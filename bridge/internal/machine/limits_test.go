package machine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/transom/transom/bridge/internal/machine"
)

func nones(count int) []Value { return slices.Repeat([]Value{None()}, count) }

func wideObject(keys int) string {
	members := make([]string, keys)
	for i := range members {
		members[i] = fmt.Sprintf(`"k%d":%d`, i, i)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestACallLeavesWhenItWouldCostOutOfProportion(t *testing.T) {
	j := loadJobs(t)
	letters := func(n int) []Value { return []Value{Str(strings.Repeat("a", n))} }
	items := func(n int) []Value { return []Value{j.heap.List(nones(n)...)} }
	nested := func(n int) []Value { return []Value{Str(strings.Repeat("[", n) + strings.Repeat("]", n))} }
	shared := func(n int) []Value {
		tree, _ := j.call("share", items(n)...)
		return []Value{tree, tree}
	}
	for _, c := range []struct {
		entry        string
		args         func(size int) []Value
		modest, huge int
	}{
		{"repeat", func(n int) []Value { return []Value{Str("abcd"), Int(int64(n))} }, 1000, 1 << 62},
		{"repeat", func(n int) []Value { return []Value{Str("a"), Int(int64(n))} }, 1000, 1 << 30},
		{"replace", letters, 100, 1 << 20},
		{"split", letters, 1000, 1 << 21},
		{"double", items, 10, 60},
		{"nest", items, 10, 10_000},
		{"equal", shared, 10, 60},
		{"parse", nested, 30, 100_000},
		{"parse", func(n int) []Value { return []Value{Str(wideObject(n))} }, 1000, 100_000},
		{"parse", func(n int) []Value { return []Value{Str("[" + strings.Repeat("0,", n) + "0]")} }, 10_000, 1 << 21},
	} {
		before := j.heap.Size()
		_, ok := j.call(c.entry, c.args(c.huge)...)
		require.False(t, ok, c.entry)
		require.Less(t, j.heap.Size()-before, 32<<20, c.entry)
		_, ok = j.call(c.entry, c.args(c.modest)...)
		require.True(t, ok, c.entry)
	}
}

func TestAHugeOrEndlessTreeIsNotWrittenOrCopied(t *testing.T) {
	j := loadJobs(t)
	huge, _ := j.call("share", j.heap.List(nones(60)...))
	cycle := j.heap.List(None())
	j.call("store", cycle, cycle)
	for _, v := range []Value{huge, cycle} {
		text, ok := AppendJSON([]byte("kept"), v)
		require.False(t, ok)
		require.Equal(t, "kept", string(text))
		_, ok = j.call("equal", v, v)
		require.False(t, ok)
	}
	_, ok := j.heap.Copy(huge)
	require.False(t, ok)
}

func TestAWideObjectKeepsItsKeys(t *testing.T) {
	j, text := loadJobs(t), wideObject(1000)
	for range 2 {
		parsed, _ := j.call("parse", Str(text))
		require.Equal(t, text, jsonOf(t, parsed))
	}
}

func TestParsedKeysOutliveEarlierInput(t *testing.T) {
	j, input := loadJobs(t), []byte(`{"a":1}`)
	j.call("parse", Str(borrowed(input)))
	copy(input, `{"b":2}`)
	parsed, _ := j.call("parse", Str(`{"a":3}`))
	require.Equal(t, `{"a":3}`, jsonOf(t, parsed))
}

func TestTheUsualFunctionsDoNotAllocate(t *testing.T) {
	j := loadJobs(t)
	average, averages := j.averager()
	summary, summaries := j.summarizer()
	for _, step := range []func(int) bool{average, summary, j.parser()} {
		require.True(t, step(0))
		require.Zero(t, testing.AllocsPerRun(2, func() { step(0) }))
	}
	sum, _ := averages.Get(j.heap, 0)
	require.Equal(t, "[86.0,4]", jsonOf(t, sum))
	spending, _ := summaries.Get(j.heap, 0)
	require.Equal(t, `{"orders":4,"spent":1481.4,"dearest":123.45}`, jsonOf(t, spending))
}
