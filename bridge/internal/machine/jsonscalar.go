package machine

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// endsPlainText marks the bytes that do not stand for themselves in a JSON string.
var endsPlainText = func() (ends [256]bool) {
	for c := range ends {
		ends[c] = c < ' ' || c == '"' || c == '\\'
	}
	return ends
}()

func skipPlainText(text string, i int) int {
	for uint(i) < uint(len(text)) && !endsPlainText[text[i]] {
		i++
	}
	return i
}

// quoted reads a string from after its opening quote. One without escapes points into the text.
func (p *parser) quoted(start int) (Value, int) {
	text := p.text
	end := skipPlainText(text, start)
	if byteAt(text, end) == '"' {
		return Str(text[start:end]), end + 1
	}
	p.buffer = append(p.buffer[:0], text[start:end]...)
	for byteAt(text, end) == '\\' {
		c, size := readEscape(text[end:])
		if size == 0 {
			return leave(), end
		}
		start = end + size
		end = skipPlainText(text, start)
		p.buffer = append(utf8.AppendRune(p.buffer, c), text[start:end]...)
	}
	if byteAt(text, end) != '"' {
		return leave(), end
	}
	return p.heap.Str(asString(p.buffer)), end + 1
}

// readEscape returns a size of 0 for a bad escape or a lone surrogate.
func readEscape(text string) (c rune, size int) {
	short := strings.IndexByte(escapeLetters, byteAt(text, 1))
	if short >= 0 {
		return rune(escaped[short]), 2
	}
	c, size = readCodeUnit(text)
	if !utf16.IsSurrogate(c) {
		return c, size
	}
	low, _ := readCodeUnit(text[size:])
	c = utf16.DecodeRune(c, low)
	if c == utf8.RuneError {
		return 0, 0
	}
	return c, 2 * size
}

func readCodeUnit(text string) (unit rune, size int) {
	size = len(`\u0000`)
	if len(text) < size || text[:2] != `\u` {
		return 0, 0
	}
	n, err := strconv.ParseUint(text[2:size], 16, 16)
	if err != nil {
		return 0, 0
	}
	return rune(n), size
}

// readDigits appends digits to n, which may overflow.
func readDigits(text string, i int, n int64) (int64, int) {
	for ; uint(i) < uint(len(text)) && text[i]-'0' <= 9; i++ {
		n = 10*n + int64(text[i]-'0')
	}
	return n, i
}

func readNumber(text string, start int) (Value, int) {
	const intDigits, floatDigits = 18, 15 // so many always fit
	first, sign := start, int64(1)
	if text[start] == '-' {
		first, sign = start+1, -1
	}
	n, point := readDigits(text, first, 0)
	if point == first {
		return readWord(text, start)
	}
	end := point
	if byteAt(text, point) == '.' {
		n, end = readDigits(text, point+1, n)
	}
	switch {
	case end == point+1 || (text[first] == '0' && point > first+1):
		return leave(), end
	case byteAt(text, end)|('e'-'E') == 'e':
		return readFloat(text, start, skipExponent(text, end+1))
	case end == point && end-first <= intDigits:
		return Int(sign * n), end
	case end == point:
		n, err := strconv.ParseInt(text[start:end], 10, 64)
		return intIf(n, err == nil), end
	case end-first-1 <= floatDigits: // The quotient of two exact floats is correctly rounded.
		return Float(float64(sign) * float64(n) / math.Pow10(end-point-1)), end
	}
	return readFloat(text, start, end)
}

func skipExponent(text string, i int) int {
	if byteAt(text, i) == '+' || byteAt(text, i) == '-' {
		i++
	}
	_, end := readDigits(text, i, 0)
	return end
}

func readFloat(text string, start, end int) (Value, int) {
	return parseFloat(numeral(text[start:end])), end
}
