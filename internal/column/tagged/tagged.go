// Package tagged is the bytes in which keys and rows are stored. It is part of the stored format.
//
// A cell starts with a tag, so bytes written before a column widened can be read after it. Each Cut function
// reads the cell at the start of src, which must not be empty, and reports false if that is of another kind or cut short.
package tagged

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// The tags.
const (
	Null     = iota
	Int      // a varint
	Float    // eight bytes
	Bytes    // a length, then that many bytes
	Sequence // a count, then that many cells
	Decimal  // a length, then that many bytes of digits
)

const floatCellBytes = 9

// AppendInt appends an integer.
func AppendInt(dst []byte, value int64) []byte {
	return binary.AppendVarint(append(dst, Int), value)
}

// AppendFloat appends a float, bit for bit.
func AppendFloat(dst []byte, value float64) []byte {
	return binary.LittleEndian.AppendUint64(append(dst, Float), math.Float64bits(value))
}

// AppendCanonicalFloat appends a whole float as an integer, and every NaN alike.
func AppendCanonicalFloat(dst []byte, value float64) []byte {
	switch {
	case value == math.Trunc(value) && math.Abs(value) < 1<<63:
		return AppendInt(dst, int64(value))
	case math.IsNaN(value):
		return AppendFloat(dst, math.NaN())
	}
	return AppendFloat(dst, value)
}

// AppendCanonicalFloat32 gives the two zeros one spelling, and every NaN another.
func AppendCanonicalFloat32(dst []byte, value float32) []byte {
	switch {
	case value == 0:
		value = 0
	case math.IsNaN(float64(value)):
		value = float32(math.NaN())
	}
	return binary.LittleEndian.AppendUint32(append(dst, Bytes, 4), math.Float32bits(value))
}

// AppendBytes appends text, or the raw bytes of a value.
func AppendBytes[T string | []byte](dst []byte, value T) []byte {
	return append(binary.AppendUvarint(append(dst, Bytes), uint64(len(value))), value...)
}

// AppendSequence starts a list or a struct, whose cells must follow.
func AppendSequence(dst []byte, count int) []byte {
	return binary.AppendUvarint(append(dst, Sequence), uint64(count))
}

// CutInt reads an integer.
func CutInt(src string) (value int64, rest string, ok bool) {
	zigzag, rest, ok := cutVarint(src, Int)
	return int64(zigzag>>1) ^ -int64(zigzag&1), rest, ok
}

// CutFloat reads a float, or an integer as the nearest float.
func CutFloat(src string) (value float64, rest string, ok bool) {
	if src[0] == Float && len(src) >= floatCellBytes {
		return math.Float64frombits(binary.LittleEndian.Uint64(bytesOf(src[1:]))), src[floatCellBytes:], true
	}
	whole, rest, ok := CutInt(src)
	return float64(whole), rest, ok
}

// CutBytes reads text or raw bytes.
func CutBytes(src string) (value, rest string, ok bool) { return cutSized(src, Bytes) }

// CutSequence reads the start of a list or a struct. Its cells are at the start of rest.
func CutSequence(src string) (count uint64, rest string, ok bool) { return cutVarint(src, Sequence) }

// CutInts reads a sequence of just so many integers.
func CutInts(src string, length int) (values []int64, rest string, ok bool) {
	count, rest, ok := CutSequence(src)
	if !ok || count != uint64(length) {
		return nil, "", false
	}
	values = make([]int64, length)
	for i := range values {
		if rest == "" {
			return nil, "", false
		}
		if values[i], rest, ok = CutInt(rest); !ok {
			return nil, "", false
		}
	}
	return values, rest, true
}

// CutListedBytes reads an array of bytes as the first release wrote it: as a sequence of integers.
func CutListedBytes(src string, length int) (raw []byte, rest string, ok bool) {
	values, rest, ok := CutInts(src, length)
	for _, value := range values {
		raw = append(raw, byte(value))
	}
	return raw, rest, ok
}

// Skip passes over a cell of any kind. It takes an empty src too.
func Skip(src string) (rest string, ok bool) {
	if src == "" {
		return "", false
	}
	switch src[0] {
	case Null:
		return src[1:], true
	case Bytes:
		_, rest, ok = CutBytes(src)
	case Decimal:
		_, rest, ok = CutDecimal(src, 0)
	case Sequence:
		var count uint64
		for count, rest, ok = CutSequence(src); ok && count > 0; count-- {
			rest, ok = Skip(rest)
		}
	default:
		_, rest, ok = CutFloat(src)
	}
	return rest, ok
}

func cutSized(src string, tag byte) (value, rest string, ok bool) {
	length, rest, ok := cutVarint(src, tag)
	if !ok || length > uint64(len(rest)) {
		return "", "", false
	}
	return rest[:length], rest[length:], true
}

func cutVarint(src string, tag byte) (number uint64, rest string, ok bool) {
	number, size := binary.Uvarint(bytesOf(src[1:]))
	if src[0] != tag || size <= 0 {
		return 0, "", false
	}
	return number, src[1+size:], true
}

func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }
