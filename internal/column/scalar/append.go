package scalar

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/float16"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
)

const day = 24 * time.Hour

// A conversion is what a Builder knows of its type, to turn values into cells.
type conversion struct {
	dataType arrow.DataType
	// id is that of an extension's storage.
	id        arrow.Type
	isDynamic bool
	// takes has a bit for each kind that the column takes.
	takes uint16
	// tick is the unit of a timestamp or a date.
	tick time.Duration
	// precision is that of a decimal. So is scale, or that of the seconds in a duration or a time of day.
	precision, scale int
}

func conversionTo(t arrow.DataType) conversion {
	stored := storageOf(t)
	c := conversion{dataType: t, id: stored.ID(), isDynamic: dynamic.Is(t), takes: kindsTaken(t)}
	switch stored := stored.(type) {
	case arrow.DecimalType:
		c.precision, c.scale, _ = decimal.Shape(stored)
	case arrow.TemporalWithUnit:
		c.tick = stored.TimeUnit().Multiplier()
		c.scale = ScaleOf(stored.TimeUnit())
	case *arrow.Date32Type:
		c.tick = day
	case *arrow.Date64Type:
		c.tick = time.Millisecond
	}
	return c
}

func kindsTaken(t arrow.DataType) uint16 {
	switch kind := KindOf(t); {
	case dynamic.Is(t):
		return math.MaxUint16
	case kind == Float, kind == Decimal, t.ID() == arrow.UINT64:
		return 1<<Int | 1<<Float | 1<<Decimal
	default:
		return 1 << kind
	}
}

// Append adds a value, which must be null or of the column's kind. Any number fits a column of floats
// or decimals. Decimals and durations are rounded half up, and timestamps down. After an error nothing was added.
func (b *Builder) Append(v Value) error {
	switch {
	case v.Kind == Null:
		b.AppendNull()
	case b.takes&(1<<v.Kind) == 0:
		return b.misfit(v)
	case v.Kind == Int && b.id == arrow.INT64, v.Kind == Float && b.id == arrow.FLOAT64: // The commonest need no conversion.
		b.AppendWord(v.Int)
	case b.isDynamic:
		b.data = v.appendDynamic(b.data)
		b.AppendBytes(nil)
	case v.Kind == Opaque:
		if !b.appendWholeCell(v.Text) {
			return b.misfit(v)
		}
	case !b.add(v):
		return fmt.Errorf("overflow: %s does not fit the type %s", v, b.dataType)
	}
	return nil
}

func (b *Builder) misfit(v Value) error {
	return fmt.Errorf("%s does not fit the type %s", v.Kind, b.dataType)
}

// add takes a value of a kind that the column does. It reports false, and adds nothing, if that is out of range.
func (b *Builder) add(v Value) bool {
	switch b.id {
	case arrow.BOOL, arrow.INT64:
		b.AppendWord(v.Int)
	case arrow.FLOAT64:
		b.AppendWord(int64(math.Float64bits(v.Float())))
	case arrow.FLOAT32:
		b.appendLowBytes(int64(math.Float32bits(float32(v.Float()))))
	case arrow.FLOAT16:
		b.appendLowBytes(int64(float16.New(float32(v.Float())).Uint16()))
	case arrow.STRING:
		b.AppendBytes(bytesOf(v.Text))
	case arrow.INT8, arrow.INT16, arrow.INT32:
		return b.addSigned(v.Int)
	case arrow.UINT8, arrow.UINT16, arrow.UINT32, arrow.UINT64:
		return b.addUnsigned(v)
	case arrow.DECIMAL128, arrow.DECIMAL256:
		return v.isFinite() && b.addDecimal(v.Decimal(), b.precision)
	case arrow.TIMESTAMP, arrow.DATE32, arrow.DATE64:
		ticks, fits := v.Ticks(b.tick)
		return fits && b.addSigned(ticks)
	default: // a duration or a time of day
		ticks, fits := v.Decimal().Round(b.scale, decimal.HalfUp).Unscaled()
		return fits && b.addSigned(ticks)
	}
	return true
}

func (b *Builder) appendLowBytes(word int64) {
	end := len(b.data) + b.width
	b.AppendWord(word)
	b.data = b.data[:end]
}

func (b *Builder) addSigned(whole int64) bool {
	if beyond := whole >> (8*b.width - 1); beyond != 0 && beyond != -1 {
		return false
	}
	b.appendLowBytes(whole)
	return true
}

func (b *Builder) addUnsigned(v Value) bool {
	whole, fits := v.Uint()
	if !fits && v.isFinite() {
		whole, fits = v.Decimal().Uint64()
	}
	if !fits || whole>>(8*b.width) != 0 {
		return false
	}
	b.appendLowBytes(int64(whole))
	return true
}

func (b *Builder) addDecimal(x decimal.Value, precision int) bool {
	if b.id == arrow.DECIMAL128 {
		precision = min(precision, decimal.MaxPrecision)
	}
	cell, fits := x.To256(precision, b.scale)
	if !fits {
		return false
	}
	words := cell.Array()
	for _, word := range words[:b.width/wordBytes] {
		b.data = binary.LittleEndian.AppendUint64(b.data, word)
	}
	b.rows++
	return true
}

// Map makes a column of a type from what change gives for each cell of another. Nulls stay as they are.
func Map(column arrow.Array, to arrow.DataType, change func(row int, v Value) (Value, error)) (arrow.Array, error) {
	read := Reader(column)
	builder := NewBuilder(to)
	builder.Reserve(column.Len())
	for row := range column.Len() {
		v := read(row)
		if v.Kind == Null {
			builder.AppendNull()
			continue
		}
		v, err := change(row, v)
		if err != nil {
			return nil, err
		}
		if err := builder.Append(v); err != nil {
			return nil, err
		}
	}
	return builder.NewArray(), nil
}
