package timetext

import (
	"strings"
	"time"
	"unicode"
)

// A scanner consumes the pieces of a time. Its methods report whether they found theirs.
type scanner struct {
	parts
	rest string
}

// anySpelling reads a date, then perhaps a time of day and a zone, and nothing else.
func (s *scanner) anySpelling() bool {
	if n := len(s.rest); n > 2 && s.rest[0] == '[' && s.rest[n-1] == ']' {
		s.rest = s.rest[1 : n-1]
	}
	if s.weekday() {
		s.skipAny(",. ")
	}
	if s.monthName() {
		if s.unixDate() {
			return true
		}
		if !s.dayAndYear() {
			return false
		}
	} else if !s.dateFromNumber() {
		return false
	}
	if s.rest == "" {
		return true
	}
	if !s.skip('T') {
		s.skipAny("t:,_")
		s.spaces()
		s.rest = strings.TrimPrefix(s.rest, "at ")
	}
	if !s.clock() {
		return false
	}
	s.zone()
	return s.rest == ""
}

// dateFromNumber reads 2024-01-02, 20240102T, 02/01/2024 and 2 Jan 2024, with any separator.
func (s *scanner) dateFromNumber() bool {
	first, digits := s.number(8)
	if digits == 8 {
		s.year = first / 10000
		s.month = first / 100 % 100
		s.day = first % 100
		return len(s.rest) > 1 && (s.rest[0] == 'T' || s.rest[0] == ' ')
	}
	if digits == 0 || digits == 3 || digits > 4 {
		return false
	}
	s.ordinal()
	if s.rest == "" || !strings.Contains("-/. ", s.rest[:1]) {
		return false
	}
	separator := s.rest[0]
	s.rest = s.rest[1:]
	s.skip(' ')
	if digits == 4 {
		s.year = first
		return (s.field(&s.month) || s.monthName()) && s.skip(separator) && s.field(&s.day)
	}
	s.day = first
	if s.monthName() {
		s.skipAny("-/., ")
		return s.anyYear()
	}
	s.unordered = separator
	if !s.field(&s.month) || !s.skip(separator) {
		return false
	}
	s.skip(' ')
	return s.anyYear()
}

// dayAndYear reads what follows the month in Jan 2, 2024.
func (s *scanner) dayAndYear() bool {
	s.skipAny("-/. ")
	if !s.field(&s.day) {
		return false
	}
	s.ordinal()
	s.skipAny("-/, ")
	// In a syslog time, which has no year, these digits are the hour.
	return s.anyYear() && (!s.shortYear || !strings.HasPrefix(s.rest, ":"))
}

// unixDate reads all that follows the month in Jan 2 15:04:05 UTC 2024, or else nothing.
func (s *scanner) unixDate() bool {
	try := *s
	try.spaces()
	if !try.field(&try.day) || !try.skip(' ') || !try.clock() {
		return false
	}
	try.zone()
	try.spaces()
	if !try.anyYear() || try.shortYear || try.rest != "" {
		return false
	}
	*s = try
	return true
}

// clock reads 15:04, 15:04:05.123, 15.04.05, 150405, 3:04 PM and 3pm.
func (s *scanner) clock() bool {
	s.hasClock = true
	value, digits := s.number(6)
	switch {
	case digits == 6:
		s.hour = value / 10000
		s.minute = value / 100 % 100
		s.second = value % 100
		s.fraction()
		return true
	case digits == 4:
		s.hour = value / 100
		s.minute = value % 100
		return true
	case digits == 0 || digits > 2:
		return false
	}
	s.hour = value
	if s.rest == "" || s.rest[0] != ':' && s.rest[0] != '.' {
		return s.meridiem()
	}
	separator := s.rest[0]
	s.rest = s.rest[1:]
	s.minute, digits = s.number(2)
	if digits != 2 {
		return false
	}
	if s.skip(separator) {
		s.second, digits = s.number(2)
		if digits != 2 {
			return false
		}
		s.fraction()
	}
	if len(s.rest) > 1 {
		s.meridiem()
	}
	return true
}

func (s *scanner) fraction() {
	if len(s.rest) > 1 && (s.rest[0] == '.' || s.rest[0] == ',') && isDigit(s.rest[1]) {
		s.rest = s.rest[1:]
		s.fractionDigits()
	}
}

// fractionDigits drops the digits that are finer than a nanosecond.
func (s *scanner) fractionDigits() bool {
	nanos, digits := s.number(9)
	for range 9 - digits {
		nanos *= 10
	}
	s.nanos = nanos
	for s.rest != "" && isDigit(s.rest[0]) {
		s.rest = s.rest[1:]
	}
	return digits > 0
}

