package relation

import (
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
)

// Scan makes a stream a table, in which the column that gave the event time is a timestamp. Outside
// UTC, any other timestamp with no zone holds what the input's clocks showed, and becomes an instant.
func Scan(clock *Clock) operator.Spec {
	name := "scan"
	if clock.Zone != time.UTC {
		name = "scan in " + clock.Zone.String()
	}
	scan := operator.Local(name, func(env operator.Env, in operator.Shape) (*operator.Stateless, error) {
		in.Keys = nil
		fields := in.Schema.Fields()
		timeColumn := -1
		if in.TimeColumn != "" {
			timeColumn = columns.Index(in.Schema, in.TimeColumn)
		}
		local := map[int]*localTimes{}
		for i, field := range fields {
			switch zoned := withZones(field.Type); {
			case i == timeColumn:
				fields[i] = columns.Field(field.Name, rowTimeType(field.Type, clock.Zone, env.FirstRelease))
			case arrow.TypeEqual(zoned, field.Type):
			case clock.inputZone() != nil:
				fields[i].Type = zoned
				local[i] = newLocalTimes(field.Name, clock.inputZone(), env.Host.Logger)
			case clock.isDoubtful():
				env.Host.Logger.Warn(fmt.Sprintf("the times in column %q have no zone and are taken as UTC, since only the event time is read in %s; to read them there too, add %s",
					field.Name, clock.Input, setting.LocalTimeZone.With(clock.Input.String())))
			}
		}
		s := unchanged(in)
		if timeColumn < 0 && len(local) == 0 {
			return s, nil
		}
		s.Out.Schema = arrow.NewSchema(fields, nil)
		s.Apply = func(batch flow.Batch) (_ flow.Batch, err error) {
			arrays := slices.Clone(batch.Record.Columns())
			if timeColumn >= 0 {
				arrays[timeColumn] = rowTimes(batch.Times, arrays[timeColumn], fields[timeColumn].Type.(*arrow.TimestampType))
			}
			for i, times := range local {
				if arrays[i], err = times.instants(arrays[i], batch.Origin.Describe); err != nil {
					return batch, err
				}
			}
			batch.Record = columns.Record(columns.Names(in.Schema), arrays, batch.Len())
			return batch, nil
		}
		return s, nil
	})
	scan.IsRule = clock.Zone != time.UTC
	return scan
}

// rowTimeType has the milliseconds of event time, or the finer unit of a column of timestamps.
func rowTimeType(column arrow.DataType, zone *time.Location, firstRelease bool) arrow.DataType {
	t := &arrow.TimestampType{Unit: arrow.Millisecond}
	if stamp, ok := column.(*arrow.TimestampType); ok && !firstRelease {
		t.Unit = max(t.Unit, stamp.Unit)
	}
	if zone != time.UTC {
		t.TimeZone = "UTC"
	}
	return t
}

// rowTimes gives event times the digits that their column has beyond milliseconds.
func rowTimes(millis []int64, column arrow.Array, to *arrow.TimestampType) arrow.Array {
	if to.Unit == arrow.Millisecond {
		times := columns.Times(millis).Data()
		return array.MakeFromData(array.NewData(to, times.Len(), times.Buffers(), nil, 0, 0))
	}
	perMilli := int64(time.Millisecond / to.Unit.Multiplier())
	stamps, hasDigits := column.(*array.Timestamp)
	builder := array.NewTimestampBuilder(memory.DefaultAllocator, to)
	builder.Reserve(len(millis))
	for row, milli := range millis {
		ticks := milli * perMilli
		if hasDigits {
			ticks += (int64(stamps.Value(row))%perMilli + perMilli) % perMilli
		}
		builder.UnsafeAppend(arrow.Timestamp(ticks))
	}
	return builder.NewArray()
}
