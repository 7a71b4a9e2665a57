// Package timetext reads times as people and programs spell them, and writes them in RFC 3339.
package timetext

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/transom/transom/internal/advice/setting"
)

// A Parser reads times. The zero value is ready to use, and it is safe for concurrent use.
type Parser struct {
	// Zone applies to times that carry none. Nil means UTC.
	Zone *time.Location
	// Layout is empty to accept any unambiguous spelling. Otherwise it is DayFirst, MonthFirst,
	// a strptime format such as "%d/%m/%Y %H:%M", or a Go layout.
	Layout string
	// Settings are those that give Zone and Layout. An error advises only the ones that exist.
	Settings setting.Times
}

// These layouts accept any spelling, and say how to read a date such as 03/04/2024.
const (
	DayFirst   = "day-first"
	MonthFirst = "month-first"
)

var (
	errSpelling = errors.New("its spelling is not a known one")
	errOrder    = errors.New("the order of day and month is unclear")
	errZone     = errors.New("could stand for several offsets")
	errRange    = errors.New("there is no such date or time of day")
)

// Parse reads one time. It does not read bare numbers, unless Layout describes them.
func (p Parser) Parse(text string) (time.Time, error) {
	series := Series{Parser: p, digits: digitsOf(p.Layout)}
	return series.Read(text)
}

// Check reports a Layout of which some part would not be honoured.
func (p Parser) Check() error {
	var err error
	switch {
	case p.Layout == "" || p.Layout == DayFirst || p.Layout == MonthFirst:
	case strings.Contains(p.Layout, "%"):
		err = checkDirectives(p.Layout)
	case time.Unix(0, 0).UTC().Format(p.Layout) == p.Layout:
		err = errors.New("it has no year, day or hour in it; " + formats)
	}
	if err != nil {
		return fmt.Errorf("cannot use %s %q: %w", p.formatName(), p.Layout, err)
	}
	return nil
}

func (p Parser) formatName() string { return cmp.Or(p.Settings.Format.String(), "the format") }

func (p *Parser) zone() *time.Location { return cmp.Or(p.Zone, time.UTC) }

// unreadable is worded only if it is shown, since a caller may go on to read the text as a number.
type unreadable struct {
	parser Parser
	text   string
	reason error
}

func (u *unreadable) Error() string {
	p := u.parser
	if p.Layout == "" {
		return fmt.Sprintf("cannot read %.80q as a time: %s", u.text, p.advise(u.reason))
	}
	return fmt.Sprintf("cannot read %.80q as a time with %s %q: %s", u.text, p.formatName(), p.Layout, p.advise(u.reason))
}

func (p Parser) advise(err error) error {
	const pattern = "'%%d/%%m/%%Y %%H:%%M'"
	switch {
	case errors.Is(err, errSpelling):
		return p.Settings.Format.Advise(err, "describe it with %s, such as "+pattern)
	case errors.Is(err, errOrder):
		return p.Settings.Format.Advise(err, "settle it with %s "+DayFirst+", "+MonthFirst+" or a pattern such as "+pattern)
	case errors.Is(err, errZone):
		return p.Settings.Zone.Advise(err, "name the place that uses it with %s, such as America/Los_Angeles for PST")
	}
	return err
}

// Order returns DayFirst or MonthFirst if text is a date that can only be read that way, else "".
func Order(text string) string {
	s := scanner{rest: strings.TrimSpace(text)}
	if !s.anySpelling() {
		return ""
	}
	return s.shownOrder()
}

// LacksOrder reports whether text is a date such as 03/04/2024, which another row could settle.
func LacksOrder(text string) bool {
	s := scanner{rest: strings.TrimSpace(text)}
	return s.anySpelling() && !s.shortYear && errors.Is(s.settleOrder(""), errOrder)
}

// parts is a time as it was spelt.
type parts struct {
	year, month, day            int
	hour, minute, second, nanos int
	// unordered is the separator of a date that ends in its year. Until the order is settled, day
	// holds its first number and month its second.
	unordered    byte
	shortYear    bool
	hasClock     bool
	hasOffset    bool
	offset       int // seconds east of UTC
	abbreviation string
}

// shownOrder is what a date proves of the others in its column. With a short year, 24/03/01 proves nothing.
func (p *parts) shownOrder() string {
	if p.unordered == 0 || p.shortYear {
		return ""
	}
	return p.evidentOrder()
}

func (p *parts) evidentOrder() string {
	switch {
	case p.day > 12 && p.month <= 12:
		return DayFirst
	case p.month > 12 && p.day <= 12:
		return MonthFirst
	}
	return ""
}

func (p *parts) settleOrder(order string) error {
	if p.unordered == 0 {
		return nil
	}
	if order == "" {
		switch {
		case p.unordered == '.' && p.month <= 12: // wherever dots are usual, the day comes first
			order = DayFirst
		case p.shortYear || p.unordered == '.':
			return errOrder
		default:
			order = p.evidentOrder()
		}
	}
	if order == "" && p.day != p.month && p.day <= 12 {
		return errOrder
	}
	if order == MonthFirst {
		p.day, p.month = p.month, p.day
	}
	return nil
}

func (p *parts) valid() bool {
	if p.month < 1 || p.month > 12 || p.day < 1 || p.minute > 59 || p.second > 60 {
		return false
	}
	if p.hour > 24 || p.hour == 24 && p.minute+p.second+p.nanos > 0 {
		return false
	}
	return p.day <= 28 || time.Date(p.year, time.Month(p.month), p.day, 0, 0, 0, 0, time.UTC).Day() == p.day
}

// time gives a time with no zone as if it were in UTC.
func (p *parts) time(zone *time.Location) (time.Time, error) {
	if !p.valid() {
		return time.Time{}, errRange
	}
	t := time.Date(p.year, time.Month(p.month), p.day, p.hour, p.minute, p.second-p.offset, p.nanos, time.UTC)
	if p.hasOffset || p.abbreviation == "" {
		return t, nil
	}
	const layout = "2006-01-02 15:04:05.999999999 "
	t, err := parseGoLayout(layout+"MST", t.Format(layout)+p.abbreviation, zone)
	if err != nil {
		return t, unknownZone(p.abbreviation)
	}
	return t, nil
}

func parseGoLayout(layout, text string, zone *time.Location) (time.Time, error) {
	t, err := time.ParseInLocation(layout, text, zone)
	if err != nil {
		return t, errMismatch
	}
	// Go makes up a zone for an abbreviation that it cannot find, and reads the time as UTC.
	name, _ := t.Zone()
	madeUp := t.Location() != zone && name != "" && !isUTC(name)
	if madeUp && !hasOffset(layout) {
		return time.Time{}, unknownZone(name)
	}
	return t, nil
}

func hasOffset(goLayout string) bool {
	return strings.Contains(goLayout, "-07") || strings.Contains(goLayout, "Z07")
}

func unknownZone(name string) error {
	return fmt.Errorf("the zone %.20q %w", name, errZone)
}
