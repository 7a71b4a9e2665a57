package scalar

import (
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
)

func fromDynamic(cell []byte) Value {
	text := dynamic.JSON(cell)
	if len(text) < len(cell) && dynamic.IsDecimal(cell) {
		if exact, err := decimal.Parse(string(text)); err == nil {
			return OfDecimal(exact)
		}
	}
	return fromJSON(text)
}

func fromJSON(text []byte) Value {
	switch jsontext.Value(text).Kind() {
	case 'n':
		return Value{}
	case 't', 'f':
		return OfBool(text[0] == 't')
	case '"':
		unquoted, _ := jsontext.AppendUnquote(nil, text) // a cell is valid JSON
		return OfText(string(unquoted))
	case '0':
		return fromNumber(string(text))
	default:
		return Value{Kind: Opaque, Text: string(text)}
	}
}

// fromNumber gives a decimal for a number that neither an integer nor a float can hold.
func fromNumber(text string) Value {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return OfInt(whole)
	}
	if exact, ok := decimal.BeyondFloat(text); ok {
		return OfDecimal(exact)
	}
	fraction, _ := strconv.ParseFloat(text, 64) // out of range gives an infinity
	return OfFloat(fraction)
}

// AppendJSON appends v as JSON. Times and durations are ISO 8601. An opaque value must be from a dynamic column.
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.Kind {
	case Null:
		return append(dst, "null"...)
	case Float:
		return AppendJSONFloat(dst, v.Float(), 64)
	case Text:
		dst, _ = jsontext.AppendQuote(dst, v.Text) // Its one error reports that bytes which are not UTF-8 became U+FFFD.
		return dst
	case Time, Duration, TimeOfDay:
		return append(v.appendText(append(dst, '"')), '"')
	default:
		return v.appendText(dst)
	}
}

// appendDynamic appends v as the cell of a dynamic column.
func (v Value) appendDynamic(dst []byte) []byte {
	dst = v.AppendJSON(dst)
	if v.Kind == Decimal {
		return dynamic.AppendDecimalNote(dst)
	}
	return dst
}

// AppendJSONFloat appends a float of 32 or 64 bits so that it reads back as one. NaN and the infinities are strings.
func AppendJSONFloat(dst []byte, value float64, bits int) []byte {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return append(dst, `"NaN"`...)
	case math.IsInf(value, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(value, -1):
		return append(dst, `"-Infinity"`...)
	case size >= 1e16 || size < 1e-6 && size != 0:
		return strconv.AppendFloat(dst, value, 'e', -1, bits)
	case value == math.Trunc(value):
		return append(strconv.AppendFloat(dst, value, 'f', -1, bits), ".0"...)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, bits)
}
