package cells

import (
	"encoding"
	"encoding/binary"
	"encoding/json"
	"math"
	"net"
	"reflect"
	"strconv"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/column/tagged"
)

// A rewrite appends cells in another form.
type rewrite func(dst []byte, cells string) []byte

func unchanged(dst []byte, cells string) []byte { return append(dst, cells...) }

// A spelling writes a cell of an identity as the first release may have. Its name is part of the stored format.
type spelling struct {
	name  string
	write rewrite
}

// spellingsOf lists those of a field that holds no others, the cheapest first.
func spellingsOf(field arrow.Field) []spelling {
	same := spelling{"", unchanged}
	switch t := field.Type; {
	case columns.BytesType(field) != nil:
		return goSpellings(field, same)
	case dynamic.Is(t):
		return []spelling{ofBytes("rounded", tagged.AppendRoundedJSON)}
	case arrow.IsDecimal(t.ID()):
		return []spelling{same, {"float", appendNearestFloat}, rawDecimals(t)}
	case t.ID() == arrow.FLOAT32:
		return []spelling{same, ofBytes("digits", appendFloatDigits), ofBytes("widened", func(dst, raw []byte) []byte {
			return tagged.AppendCanonicalFloat(dst, float32Of(raw))
		})}
	case t.ID() == arrow.UINT64:
		return []spelling{same, ofBytes("int64", func(dst, raw []byte) []byte { return tagged.AppendInt(dst, int64Of(raw)) })}
	case t.ID() == arrow.DATE32:
		return []spelling{same, ofBytes("timestamp", func(dst, raw []byte) []byte {
			date := arrow.Date32(binary.LittleEndian.Uint32(raw))
			return tagged.AppendBytes(dst, arrow.GetBytes([]int64{date.ToTime().UnixMicro()}))
		})}
	case scalar.MayHaveHadParts(t):
		return []spelling{same, protobufParts(t)}
	}
	return []spelling{same}
}

// ofBytes spells the cells that are bytes, and leaves nulls.
func ofBytes(name string, write func(dst, raw []byte) []byte) spelling {
	return spelling{name, func(dst []byte, cell string) []byte {
		if raw, _, ok := tagged.CutBytes(cell); ok {
			return write(dst, unsafe.Slice(unsafe.StringData(raw), len(raw)))
		}
		return append(dst, cell...)
	}}
}

func int64Of(raw []byte) int64 { return int64(binary.LittleEndian.Uint64(raw)) }

func float32Of(raw []byte) float64 {
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(raw)))
}

// appendFloatDigits writes the float64 that has a float32's shortest digits.
func appendFloatDigits(dst, raw []byte) []byte {
	x, _ := strconv.ParseFloat(strconv.FormatFloat(float32Of(raw), 'e', -1, 32), 64) // It reads all that it writes.
	return tagged.AppendCanonicalFloat(dst, x)
}

func appendNearestFloat(dst []byte, cell string) []byte {
	if cell[0] != tagged.Int && cell[0] != tagged.Decimal {
		return append(dst, cell...)
	}
	x, _, _ := tagged.CutDecimal(cell, 0)
	return tagged.AppendCanonicalFloat(dst, x.Float64())
}

func rawDecimals(t arrow.DataType) spelling {
	_, scale, _ := decimal.Shape(t)
	return spelling{"raw", func(dst []byte, cell string) []byte {
		x, _, ok := tagged.CutDecimal(cell, scale)
		if !ok {
			return append(dst, cell...)
		}
		wide, _ := x.To256(decimal.MaxPrecision256, scale)
		words := wide.Array()
		return tagged.AppendBytes(dst, arrow.GetBytes(words[:])[:t.(arrow.FixedWidthDataType).Bytes()]) // The low bytes come first.
	}}
}

// protobufParts writes seconds and nanoseconds. Only a duration has negative nanoseconds.
func protobufParts(t arrow.DataType) spelling {
	return ofBytes("parts", func(dst, raw []byte) []byte {
		seconds := int64Of(raw) / 1e6
		micros := int64Of(raw) % 1e6
		if micros < 0 && t.ID() == arrow.TIMESTAMP {
			seconds--
			micros += 1e6
		}
		return tagged.AppendInt(tagged.AppendInt(tagged.AppendSequence(dst, 2), seconds), micros*1e3)
	})
}

// goSpellings undo Respell.
func goSpellings(field arrow.Field, same spelling) []spelling {
	t := columns.BytesType(field)
	read := func(text []byte) []byte {
		value := reflect.New(t)
		// A type that cannot read what it wrote gives other bytes than were stored, and a Survey finds that.
		if dynamic.Is(field.Type) {
			_ = json.Unmarshal(text, value.Interface())
		} else if reader, ok := value.Interface().(encoding.TextUnmarshaler); ok {
			_ = reader.UnmarshalText(text)
		}
		return value.Elem().Bytes()
	}
	if t.Kind() == reflect.Array {
		return []spelling{same, ofBytes("list", func(dst, text []byte) []byte {
			dst = tagged.AppendSequence(dst, t.Len())
			for _, b := range read(text) {
				dst = tagged.AppendInt(dst, int64(b))
			}
			return dst
		})}
	}
	spellings := []spelling{same, ofBytes("bytes", func(dst, text []byte) []byte { return tagged.AppendBytes(dst, read(text)) }), ofBytes("ipv4", func(dst, text []byte) []byte {
		ip := net.IP(read(text))
		if short := ip.To4(); short != nil {
			ip = short
		}
		return tagged.AppendBytes(dst, []byte(ip))
	})}
	for _, s := range spellings { // An empty slice is now null, as a nil pointer always was.
		spellings = append(spellings, spelling{s.name + "/empty", func(dst []byte, cell string) []byte {
			if cell == Null {
				return tagged.AppendBytes(dst, "")
			}
			return s.write(dst, cell)
		}})
	}
	return spellings
}
