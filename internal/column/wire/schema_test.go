package wire_test

import (
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/wire"
)

func typeAfterCrossing(t *testing.T, field arrow.Field) arrow.DataType {
	column := array.MakeArrayOfNull(memory.DefaultAllocator, field.Type, 1)
	encoded, err := wire.Encode(array.NewRecord(arrow.NewSchema([]arrow.Field{field}, nil), []arrow.Array{column}, 1))
	require.NoError(t, err)
	record, err := wire.Decode(encoded, nil)
	require.NoError(t, err)
	return record.Column(0).DataType()
}

func TestOnlyDynamicColumnsComeBackDynamic(t *testing.T) {
	for _, sent := range []arrow.DataType{
		dynamic.Type,
		arrow.ListOf(dynamic.Type),
		arrow.StructOf(arrow.Field{Name: "any", Type: dynamic.Type, Nullable: true}, arrow.Field{Name: "bytes", Type: arrow.BinaryTypes.Binary, Nullable: true}),
		arrow.MapOf(arrow.BinaryTypes.String, dynamic.Type),
		arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Int64),
	} {
		got := typeAfterCrossing(t, arrow.Field{Name: "c", Type: sent, Nullable: true})
		require.True(t, arrow.TypeEqual(sent, got), "%s became %s", sent, got)
	}

	fromAFile := arrow.NewMetadata([]string{"transom"}, []string{"dynamic"})
	got := typeAfterCrossing(t, arrow.Field{Name: "c", Type: arrow.BinaryTypes.Binary, Nullable: true, Metadata: fromAFile})
	require.Equal(t, arrow.BinaryTypes.Binary, got)
}

func TestATypeCrossesAndOtherBytesAreRefused(t *testing.T) {
	encoded, err := wire.EncodeType(arrow.PrimitiveTypes.Uint16)
	require.NoError(t, err)
	got, err := wire.DecodeType(encoded)
	require.NoError(t, err)
	require.Equal(t, arrow.PrimitiveTypes.Uint16, got)

	_, err = wire.Decode(encoded, nil)
	require.ErrorContains(t, err, "cannot decode columns")
	_, err = wire.DecodeType(encoded[:len(encoded)/2])
	require.Error(t, err)
}
