package relation

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/timetext"
)

// withZones gives a zone to each timestamp without one that a query can name.
func withZones(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return &arrow.TimestampType{Unit: t.Unit, TimeZone: "UTC"}
		}
	case *arrow.StructType:
		fields := t.Fields()
		for i := range fields {
			fields[i].Type = withZones(fields[i].Type)
		}
		return arrow.StructOf(fields...)
	}
	return t
}

// localTimes reads one column's timestamps as what a zone's clocks showed.
type localTimes struct {
	name   string
	logger *slog.Logger
	series *timetext.Series
	notes  doubt.Notes
	told   bool
}

func newLocalTimes(name string, zone *time.Location, logger *slog.Logger) *localTimes {
	l := &localTimes{name: name, logger: logger}
	l.series = timetext.NewSeries(timetext.Parser{Zone: zone, Settings: setting.Times{Zone: setting.LocalTimeZone}}, 0, &l.notes)
	return l
}

func (l *localTimes) instants(walls arrow.Array, place func(row int) string) (arrow.Array, error) {
	converted, err := l.convert(walls)
	if len(l.notes.Doubts) > 0 && !l.told {
		l.told = true
		guess := l.notes.Doubts[0]
		l.logger.Warn(guess.Warning(place(guess.Row), fmt.Sprintf("column %q", l.name)))
	}
	return converted, err
}

func (l *localTimes) convert(walls arrow.Array) (arrow.Array, error) {
	to := withZones(walls.DataType())
	if arrow.TypeEqual(to, walls.DataType()) {
		return walls, nil
	}
	if to.ID() == arrow.STRUCT {
		return l.convertFields(walls.Data(), to)
	}
	instants, err := scalar.Map(walls, to, func(row int, wall scalar.Value) (scalar.Value, error) {
		l.notes.Row = row
		return scalar.OfTime(l.series.Local(wall.Time(), true)), nil
	})
	if err != nil {
		return nil, &columns.RowError{Row: l.notes.Row, Err: err}
	}
	return instants, nil
}

func (l *localTimes) convertFields(walls arrow.ArrayData, to arrow.DataType) (arrow.Array, error) {
	whole := array.NewStructData(walls)
	children := make([]arrow.ArrayData, whole.NumField())
	for i := range children {
		field, err := l.convert(whole.Field(i))
		if err != nil {
			return nil, err
		}
		children[i] = field.Data()
	}
	valid := array.NewBooleanBuilder(memory.DefaultAllocator)
	for row := range whole.Len() {
		valid.Append(whole.IsValid(row))
	}
	bitmap := valid.NewArray().Data().Buffers()[1:]
	return array.MakeFromData(array.NewData(to, whole.Len(), bitmap, children, whole.NullN(), 0)), nil
}
