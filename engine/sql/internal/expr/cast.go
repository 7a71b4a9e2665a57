package expr

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
)

// A conversion takes a value that is not null.
type conversion = func(scalar.Value) (scalar.Value, error)

func casts() map[string]function {
	cast := func(lenient bool) function {
		return function{2, 4, func(call site, args []term) term {
			to := target{site: call, name: call.Args[1].Value.Text}
			for _, size := range call.Args[2:] {
				to.sizes = append(to.sizes, size.Value.Int)
			}
			from, result, convert := to.bind(args[0])
			return apply(call, result, []term{from}, func(v []scalar.Value) scalar.Value {
				value, err := convert(v[0])
				switch {
				case err == nil:
					return value
				case lenient:
					return null
				}
				return fail(call, "cannot cast %.60q to %s: %w; TRY_CAST gives null in its place", v[0].String(), to.name, err)
			})
		}}
	}
	return map[string]function{"CAST": cast(false), "TRY_CAST": cast(true)}
}

// A target is the type that a cast names, with the numbers in its brackets.
type target struct {
	site
	name  string
	sizes []int64
}

var integers = map[string]struct{ bits, digits int }{
	"TINYINT": {8, 3}, "SMALLINT": {16, 5}, "INT": {32, 10}, "INTEGER": {32, 10}, "BIGINT": {64, 19},
}

// mostPadding limits the length of a CHAR, since every value is filled out to it.
const mostPadding = 1 << 20

// bind returns what to convert, which may be a form of from, with the type that it gets and the way.
func (t target) bind(from term) (term, sqlType, conversion) {
	switch t.name {
	case "TINYINT", "SMALLINT", "INT", "INTEGER", "BIGINT":
		t.takes(0)
		integer := integers[t.name]
		return from, sqlType{bigintType.typ, integer.digits}, func(v scalar.Value) (scalar.Value, error) { return toInt(v, integer.bits) }
	case "DOUBLE":
		t.takes(0)
		return from, doubleType, func(v scalar.Value) (scalar.Value, error) { return toFloat(v, 64) }
	case "FLOAT", "REAL":
		t.takes(0)
		return from, floatType, func(v scalar.Value) (scalar.Value, error) { return toFloat(v, 32) }
	case "DECIMAL", "DEC", "NUMERIC":
		t.takes(2)
		precision := t.size(0, "precision", 10, 1, decimal.MaxPrecision)
		scale := t.size(1, "scale", 0, 0, precision)
		return from, decimalType(precision, scale), func(v scalar.Value) (scalar.Value, error) { return toDecimal(v, precision, scale) }
	case "STRING", "TEXT":
		t.takes(0)
		return spell(from), textType, cutTo(math.MaxInt32)
	case "VARCHAR":
		t.takes(1)
		return spell(from), textType, cutTo(t.size(0, "length", math.MaxInt32, 0, math.MaxInt32))
	case "CHAR":
		t.takes(1)
		return spell(from), textType, padTo(t.size(0, "length", 1, 0, mostPadding))
	case "BOOLEAN":
		t.takes(0)
		return from, boolType, toBool
	case "TIMESTAMP", "TIMESTAMP_LTZ":
		t.takes(1)
		digits := t.size(0, "precision", microDigits, 0, nanoDigits)
		return instant(from), t.timestampType(digits), t.toTime(from, func(at time.Time) scalar.Value { return scalar.OfTime(cutSeconds(at, digits)) })
	case "DATE":
		t.takes(0)
		if from.isDate() {
			return from, dateType, t.toTime(from, dateOf)
		}
		zone := t.zone()
		return from, dateType, t.toTime(from, func(at time.Time) scalar.Value { return dateOf(at.In(zone)) })
	}
	fail(t.site, "unknown type %s; use INT, BIGINT, FLOAT, DOUBLE, DECIMAL, STRING, VARCHAR, CHAR, BOOLEAN, TIMESTAMP or DATE", t.name)
	return term{}, sqlType{}, nil
}

// takes refuses more numbers in brackets than the type has.
func (t target) takes(most int) {
	if len(t.sizes) > most {
		fail(t.site, "%s takes %s in brackets", t.name, [...]string{"no length or precision", "one number"}[most])
	}
}

func (t target) size(position int, what string, otherwise, least, most int) int {
	if position >= len(t.sizes) {
		return otherwise
	}
	size := t.sizes[position]
	if size < int64(least) || size > int64(most) {
		fail(t.site, "the %s of this %s must be from %d to %d, and is %d", what, t.name, least, most, size)
	}
	return int(size)
}

