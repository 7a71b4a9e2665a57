package textrows

import (
	"encoding/binary"
	"math/bits"
)

// mayPad flags the bytes that a field with quotes or padding may start or end with.
var mayPad = func() (flags [256]bool) {
	for c := range '"' + 1 {
		flags[c] = true
	}
	flags[0xC2] = true
	flags[0xA0] = true
	return flags
}()

// splitPlain is split for the usual row, which has exactly as many fields as ends has room for, some text in
// the first, and no quotes or padding. It notes where each field ends. For any other row, next is 0.
func (s *splitter) splitPlain(at int, ends []int) (next int) {
	data := s.data
	delimiters := ones * uint64(s.delimiter)
	for i := range ends {
		end := at
		for {
			if end+8 > len(data) {
				return 0
			}
			// Any control character stops the search, which costs less than looking for two.
			word := binary.LittleEndian.Uint64(data[end:])
			other := word ^ delimiters
			if found := ((other-ones)&^other | (word-ones*' ')&^word) & highs; found != 0 {
				end += bits.TrailingZeros64(found) / 8
				break
			}
			end += 8
		}
		if end == at && i == 0 || end > at && (mayPad[data[at]] || mayPad[data[end-1]]) {
			return 0
		}
		if isLast := i == len(ends)-1; isLast == (data[end] == s.delimiter) {
			return 0
		}
		ends[i] = end
		at = end + 1
	}
	switch {
	case data[at-1] == '\n':
		return at
	case data[at-1] == '\r' && at < len(data) && data[at] == '\n':
		return at + 1
	}
	return 0
}

// appendPlain appends the cells of a row that splitPlain has cut.
func appendPlain(to *batcher, data []byte, at int, ends []int) error {
	for i, end := range ends {
		if column := to.columns[i]; column != nil {
			if err := column.Append(data[at:end]); err != nil {
				return &cellError{i, err}
			}
		}
		at = end + 1
	}
	return nil
}

// parsePlain reads the usual rows from a position on, and returns where they end.
func (s *splitter) parsePlain(at int, ends []int, to *batcher) (int, error) {
	for {
		next := s.splitPlain(at, ends)
		if next == 0 {
			return at, nil
		}
		again, err := to.endRow(s.data[at:next], appendPlain(to, s.data, at, ends))
		if err != nil {
			return at, err
		}
		if !again {
			at = next
			to.line++
		}
	}
}
