package typed

import (
	"encoding/binary"
)

// The usual spellings of numbers are read a word of eight bytes at a time, the first byte lowest.
const (
	wordBytes = 8
	ones      = 0x0101010101010101
	highs     = 0x80 * ones
	zeros     = '0' * ones
)

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// firstDigits reads the number in the first 1 to 8 bytes of a word.
func firstDigits(word uint64, count int) (value uint64, ok bool) {
	word = (word ^ zeros) << (8 * (wordBytes - count) & 63)
	ok = (word|(word+(0x80-10)*ones))&highs == 0
	pairs := (word * (10<<8 + 1) >> 8) & 0x00FF00FF00FF00FF
	fours := (pairs * (100<<16 + 1) >> 16) & 0x0000FFFF0000FFFF
	return fours * (10000<<32 + 1) >> 32, ok
}

// plainInt reads the usual spelling of an integer, of up to 18 digits.
func plainInt(text []byte) (value int64, ok bool) {
	negative := len(text) > 1 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 18 || text[0] == '0' && len(text) > 1 {
		return 0, false
	}
	if leading := len(text) - wordBytes; 0 < leading && leading <= wordBytes {
		high, isHighPlain := firstDigits(binary.LittleEndian.Uint64(text), leading)
		low, isLowPlain := firstDigits(binary.LittleEndian.Uint64(text[leading:]), wordBytes)
		if !isHighPlain || !isLowPlain {
			return 0, false
		}
		value = int64(high*1e8 + low)
		text = nil
	}
	for _, c := range text {
		c -= '0'
		if c > 9 {
			return 0, false
		}
		value = value*10 + int64(c)
	}
	if negative {
		return -value, true
	}
	return value, true
}

// plainFloat reads up to 15 digits with an optional decimal mark. Both the digits and the power of
// ten are then exact floats, so their quotient is correctly rounded.
func plainFloat(text []byte, mark byte) (value float64, ok bool) {
	negative := len(text) > 1 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 15 || len(text) > 1 && text[0] == '0' && text[1] != mark {
		return 0, false
	}
	var digits int64
	decimals := 0
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case c == mark && decimals == 0 && i > 0 && i < len(text)-1:
			decimals = len(text) - 1 - i
		default:
			return 0, false
		}
	}
	value = float64(digits) / powersOfTen[decimals]
	if negative {
		return -value, true
	}
	return value, true
}
