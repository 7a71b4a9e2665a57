package scriptfiles

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

var (
	errOpenQuote  = errors.New("a quote is never closed; close it, or write a quote inside a value as two")
	errAfterQuote = errors.New("text follows a closing quote; write a quote inside a value as two")
)

// A csvDialect has the characters that give CSV its structure. Quote and Escape are negative if there is none.
type csvDialect struct {
	Separator rune `json:"separator"`
	Quote     rune `json:"quote"`
	Escape    rune `json:"escape"`
	Comments  bool `json:"comments"`
}

// A fieldScanner cuts records into fields, by the rules of Jackson, with which Flink reads them.
type fieldScanner struct {
	csvDialect
	rest []byte
	// text has the last record's fields end to end, and ends says where each stops.
	text []byte
	ends []int
	// hasBreak is set if that record ended with a line break, and not with the text.
	hasBreak bool
}

func (s *fieldScanner) field(i int) []byte {
	if i == 0 {
		return s.text[:s.ends[0]]
	}
	return s.text[s.ends[i-1]:s.ends[i]]
}

// seekRecord reports whether there is one. Where comments are allowed, it passes them, blank lines and leading spaces.
func (s *fieldScanner) seekRecord() bool {
	for s.Comments {
		s.rest = s.rest[len(s.rest)-len(bytes.TrimLeft(s.rest, " \r\n")):]
		if len(s.rest) == 0 || s.rest[0] != '#' {
			break
		}
		_, s.rest = cutLine(s.rest)
	}
	return len(s.rest) > 0
}

// scanRecord reads to the record's end even if it has a fault.
func (s *fieldScanner) scanRecord() (fault error) {
	s.text = s.text[:0]
	s.ends = s.ends[:0]
	for more := true; more; {
		isQuoted := s.skip(s.Quote)
		if isQuoted && !s.scanQuoted() {
			fault = errOpenQuote
		}
		closed := len(s.text)
		more = s.scanPlain()
		if isQuoted {
			if len(trimControls(s.text[closed:])) > 0 {
				fault = errAfterQuote
			}
			s.text = s.text[:closed]
		}
		s.ends = append(s.ends, len(s.text))
	}
	return fault
}

// scanQuoted reports whether it has found the closing quote.
func (s *fieldScanner) scanQuoted() bool {
	for len(s.rest) > 0 {
		if s.skip(s.Quote) {
			if !s.skip(s.Quote) {
				return true
			}
			s.text = utf8.AppendRune(s.text, s.Quote)
		} else {
			s.takeCharacter()
		}
	}
	return false
}

// scanPlain reports whether another field follows.
func (s *fieldScanner) scanPlain() bool {
	s.hasBreak = false
	for len(s.rest) > 0 {
		switch {
		case s.rest[0] == '\n' || s.rest[0] == '\r':
			s.rest = afterBreak(s.rest)
			s.hasBreak = true
			return false
		case s.skip(s.Separator):
			return true
		}
		s.takeCharacter()
	}
	return false
}

var escaped = map[byte]byte{'0': 0, 'n': '\n', 'r': '\r', 't': '\t'}

// takeCharacter moves one byte to the field, which may be escaped. No later byte of a character can be taken for another.
func (s *fieldScanner) takeCharacter() {
	isEscaped := s.skip(s.Escape)
	if len(s.rest) == 0 {
		return
	}
	c := s.rest[0]
	if isEscaped {
		if meant, isNamed := escaped[c]; isNamed {
			c = meant
		}
	}
	s.text = append(s.text, c)
	s.rest = s.rest[1:]
}

// skip passes a character if it comes next.
func (s *fieldScanner) skip(wanted rune) bool {
	if len(s.rest) == 0 {
		return false
	}
	next, size := rune(s.rest[0]), 1
	if next >= utf8.RuneSelf {
		next, size = utf8.DecodeRune(s.rest)
	}
	if next == wanted {
		s.rest = s.rest[size:]
	}
	return next == wanted
}

// trimControls is Java's String.trim.
func trimControls(text []byte) []byte {
	return bytes.TrimFunc(text, func(c rune) bool { return c <= ' ' })
}
