package window_test

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/window"
)

func zone(t *testing.T, name string) *time.Location {
	loaded, err := time.LoadLocation(name)
	require.NoError(t, err)
	return loaded
}

func TestCalendarPeriods(t *testing.T) {
	for _, c := range []struct {
		period          func(*time.Location) window.Assigner
		zone, at, start string
		hours           float64
	}{
		{window.Days, "America/New_York", "2024-03-10T12:00:00-04:00", "2024-03-10T00:00:00-05:00", 23},
		{window.Days, "America/New_York", "2024-11-03T01:30:00-05:00", "2024-11-03T00:00:00-04:00", 25},
		{window.Days, "Asia/Kolkata", "2024-01-01T23:59:00+05:30", "2024-01-01T00:00:00+05:30", 24},
		{window.Days, "Asia/Kolkata", "2024-01-02T00:01:00+05:30", "2024-01-02T00:00:00+05:30", 24},
		{window.Days, "America/Sao_Paulo", "2017-10-15T12:00:00-02:00", "2017-10-15T01:00:00-02:00", 23}, // It had no midnight.
		{window.Days, "America/Havana", "2023-11-05T00:30:00-05:00", "2023-11-05T00:00:00-04:00", 25},    // It had two.
		{window.Weeks, "Europe/Paris", "2024-03-31T23:59:59+02:00", "2024-03-25T00:00:00+01:00", 167},
		{window.Months, "UTC", "1968-02-29T00:00:00Z", "1968-02-01T00:00:00Z", 29 * 24},
	} {
		at, _ := time.Parse(time.RFC3339, c.at)
		w := c.period(zone(t, c.zone)).Assign(nil, at.UnixMilli())[0]
		require.Equal(t, c.start, w.StartTime().In(zone(t, c.zone)).Format(time.RFC3339))
		require.InDelta(t, c.hours, w.EndTime().Sub(w.StartTime()).Hours(), 0, c.at)
	}
}

func TestCalendarPeriodsTileTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"Pacific/Apia", "America/St_Johns", "America/Havana", "Australia/Lord_Howe", "Asia/Beirut"} {
		for _, assigner := range []window.Assigner{window.Days(zone(t, name)), window.Weeks(zone(t, name)), window.Months(zone(t, name))} {
			w := assigner.Assign(nil, time.Date(2005, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli())[0]
			for w.EndTime().Year() < 2013 {
				for _, inside := range []int64{w.Start, w.Last(), w.Start + random.Int64N(w.End-w.Start)} {
					require.Equal(t, []window.Window{w}, assigner.Assign(nil, inside), name)
				}
				next := assigner.Assign(nil, w.End)[0]
				require.Equal(t, w.End, next.Start, name)
				w = next
			}
		}
	}
}

func TestBadSizesAreRefused(t *testing.T) {
	for _, assigner := range []window.Assigner{
		window.Tumbling(0), window.Tumbling(time.Microsecond), window.Sliding(time.Second, 0), window.Session(-time.Second),
		window.Cumulate(time.Minute, 7*time.Second), window.Count(0), window.SlidingCount(2, 0), window.Days(nil),
	} {
		require.Error(t, assigner.Validate(), "%v", assigner)
	}
}
