package timetext

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

var errMismatch = errors.New("it does not match; a format is a pattern such as '%d/%m/%Y %H:%M:%S', " +
	"a Go layout, " + DayFirst + " or " + MonthFirst)

// strptime reads all the text with a format as Python's function of that name takes it.
func (s *scanner) strptime(format string) error {
	s.year, s.month, s.day = 1970, 1, 1
	if err := s.directives(format); err != nil {
		return err
	}
	if s.rest != "" {
		return errMismatch
	}
	return nil
}

func (s *scanner) directives(format string) error {
	for format != "" {
		c := format[0]
		format = format[1:]
		switch {
		case c == ' ':
			s.spaces()
		case c == '%' && strings.TrimLeft(format, "-:") != "":
			format = strings.TrimLeft(format, "-:")
			if err := s.directive(format[0]); err != nil {
				return err
			}
			format = format[1:]
		case !s.skip(c):
			return errMismatch
		}
	}
	return nil
}

func (s *scanner) directive(letter byte) error {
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
		day, _ := s.number(3)
		date := time.Date(s.year, time.January, day, 0, 0, 0, 0, time.UTC)
		s.month, s.day, found = int(date.Month()), date.Day(), date.Year() == s.year
	case 'b', 'B', 'h':
		found = s.monthName()
	case 'a', 'A':
		found = s.weekday()
	case 'H', 'I':
		found = s.field(&s.hour)
	case 'M':
		found = s.field(&s.minute)
	case 'S':
		found = s.field(&s.second)
	case 'f':
		found = s.fractionDigits()
	case 'p':
		found = s.meridiem()
	case 'z', 'Z':
		found = s.zone()
	case '%':
		found = s.skip('%')
	case 'F':
		return s.directives("%Y-%m-%d")
	case 'T':
		return s.directives("%H:%M:%S")
	default:
		return fmt.Errorf("%%%c is not one of %%Y %%y %%m %%d %%j %%b %%a %%H %%I %%M %%S %%f %%p %%z %%Z %%F %%T", letter)
	}
	if !found {
		return errMismatch
	}
	return nil
}
