package timetext

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	formats = "a format is a pattern such as '%d/%m/%Y %H:%M:%S', a Go layout, " + DayFirst + " or " + MonthFirst
	letters = "YymdejbBhaAHIMSfpzZFTs%"
)

var errMismatch = errors.New("it does not match; " + formats)

// cutDirective takes what follows a percent sign. The letter is 0 if there is none. The flags - and : change
// nothing, since padding and the colon of an offset are optional anyway.
func cutDirective(format string) (letter byte, rest string) {
	format = strings.TrimLeft(format, "-:")
	if format == "" {
		return 0, ""
	}
	return format[0], format[1:]
}

func checkDirectives(format string) error {
	for {
		_, directive, found := strings.Cut(format, "%")
		if !found {
			return nil
		}
		var letter byte
		letter, format = cutDirective(directive)
		if strings.IndexByte(letters, letter) < 0 {
			return unknownDirective(strings.TrimSuffix(directive, format))
		}
	}
}

func unknownDirective(directive string) error {
	return fmt.Errorf("%%%s is not one of %%%s", directive, strings.Join(strings.Split(letters, ""), " %"))
}

// A patternScanner keeps the fields that depend on others, which may come later.
type patternScanner struct {
	*scanner
	dayOfYear int
	isEpoch   bool
	// halfDay is 0 for AM, 12 for PM, and -1 if the text has neither.
	halfDay int
}

// strptime reads all the text with a format as Python's function of that name takes it.
func (s *scanner) strptime(format string) error {
	s.year = 1970
	s.month = 1
	s.day = 1
	pattern := patternScanner{scanner: s, halfDay: -1}
	if err := pattern.directives(format); err != nil {
		return err
	}
	if pattern.isEpoch { // A zone beside it does not move it.
		s.offset = 0
	}
	if s.rest != "" || pattern.halfDay >= 0 && s.hour > 12 {
		return errMismatch
	}
	if pattern.halfDay >= 0 {
		s.hour = s.hour%12 + pattern.halfDay
	}
	if pattern.dayOfYear > 0 {
		date := time.Date(s.year, time.January, pattern.dayOfYear, 0, 0, 0, 0, time.UTC)
		if date.Year() != s.year {
			return errRange
		}
		s.month = int(date.Month())
		s.day = date.Day()
	}
	return nil
}

func (s *patternScanner) directives(format string) error {
	for format != "" {
		c := format[0]
		format = format[1:]
		switch {
		case c == ' ':
			s.spaces()
		case c == '%':
			var letter byte
			letter, format = cutDirective(format)
			if err := s.directive(letter); err != nil {
				return err
			}
			if letter == 's' { // It has taken the fraction.
				format = strings.TrimPrefix(format, ".%f")
			}
		case !s.skip(c):
			return errMismatch
		}
	}
	return nil
}

func (s *patternScanner) directive(letter byte) error {
	var found bool
	switch letter {
	case 'Y':
		found = s.anyYear() && !s.shortYear
	case 'y':
		found = s.field(&s.year)
		s.year = fullYear(s.year)
	case 'm':
		found = s.field(&s.month)
	case 'd', 'e':
		found = s.field(&s.day)
	case 'j':
		s.dayOfYear, _ = s.number(3)
		found = s.dayOfYear > 0
	case 'b', 'B', 'h':
		found = s.monthName()
	case 'a', 'A':
		found = s.weekday()
	case 'H', 'I':
		s.hasClock = true
		found = s.field(&s.hour)
	case 'M':
		found = s.field(&s.minute)
	case 'S':
		found = s.field(&s.second)
	case 'f':
		found = s.fractionDigits()
	case 'p':
		midnight := scanner{rest: s.rest}
		found = midnight.meridiem()
		s.rest = midnight.rest
		s.halfDay = midnight.hour
	case 's':
		s.isEpoch = true
		found = s.epochSeconds()
	case 'z', 'Z':
		found = s.zone()
	case '%':
		found = s.skip('%')
	case 'F':
		return s.directives("%Y-%m-%d")
	case 'T':
		return s.directives("%H:%M:%S")
	default:
		return unknownDirective(string(letter))
	}
	if !found {
		return errMismatch
	}
	return nil
}

// epochSeconds reads up to the year 5138, and any fraction.
func (s *scanner) epochSeconds() bool {
	negative := s.skip('-')
	seconds, digits := s.number(11)
	s.fraction()
	since := time.Unix(int64(seconds), int64(s.nanos))
	if negative {
		since = time.Unix(-int64(seconds), -int64(s.nanos))
	}
	t := since.UTC()
	s.year = t.Year()
	s.month = int(t.Month())
	s.day = t.Day()
	s.hour, s.minute, s.second = t.Clock()
	s.nanos = t.Nanosecond()
	s.hasOffset = true
	return digits > 0
}
