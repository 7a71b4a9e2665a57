package tagged

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/transom/transom/internal/column/decimal"
)

// AppendCanonicalJSON appends equal values alike.
func AppendCanonicalJSON(dst, text []byte) []byte { return AppendBytes(dst, canonicalJSON(text)) }

// AppendRoundedJSON drops the digits of a fraction that a float does not have, as the first release did in a key.
func AppendRoundedJSON(dst, text []byte) []byte {
	if hasLongFraction(text) {
		if value := jsontext.Value(text).Clone(); value.Canonicalize(jsontext.CanonicalizeRawInts(false)) == nil {
			text = value
		}
	}
	return AppendBytes(dst, text)
}

func canonicalJSON(text []byte) []byte {
	if text[0] == '"' && bytes.IndexByte(text, '\\') < 0 || isShortNatural(text) {
		return text
	}
	long := hasLongFraction(text)
	value := jsontext.Value(text).Clone()
	if long {
		value = withCanonicalNumbers(text)
	}
	if value.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(!long)) != nil {
		return text // an object with a repeated name equals only itself
	}
	return value
}

// hasLongFraction is true of all JSON that has a fraction which a float would round, and of little else.
func hasLongFraction(text []byte) bool {
	digits := 0
	point := false
	for _, c := range text {
		switch {
		case '0' <= c && c <= '9':
			digits++
		case c == '.', c == 'e', c == 'E':
			point = true
		default:
			digits = 0
			point = false
		}
		if point && digits > floatDigits {
			return true
		}
	}
	return false
}

// withCanonicalNumbers spells numbers as Canonicalize does, but keeps the digits that it would lose.
func withCanonicalNumbers(text []byte) []byte {
	decoder := jsontext.NewDecoder(bytes.NewReader(text))
	var canonical []byte
	copied := 0
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return append(canonical, text[copied:]...)
		}
		if token.Kind() != '0' {
			continue
		}
		number := token.String()
		end := int(decoder.InputOffset())
		canonical = appendCanonicalNumber(append(canonical, text[copied:end-len(number)]...), number)
		copied = end
	}
}

func appendCanonicalNumber(dst []byte, number string) []byte {
	if exact, ok := decimal.BeyondFloat(number); ok {
		return exact.Reduced().Append(dst)
	}
	value := jsontext.Value(number)
	_ = value.Canonicalize(jsontext.CanonicalizeRawInts(false)) // it is a valid number
	return append(dst, value...)
}

// isShortNatural reports whether JSON is a few digits, which have one spelling.
func isShortNatural(text []byte) bool {
	const mostDigits = 15
	for _, c := range text {
		if c < '0' || c > '9' {
			return false
		}
	}
	return len(text) <= mostDigits
}
