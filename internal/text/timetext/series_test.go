package timetext_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/timetext"
)

func series(parser timetext.Parser, unit time.Duration) (*timetext.Series, *doubt.Notes) {
	notes := &doubt.Notes{}
	parser.Settings = setting.EventTimes
	return timetext.NewSeries(parser, unit, notes), notes
}

func TestAPatternOfDigitsReadsNumbers(t *testing.T) {
	for _, c := range []struct{ layout, number, want string }{
		{"%Y%m%d", "20240301", "2024-03-01T00:00:00Z"},
		{"%Y%m%d", "20240301.0", "2024-03-01T00:00:00Z"},
		{"%Y%m%d%H%M%S", "20240301090507", "2024-03-01T09:05:07Z"},
		{"%Y%m%d%H%M%S%f", "20240301090507250", "2024-03-01T09:05:07.25Z"},
		{"%Y%m%d%H%M%S.%f", "20240301090507", "2024-03-01T09:05:07Z"},
		{"%Y%m%d.%H%M", "20240301.103", "2024-03-01T10:30:00Z"},
		{"%d%m%Y", "1032024", "2024-03-01T00:00:00Z"},
		{"%y%m%d", "301", "2000-03-01T00:00:00Z"},
		{"%y%j", "24061", "2024-03-01T00:00:00Z"},
		{"%j%Y", "612024", "2024-03-01T00:00:00Z"},
		{"%Y", "2024", "2024-01-01T00:00:00Z"},
		{"%s", "1709251200", "2024-03-01T00:00:00Z"},
		{"%s", "-1.5", "1969-12-31T23:59:58.5Z"},
		{"%s.%f", "1709251200.25", "2024-03-01T00:00:00.25Z"},
		{"20060102", "20240301", "2024-03-01T00:00:00Z"},
		{"02012006", "1032024", "2024-03-01T00:00:00Z"},
	} {
		s, notes := series(timetext.Parser{Layout: c.layout}, 0)
		got, isEpoch, err := s.ReadNumber(c.number)
		require.NoError(t, err, c)
		assert.False(t, isEpoch, c)
		assert.Equal(t, c.want, got.Format(time.RFC3339Nano), c)
		assert.Empty(t, notes.Doubts, c)
	}
	for _, c := range [][2]string{
		{"%Y%m%d", "20241301"}, {"%Y%m%d", "123"}, {"%Y%m%d", "20240301.5"}, {"%Y%m%d", "20240301120000"}, {"%Y%m%d", "-20240301"},
		{"%Y%j", "2023366"}, {"%s", "1709251200000"}, {"20060102", "20240230"},
	} {
		s, _ := series(timetext.Parser{Layout: c[0]}, 0)
		_, _, err := s.ReadNumber(c[1])
		assert.ErrorContains(t, err, c[0], c)
	}
}

func TestAnEpochNumberIsInDoubtIfItLooksLikeSomethingElse(t *testing.T) {
	for _, c := range []struct {
		layout, number string
		unit           time.Duration
		advice         string
	}{
		{"", "1709251200000", 0, ""}, {"", "5000", 0, ""}, {"", "20241301", 0, ""}, {"", "20240301", time.Millisecond, ""}, {"%d/%m/%Y", "1709251200000", 0, ""},
		{"", "20240301", 0, "'%Y%m%d'"}, {"%Y-%m-%d", "20240301", 0, "'%Y%m%d'"}, {"", "20240301090507", 0, "'%Y%m%d%H%M%S'"}, {"", "2024030109", 0, "'%Y%m%d%H', and if it is seconds"},
		{"", "1709251200", 0, "time.Second"}, {"", "45365.375", 0, "spreadsheet"}, {"%Y%m%d", "1709251200000", 0, "does not match"},
	} {
		s, notes := series(timetext.Parser{Layout: c.layout}, c.unit)
		if s.InspectsNumber() {
			_, isEpoch, err := s.ReadNumber(c.number)
			require.NoError(t, err)
			require.True(t, isEpoch, c)
		}
		if c.advice == "" {
			assert.Empty(t, notes.Doubts, c)
		} else if assert.Len(t, notes.Doubts, 1, c) {
			assert.Contains(t, notes.Doubts[0].Text, c.advice)
		}
	}
}

