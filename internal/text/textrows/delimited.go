package textrows

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

// Delimited is CSV and its relatives. A quote is special only at the start of a field.
type Delimited struct {
	// Given is the delimiter, or 0 to find it. Usual then wins a tie.
	Given, Usual byte
	delimiter    byte
	width        int
}

var (
	errOpenQuote  = errors.New("a quote is never closed; close it, or write a quote inside a value as two")
	errAfterQuote = errors.New("text follows a closing quote; write a quote inside a value as two")
)

// A splitter cuts rows into fields.
type splitter struct {
	data      []byte
	delimiter byte
	fields    [][]byte
	// breaks counts the line breaks of the last row, its final one included.
	breaks int64
}

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// fieldEnd returns the position of the next delimiter or line break, eight bytes at a time.
func (s *splitter) fieldEnd(at int) int {
	data := s.data
	delimiters := ones * uint64(s.delimiter)
	for ; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		a := word ^ delimiters
		b := word ^ (ones * '\n')
		c := word ^ (ones * '\r')
		if found := ((a-ones)&^a | (b-ones)&^b | (c-ones)&^c) & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(data) && data[at] != s.delimiter && data[at] != '\n' && data[at] != '\r' {
		at++
	}
	return at
}

// split reads the row that starts at a position, and returns where the next starts.
func (s *splitter) split(at int) (next int, err error) {
	data := s.data
	s.fields = s.fields[:0]
	s.breaks = 1
	for {
		end := s.fieldEnd(at)
		field := data[at:end]
		if len(field) > 0 && (field[0] <= '"' || field[len(field)-1] <= ' ' || field[0] == 0xC2 || field[len(field)-1] == 0xA0) {
			field = trim(field)
			if len(field) > 0 && field[0] == '"' {
				var fault error
				field, end, fault = s.quoted(at + bytes.IndexByte(data[at:], '"') + 1)
				if err == nil {
					err = fault
				}
			}
		}
		s.fields = append(s.fields, field)
		switch {
		case end == len(data):
			return end, err
		case data[end] == s.delimiter:
			at = end + 1
		case data[end] == '\r' && end+1 < len(data) && data[end+1] == '\n':
			return end + 2, err
		default:
			return end + 1, err
		}
	}
}

func trim(field []byte) []byte { return bytes.Trim(field, " \t\u00A0") }

// closingQuote returns the position of the quote that ends a field, or -1.
func closingQuote(data []byte, from int) int {
	for {
		offset := bytes.IndexByte(data[from:], '"')
		if offset < 0 {
			return -1
		}
		from += offset + 1
		if from == len(data) || data[from] != '"' {
			return from - 1
		}
		from++
	}
}

func (s *splitter) quoted(from int) (field []byte, end int, err error) {
	closing := closingQuote(s.data, from)
	if closing < 0 {
		return nil, s.fieldEnd(from), errOpenQuote
	}
	field = s.data[from:closing]
	if bytes.ContainsAny(field, "\"\r\n") {
		s.breaks += int64(bytes.Count(field, []byte{'\n'}))
		field = bytes.ReplaceAll(bytes.ReplaceAll(field, []byte(`""`), []byte(`"`)), []byte("\r\n"), []byte("\n"))
	}
	end = s.fieldEnd(closing + 1)
	if end > closing+1 && len(trim(s.data[closing+1:end])) > 0 {
		err = errAfterQuote
	}
	return field, end, err
}

// filled returns the number of fields up to the last that is not empty.
func (s *splitter) filled() int {
	n := len(s.fields)
	for n > 0 && len(s.fields[n-1]) == 0 {
		n--
	}
	return n
}

func (d *Delimited) boundary(data []byte) (end int) {
	for from := 0; ; {
		offset := bytes.IndexByte(data[from:], '"')
		outside := data[from:]
		if offset >= 0 {
			outside = outside[:offset]
		}
		if whole := lastLineEnd(outside); whole > 0 {
			end = from + whole
		}
		if offset < 0 {
			return end
		}
		from += offset + 1
		if d.startsField(data[:from-1]) {
			from = closingQuote(data, from) + 1
			if from == 0 {
				return end
			}
		}
	}
}

// startsField reports whether only spaces separate the end of data from the start of a field.
func (d *Delimited) startsField(data []byte) bool {
	for len(data) > 0 {
		last := data[len(data)-1]
		switch {
		case last == d.delimiter, last == '\n', last == '\r':
			return true
		case last == ' ', last == '\t':
			data = data[:len(data)-1]
		case bytes.HasSuffix(data, []byte("\u00A0")):
			data = data[:len(data)-2]
		default:
			return false
		}
	}
	return true
}

func (d *Delimited) parse(data []byte, to *batcher) error {
	s := splitter{data: data, delimiter: d.delimiter}
	ends := make([]int, d.width)
	// Trying each row of text that is not plain would cut it twice.
	const mostMisses = 16
	misses := 0
	for at := 0; at < len(data); {
		if misses < mostMisses {
			end, err := s.parsePlain(at, ends, to)
			if err != nil || end == len(data) {
				return err
			}
			if end > at {
				misses = 0
			}
			misses++
			at = end
		}
		next, fault := s.split(at)
		if filled := s.filled(); filled > 0 || fault != nil {
			if fault == nil && (len(s.fields) < d.width || filled > d.width) {
				fault = fmt.Errorf("the row has %d fields and the header has %d; a value that holds %q needs quotes", len(s.fields), d.width, d.delimiter)
			}
			for i := 0; i < d.width && fault == nil; i++ {
				if column := to.columns[i]; column != nil {
					if err := column.Append(s.fields[i]); err != nil {
						fault = &cellError{i, err}
					}
				}
			}
			again, err := to.endRow(data[at:next], fault)
			if err != nil {
				return err
			}
			if again {
				continue
			}
		}
		at = next
		to.line += s.breaks
	}
	return nil
}
