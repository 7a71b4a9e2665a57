package window

import (
	"errors"
	"time"
)

// Days returns the calendar days of a time zone. A day runs from the first instant of its local
// date to the first instant of the next, so it may last 23 or 25 hours.
func Days(zone *time.Location) Assigner {
	return calendar{name: "day", zone: zone, days: 1, first: func(date time.Time) time.Time { return date }}
}

// Weeks returns the calendar weeks of a time zone, which start on Monday.
func Weeks(zone *time.Location) Assigner {
	return calendar{name: "week", zone: zone, days: 7, first: func(date time.Time) time.Time {
		return date.AddDate(0, 0, -int(date.Weekday()+6)%7)
	}}
}

// Months returns the calendar months of a time zone.
func Months(zone *time.Location) Assigner {
	return calendar{name: "month", zone: zone, months: 1, first: func(date time.Time) time.Time {
		return date.AddDate(0, 0, 1-date.Day())
	}}
}

// calendar writes a local date as that date's midnight in UTC.
type calendar struct {
	name         string
	zone         *time.Location
	months, days int
	first        func(date time.Time) time.Time // the first date of the period that holds date
}

func (calendar) Kind() Kind       { return KindTime }
func (calendar) Disjoint() bool   { return true }
func (c calendar) String() string { return c.name + ":" + c.zone.String() }

func (c calendar) Validate() error {
	if c.zone == nil {
		return errors.New("a calendar window needs a time zone")
	}
	return nil
}

func (c calendar) Assign(windows []Window, t int64) []Window {
	year, month, day := time.UnixMilli(t).In(c.zone).Date()
	date := c.first(time.Date(year, month, day, 0, 0, 0, 0, time.UTC))
	// Where clocks go back across midnight, t can show a date whose period is already over.
	for {
		next := date.AddDate(0, c.months, c.days)
		if end := c.firstInstant(next); t < end {
			return append(windows, Window{c.firstInstant(date), end})
		}
		date = next
	}
}

// firstInstant returns when local clocks first show date or later. time.Date does not say which
// instant it picks when midnight is skipped or repeated, so this walks the zone's offsets.
func (c calendar) firstInstant(date time.Time) int64 {
	at := date.Add(-24 * time.Hour).In(c.zone)
	for {
		_, offset := at.Zone()
		midnight := date.Add(-time.Duration(offset) * time.Second)
		if !midnight.After(at) {
			return at.UnixMilli()
		}
		// Past the zone's table, ZoneBounds can give an end that is not after at.
		_, end := at.ZoneBounds()
		if !end.After(at) || midnight.Before(end) {
			return midnight.UnixMilli()
		}
		at = end
	}
}
