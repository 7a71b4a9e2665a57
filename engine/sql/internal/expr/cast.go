package expr

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/scalar"
	"github.com/transom/transom/internal/timetext"
)

type conversion = func(scalar.Value) (scalar.Value, error)

func casts() map[string]function {
	cast := func(lenient bool) function {
		return function{2, 4, func(call *syntax.Expr, args []term) term {
			result, convert := target(call)
			return applyStrictly(call, result, args[:1], func(call *syntax.Expr, v []scalar.Value) scalar.Value {
				value, err := convert(v[0])
				if err == nil {
					return value
				}
				if lenient {
					return null
				}
				return fail(call, "cannot cast %.60q to %s: %w; TRY_CAST gives null in its place", v[0].String(), call.Args[1].Value.Text, err)
			})
		}}
	}
	return map[string]function{"CAST": cast(false), "TRY_CAST": cast(true)}
}

var integerBits = map[string]int{"TINYINT": 8, "SMALLINT": 16, "INT": 32, "INTEGER": 32, "BIGINT": 64}

func target(call *syntax.Expr) (arrow.DataType, conversion) {
	switch name := call.Args[1].Value.Text; name {
	case "TINYINT", "SMALLINT", "INT", "INTEGER", "BIGINT":
		return intType, func(v scalar.Value) (scalar.Value, error) { return toInt(v, integerBits[name]) }
	case "DOUBLE", "FLOAT", "REAL":
		return floatType, toFloat
	case "DECIMAL", "DEC", "NUMERIC":
		return floatType, func(v scalar.Value) (scalar.Value, error) {
			scale := int64(0)
			if len(call.Args) == 4 {
				scale = call.Args[3].Value.Int
			}
			v, err := toFloat(v)
			return scalar.OfFloat(roundFloat(v.Float(), scale, true)), err
		}
	case "STRING", "VARCHAR", "CHAR", "TEXT":
		return textType, func(v scalar.Value) (scalar.Value, error) {
			if v.Kind == scalar.Bool {
				return scalar.OfText(strings.ToUpper(v.String())), nil
			}
			return scalar.OfText(v.String()), nil
		}
	case "BOOLEAN":
		return boolType, toBool
	case "TIMESTAMP", "TIMESTAMP_LTZ":
		return Timestamp, toTime
	case "DATE":
		return arrow.FixedWidthTypes.Date32, func(v scalar.Value) (scalar.Value, error) {
			v, err := toTime(v)
			return scalar.OfTime(v.Time().Truncate(24 * time.Hour)), err
		}
	}
	fail(call, "unknown type %s; use INT, BIGINT, DOUBLE, DECIMAL, STRING, BOOLEAN, TIMESTAMP or DATE", call.Args[1].Value.Text)
	return nil, nil
}

func cannot(v scalar.Value) (scalar.Value, error) {
	return null, fmt.Errorf("it is %s that has no such value", v.Kind)
}

// toInt cuts a fraction toward zero.
func toInt(v scalar.Value, bits int) (_ scalar.Value, err error) {
	if whole, notWhole := strconv.ParseInt(strings.TrimSpace(v.Text), 10, 64); v.Kind == scalar.Text && notWhole == nil {
		v = scalar.OfInt(whole)
	}
	if v.Kind != scalar.Int {
		if v, err = toFloat(v); err != nil {
			return null, err
		}
		if x := v.Float(); x >= math.MinInt64 && x < math.MaxInt64 {
			v = scalar.OfInt(int64(x))
		}
	}
	if rest := v.Int >> (bits - 1); v.Kind != scalar.Int || rest != 0 && rest != -1 {
		return null, fmt.Errorf("integer overflow: it does not fit %d bits", bits)
	}
	return scalar.OfInt(v.Int), nil
}

func toFloat(v scalar.Value) (scalar.Value, error) {
	if v.IsNumber() || v.Kind == scalar.Bool {
		return scalar.OfFloat(v.Float()), nil
	}
	if x, err := strconv.ParseFloat(strings.TrimSpace(v.Text), 64); v.Kind == scalar.Text && err == nil {
		return scalar.OfFloat(x), nil
	}
	return cannot(v)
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
	return cannot(v)
}

func toTime(v scalar.Value) (scalar.Value, error) {
	switch v.Kind {
	case scalar.Time:
		return v, nil
	case scalar.Text:
		t, err := timetext.Parser{}.Parse(v.Text)
		return scalar.OfTime(t), err
	default:
		return null, fmt.Errorf("it is %s; TO_TIMESTAMP_LTZ(milliseconds, 3) reads an epoch number", v.Kind)
	}
}
