// Package scalar is the one form that a single value has outside a column. Reader gives the cells of any column
// as values, and a Builder makes any column from them. Stored cells, JSON, parsed text and Go's own values are
// conversions to and from that form.
package scalar

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/text/timetext"
)

// Kind says which fields of a Value count.
type Kind uint8

// The kinds. They are part of the stored format.
const (
	Null      Kind = iota
	Bool           // Int is 0 or 1
	Int            // Int
	Float          // Int holds the bits
	Text           // Text
	Time           // Int is microseconds since the epoch, and Text has what that leaves out
	Opaque         // Text is the stored cell of a list, a struct, bytes or the like, or JSON from a dynamic column
	Decimal        // Int and Text; see Value.Decimal
	Duration       // seconds, as a Decimal
	TimeOfDay      // seconds since midnight, as a Decimal
)

// String names the kind for a message.
func (k Kind) String() string {
	return [...]string{"null", "a boolean", "an integer", "a float", "text", "a timestamp", "a nested value", "a decimal", "a duration", "a time of day"}[k]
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

// OfBool returns a boolean.
func OfBool(x bool) Value {
	if x {
		return Value{Kind: Bool, Int: 1}
	}
	return Value{Kind: Bool}
}

// IsNumber reports whether v is an integer, a float or a decimal.
func (v Value) IsNumber() bool { return v.Kind == Int || v.Kind == Float || v.Kind == Decimal }

// IsTrue reports whether v is the boolean true.
func (v Value) IsTrue() bool { return v.Kind == Bool && v.Int != 0 }

// Float returns a number as the nearest float.
func (v Value) Float() float64 {
	if v.Kind == Float {
		return math.Float64frombits(uint64(v.Int))
	}
	return v.nearestFloat()
}

func (v Value) isFinite() bool {
	return v.Kind != Float || !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0)
}

func (v Value) nearestFloat() float64 {
	if v.Kind == Decimal {
		return v.Decimal().Float64()
	}
	return float64(v.Int)
}

// Owned returns v in memory of its own, so that keeping it does not keep its column.
func (v Value) Owned() Value {
	if v.Kind == Text || len(v.Text) > remainderBytes { // Anything shorter is a part of a table.
		v.Text = strings.Clone(v.Text)
	}
	return v
}

// String writes v as text.
func (v Value) String() string {
	if v.Kind == Text || v.Kind == Opaque {
		return v.Text
	}
	var room [32]byte
	return string(v.appendText(room[:0]))
}

func (v Value) appendText(dst []byte) []byte {
	switch v.Kind {
	case Null:
		return append(dst, "NULL"...)
	case Bool:
		return strconv.AppendBool(dst, v.IsTrue())
	case Int:
		return strconv.AppendInt(dst, v.Int, 10)
	case Float:
		return append(dst, bytes.Trim(AppendJSONFloat(nil, v.Float(), 64), `"`)...)
	case Time:
		return timetext.Append(dst, v.Time())
	case Decimal:
		if whole, ok := v.Uint(); ok {
			return strconv.AppendUint(dst, whole, 10)
		}
		return v.Decimal().Append(dst)
	case Duration:
		return appendDuration(dst, v.Decimal())
	case TimeOfDay:
		clock := time.Time{}.Add(v.Duration())
		return timetext.AppendFraction(clock.AppendFormat(dst, time.TimeOnly), clock.Nanosecond())
	default:
		return append(dst, v.Text...)
	}
}

// appendDuration follows ISO 8601.
func appendDuration(dst []byte, seconds decimal.Value) []byte {
	if seconds.Sign() < 0 {
		return appendDuration(append(dst, '-'), seconds.Neg())
	}
	return append(seconds.Append(append(dst, "PT"...)), 'S')
}

func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

func textOf(raw []byte) string { return unsafe.String(unsafe.SliceData(raw), len(raw)) }
