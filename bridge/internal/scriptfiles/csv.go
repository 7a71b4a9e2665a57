package scriptfiles

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/transom/transom/internal/text/textrows"
)

var errNotUTF8 = errors.New("these bytes are not UTF-8; save the file as that, since a CsvSchema has no charset")

// A csvSchema cuts text into records, and gives each as a JSON array. Its cells are checked here, and not in a worker, so
// that a bad one is a bad row of its file.
type csvSchema struct {
	csvDialect
	Columns []csvColumn `json:"columns"`
	// Null is nil if no text stands for that.
	Null         *string `json:"null"`
	HasHeader    bool    `json:"header"`
	StrictHeader bool    `json:"strict_header"`
	SkipsFirst   bool    `json:"skip_first"`
}

func (c *csvSchema) Header(head []byte) (int, error) {
	if isBinary(head) {
		return 0, fmt.Errorf("line 1: %w", errNotUTF8)
	}
	s := fieldScanner{csvDialect: c.csvDialect, rest: head}
	if c.HasHeader && s.seekRecord() {
		line := 1 + textrows.Breaks(head[:len(head)-len(s.rest)])
		if err := c.scanHeader(&s); err != nil {
			return 0, fmt.Errorf("line %d: %w", line, err)
		}
	}
	if c.SkipsFirst && s.seekRecord() {
		_, s.rest = cutLine(s.rest)
	}
	return len(head) - len(s.rest), nil
}

func (c *csvSchema) scanHeader(s *fieldScanner) error {
	if err := s.scanRecord(); err != nil || !c.StrictHeader {
		return err
	}
	var found, wanted []string
	for i := range s.ends {
		found = append(found, string(s.field(i)))
	}
	for _, column := range c.Columns {
		wanted = append(wanted, column.Name)
	}
	if !slices.Equal(found, wanted) {
		return fmt.Errorf("the header has %q and the schema has %q; make them the same, or leave out set_strict_headers", found, wanted)
	}
	return nil
}

func (c *csvSchema) Whole(lines []byte) (end int) {
	if !bytes.ContainsRune(lines, c.Quote) && !bytes.ContainsRune(lines, c.Escape) {
		return len(lines)
	}
	s := fieldScanner{csvDialect: c.csvDialect, rest: lines}
	for s.seekRecord() {
		_ = s.scanRecord() // Cut reports it.
		if !s.hasBreak {
			return end
		}
		end = len(lines) - len(s.rest)
	}
	return len(lines)
}

func (c *csvSchema) Cut(rows []byte, isUTF8 bool, emit textrows.Emit) error {
	s := fieldScanner{csvDialect: c.csvDialect, rest: rows}
	var value []byte
	var breaks int64
	for counted := 0; s.seekRecord(); {
		start := len(rows) - len(s.rest)
		breaks += textrows.Breaks(rows[counted:start])
		counted = start
		fault := s.scanRecord()
		text := rows[start : len(rows)-len(s.rest)]
		switch {
		case fault != nil:
		case len(s.ends) < len(c.Columns) && len(trimControls(text)) == 0:
			continue
		case !isUTF8 && !utf8.Valid(text):
			fault = errNotUTF8
		default:
			value, fault = c.appendRecord(value[:0], &s)
		}
		if err := emit(breaks, text, value, fault); err != nil {
			return err
		}
	}
	return nil
}

func (c *csvSchema) appendRecord(to []byte, s *fieldScanner) (_ []byte, err error) {
	width := len(c.Columns)
	endsInSeparator := len(s.ends) == width+1 && len(trimControls(s.field(width))) == 0
	if len(s.ends) != width && !endsInSeparator {
		return to, fmt.Errorf("the row has %d fields and the schema has %d; check that %q is the separator, and that a value which holds it has quotes", len(s.ends), width, c.Separator)
	}
	to = append(to, '[')
	for i, column := range c.Columns {
		if i > 0 {
			to = append(to, ',')
		}
		to, err = column.appendField(to, s.field(i), c.Null)
		if err != nil {
			return to, fmt.Errorf("column %q: %w", column.Name, err)
		}
	}
	return append(to, ']'), nil
}
