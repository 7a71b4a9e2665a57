package scalar_test

import (
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
)

var (
	numbers = arrow.PrimitiveTypes
	sized   = arrow.FixedWidthTypes
	texts   = arrow.BinaryTypes
)

func field(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

// samples has cells of each type as Arrow reads them from JSON, and the bytes that checkpoints hold for the first.
var samples = []struct {
	of     arrow.DataType
	json   string
	stored string
}{
	{arrow.Null, `null`, "00"},
	{sized.Boolean, `true, false`, "0102"},
	{numbers.Int8, `-128, 127, 0`, "030180"},
	{numbers.Int16, `-300, 32767`, "0302d4fe"},
	{numbers.Int32, `-2147483648, 7`, "030400000080"},
	{numbers.Int64, `-7, "9223372036854775807", "-9223372036854775808"`, "010d"},
	{numbers.Uint8, `255, 0`, "0301ff"},
	{numbers.Uint16, `65535, 1`, "0302ffff"},
	{numbers.Uint32, `4294967295, 1`, "0304ffffffff"},
	{numbers.Uint64, `"18446744073709551615", 7`, "0308ffffffffffffffff"},
	{sized.Float16, `0.1, -2`, "0302662e"},
	{numbers.Float32, `0.1, -0.0, 3e38, "Inf"`, "0304cdcccc3d"},
	{numbers.Float64, `7, 0.1, -0.0, 1e300, "-Inf"`, "020000000000001c40"},
	{decimal.Type(10, 2), `"1.25", "-7", "0"`, "02000000000000f43f"},
	{decimal.Type(38, 0), `"-12345678901234567890123", "9223372036854775808", "3"`, "05182d3132333435363738393031323334353637383930313233"},
	{decimal.Type(76, 4), `"0.5", "-100000000000000000000000000000000000000000000"`, "02000000000000e03f"},
	{texts.String, `"é", "", "(null)", "a\"b", "12"`, "0302c3a9"},
	{texts.LargeString, `"a", ""`, "030161"},
	{texts.StringView, `"a", "longer than twelve bytes"`, "030161"},
	{texts.Binary, `"AP8=", ""`, "030200ff"},
	{texts.LargeBinary, `"AP8=", ""`, "030200ff"},
	{texts.BinaryView, `"AP8=", ""`, "030200ff"},
	{&arrow.FixedSizeBinaryType{ByteWidth: 3}, `"YWJj"`, "0303616263"},
	{dynamic.Type, `"eyJhIjoxfQ==", "MS41", "ImEi", "dHJ1ZQ=="`, "03077b2261223a317d"}, // {"a":1}, 1.5, "a" and true
	{sized.Timestamp_s, `-1, 1700000000, 9000000000000000`, "0308ffffffffffffffff"},
	{sized.Timestamp_ms, `1700000000123, -1, 0, 9007199254740991`, "03087b68e5cf8b010000"},
	{&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "Asia/Tokyo"}, `1700000000123456, -1`, "030840222018240a0600"},
	{sized.Timestamp_ns, `-1, 1700000000123`, "0308ffffffffffffffff"},
	{sized.Date32, `"1969-12-31", "2024-02-29"`, "0304ffffffff"},
	{sized.Date64, `"2024-02-29", "1969-12-31"`, "0308002829f28d010000"},
	{sized.Time32ms, `"01:02:03.004"`, "0304fcce3800"},
	{sized.Time64ns, `"23:59:59.999999999"`, "0308ffff4e91944e0000"},
	{sized.Duration_s, `-1, 9000000000000`, "0308ffffffffffffffff"},
	{sized.Duration_us, `-1500001, 0`, "03089f1ce9ffffffffff"},
	{sized.MonthDayNanoInterval, `{"months": 1, "days": 2, "nanoseconds": 3}`, "031001000000020000000300000000000000"},
	{arrow.ListOf(texts.String), `["a", null], []`, "040203016100"},
	{arrow.LargeListOf(numbers.Int16), `[1, null], []`, "04020302010000"},
	{arrow.ListViewOf(numbers.Int64), `[1, null], []`, "0402010200"},
	{arrow.LargeListViewOf(numbers.Int64), `[1, null], []`, "0402010200"},
	{arrow.FixedSizeListOf(2, sized.Boolean), `[true, null]`, "0402010200"},
	{arrow.MapOf(texts.String, arrow.ListOf(numbers.Float64)), `[{"key": "1", "value": [0.5]}, {"key": "2", "value": null}], []`, "04020402030131040102000000000000e03f040203013200"},
	{arrow.StructOf(field("x", numbers.Float64), field("y", arrow.Null), field("z", texts.String)), `{"x": 0.5, "z": "a"}, {}`, "040302000000000000e03f00030161"},
	{arrow.StructOf(field("d", &arrow.DictionaryType{IndexType: numbers.Int8, ValueType: texts.String})), `{"d": "a"}, {"d": "b"}`, "0401030161"},
}

