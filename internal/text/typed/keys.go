package typed

import (
	"bytes"
	"math"
	"strconv"

	"github.com/transom/transom/internal/text/doubt"
)

// noteOdd precedes the appending of a cell that may not be in its value's usual spelling.
func (c *Column) noteOdd(cell []byte) {
	if c.IsKey && !c.Declared {
		c.odd = append(c.odd, doubt.Spelt{Row: c.Len(), Text: cell})
	}
}

// endsInZeros reports whether a fraction does, as 1.10 and 1.0 do.
func endsInZeros(cell []byte, mark byte) bool {
	return cell[len(cell)-1] == '0' && bytes.IndexByte(cell, mark) >= 0
}

// Keys returns the rows so far, or false unless they are keys that could be spelt in several ways.
// The run borrows the text of the cells.
func (c *Column) Keys() (doubt.Run, bool) {
	if !c.IsKey || c.Declared || c.Kind != Int && c.Kind != Float && c.Kind != Bool {
		return doubt.Run{}, false
	}
	kind := c.Kind
	mark := c.Mark
	words, nulls := c.cells.Words()
	run := doubt.Run{Values: words, Odd: c.odd, Nulls: nulls, Usual: func(row int) string { return usualSpelling(kind, mark, words[row]) }}
	if kind == Float { // A whole float is the key that it was before its column widened.
		run.Values = make([]int64, len(words))
		for row, word := range words {
			run.Values[row] = word
			if value := math.Float64frombits(uint64(word)); value == math.Trunc(value) && math.Abs(value) < 1<<63 {
				run.Values[row] = int64(value)
			}
		}
	}
	return run, true
}

func usualSpelling(kind Kind, mark byte, word int64) string {
	switch kind {
	case Bool:
		return strconv.FormatBool(word != 0)
	case Int:
		return strconv.FormatInt(word, 10)
	default:
		text := strconv.AppendFloat(nil, math.Float64frombits(uint64(word)), 'f', -1, 64)
		return string(bytes.Replace(text, []byte{'.'}, []byte{mark}, 1))
	}
}
