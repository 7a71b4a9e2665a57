package gomap

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
)

func formWriter(t reflect.Type, f form, builder *scalar.Builder) writer {
	var write writer
	switch f {
	case asTime:
		return timeWriter(t, builder)
	case asDuration:
		return durationWriter(t, builder)
	case asDecimal:
		write = decimalWriter(t, builder)
	case asText:
		write = textWriter(t, builder)
	default:
		write = jsonWriter(builder)
	}
	if !isBytes(t) {
		return write
	}
	return func(v reflect.Value) error {
		if v.Len() == 0 {
			builder.AppendNull()
			return nil
		}
		return write(v)
	}
}

// The fields of protobuf's Timestamp and Duration.
const (
	secondsField = "Seconds"
	nanosField   = "Nanos"
)

func partsReader(t reflect.Type) func(reflect.Value) (seconds, nanos int64) {
	seconds, _ := t.FieldByName(secondsField)
	nanos, _ := t.FieldByName(nanosField)
	return func(v reflect.Value) (int64, int64) {
		return v.FieldByIndex(seconds.Index).Int(), v.FieldByIndex(nanos.Index).Int()
	}
}

func timeReader(t reflect.Type) func(reflect.Value) time.Time {
	if isWellKnown(t, "Timestamp") {
		parts := partsReader(t)
		return func(v reflect.Value) time.Time { return time.Unix(parts(v)) }
	}
	named := t != timeType
	return func(v reflect.Value) time.Time {
		if named {
			v = v.Convert(timeType)
		}
		value, _ := reflect.TypeAssert[time.Time](v)
		return value
	}
}

func timeWriter(t reflect.Type, b *scalar.Builder) writer {
	get := timeReader(t)
	return func(v reflect.Value) error {
		if value := get(v); b.Append(scalar.OfTime(value)) != nil {
			return fmt.Errorf("the time %s is beyond the range of a column of %s", value.UTC(), b.Type())
		}
		return nil
	}
}

// durationWriter drops what is finer than the column's unit, where the builder would round it.
func durationWriter(t reflect.Type, b *scalar.Builder) writer {
	tick := b.Type().(*arrow.DurationType).Unit.Multiplier()
	if t == durationType {
		return func(v reflect.Value) error { return b.Append(scalar.OfDuration(time.Duration(v.Int()).Truncate(tick))) }
	}
	parts := partsReader(t)
	return func(v reflect.Value) error {
		seconds, nanos := parts(v)
		fraction := scalar.OfDuration(time.Duration(nanos).Truncate(tick)).Decimal()
		if b.Append(scalar.OfSeconds(fraction.Add(decimal.FromInt(seconds)))) != nil {
			return fmt.Errorf("%d seconds are beyond the range of a column of %s", seconds, b.Type())
		}
		return nil
	}
}

// mostExponent is far beyond any column, and keeps a wild value from being spelt out.
const mostExponent = 10_000

func decimalWriter(t reflect.Type, builder *scalar.Builder) writer {
	precision, scale, _ := decimal.Shape(builder.Type())
	return func(v reflect.Value) error {
		var value decimal.Value
		if t == bigIntType {
			value = decimal.NewBig(methods[*big.Int](v), 0)
		} else {
			number := methods[scaled](v)
			exponent := int(number.Exponent())
			if exponent > mostExponent || exponent < -mostExponent {
				return fmt.Errorf("a decimal with the exponent %d fits no column", exponent)
			}
			value = decimal.NewBig(number.Coefficient(), -exponent)
		}
		if value.Scale() > scale && value.Reduced().Scale() > scale || builder.Append(scalar.OfDecimal(value)) != nil {
			return fmt.Errorf("%s does not fit decimal(%d,%d); round it, or give its field a tag such as `transom:\",decimal(76,38)\"` or `transom:\",text\"`",
				columns.Shorten(value.String()), precision, scale)
		}
		return nil
	}
}

func textWriter(t reflect.Type, b *scalar.Builder) writer {
	if t == urlType {
		return func(v reflect.Value) error { return b.Append(scalar.OfText(methods[fmt.Stringer](v).String())) }
	}
	return bytesWriter(b, func(v reflect.Value) ([]byte, error) { return methods[encoding.TextMarshaler](v).MarshalText() })
}

func jsonWriter(b *scalar.Builder) writer {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	return func(v reflect.Value) error {
		text.Reset()
		err := encoder.Encode(methods[any](v))
		if cell := bytes.TrimSpace(text.Bytes()); string(cell) == "null" {
			b.AppendNull()
		} else {
			b.AppendBytes(cell)
		}
		return err
	}
}
