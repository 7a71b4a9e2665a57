package timetext

import (
	"errors"
	"strings"
	"time"

	"github.com/transom/transom/internal/text/doubt"
)

// A Series reads the times of one column in turn, and notes the guesses that it makes.
type Series struct {
	Parser
	Memory
	notes *doubt.Notes
	// unit is that of numbers, or 0 if the user gave none.
	unit   time.Duration
	digits digitLayout
	// steady is a stretch of local times, in seconds, that are shown once and have one offset.
	steady struct{ from, until, offset int64 }
}

// Memory is what a column's earlier rows have shown.
type Memory struct {
	// Order is DayFirst or MonthFirst, once a date has shown it.
	Order     string
	SawNumber bool
	// SawDots is set once a date such as 03.04.2024 has been read as day-first, for its dots alone.
	SawDots bool
}

// NewSeries takes the unit of numbers, or 0 for milliseconds unless they look otherwise.
func NewSeries(p Parser, unit time.Duration, notes *doubt.Notes) *Series {
	return &Series{Parser: p, notes: notes, unit: unit, digits: digitsOf(p.Layout)}
}

// Read is Parser.Parse.
func (s *Series) Read(text string) (time.Time, error) {
	t, err := s.read(strings.TrimSpace(text))
	if err != nil {
		return t, &unreadable{s.Parser, text, err}
	}
	return t, nil
}

func (s *Series) read(text string) (time.Time, error) {
	scan := scanner{rest: text}
	switch {
	case s.Layout == "" || s.Layout == DayFirst || s.Layout == MonthFirst:
		if !scan.anySpelling() {
			return time.Time{}, errSpelling
		}
		if err := s.settleOrder(&scan.parts, text); err != nil {
			return time.Time{}, err
		}
		if scan.shortYear && 2050 <= scan.year {
			s.notes.Raise(doubt.Century, "%q is read as a time in %d, and not in %d; write the year in full, or accept that by giving its pattern with %s",
				text, scan.year, scan.year-100, s.Settings.Format)
		}
	case strings.Contains(s.Layout, "%"):
		scan.rest = s.digits.restoreZeros(text)
		if err := scan.strptime(s.Layout); err != nil {
			return time.Time{}, err
		}
	default:
		return s.readGoLayout(s.digits.restoreZeros(text))
	}
	t, err := scan.time(s.zone())
	if err != nil || scan.hasOffset || scan.abbreviation != "" {
		return t, err
	}
	return s.Local(t, scan.hasClock), nil
}

func (s *Series) readGoLayout(text string) (time.Time, error) {
	if strings.Contains(s.Layout, "MST") || hasOffset(s.Layout) {
		return parseGoLayout(s.Layout, text, s.zone())
	}
	wall, err := parseGoLayout(s.Layout, text, time.UTC)
	if err != nil {
		return wall, err
	}
	hasClock := strings.Contains(s.Layout, "15") || strings.Contains(s.Layout, "3")
	return s.Local(wall, hasClock), nil
}

// settleOrder reads 03/04/2024 in the order that an earlier date has shown.
func (s *Series) settleOrder(p *parts, text string) error {
	if p.unordered == 0 || s.Layout != "" {
		return p.settleOrder(s.Layout)
	}
	shown := p.shownOrder()
	byDots := p.unordered == '.' && p.evidentOrder() == "" && p.day != p.month
	err := p.settleOrder("")
	s.SawDots = s.SawDots || byDots && err == nil
	switch {
	case errors.Is(err, errOrder) && s.Order != "":
		return p.settleOrder(s.Order)
	case err != nil || shown == "":
	case s.Order == "":
		s.Order = shown
	case shown != s.Order:
		s.notes.Raise(doubt.Order, "%q is %s, and an earlier date is %s; correct one, and give the order with %s", text, shown, s.Order, s.Settings.Format)
	}
	if s.SawDots && s.Order == MonthFirst && !s.notes.Has(doubt.Order) {
		s.notes.Raise(doubt.Order, "by %q, one date has been %s and one with dots was read as %s; give the order with %s", text, MonthFirst, DayFirst, s.Settings.Format)
	}
	return err
}

// Local returns the instant at which the zone's clocks show what wall shows in UTC. A bare date, which has
// no clock, starts with its first instant and is never in doubt.
func (s *Series) Local(wall time.Time, hasClock bool) time.Time {
	zone := s.zone()
	seconds := wall.Unix()
	switch {
	case zone == time.UTC:
		return wall
	case s.steady.from <= seconds && seconds < s.steady.until:
		return time.Unix(seconds-s.steady.offset, int64(wall.Nanosecond())).In(zone)
	}
	t, shown := Local(wall, zone)
	if shown != 1 && hasClock && !s.notes.Has(doubt.Clock) {
		how := "comes twice"
		if shown == 0 {
			how = "does not exist"
		}
		s.notes.Raise(doubt.Clock, "the local time %s %s in %s, where the clocks change, and is read as %s; write such times with their offsets, or write all in UTC and drop %s",
			wall.Format(time.DateTime), how, zone, t.Format(time.RFC3339), s.Settings.Zone)
	}
	s.noteSteady(t)
	return t
}

// noteSteady spares the times around t the search for a change of the clocks.
func (s *Series) noteSteady(t time.Time) {
	const forever = 1 << 62
	start, end := t.ZoneBounds()
	_, offset := t.Zone()
	s.steady.from = -forever
	s.steady.until = forever
	s.steady.offset = int64(offset)
	if !start.IsZero() {
		s.steady.from = start.Unix() + longestJump
	}
	if !end.IsZero() {
		s.steady.until = end.Unix() - longestJump
	}
}
