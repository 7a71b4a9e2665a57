package textrows

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/transom/transom/internal/column/columns"
)

var lenientJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// A member is a field of an object.
type member struct {
	name []byte
	// value is the text of a string, and otherwise JSON.
	value    []byte
	isString bool
}

// A jsonScanner reads the top level of an object itself, which is several times faster than a
// general decoder, and leaves escapes and nested values to one. It also accepts the bare NaN and
// Infinity that Python writes.
type jsonScanner struct {
	line    []byte
	at      int
	members []member
	nested  bytes.Buffer
	decoder jsontext.Decoder
}

var bareName = []byte(columns.Value)

// scan reads a line into members. If bare is set, the whole line is the one member.
func (s *jsonScanner) scan(line []byte, bare bool) error {
	s.line = line
	s.at = 0
	s.members = s.members[:0]
	var ok bool
	switch {
	case bare:
		ok = s.value(bareName)
	case s.eat('{'):
		ok = s.object()
	case jsontext.Value(line).IsValid():
		return errors.New("the line is not a JSON object, as the first is")
	}
	s.skipSpace()
	if ok && s.at == len(line) {
		return nil
	}
	return fmt.Errorf("invalid JSON at byte %d of the line, near %.30q", s.at+1, line[max(0, s.at-10):])
}

func (s *jsonScanner) skipSpace() {
	for s.at < len(s.line) && s.line[s.at] <= ' ' && (s.line[s.at] == ' ' || s.line[s.at] == '\t' || s.line[s.at] == '\r') {
		s.at++
	}
}

func (s *jsonScanner) eat(c byte) bool {
	s.skipSpace()
	if s.at < len(s.line) && s.line[s.at] == c {
		s.at++
		return true
	}
	return false
}

func (s *jsonScanner) object() bool {
	if s.eat('}') {
		return true
	}
	for s.eat('"') {
		if name, ok := s.text(); !ok || !s.eat(':') || !s.value(name) {
			return false
		}
		if !s.eat(',') {
			return s.eat('}')
		}
	}
	return false
}

// text reads the rest of a string.
func (s *jsonScanner) text() (text []byte, ok bool) {
	rest := s.line[s.at:]
	for i, c := range rest {
		if c == '"' {
			s.at += i + 1
			return rest[:i], true
		}
		if c == '\\' || c < ' ' {
			break
		}
	}
	s.at--
	quoted, ok := s.general()
	text, _ = jsontext.AppendUnquote(nil, quoted) // Its one error is for half a surrogate pair, which becomes U+FFFD.
	return text, ok
}

func (s *jsonScanner) value(name []byte) (ok bool) {
	m := member{name: name}
	m.isString = s.eat('"')
	switch {
	case m.isString:
		m.value, ok = s.text()
	case s.at < len(s.line) && (s.line[s.at] == '{' || s.line[s.at] == '['):
		m.value, ok = s.general()
	default:
		m.value, ok = s.scalar()
	}
	s.members = append(s.members, m)
	return ok
}

func (s *jsonScanner) general() (value []byte, ok bool) {
	s.nested = *bytes.NewBuffer(s.line[s.at:])
	s.decoder.Reset(&s.nested, lenientJSON...)
	value, err := s.decoder.ReadValue()
	s.at += len(value)
	return s.line[s.at-len(value) : s.at], err == nil
}

var literals = []string{"null", "true", "false", "NaN", "Infinity", "-Infinity"}

func (s *jsonScanner) scalar() (value []byte, ok bool) {
	rest := s.line[s.at:]
	length := numberLength(rest)
	for i := 0; length == 0 && i < len(literals); i++ {
		if len(rest) >= len(literals[i]) && string(rest[:len(literals[i])]) == literals[i] {
			length = len(literals[i])
		}
	}
	s.at += length
	return rest[:length], length > 0
}

// numberLength returns the length of the JSON number at the start of text, or 0.
func numberLength(text []byte) int {
	start := 0
	if len(text) > 0 && text[0] == '-' {
		start = 1
	}
	end := digitsEnd(text, start)
	if end == start || text[start] == '0' && end > start+1 {
		return 0
	}
	if end < len(text) && text[end] == '.' {
		start = end + 1
		end = digitsEnd(text, start)
		if end == start {
			return 0
		}
	}
	if end < len(text) && text[end]|0x20 == 'e' {
		start = end + 1
		if start < len(text) && (text[start] == '+' || text[start] == '-') {
			start++
		}
		end = digitsEnd(text, start)
		if end == start {
			return 0
		}
	}
	return end
}

func digitsEnd(text []byte, at int) int {
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	return at
}

// Elements turns JSON arrays, or values that span lines, into JSON Lines.
func Elements(document io.Reader) io.Reader {
	return &elements{decoder: jsontext.NewDecoder(document, lenientJSON...)}
}

type elements struct {
	decoder *jsontext.Decoder
	line    bytes.Buffer
}

func (e *elements) Read(to []byte) (int, error) {
	for e.line.Len() == 0 {
		err := e.advance()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return 0, fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
		}
		if err != nil {
			return 0, err
		}
	}
	return e.line.Read(to)
}

// advance passes a bracket of the outer array, or makes a line of the next value.
func (e *elements) advance() error {
	kind := e.decoder.PeekKind()
	if kind == ']' || kind == '[' && e.decoder.StackDepth() == 0 {
		_, err := e.decoder.ReadToken()
		return err
	}
	value, err := e.decoder.ReadValue()
	if err != nil {
		return err
	}
	e.line.Write(value)
	for i, c := range e.line.Bytes() {
		if c == '\n' || c == '\r' {
			e.line.Bytes()[i] = ' '
		}
	}
	e.line.WriteByte('\n')
	return nil
}
