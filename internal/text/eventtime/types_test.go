package eventtime_test

import (
	"math"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/text/eventtime"
	"github.com/transom/transom/internal/text/timetext"
)

func TestTimesOfEveryTypeRoundDown(t *testing.T) {
	const refused = math.MinInt64
	stamps, early := arrow.FixedWidthTypes, scalar.OfTime(time.Unix(0, -1))
	for _, c := range []struct {
		of    arrow.DataType
		value scalar.Value
		unit  time.Duration
		want  int64
	}{
		{stamps.Timestamp_ns, early, 0, -1},
		{stamps.Timestamp_us, early, 0, -1},
		{stamps.Timestamp_s, early, 0, -1000},
		{stamps.Date64, scalar.OfTime(time.Unix(-86400, 0)), 0, -86_400_000},
		{stamps.Timestamp_s, scalar.OfTime(time.Unix(1<<61, 0)), 0, refused}, // Its milliseconds wrap round to 0.
		{decimal.Type(20, 9), scalar.OfDecimal(decimal.New(1_700_000_000_999_999_999, 9)), time.Second, 1_700_000_000_999},
		{decimal.Type(20, 9), scalar.OfDecimal(decimal.New(-1, 9)), time.Second, -1},
		{decimal.Type(38, 0), scalar.OfUint(math.MaxUint64), time.Second, refused},
		{arrow.PrimitiveTypes.Uint64, scalar.OfUint(18_446_744_073_708_999_999), time.Nanosecond, 18_446_744_073_708},
	} {
		builder := scalar.NewBuilder(c.of)
		require.NoError(t, builder.Append(c.value))
		column := builder.NewArray()
		times, faults := eventtime.NewReader(timetext.Parser{}, c.unit).Read(column)
		if c.want == refused {
			require.Len(t, faults, 1)
			require.ErrorContains(t, faults[0], "outside the years")
		} else {
			require.Empty(t, faults)
			require.Equal(t, []int64{c.want}, times, "%s as %s", c.value, c.of)
		}
	}
	require.False(t, eventtime.CanRead(stamps.Duration_s))
	require.False(t, eventtime.CanRead(stamps.Time32s))
}
