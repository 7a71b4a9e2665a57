package gomap

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"time"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/text/timetext"
)

// errMisfit stands for the message of misfit, which costs too much to write for a value that may yet fit.
var errMisfit = errors.New("the value does not fit")

func fits(ok bool) error {
	if ok {
		return nil
	}
	return errMisfit
}

func (o options) assignScalar(to reflect.Value, value any) error {
	switch v := value.(type) {
	case scalar.Value:
		return o.assignValue(to, v)
	case computed:
		return o.assignValue(to, v.Value)
	case json.Number:
		return assignNumber(to, string(v))
	case string:
		return o.assignText(to, v)
	case []byte:
		if t := to.Type(); t.Kind() == reflect.Array && t.Elem() == reflect.TypeFor[byte]() && t.Len() == len(v) {
			copy(to.Bytes(), v)
			return nil
		}
	}
	return assignSame(to, value)
}

func (o options) assignValue(to reflect.Value, v scalar.Value) error {
	switch v.Kind {
	case scalar.Int, scalar.Decimal:
		return assignDecimal(to, v.Decimal())
	case scalar.Float:
		return assignFloat(to, v.Float())
	case scalar.Text:
		return o.assignText(to, v.Text)
	case scalar.Time:
		return assignTime(to, v.Time())
	case scalar.Duration:
		return assignDuration(to, v)
	default:
		return assignSame(to, v.IsTrue())
	}
}

func assignDuration(to reflect.Value, v scalar.Value) error {
	if isWellKnown(to.Type(), "Duration") {
		seconds, nanos := v.Parts()
		setParts(to, seconds, nanos)
		return nil
	}
	length, ok := v.ExactDuration()
	if !ok {
		return errMisfit
	}
	return assignSame(to, length)
}

func assignSame(to reflect.Value, value any) error {
	v := reflect.ValueOf(value)
	if v.Kind() != to.Kind() || !v.CanConvert(to.Type()) {
		return errMisfit
	}
	to.Set(v.Convert(to.Type()))
	return nil
}

func (o options) assignText(to reflect.Value, text string) error {
	t := to.Type()
	form := o.formOf(to.Type())
	switch {
	case form == asTime:
		parsed, err := timetext.Parser{}.Parse(text)
		if err != nil {
			return err
		}
		return assignTime(to, parsed)
	case form == asDuration:
		parsed, err := parseDuration(text)
		if err != nil {
			return errMisfit
		}
		return assignDuration(to, scalar.OfDuration(parsed))
	case t == urlType:
		return methods[*url.URL](to).UnmarshalBinary([]byte(text))
	case t.Kind() == reflect.String && form != asText:
		to.SetString(text)
		return nil
	case has[encoding.TextUnmarshaler](t):
		return unmarshalText(to, text)
	case o.inJSON && isBytes(t):
		decoded, err := base64.StdEncoding.DecodeString(text)
		to.SetBytes(decoded)
		return fits(err == nil)
	case text == "NaN" || text == "Infinity" || text == "-Infinity":
		return assignNumber(to, text)
	}
	return errMisfit
}

var isoSeconds = regexp.MustCompile(`^(-?)PT([\d.]+)S$`)

// parseDuration reads Go's spelling, and the ISO 8601 that Transom writes.
func parseDuration(text string) (time.Duration, error) {
	return time.ParseDuration(isoSeconds.ReplaceAllString(text, "${1}${2}s"))
}

func unmarshalText(to reflect.Value, text string) error {
	return unmarshal(to, text, func() error { return methods[encoding.TextUnmarshaler](to).UnmarshalText([]byte(text)) })
}

// unmarshal starts from zero, since the last row's value may share the variable's memory.
func unmarshal(to reflect.Value, text string, read func() error) error {
	to.SetZero()
	if err := read(); err != nil {
		return fmt.Errorf("%w: %w", misfit(text, to.Type()), err)
	}
	return nil
}

func assignTime(to reflect.Value, value time.Time) error {
	switch t := to.Type(); {
	case isWellKnown(t, "Timestamp"):
		setParts(to, value.Unix(), int64(value.Nanosecond()))
		return nil
	case ownForm(t) == asTime || !has[encoding.TextUnmarshaler](t):
		return assignSame(to, value)
	case value.Equal(value.Truncate(24*time.Hour)) && unmarshalText(to, value.Format(time.DateOnly)) == nil:
		return nil
	}
	return unmarshalText(to, value.Format(time.RFC3339Nano))
}

func setParts(to reflect.Value, seconds, nanos int64) {
	to.SetZero()
	to.FieldByName(secondsField).SetInt(seconds)
	to.FieldByName(nanosField).SetInt(nanos)
}

// assignNumber takes a number as JSON spells it.
func assignNumber(to reflect.Value, number string) error {
	switch {
	case to.Kind() == reflect.String:
		to.SetString(number)
		return nil
	case to.CanFloat():
		fraction, err := strconv.ParseFloat(number, to.Type().Bits())
		to.SetFloat(fraction)
		return fits(err == nil)
	}
	exact, err := decimal.Parse(number)
	if err != nil {
		return errMisfit
	}
	return assignDecimal(to, exact)
}

func assignFloat(to reflect.Value, x float64) error {
	if to.CanFloat() {
		to.SetFloat(x)
		return fits(math.IsInf(to.Float(), 0) == math.IsInf(x, 0))
	}
	if to.Kind() == reflect.String && to.Type() != numberType {
		return errMisfit
	}
	digits := -1
	if x == math.Trunc(x) {
		digits = 0 // The fewest digits that name a large float are not its value.
	}
	return assignNumber(to, strconv.FormatFloat(x, 'f', digits, 64))
}

func assignDecimal(to reflect.Value, value decimal.Value) error {
	switch {
	case to.Kind() == reflect.Float64:
		to.SetFloat(value.Float64())
		return fits(!math.IsInf(to.Float(), 0))
	case to.CanFloat(), to.Kind() == reflect.String:
		return assignNumber(to, value.String())
	}
	value = value.Reduced()
	switch {
	case to.CanInt() && to.Type() != durationType:
		whole, ok := value.Int64()
		to.SetInt(whole)
		return fits(ok && value.Scale() == 0 && !to.OverflowInt(whole))
	case to.CanUint():
		whole, ok := value.Uint64()
		to.SetUint(whole)
		return fits(ok && value.Scale() == 0 && !to.OverflowUint(whole))
	case takesDigits(to.Type()):
		return unmarshalText(to, value.String())
	}
	return errMisfit
}

// takesDigits reports whether a type may be a number of its own making, such as a big.Rat.
func takesDigits(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && ownForm(t) != asTime && has[encoding.TextUnmarshaler](t)
}
