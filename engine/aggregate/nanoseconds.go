package aggregate

import (
	"reflect"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/column/scalar"
)

// The column of a Go time or duration has microseconds. The built-ins read the Go values beside it, and put
// Go values beside their results, so that Go code on both sides loses no nanosecond.

// wholeReader is scalar.Reader for the only column of a record.
func wholeReader(args arrow.Record) func(row int) scalar.Value {
	read := scalar.Reader(args.Column(0))
	if columns.Originals(args) == nil {
		return read
	}
	switch args.Column(0).DataType().ID() {
	case arrow.DURATION:
		return preferOriginals(args, read, func(d time.Duration) scalar.Value { return scalar.OfSeconds(decimal.New(int64(d), nanoScale)) })
	case arrow.TIMESTAMP:
		return preferOriginals(args, read, scalar.OfTime)
	default:
		return read
	}
}

const nanoScale = 9

func preferOriginals[T any](args arrow.Record, read func(int) scalar.Value, convert func(T) scalar.Value) func(int) scalar.Value {
	original := gomap.Originals[T](args, 0)
	return func(row int) scalar.Value {
		if value := original(row); value != nil {
			return convert(*value)
		}
		return read(row)
	}
}

// wholeResults has a step's results as Go values, if they are times or durations.
type wholeResults []any

func (w *wholeResults) add(result scalar.Value, t arrow.DataType) {
	if t.ID() != arrow.TIMESTAMP && t.ID() != arrow.DURATION {
		return
	}
	var value any
	switch result.Kind {
	case scalar.Time:
		value = result.Time()
	case scalar.Duration:
		if nanos, fits := result.Decimal().Round(nanoScale, decimal.Down).Unscaled(); fits {
			value = time.Duration(nanos)
		}
	default:
	}
	*w = append(*w, value)
}

// back adds the values to their column, and starts again.
func (w *wholeResults) back(column arrow.Array) arrow.Array {
	values := *w
	*w = nil
	if values == nil {
		return column
	}
	return columns.Back(column, columns.NewGoValues(reflect.ValueOf(values)))
}
