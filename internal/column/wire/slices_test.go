package wire_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/wire"
)

func TestEverySliceOfNestedBytesCrosses(t *testing.T) {
	bytes := arrow.BinaryTypes.Binary
	for text, dataType := range map[string]arrow.DataType{
		`["YQ==", "", null, "Yg=="]`:                     bytes,
		`[["YQ=="], [], null, ["Yg=="]]`:                 arrow.ListOf(bytes),
		`[[], ["YQ=="], [], null]`:                       arrow.LargeListOf(arrow.BinaryTypes.LargeBinary),
		`[[["YQ=="]], [[]], [], [["Yg=="]]]`:             arrow.ListOf(arrow.ListOf(bytes)),
		`[[{"b": "YQ=="}], [], [null], [{"b": "Yg=="}]]`: arrow.ListOf(arrow.StructOf(arrow.Field{Name: "b", Type: bytes, Nullable: true})),
		`[[{"key": "k", "value": "YQ=="}], [], null]`:    arrow.MapOf(arrow.BinaryTypes.String, bytes),
	} {
		column, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(text))
		require.NoError(t, err)
		schema := arrow.NewSchema([]arrow.Field{{Name: "c", Type: dataType, Nullable: true}}, nil)
		whole := array.NewRecord(schema, []arrow.Array{column}, -1)
		for to := range whole.NumRows() + 1 {
			for from := range to + 1 {
				sent := whole.NewSlice(from, to)
				encoded, err := wire.Encode(sent)
				require.NoError(t, err, "%s[%d:%d]", text, from, to)
				got, err := wire.Decode(encoded, schema)
				require.NoError(t, err)
				require.True(t, array.RecordEqual(sent, got), "%s[%d:%d] became %v", text, from, to, got)
			}
		}
	}
}
