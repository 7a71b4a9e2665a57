package typed

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/transom/transom/internal/column/scalar"
)

// exactFloats is the size up to which a float holds every integer.
const exactFloats = 1 << 53

var (
	numberPatterns = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+|[1-9]\d{0,2}(,\d{3})+(\.\d*)?)([eE][-+]?\d+)?$`),
		',': regexp.MustCompile(`^[-+]?(\d+,?\d*|,\d+|[1-9]\d{0,2}(\.\d{3})+(,\d*)?)([eE][-+]?\d+)?$`),
	}
	// A code would lose something as a number: a leading zero, or the plus of a telephone number.
	codePattern = regexp.MustCompile(`^([-+]?0\d|\+\d{8,}$)`)
)

// A number is what text means under one decimal mark.
type number struct {
	// Value is an integer or a float, or null if the text is no number.
	scalar.Value
	// rounds is set for an integer that a float cannot hold.
	rounds bool
	isCode bool
}

func readNumber(text []byte, mark byte) number {
	if whole, ok := plainInt(text); ok {
		return ofInt(whole)
	}
	if value, ok := plainFloat(text, mark); ok {
		return number{Value: scalar.OfFloat(value)}
	}
	plain, ok := plainSpelling(text, mark)
	if !ok {
		return number{}
	}
	value, err := strconv.ParseFloat(plain, 64)
	n := number{Value: scalar.OfFloat(value), rounds: err != nil}
	if strings.IndexByte(plain, '.') < 0 && !strings.ContainsAny(plain, "eE") {
		n.rounds = true
		if whole, err := strconv.ParseInt(plain, 10, 64); err == nil {
			n = ofInt(whole)
		}
	}
	n.isCode = strings.IndexByte("+-0", text[0]) >= 0 && codePattern.Match(text)
	return n
}

// plainSpelling writes a number with a decimal point and no groups of digits.
func plainSpelling(text []byte, mark byte) (plain string, isNumber bool) {
	switch {
	case isDecimal(text, mark):
		if mark == '.' {
			return string(text), true
		}
	case len(text) == 0 || strings.IndexByte("0123456789+-.,", text[0]) < 0 || !numberPatterns[mark].Match(text):
		return "", false
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(text), string('.'+','-mark), ""), ",", "."), true
}

var spacedGroups = regexp.MustCompile(`^[-+]?\d{1,3}([ '’\x{A0}\x{202F}]\d{3})+([.,]\d*)?$`)

// untypeset takes the minus sign of print, and the spaces or apostrophes between groups of digits, out of
// what the user has declared a number.
func untypeset(text []byte) []byte {
	if rest, isNegative := bytes.CutPrefix(text, []byte("−")); isNegative {
		text = append([]byte("-"), rest...)
	}
	if isDecimal(text, '.') || isDecimal(text, ',') || !spacedGroups.Match(text) {
		return text
	}
	return bytes.Join(bytes.FieldsFunc(text, func(r rune) bool { return r < '+' || r > '9' }), nil)
}

// isDecimal spares long fractions, which are common, the regular expression.
func isDecimal(text []byte, mark byte) bool {
	text = bytes.TrimPrefix(text, []byte("-"))
	hasMark := false
	for i, c := range text {
		switch {
		case c-'0' <= 9:
		case c == mark && i > 0 && !hasMark:
			hasMark = true
		default:
			return false
		}
	}
	return len(text) > 0
}

func ofInt(whole int64) number {
	rounds := (whole > exactFloats || whole < -exactFloats) && (float64(whole) >= 1<<63 || int64(float64(whole)) != whole)
	return number{Value: scalar.OfInt(whole), rounds: rounds}
}

// IsNumber reports whether text is a number under either decimal mark.
func IsNumber(text []byte) bool {
	return readNumber(text, '.').IsNumber() || readNumber(text, ',').IsNumber()
}

// IsMissing reports whether text stands for no value in a column that is not text.
func IsMissing(text []byte) bool {
	switch string(text) {
	case "", "NA", "N/A", "n/a", "na", "#N/A", "<NA>", "null", "NULL", "Null", "None", `\N`:
		return true
	}
	return false
}

// special reads NaN and the infinities.
func special(text []byte) (value float64, ok bool) {
	if len(text) < 3 || len(text) > 9 || text[len(text)-1] <= '9' || bytes.ContainsAny(text, "xX") {
		return 0, false
	}
	value, err := strconv.ParseFloat(string(text), 64)
	return value, err == nil
}

func boolean(text []byte) (value, ok bool) {
	value = bytes.EqualFold(text, []byte("true"))
	return value, value || bytes.EqualFold(text, []byte("false"))
}

// lostDigits reports whether a float differs from the text that it was read from, in that text's significant digits.
func lostDigits(text []byte, value float64) bool {
	const alwaysKept = 15
	var buffers [2][40]byte
	digits := significantDigits(buffers[0][:0], text)
	if len(digits) <= alwaysKept {
		return false
	}
	// Programs write a float with the fewest digits that tell it from others, or with a fixed number.
	for _, places := range [...]int{-1, len(digits) - 1} {
		written := strconv.AppendFloat(buffers[1][:0], value, 'e', places, 64)
		if bytes.Equal(digits, significantDigits(written[:0], written)) {
			return false
		}
	}
	return true
}

// significantDigits appends a number's digits, without its exponent or the zeros at either end.
func significantDigits(to, number []byte) []byte {
	for _, c := range number {
		if c|0x20 == 'e' {
			break
		}
		if c-'0' <= 9 && (c != '0' || len(to) > 0) {
			to = append(to, c)
		}
	}
	return bytes.TrimRight(to, "0")
}
