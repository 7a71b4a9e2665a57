// Package wallclock converts between instants and what a zone's clocks show, which it writes as that time in UTC.
package wallclock

import "time"

// widestOffset is more than any zone has been from UTC.
const widestOffset = 24 * time.Hour

// At returns what the clocks show at an instant.
func At(instant time.Time, zone *time.Location) time.Time {
	return instant.Add(offsetAt(instant.In(zone))).UTC()
}

func offsetAt(local time.Time) time.Duration {
	_, seconds := local.Zone()
	return time.Duration(seconds) * time.Second
}

// First returns when the clocks first show wall or later.
func First(wall time.Time, zone *time.Location) time.Time {
	first, _ := reaching(wall, zone)
	return first
}

// Last returns the instant from which the clocks never again show less than wall. It differs from
// First only for a time that they show twice.
func Last(wall time.Time, zone *time.Location) time.Time {
	_, last := reaching(wall, zone)
	return last
}

func reaching(wall time.Time, zone *time.Location) (first, last time.Time) {
	before := offsetAt(wall.Add(-widestOffset).In(zone))
	after := offsetAt(wall.Add(widestOffset).In(zone))
	early := wall.Add(-before)
	late := wall.Add(-after)
	if before == after {
		return early, early
	}
	_, change := wall.Add(-widestOffset).In(zone).ZoneBounds()
	first = early
	last = early
	if !early.Before(change) {
		first = latest(late, change)
		last = first
	}
	if late.After(change) {
		last = late
	}
	return first.UTC(), last.UTC()
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