func (s *scanner) meridiem() bool {
	rest := strings.TrimLeftFunc(s.rest, unicode.IsSpace)
	if rest == "" || s.hour > 12 || rest[0]|0x20 != 'a' && rest[0]|0x20 != 'p' {
		return false
	}
	for _, ending := range [...]string{"m", ".m."} {
		end := 1 + len(ending)
		if len(rest) < end || !strings.EqualFold(rest[1:end], ending) || len(rest) > end && isLetter(rest[end]) {
			continue
		}
		s.hour %= 12
		if rest[0]|0x20 == 'p' {
			s.hour += 12
		}
		s.rest = rest[end:]
		return true
	}
	return false
}

// zone reads Z, UTC, +01, GMT+0100 or an abbreviation, and any name that glosses an offset.
func (s *scanner) zone() bool {
	if s.rest == "Z" {
		s.rest = ""
		s.hasOffset = true
		return true
	}
	s.spaces()
	name := s.word()
	if name != "" && !isUTC(name) {
		s.abbreviation = name
		return true
	}
	s.hasOffset = name != ""
	if s.numericOffset() {
		s.hasOffset = true
		s.spaces()
		s.word()
	}
	if n := len(s.rest); s.hasOffset && n > 0 && (s.rest[n-1] == ')' || s.rest[n-1] == ']') {
		s.spaces()
		if s.skip('(') || s.skip('[') {
			s.rest = ""
		}
	}
	return s.hasOffset
}

func (s *scanner) numericOffset() bool {
	start := s.rest
	if !s.skip('+') && !s.skip('-') {
		return false
	}
	hours, digits := s.number(4)
	minutes := 0
	ok := digits > 0
	if digits > 2 {
		hours, minutes = hours/100, hours%100
	} else if s.skip(':') {
		minutes, digits = s.number(2)
		ok = ok && digits == 2
	}
	if !ok || hours > 23 || minutes > 59 {
		s.rest = start
		return false
	}
	s.offset = hours*3600 + minutes*60
	if start[0] == '-' {
		s.offset = -s.offset
	}
	return true
}

func (s *scanner) anyYear() bool {
	year, digits := s.number(4)
	s.year = year
	s.shortYear = digits == 2
	if s.shortYear {
		s.year = fullYear(year)
	}
	return digits == 2 || digits == 4
}

// fullYear follows POSIX, in which 69 is 1969 and 68 is 2068.
func fullYear(short int) int {
	if short >= 69 {
		return 1900 + short
	}
	return 2000 + short
}

func (s *scanner) monthName() bool {
	for month := time.January; month <= time.December && s.atLetter(); month++ {
		if s.name(month.String()) {
			s.month = int(month)
			return true
		}
	}
	return false
}

func (s *scanner) weekday() bool {
	for day := time.Sunday; day <= time.Saturday && s.atLetter(); day++ {
		if s.name(day.String()) {
			return true
		}
	}
	return false
}

// name reads a word that is three or more of the first letters of full.
func (s *scanner) name(full string) bool {
	start := s.rest
	word := s.word()
	if len(word) >= 3 && len(word) <= len(full) && strings.EqualFold(word, full[:len(word)]) {
		return true
	}
	s.rest = start
	return false
}

func (s *scanner) ordinal() {
	if s.atLetter() && len(s.rest) >= 2 {
		switch s.rest[:2] {
		case "st", "nd", "rd", "th":
			s.rest = s.rest[2:]
		}
	}
}

// field reads one or two digits.
func (s *scanner) field(into *int) bool {
	value, digits := s.number(2)
	*into = value
	return digits > 0
}

func (s *scanner) number(most int) (value, digits int) {
	rest := s.rest
	for digits < most && digits < len(rest) && isDigit(rest[digits]) {
		value = value*10 + int(rest[digits]-'0')
		digits++
	}
	s.rest = rest[digits:]
	return value, digits
}

func (s *scanner) word() string {
	start := s.rest
	for s.atLetter() {
		s.rest = s.rest[1:]
	}
	return start[:len(start)-len(s.rest)]
}

func (s *scanner) skip(c byte) bool {
	if s.rest == "" || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) skipAny(set string) { s.rest = strings.TrimLeft(s.rest, set) }
func (s *scanner) spaces()            { s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace) }
func (s *scanner) atLetter() bool     { return s.rest != "" && isLetter(s.rest[0]) }

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func isUTC(name string) bool {
	return strings.EqualFold(name, "UTC") || strings.EqualFold(name, "GMT") || strings.EqualFold(name, "Z") || name == "UT"
}
