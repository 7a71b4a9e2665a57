package keys_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/keyed/keys"
)

func TestATableEqualsAMap(t *testing.T) {
	random, table, model := rand.New(rand.NewPCG(1, 2)), keys.NewTable(nil), map[string]keys.ID{}
	for range 200 {
		builder := array.NewStringBuilder(memory.DefaultAllocator)
		for range 300 { // These differ only in their length or their last byte.
			builder.Append(strings.Repeat("\x00", 120*random.IntN(2)+random.IntN(12)) + []string{"", "a", "b"}[random.IntN(3)])
		}
		texts := array.NewSlice(builder.NewArray(), random.Int64N(50), 300).(*array.String)
		ids := table.Lookup(nil, columns.Record([]string{"k"}, []arrow.Array{texts}, texts.Len()), texts.Len())
		require.Len(t, ids, texts.Len())
		for row, id := range ids {
			if known, ok := model[texts.Value(row)]; ok {
				require.Equal(t, known, id)
			}
			model[texts.Value(row)] = id
			require.Equal(t, texts.Value(row), table.Record(id).Column(0).ValueStr(0))
		}
		for row, id := range ids[:10] {
			table.Remove(id)
			delete(model, texts.Value(row))
		}
	}
}

// So many keys have about ten pairs with one hash.
func TestKeysThatShareAHashStayApart(t *testing.T) {
	const count = 300_000
	builder, want := array.NewStringBuilder(memory.DefaultAllocator), make([]keys.ID, count)
	for i := range want {
		builder.Append(strconv.Itoa(i))
		want[i] = keys.ID(i)
	}
	table, record := keys.NewTable(nil), columns.Record([]string{"k"}, []arrow.Array{builder.NewArray()}, count)
	require.Equal(t, want, table.Lookup(nil, record, count))
	for _, id := range want[:count/2] {
		table.Remove(id)
	}
	require.Equal(t, want[count/2:], table.Lookup(nil, record.NewSlice(count/2, count), count/2))
	require.Equal(t, want[:count/2], slices.Sorted(slices.Values(table.Lookup(nil, record, count/2))))
}
