// Package scalar holds single values of any column type, for built-in aggregates and SQL expressions.
package scalar

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/transom/transom/internal/jsoncell"
	"github.com/transom/transom/internal/timetext"
)

// Kind says which fields of a Value count.
type Kind uint8

// The kinds. They are part of the stored format.
const (
	Null   Kind = iota
	Bool        // Int is 0 or 1
	Int         // Int
	Float       // Int holds the bits; Text holds the exact cell if it came from a decimal
	Text        // Text
	Time        // Int is microseconds since the epoch
	Opaque      // Text is the encoded cell, or the whole cell of a dynamic column
)

// String names the kind for a message.
func (k Kind) String() string {
	return [...]string{"null", "a boolean", "an integer", "a float", "text", "a timestamp", "a nested value"}[k]
}

// A Value is one cell. Its Text may share memory with the column that it was read from.
type Value struct {
	Kind Kind
	Int  int64
	Text string
}

// OfInt returns an integer.
func OfInt(x int64) Value { return Value{Kind: Int, Int: x} }

// OfFloat returns a float.
func OfFloat(x float64) Value { return Value{Kind: Float, Int: int64(math.Float64bits(x))} }

// OfText returns text.
func OfText(text string) Value { return Value{Kind: Text, Text: text} }

// OfTime returns a timestamp.
func OfTime(t time.Time) Value { return Value{Kind: Time, Int: t.UnixMicro()} }

// OfBool returns a boolean.
func OfBool(x bool) Value {
	if x {
		return Value{Kind: Bool, Int: 1}
	}
	return Value{Kind: Bool}
}

// IsNumber reports whether v is an integer or a float.
func (v Value) IsNumber() bool { return v.Kind == Int || v.Kind == Float }

// IsTrue reports whether v is the boolean true.
func (v Value) IsTrue() bool { return v.Kind == Bool && v.Int != 0 }

// Float returns a number as a float.
func (v Value) Float() float64 {
	if v.Kind == Float {
		return math.Float64frombits(uint64(v.Int))
	}
	return float64(v.Int)
}

// Time returns a timestamp, in UTC.
func (v Value) Time() time.Time { return time.UnixMicro(v.Int).UTC() }

// Owned returns v in memory of its own, so that keeping it does not keep its column.
func (v Value) Owned() Value {
	v.Text = strings.Clone(v.Text)
	return v
}

// String writes v as text.
func (v Value) String() string {
	switch v.Kind {
	case Null:
		return "NULL"
	case Bool:
		return strconv.FormatBool(v.IsTrue())
	case Int:
		return strconv.FormatInt(v.Int, 10)
	case Float:
		return strings.Trim(string(jsoncell.AppendFloat(nil, v.Float(), 64)), `"`)
	case Time:
		return string(timetext.Append(nil, v.Time()))
	default:
		return v.Text
	}
}

// Compare orders values. Integers and floats compare by exact value, NaN is the greatest number,
// and values of other unlike kinds go by kind, null first.
func Compare(a, b Value) int {
	switch {
	case a.Kind == Float && b.Kind == Float:
		return -cmp.Compare(-a.Float(), -b.Float())
	case a.Kind == Int && b.Kind == Float:
		return compareMixed(a.Int, b.Float())
	case a.Kind == Float && b.Kind == Int:
		return -compareMixed(b.Int, a.Float())
	case a.Kind != b.Kind:
		return cmp.Compare(a.Kind, b.Kind)
	case a.Kind == Text || a.Kind == Opaque:
		return strings.Compare(a.Text, b.Text)
	default:
		return cmp.Compare(a.Int, b.Int)
	}
}

func compareMixed(whole int64, x float64) int {
	if math.IsNaN(x) || x >= 1<<63 {
		return -1
	}
	return cmp.Or(cmp.Compare(float64(whole), x), cmp.Compare(whole, int64(x)))
}
