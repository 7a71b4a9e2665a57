package timetext_test

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/text/timetext"
)

func read(t *testing.T, parser timetext.Parser, text string) string {
	t.Helper()
	parsed, err := parser.Parse(text)
	require.NoError(t, err)
	return string(timetext.Append(nil, parsed.UTC()))
}

func TestSpellings(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2024-01-22T15:04:05.000Z": {
			"2024-01-22T15:04:05Z", "2024-01-22t15:04:05z", " 2024-01-22 15:04:05 ", "2024-01-22 16:04:05+01",
			"2024-01-22T20:34:05+0530", "2024-01-22 10:04:05 -05:00", "2024-01-22 15:04:05 UTC", "20240122T150405Z",
			"2024/1/22 15:04:05", "2024.01.22 15.04.05", "22.01.2024 15:04:05", "22/01/2024 15:04:05",
			"1/22/2024 3:04:05 PM", "1/22/2024, 3:04:05\u202fpm", "22/Jan/2024:16:04:05 +0100",
			"[22/Jan/2024:15:04:05 +0000]", "Mon, 22 Jan 2024 15:04:05 GMT", "January 22nd, 2024 at 3:04:05 p.m.",
			"22-JAN-24 15:04:05", "Mon Jan 22 15:04:05 UTC 2024", "Mon Jan 22 15:04:05 2024",
			"Mon Jan 22 2024 16:04:05 GMT+0100 (Central European Standard Time)",
			"2024-01-22 16:04:05 +0100 CET", "2024-01-22T16:04:05+01:00[Europe/Paris]",
		},
		"2024-04-03T00:00:00.000Z":       {"2024-04-03", "3 April 2024", "Apr 3, 2024", "03.04.2024", "2024-04-03 12 AM", "2024-04-02T24:00"},
		"2024-04-04T12:30:00.000Z":       {"04/04/2024 12:30 PM"},
		"1969-12-31T23:59:59.500Z":       {"1969-12-31T23:59:59.5Z", "1969-12-31 23:59:59,500"},
		"2024-01-22T15:04:05.000120Z":    {"2024-01-22T15:04:05.00012Z"},
		"2024-01-22T15:04:05.123456789Z": {"2024-01-22T15:04:05.123456789999Z"},
	} {
		for _, text := range spellings {
			assert.Equal(t, want, read(t, timetext.Parser{}, text), text)
		}
	}
}

func TestRefusals(t *testing.T) {
	for advice, spellings := range map[string][]string{
		"engine.TimeFormat": {
			"", "soon", "03/04/2024", "13/04/24", "04.25.2024", "1704164645", "20240122", "1.5", "15:04:05",
			"Jan 22 15:04:05", "2024-01-22T15:04:05+25:00", "2024-01-22T15:04:05Z and more", "2024-01-221",
		},
		"engine.TimeZone": {"2024-01-22 15:04:05 PST", "Mon Jan 22 15:04:05 CET 2024"},
		"no such date":    {"2023-02-29", "2024-13-01", "2024-01-22 25:00", "31/04/2024", "13/13/2024"},
	} {
		for _, text := range spellings {
			_, err := timetext.Parser{Settings: setting.EventTimes}.Parse(text)
			assert.ErrorContains(t, err, advice, text)
		}
	}
	_, err := timetext.Parser{Layout: time.RFC1123, Settings: setting.EventTimes}.Parse("Mon, 22 Jan 2024 15:04:05 PST")
	assert.ErrorContains(t, err, "engine.TimeZone")
}

func TestZoneAppliesOnlyToTimesWithoutOne(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	parser := timetext.Parser{Zone: zone}
	assert.Equal(t, "2024-07-01T16:00:00.000Z", read(t, parser, "2024-07-01 12:00"))
	assert.Equal(t, "2024-07-01T12:00:00.000Z", read(t, parser, "2024-07-01 12:00Z"))
	assert.Equal(t, "2024-11-03T05:30:00.000Z", read(t, parser, "2024-11-03 01:30 EDT"))
	assert.Equal(t, "2024-11-03T06:30:00.000Z", read(t, parser, "2024-11-03 01:30 EST"))
}

func TestLayouts(t *testing.T) {
	for layout, text := range map[string]string{
		timetext.DayFirst:         "03/04/2024 17:00",
		timetext.MonthFirst:       "4/3/24 5 PM",
		"%d/%m/%Y %I:%M %p":       "3/4/2024 5:00 PM",
		"%Y%m%d%H":                "2024040317",
		"%y-%j %T.%f%z":           "24-094 18:00:00.000+01:00",
		"02/01/2006 15:04 -07:00": "03/04/2024 19:00 +02:00",
	} {
		assert.Equal(t, "2024-04-03T17:00:00.000Z", read(t, timetext.Parser{Layout: layout}, text), layout)
	}
	_, err := timetext.Parser{Layout: "%d/%m/%Y"}.Parse("03/04/2024 17:00")
	assert.ErrorContains(t, err, "does not match")
}

func TestAColumnCanSettleTheOrder(t *testing.T) {
	assert.Empty(t, timetext.Order("03/04/2024"))
	field := timetext.WithLayout(arrow.Field{}, timetext.Order("04/13/2024"))
	assert.Equal(t, "2024-03-04T00:00:00.000Z", read(t, timetext.Parser{}.For(field), "03/04/2024"))
	assert.Equal(t, "2024-04-03T00:00:00.000Z", read(t, timetext.Parser{Layout: timetext.DayFirst}.For(field), "03/04/2024"))
}

func TestAppendAndParseAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		zone := time.FixedZone("", (random.IntN(100)-50)*900)
		want := time.Unix(random.Int64N(1e10)-5e9, random.Int64N(1e9)).In(zone)
		text := string(timetext.Append(nil, want))
		standard, err := time.Parse(time.RFC3339, text)
		require.NoError(t, err)
		require.True(t, want.Equal(standard), text)
		parsed, err := timetext.Parser{}.Parse(text)
		require.NoError(t, err)
		require.True(t, want.Equal(parsed), text)
	}
}

func BenchmarkParseRFC3339(b *testing.B) {
	for b.Loop() {
		if _, err := (timetext.Parser{}).Parse("2024-01-22T15:04:05.123Z"); err != nil {
			b.Fatal(err)
		}
	}
}
