package scalar

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/tagged"
)

// AppendCell adds the cell at the start of src, and returns what follows it. The cell must be an Encoder's, of the
// column's type or a narrower one, or have passed CheckCell.
func (b *Builder) AppendCell(src string) (rest string) {
	rest, ok := b.decode(src, false)
	if !ok {
		panic(fmt.Sprintf("scalar: the cell %.40q is not of the type %s", src, b.dataType))
	}
	return rest
}

// CheckCell reports whether src starts with a cell of the column's type, and returns what follows it. It adds nothing.
func (b *Builder) CheckCell(src string) (rest string, ok bool) {
	defer b.Truncate(b.rows)
	return b.decode(src, true)
}

// appendWholeCell reports false, and adds nothing, unless src is just one cell of the column's type.
func (b *Builder) appendWholeCell(src string) bool {
	rows := b.rows
	if rest, ok := b.decode(src, true); ok && rest == "" {
		return true
	}
	b.Truncate(rows)
	return false
}

// FromCell returns what a Reader would give for a stored cell, or false unless that is just one cell of the type.
func FromCell(cell string, t arrow.DataType) (Value, bool) {
	b := NewBuilder(t)
	if !b.appendWholeCell(cell) {
		return Value{}, false
	}
	return Reader(b.Array())(0).Owned(), true
}

// decode may leave a part of a row if it reports false. Only if it is strict does it look into JSON and count digits.
func (b *Builder) decode(src string, strict bool) (rest string, ok bool) {
	switch {
	case src == "":
		return "", false
	case src[0] == tagged.Null:
		b.AppendNull()
		return src[1:], true
	case src[0] == tagged.Bytes:
		contents, rest, ok := tagged.CutBytes(src)
		return rest, ok && b.decodeBytes(contents, strict)
	case src[0] != tagged.Sequence:
		return b.decodeNumber(src, strict)
	case b.layout == listed || b.layout == grouped:
		return b.decodeParts(src, strict)
	}
	v, rest, ok := b.formerSequence(src)
	return rest, ok && b.add(v)
}

func (b *Builder) decodeBytes(contents string, strict bool) bool {
	switch {
	case b.layout == variable:
		b.AppendBytes(bytesOf(contents))
		return !strict || !b.isDynamic || isJSON(contents)
	case b.id == arrow.DATE32 && len(contents) == wordBytes:
		// The first release gave some dates that SQL computed as timestamps, in microseconds.
		return b.add(ofTicks(int64(binary.LittleEndian.Uint64(bytesOf(contents))), time.Microsecond))
	case b.layout != fixed || len(contents) != b.width, b.id == arrow.BOOL, b.id == arrow.INT64, b.id == arrow.FLOAT64:
		return false
	}
	b.data = append(b.data, contents...) // The first release wrote decimals so too.
	b.rows++
	return true
}

func isJSON(cell string) bool {
	return jsontext.Value(dynamic.JSON(bytesOf(cell))).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// decodeNumber also serves uint64 and float32, which the first release often had as int64 and float64.
func (b *Builder) decodeNumber(src string, strict bool) (rest string, ok bool) {
	switch b.id {
	case arrow.BOOL:
		whole, rest, ok := tagged.CutInt(src)
		return rest, ok && (whole == 0 || whole == 1) && b.add(OfInt(whole))
	case arrow.INT64, arrow.UINT64:
		whole, rest, ok := tagged.CutInt(src)
		return rest, ok && b.add(OfInt(whole))
	case arrow.FLOAT64, arrow.FLOAT32:
		if src[0] == tagged.Decimal && b.id == arrow.FLOAT64 {
			x, rest, ok := tagged.CutDecimal(src, 0)
			return rest, ok && b.add(OfFloat(x.Float64()))
		}
		x, rest, ok := tagged.CutFloat(src)
		return rest, ok && b.add(OfFloat(x))
	case arrow.DECIMAL128, arrow.DECIMAL256:
		precision := decimal.MaxPrecision256 // A column's cell may have more digits than its type says.
		if strict {
			precision = b.precision
		}
		x, rest, ok := tagged.CutDecimal(src, b.scale)
		return rest, ok && b.addDecimal(x, precision)
	default:
		return "", false
	}
}

func (b *Builder) decodeParts(src string, strict bool) (rest string, ok bool) {
	count, rest, ok := tagged.CutSequence(src)
	if b.layout == grouped && count != uint64(b.repeats*len(b.parts)) {
		return "", false
	}
	for i := uint64(0); ok && i < count; i++ {
		rest, ok = b.parts[i%uint64(len(b.parts))].decode(rest, strict)
	}
	b.AppendParts()
	// A null entry has a null key, and Arrow panics at either.
	return rest, ok && (b.id != arrow.MAP || len(b.parts[0].parts[0].nulls) == 0)
}

// formerSequence reads what the first release wrote for a Go value that is now a single one: the 16 bytes of a UUID,
// or the seconds and nanoseconds of protobuf's Timestamp or Duration.
func (b *Builder) formerSequence(src string) (v Value, rest string, ok bool) {
	if b.id == arrow.STRING {
		id, rest, ok := tagged.CutListedBytes(src, 16)
		if !ok {
			return v, "", false
		}
		return OfText(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])), rest, true
	}
	parts, rest, ok := tagged.CutInts(src, 2)
	if !ok || !MayHaveHadParts(b.dataType) {
		return v, "", false
	}
	micros := parts[0]*1e6 + parts[1]/1e3
	if b.id == arrow.DURATION {
		return short(Duration, micros, b.scale), rest, true
	}
	return ofTicks(micros, b.tick), rest, true
}

// MayHaveHadParts reports whether a type is that of protobuf's Timestamp or Duration, which the first release had as structs.
func MayHaveHadParts(t arrow.DataType) bool {
	timed := t.ID() == arrow.TIMESTAMP || t.ID() == arrow.DURATION
	return timed && t.(arrow.TemporalWithUnit).TimeUnit() == arrow.Microsecond
}
