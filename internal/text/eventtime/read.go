// Package eventtime reads rows' times.
package eventtime

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/timetext"
)

// Times lie in the years 0 to 9999, which RFC 3339 can write.
const (
	earliest = -62_167_219_200_000
	latest   = 253_402_300_799_999
)

// A Reader turns one column into epoch milliseconds, rounding down.
type Reader struct {
	// Notes has the guesses so far, each with its row in the batch that raised it.
	doubt.Notes
	unit   time.Duration
	series *timetext.Series
}

// NewReader takes the unit of numbers, or 0 if the user gave none.
func NewReader(parser timetext.Parser, unit time.Duration) *Reader {
	r := &Reader{unit: cmp.Or(unit, time.Millisecond)}
	r.series = timetext.NewSeries(parser, unit, &r.Notes)
	return r
}

// CanRead reports whether a column of type t may hold times.
func CanRead(t arrow.DataType) bool {
	switch scalar.KindOf(t) {
	case scalar.Bool, scalar.Opaque, scalar.Duration, scalar.TimeOfDay:
		return false
	default:
		return true
	}
}

// Read returns the times, which may share the column's memory, and the faults of unreadable rows.
func (r *Reader) Read(column arrow.Array) (times []int64, faults []*columns.RowError) {
	areMillis := r.unit == time.Millisecond && !r.series.InspectsNumber()
	if whole, ok := column.(*array.Int64); ok && areMillis && column.NullN() == 0 && inRange(whole.Int64Values()) {
		return whole.Int64Values(), nil
	}
	stamp, isStamp := column.DataType().(*arrow.TimestampType)
	local := isStamp && stamp.TimeZone == "" || column.DataType().ID() == arrow.DATE32 || column.DataType().ID() == arrow.DATE64
	times = make([]int64, column.Len())
	read := scalar.Reader(column)
	var previous scalar.Value
	for row := range times {
		value := read(row)
		if value.Kind != scalar.Null && value == previous {
			times[row] = times[row-1]
			continue
		}
		r.Row = row
		var err error
		if times[row], err = r.readValue(value, local, isStamp); err != nil {
			faults = append(faults, &columns.RowError{Row: row, Err: err})
			value = scalar.Value{}
		}
		previous = value
	}
	return times, faults
}

func inRange(times []int64) bool {
	for _, t := range times {
		if t < earliest || t > latest {
			return false
		}
	}
	return true
}

// ErrNull is the fault of a row that has no time.
var ErrNull = errors.New("the time is null")

func (r *Reader) readValue(value scalar.Value, local, hasClock bool) (int64, error) {
	var t time.Time
	switch value.Kind {
	case scalar.Null:
		return 0, ErrNull
	case scalar.Int, scalar.Float, scalar.Decimal:
		return r.fromNumber(value)
	case scalar.Time:
		t = value.Time()
		if local {
			t = r.series.Local(t, hasClock)
		}
	case scalar.Text:
		var err error
		if t, err = r.series.Read(value.Text); err != nil {
			return r.fromNumberText(strings.TrimSpace(value.Text), err)
		}
	default:
		return 0, fmt.Errorf("cannot read %s as a time", value.Kind)
	}
	return toMillis(t, value)
}

func toMillis(t time.Time, value scalar.Value) (int64, error) {
	if seconds := t.Unix(); earliest/1000 <= seconds && seconds <= latest/1000 { // Far milliseconds overflow.
		return t.UnixMilli(), nil
	}
	return 0, fmt.Errorf("the time %s is outside the years 0 to 9999", value)
}

func (r *Reader) fromNumberText(text string, otherwise error) (int64, error) {
	if text == "" {
		return 0, ErrNull
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return r.fromNumber(scalar.OfInt(whole))
	}
	if fraction, err := strconv.ParseFloat(text, 64); err == nil {
		return r.fromNumber(scalar.OfFloat(fraction))
	}
	return 0, otherwise
}

func (r *Reader) fromNumber(value scalar.Value) (int64, error) {
	if !r.series.InspectsNumber() {
		return r.fromEpoch(value)
	}
	digits := value.String()
	if value.Kind == scalar.Float {
		digits = strconv.FormatFloat(value.Float(), 'f', -1, 64)
	}
	switch t, isEpoch, err := r.series.ReadNumber(digits); {
	case err != nil:
		return 0, err
	case isEpoch:
		return r.fromEpoch(value)
	default:
		return toMillis(t, value)
	}
}

func (r *Reader) fromEpoch(value scalar.Value) (int64, error) {
	millis := value.Float() * (float64(r.unit) / float64(time.Millisecond))
	if !(earliest <= millis && millis <= latest) {
		err := fmt.Errorf("the time %s, in units of %s, is outside the years 0 to 9999", value, r.unit)
		return 0, r.series.Settings.Unit.Advise(err, "give its unit with %s")
	}
	if perMilli := int64(time.Millisecond / r.unit); value.Kind == scalar.Int && perMilli > 1 {
		return (value.Int - (value.Int%perMilli+perMilli)%perMilli) / perMilli, nil
	}
	if value.Kind == scalar.Decimal {
		exact, _ := value.Decimal().Mul(decimal.New(int64(r.unit), 6)).Round(0, decimal.Floor).Unscaled() // It is in range.
		return exact, nil
	}
	// 1.001 seconds is a hair under 1001 ms as a float, so round to the microsecond first.
	if nearest := math.Round(millis); math.Abs(millis-nearest) < 0.0005 {
		return int64(nearest), nil
	}
	return int64(math.Floor(millis)), nil
}
