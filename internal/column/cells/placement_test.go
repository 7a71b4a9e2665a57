package cells_test

import (
	"encoding/json"
	"net"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
)

func identitiesOf(t *testing.T, of arrow.DataType, values string) (identities []string) {
	column, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader(values), array.WithUseNumber())
	require.NoError(t, err)
	identify := cells.Identity(columns.Spread(column))
	for row := range column.Len() {
		identities = append(identities, string(identify(nil, row)))
	}
	return identities
}

func surveyOf(key arrow.Field, stored []string) (cells.Placement, error) {
	survey := cells.NewSurvey([]arrow.Field{key})
	for _, identity := range stored {
		survey.Add(identity)
	}
	return survey.Placement()
}

var (
	float32Key = columns.Field("k", arrow.PrimitiveTypes.Float32)
	ipKey      = columns.MarkBytesType(columns.Field("k", arrow.BinaryTypes.String), reflect.TypeFor[net.IP]())
)

func TestAKeyIsPlacedAsItWasWritten(t *testing.T) {
	double, key := arrow.PrimitiveTypes.Float64, func(of arrow.DataType) arrow.Field { return columns.Field("k", of) }
	for _, c := range []struct {
		was            arrow.DataType
		now            arrow.Field
		before, values string
	}{
		{float32Key.Type, float32Key, `[0.1, 2, null]`, `[0.1, 2, null]`},
		{double, float32Key, `[0.1, 2, null]`, `[0.1, 2, null]`},
		{double, float32Key, `[0.10000000149011612, 2]`, `[0.1, 2]`},
		{double, key(decimal.Type(20, 2)), `[0.1, 2, 123456789012345.67]`, `["0.1", "2", "123456789012345.67"]`},
		{&arrow.FixedSizeBinaryType{ByteWidth: 16}, key(decimal.Type(5, 2)), `["AQEAAAAAAAAAAAAAAAAAAA==", "/////////////////////w=="]`, `["2.57", "-0.01"]`},
		{arrow.PrimitiveTypes.Int64, key(arrow.PrimitiveTypes.Uint64), `[0, 300]`, `[0, 300]`},
		{arrow.FixedWidthTypes.Timestamp_us, key(arrow.FixedWidthTypes.Date32), `["1969-03-01", "2024-03-01"]`, `["1969-03-01", "2024-03-01"]`},
		{arrow.BinaryTypes.Binary, ipKey, `["CgAAAQ==", "AAAAAAAAAAAAAAAAAAAAAQ==", null]`, `["10.0.0.1", "::1", null]`},
		{arrow.BinaryTypes.Binary, ipKey, `["AAAAAAAAAAAAAP//CgAAAQ==", ""]`, `["10.0.0.1", null]`},
	} {
		stored := identitiesOf(t, c.was, c.before)
		placement, err := surveyOf(c.now, stored)
		require.NoError(t, err, c.before)
		placed := identitiesOf(t, c.now.Type, c.values)
		if write := placement.Writer([]arrow.Field{c.now}); write != nil {
			for i, identity := range placed {
				placed[i] = string(write(nil, []byte(identity)))
			}
		}
		require.Equal(t, stored, placed, c.before)
	}
}

func TestALongFractionInJSONIsPlacedAsAFloat(t *testing.T) {
	key := columns.Field("k", dynamic.Type)
	placement, err := surveyOf(key, nil)
	require.NoError(t, err)
	texts := identitiesOf(t, arrow.BinaryTypes.String, `["[0.10000000000000000001]", "[0.1]"]`)
	require.Equal(t, texts[1], string(placement.Writer([]arrow.Field{key})(nil, []byte(texts[0]))))
}

func TestKeysThatTheirTypeDoesNotGiveBackHaveNoPlacement(t *testing.T) {
	raw := columns.MarkBytesType(columns.Field("k", dynamic.Type), reflect.TypeFor[json.RawMessage]())
	for _, c := range []struct {
		now    arrow.Field
		stored []string
	}{
		{float32Key, identitiesOf(t, arrow.PrimitiveTypes.Float64, `[16777217]`)},
		{ipKey, identitiesOf(t, arrow.BinaryTypes.Binary, `["CgAAAQ==", "AAAAAAAAAAAAAP//CgAAAQ=="]`)},
		{raw, identitiesOf(t, arrow.BinaryTypes.String, `["{\"b\":1,\"a\":2}"]`)},
		{columns.Field("k", arrow.FixedWidthTypes.Timestamp_us), identitiesOf(t, arrow.ListOf(arrow.PrimitiveTypes.Int64), `[[5, 1]]`)},
	} {
		_, err := surveyOf(c.now, c.stored)
		require.ErrorContains(t, err, `the key "k" is now of the type`)
	}
}
