package bridge

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/text/eventtime"
	"github.com/transom/transom/proto/workerpb"
)

// A timeField reads an argument for a field of a Python class that is annotated as a datetime or a date.
type timeField struct {
	*workerpb.TimeField
	spelling eventtime.Spelling
	reader   *eventtime.Reader
}

type timeFields []timeField

func newTimeFields(ctx context.Context, asked []*workerpb.TimeField, args *arrow.Schema) (fields timeFields) {
	for _, field := range asked {
		if !slices.ContainsFunc(fields, func(known timeField) bool { return known.Note == field.Note }) {
			spelling := eventtime.SpellingOf(ctx, args.Field(int(field.Column)).Name)
			fields = append(fields, timeField{field, spelling, eventtime.NewReader(spelling.Parser, spelling.Unit)})
		}
	}
	return fields
}

// note returns the arguments with the notes that the worker has asked for.
func (fields timeFields) note(args arrow.Record) arrow.Record {
	if fields == nil || args == nil {
		return args
	}
	names := columns.Names(args.Schema())
	arrays := slices.Clone(args.Columns())
	for _, field := range fields {
		names = append(names, field.Note)
		arrays = append(arrays, field.read(args.Column(int(field.Column))))
	}
	return columns.Record(names, arrays, int(args.NumRows()))
}

func (f timeField) read(column arrow.Array) arrow.Array {
	timeType := arrow.FixedWidthTypes.Timestamp_us
	if f.IsDate {
		timeType = arrow.FixedWidthTypes.Date32
	}
	note := array.NewStructBuilder(memory.DefaultAllocator, arrow.StructOf(columns.Field("time", timeType), columns.Field("fault", arrow.BinaryTypes.String)))
	times := note.FieldBuilder(0)
	reasons := note.FieldBuilder(1).(*array.StringBuilder)
	millis, faults := f.reader.Read(column)
	values := scalar.Reader(column)
	for row := range millis {
		note.Append(true)
		value := values(row)
		if len(faults) == 0 || faults[0].Row != row {
			f.appendTime(times, time.UnixMilli(millis[row]).Add(f.belowMillis(value)))
			reasons.AppendNull()
			continue
		}
		times.AppendNull()
		if value.Kind == scalar.Null || value.Kind == scalar.Text && strings.TrimSpace(value.Text) == "" {
			reasons.AppendNull()
		} else {
			reasons.Append(faults[0].Err.Error())
		}
		faults = faults[1:]
	}
	return note.NewArray()
}

func (f timeField) appendTime(times array.Builder, t time.Time) {
	if dates, ok := times.(*array.Date32Builder); ok {
		year, month, day := t.In(cmp.Or(f.spelling.Parser.Zone, time.UTC)).Date()
		dates.Append(arrow.Date32(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / (24 * 60 * 60)))
		return
	}
	times.(*array.TimestampBuilder).Append(arrow.Timestamp(t.UnixMicro()))
}

// belowMillis returns the part of a time that an event time leaves out.
func (f timeField) belowMillis(value scalar.Value) time.Duration {
	switch unit := f.spelling.Unit; {
	case value.Kind == scalar.Text && strings.ContainsAny(value.Text, ".,"):
		t, _ := f.spelling.Parser.Parse(value.Text) // A number fails, and gives the zero time.
		return time.Duration(t.Nanosecond()) % time.Millisecond
	case value.Kind == scalar.Int && 0 < unit && unit < time.Millisecond:
		perMilli := int64(time.Millisecond / unit)
		return time.Duration((value.Int%perMilli+perMilli)%perMilli) * unit
	}
	return 0
}
