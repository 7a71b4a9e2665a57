package scriptfiles

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"
)

// A csvColumn turns fields into the JSON that Python reads, which has NaN and the infinities. A decimal becomes a string.
type csvColumn struct {
	Name string `json:"name"`
	// Kind is string, bool, int, float or decimal. Bits is for an int or a float, and Precision and Scale for a decimal.
	Kind      string `json:"kind"`
	Bits      int    `json:"bits"`
	Precision int32  `json:"precision"`
	Scale     int32  `json:"scale"`
	// ElementSeparator is empty unless the column holds arrays of that kind.
	ElementSeparator string `json:"element_separator"`
}

func (c csvColumn) appendField(to, field []byte, null *string) (_ []byte, err error) {
	if c.ElementSeparator == "" {
		return c.appendCell(to, field, null)
	}
	if len(field) == 0 {
		return append(to, "[]"...), nil
	}
	to = append(to, '[')
	for element := range bytes.SplitSeq(field, []byte(c.ElementSeparator)) {
		to, err = c.appendCell(to, element, null)
		if err != nil {
			return to, err
		}
		to = append(to, ',')
	}
	return append(to[:len(to)-1], ']'), nil
}

func (c csvColumn) appendCell(to, cell []byte, null *string) ([]byte, error) {
	if null != nil && string(cell) == *null {
		return append(to, "null"...), nil
	}
	if c.Kind == "string" {
		return jsontext.AppendQuote(to, cell)
	}
	text := string(trimControls(cell))
	switch {
	case c.Kind == "bool":
		return strconv.AppendBool(to, strings.EqualFold(text, "true")), nil
	case text == "":
		return to, errors.New(`it has no number; to read that as None, give the schema set_null_value("")`)
	case c.Kind == "int":
		return c.appendInt(to, text)
	case c.Kind == "float":
		return c.appendFloat(to, text)
	}
	return c.appendDecimal(to, text)
}

func (c csvColumn) appendInt(to []byte, text string) ([]byte, error) {
	whole, err := strconv.ParseInt(text, 10, c.Bits)
	if err != nil {
		return to, fmt.Errorf("%.40q is not a whole number of %d bits; correct it, or give the column another number_type, or the schema set_use_header() if this is a header", text, c.Bits)
	}
	return strconv.AppendInt(to, whole, 10), nil
}

// javaFloat matches what Java reads as one, but for hexadecimal. Go alone would also take "inf", "nan" and "1_0".
var javaFloat = regexp.MustCompile(`^[+-]?(NaN|Infinity|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?[dDfF]?)$`)

func (c csvColumn) appendFloat(to []byte, text string) ([]byte, error) {
	isPlain := !strings.ContainsFunc(text, func(c rune) bool { return c > '9' })
	number, err := strconv.ParseFloat(strings.TrimRight(text, "dDfF"), c.Bits)
	switch {
	case errors.Is(err, strconv.ErrSyntax), !isPlain && !javaFloat.MatchString(text):
		return to, notNumber(text)
	case math.IsNaN(number):
		return append(to, "NaN"...), nil
	case math.IsInf(number, 1):
		return append(to, "Infinity"...), nil
	case math.IsInf(number, -1):
		return append(to, "-Infinity"...), nil
	}
	return strconv.AppendFloat(to, number, 'e', -1, 64), nil // With no exponent, a whole one would become an int.
}

// appendDecimal gives null for a number with too many digits before its point, as Flink does.
func (c csvColumn) appendDecimal(to []byte, text string) ([]byte, error) {
	number, err := decimal.NewFromString(text)
	if err != nil {
		return to, notNumber(text)
	}
	number = number.Round(c.Scale)
	if number.Abs().Cmp(decimal.New(1, c.Precision-c.Scale)) >= 0 {
		return append(to, "null"...), nil
	}
	return strconv.AppendQuote(to, number.StringFixed(c.Scale)), nil
}

func notNumber(text string) error {
	return fmt.Errorf("%.40q is not a number; correct it, or read the column with add_string_column, or give the schema set_use_header() if this is a header", text)
}