func TestEveryLetterOfAPatternIsHonouredOrRefused(t *testing.T) {
	for _, layout := range []string{"%Y%q", "%Y-%W", "%Y%", "%Y %-", "%3f", "yyyyMMdd", "dayfirst"} {
		assert.ErrorContains(t, timetext.Parser{Layout: layout}.Check(), layout)
	}
	for layout, text := range map[string]string{
		"%p %I:%M %F": "PM 5:00 2024-04-03", "%j %Y %H%%": "94 2024 17%", "%-d %b %Y %T%:z": "3 Apr 2024 18:00:00+01:00", "%s %z": "1712163600 +0100",
		time.RFC1123: "Wed, 03 Apr 2024 17:00:00 UTC", timetext.DayFirst: "3/4/2024 17:00",
	} {
		parser := timetext.Parser{Layout: layout}
		require.NoError(t, parser.Check())
		assert.Equal(t, "2024-04-03T17:00:00.000Z", read(t, parser, text), layout)
	}
	_, err := timetext.Parser{Layout: "%q"}.Parse("1")
	assert.ErrorContains(t, err, "%q is not one of")
}

// The instants are those of Java's LocalDateTime.atZone, and of Python's zoneinfo with fold=0.
func TestALocalTimeThatComesTwiceOrNeverIsInDoubt(t *testing.T) {
	for _, c := range []struct{ zone, layout, text, want, advice string }{
		{"Europe/Berlin", "", "2024-10-27 02:30", "2024-10-27T00:30:00Z", "comes twice"},
		{"Europe/Berlin", time.DateTime, "2024-10-27 02:00:00", "2024-10-27T00:00:00Z", "comes twice"},
		{"Europe/Berlin", "%F %H", "2024-03-31 02", "2024-03-31T01:00:00Z", "does not exist"},
		{"Europe/Berlin", "", "2024-10-27 03:00", "2024-10-27T02:00:00Z", ""},
		{"Europe/Berlin", "", "2024-10-27 02:30+01:00", "2024-10-27T01:30:00Z", ""},
		{"Europe/Berlin", "", "2024-10-27 02:30 CET", "2024-10-27T01:30:00Z", ""},
		{"America/New_York", "", "2024-03-10 02:30", "2024-03-10T07:30:00Z", "does not exist"},
		{"America/New_York", "", "2024-11-03 01:30", "2024-11-03T05:30:00Z", "comes twice"},
		{"America/Sao_Paulo", "", "2018-11-04", "2018-11-04T03:00:00Z", ""},
		{"Pacific/Apia", "", "2011-12-30 12:00", "2011-12-30T22:00:00Z", "does not exist"},
	} {
		zone, err := time.LoadLocation(c.zone)
		require.NoError(t, err)
		s, notes := series(timetext.Parser{Zone: zone, Layout: c.layout}, 0)
		got, err := s.Read(c.text)
		require.NoError(t, err)
		assert.Equal(t, c.want, got.UTC().Format(time.RFC3339), c)
		if c.advice == "" {
			assert.Empty(t, notes.Doubts, c)
		} else if assert.Len(t, notes.Doubts, 1, c) {
			assert.Contains(t, notes.Doubts[0].Text, c.advice)
		}
	}
}

func TestAnInstantIsReadBackFromItsLocalTimeUnlessThatIsInDoubt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name := range strings.FieldsSeq("Europe/Berlin America/Santiago Australia/Lord_Howe Asia/Kolkata Africa/Casablanca") {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		s, notes := series(timetext.Parser{Zone: zone}, 0)
		for want := time.Date(2035, 1, 1, 0, 0, 0, 0, zone); want.Year() < 2040; want = want.Add(time.Duration(random.IntN(4000)) * time.Second) {
			notes.Doubts = nil
			got, err := s.Read(want.Format(time.DateTime))
			require.NoError(t, err)
			if !got.Equal(want) {
				require.NotEmpty(t, notes.Doubts, want)
				require.True(t, got.Before(want), want)
				require.Equal(t, want.Format(time.DateTime), got.Format(time.DateTime))
			}
		}
	}
}

func TestASeriesLearnsTheOrderOfDayAndMonth(t *testing.T) {
	s, notes := series(timetext.Parser{}, 0)
	_, err := s.Read("03/04/2024")
	require.ErrorContains(t, err, "order of day and month")
	for _, c := range [][2]string{{"04/13/2024", "2024-04-13"}, {"03/04/2024", "2024-03-04"}, {"14/04/2024", "2024-04-14"}} {
		require.Empty(t, notes.Doubts)
		got, err := s.Read(c[0])
		require.NoError(t, err)
		require.Equal(t, c[1], got.Format(time.DateOnly))
	}
	require.Contains(t, notes.Doubts[0].Text, "an earlier date is month-first")
}

func TestAShortYearFarAheadIsInDoubt(t *testing.T) {
	s, notes := series(timetext.Parser{}, 0)
	for _, text := range []string{"22-JAN-24", "22-JAN-99", "22-JAN-2055", "22-JAN-55"} {
		require.Empty(t, notes.Doubts, text)
		_, err := s.Read(text)
		require.NoError(t, err)
	}
	require.Contains(t, notes.Doubts[0].Text, "in 2055, and not in 1955")
}