func cannot(v scalar.Value) error { return fmt.Errorf("it is %s that has no such value", v.Kind) }

// exactly reads a number, a truth value or text as a decimal.
func exactly(v scalar.Value) (decimal.Value, error) {
	switch v.Kind {
	case scalar.Int, scalar.Decimal:
		return v.Decimal(), nil
	case scalar.Bool:
		return decimal.FromInt(v.Int), nil
	case scalar.Float:
		if exact, finite := decimal.FromFloat(v.Float()); finite {
			return exact, nil
		}
	case scalar.Text:
		if exact, err := decimal.Parse(strings.TrimSpace(v.Text)); err == nil {
			return exact, nil
		}
	default:
	}
	return decimal.Value{}, cannot(v)
}

// toInt cuts a fraction toward zero.
func toInt(v scalar.Value, bits int) (scalar.Value, error) {
	var whole int64
	var fits bool
	if v.Kind == scalar.Float {
		whole = int64(v.Float())
		fits = v.Float() >= math.MinInt64 && v.Float() < math.MaxInt64
	} else {
		exact, err := exactly(v)
		if err != nil {
			return null, err
		}
		whole, fits = exact.Int64()
	}
	if rest := whole >> (bits - 1); !fits || rest != 0 && rest != -1 {
		return null, fmt.Errorf("integer overflow: it does not fit %d bits", bits)
	}
	return scalar.OfInt(whole), nil
}

// toDecimal gives null for a number that has too many digits, as Flink does.
func toDecimal(v scalar.Value, precision, scale int) (scalar.Value, error) {
	exact, err := exactly(v)
	if err != nil || !exact.Fits(precision, scale) {
		return null, err
	}
	return scalar.OfDecimal(exact.Round(scale, decimal.HalfUp)), nil
}

func toFloat(v scalar.Value, bits int) (scalar.Value, error) {
	switch {
	case v.Kind == scalar.Text:
		return parseFloat(v, bits)
	case !v.IsNumber() && v.Kind != scalar.Bool:
		return null, cannot(v)
	case bits == 32:
		return floatOf(v.Float(), floatType), nil
	}
	return scalar.OfFloat(v.Float()), nil
}

// parseFloat takes Java's suffix, as in 1.5d, and gives an infinity for what is too large.
func parseFloat(v scalar.Value, bits int) (scalar.Value, error) {
	text := strings.TrimSpace(v.Text)
	if last := len(text) - 1; last > 0 && strings.Contains("dDfF", text[last:]) && strings.Contains("0123456789.", text[last-1:last]) {
		text = text[:last]
	}
	x, err := strconv.ParseFloat(text, bits)
	if errors.Is(err, strconv.ErrSyntax) || strings.Contains(text, "_") {
		return null, cannot(v)
	}
	return scalar.OfFloat(x), nil
}

func toBool(v scalar.Value) (scalar.Value, error) {
	if v.IsNumber() || v.Kind == scalar.Bool {
		return scalar.OfBool(v.Float() != 0), nil
	}
	switch strings.ToLower(strings.TrimSpace(v.Text)) {
	case "true", "t", "yes", "y", "1":
		return scalar.OfBool(true), nil
	case "false", "f", "no", "n", "0":
		return scalar.OfBool(false), nil
	}
	return null, cannot(v)
}

func cutTo(length int) conversion {
	return func(v scalar.Value) (scalar.Value, error) {
		return scalar.OfText(v.Text[:offsetOf(v.Text, int64(length))]), nil
	}
}

func padTo(length int) conversion {
	return func(v scalar.Value) (scalar.Value, error) {
		text := v.Text[:offsetOf(v.Text, int64(length))]
		return scalar.OfText(text + strings.Repeat(" ", length-int(characters(text)))), nil
	}
}

// toTime reads an instant or text, and lets finish make the result.
func (t target) toTime(from term, finish func(time.Time) scalar.Value) conversion {
	var parser timeParser
	if from.kind() != scalar.Time {
		parser = from.of.parser()
	}
	return func(v scalar.Value) (scalar.Value, error) {
		switch v.Kind {
		case scalar.Time:
			return finish(v.Time()), nil
		case scalar.Text:
			parsed, err := parser(v.Text)
			return finish(parsed), err
		default:
			return null, fmt.Errorf("it is %s; TO_TIMESTAMP_LTZ(milliseconds, 3) reads an epoch number", v.Kind)
		}
	}
}