// sampleColumn ends with a null, and is a slice of a longer column.
func sampleColumn(t *testing.T, of arrow.DataType, json string) arrow.Array {
	column, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader("[null, "+json+", null]"), array.WithUseNumber())
	require.NoError(t, err, of)
	return array.NewSlice(column, 1, int64(column.Len()))
}

func cellAt(column arrow.Array, row int) string {
	return string(scalar.NewEncoder([]arrow.Array{column}, false)(nil, row))
}

func TestStoredCellsNeverChange(t *testing.T) {
	for _, sample := range samples {
		require.Equal(t, sample.stored, hex.EncodeToString([]byte(cellAt(sampleColumn(t, sample.of, sample.json), 0))), sample.of)
	}
}

func TestABuilderGivesBackTheRowsThatItKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, sample := range samples {
		column := sampleColumn(t, sample.of, sample.json)
		read := scalar.Reader(column)
		builder := scalar.NewBuilder(sample.of)
		for length := range 20 {
			var model []int
			for range length {
				row := random.IntN(column.Len())
				cell := cellAt(column, row)
				switch random.IntN(6) {
				case 0:
					model = model[:random.IntN(len(model)+1)]
					builder.Truncate(len(model))
				case 1:
					_, fits := builder.CheckCell(cell[:random.IntN(len(cell))])
					require.False(t, fits, sample.of)
				case 2, 3:
					require.Equal(t, "next", builder.AppendCell(cell+"next"), sample.of)
					model = append(model, row)
				default:
					require.NoError(t, builder.Append(read(row)), sample.of)
					model = append(model, row)
				}
			}
			built := builder.NewArray()
			require.Equal(t, sample.of, built.DataType())
			require.Equal(t, len(model), built.Len(), sample.of)
			for at, row := range model {
				require.Equal(t, column.ValueStr(row), built.ValueStr(at), sample.of)
				require.Equal(t, cellAt(column, row), cellAt(built, at), sample.of)
			}
		}
	}
}

func TestACellGivesTheValueThatItsColumnDoes(t *testing.T) {
	for _, sample := range samples {
		column := sampleColumn(t, sample.of, sample.json)
		for row := range column.Len() {
			value, ok := scalar.FromCell(cellAt(column, row), sample.of)
			require.True(t, ok, sample.of)
			require.Equal(t, scalar.Reader(column)(row), value, sample.of)
		}
	}
}

func TestAMapWithANullKeyIsRefused(t *testing.T) {
	entries := sampleColumn(t, arrow.ListOf(arrow.StructOf(field("k", texts.String), field("v", numbers.Int64))), `[{"k": "a"}], [{"v": 1}], [null]`)
	for row, want := range []bool{true, false, false} {
		_, ok := scalar.FromCell(cellAt(entries, row), arrow.MapOf(texts.String, numbers.Int64))
		require.Equal(t, want, ok)
	}
}
