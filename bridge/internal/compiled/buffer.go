package compiled

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/column/dynamic"
)

// A buffer is an Arrow column in the making. Unlike Arrow's builders, it can take rows back.
type buffer struct {
	dataType arrow.DataType
	id       arrow.Type
	length   int
	nulls    []int
	// width is the bytes that data has for each row. A truth value has one.
	width int
	data  []byte
	// offsets is nil for a column whose rows have one size.
	offsets  []int32
	children []*buffer
}

// newBuffer returns nil for a type that it cannot hold.
func newBuffer(t arrow.DataType) *buffer {
	b := &buffer{dataType: t, id: t.ID()}
	switch {
	case b.id == arrow.BOOL:
		b.width = 1
	case b.id == arrow.FLOAT32, b.id == arrow.FLOAT64, arrow.IsInteger(b.id):
		b.width = t.(arrow.FixedWidthDataType).Bytes()
	case b.id == arrow.STRING, b.id == arrow.LIST, b.id == arrow.MAP, dynamic.Is(t):
		b.offsets = []int32{0}
	case b.id != arrow.STRUCT:
		return nil
	}
	nested, isNested := t.(arrow.NestedType)
	if !isNested {
		return b
	}
	for _, field := range nested.Fields() {
		child := newBuffer(field.Type)
		if child == nil {
			return nil
		}
		b.children = append(b.children, child)
	}
	return b
}

// endRow counts a row whose bytes or members have been appended.
func (b *buffer) endRow() {
	b.length++
	switch {
	case b.offsets == nil:
	case b.children != nil:
		b.offsets = append(b.offsets, int32(b.children[0].length))
	default:
		b.offsets = append(b.offsets, int32(len(b.data)))
	}
}

func (b *buffer) appendNull() {
	b.nulls = append(b.nulls, b.length)
	b.data = append(b.data, make([]byte, b.width)...)
	if b.id == arrow.STRUCT {
		for _, child := range b.children {
			child.appendNull()
		}
	}
	b.endRow()
}

// truncate keeps the first rows, and drops any part of a row that was not ended.
func (b *buffer) truncate(length int) {
	b.length = length
	for len(b.nulls) > 0 && b.nulls[len(b.nulls)-1] >= length {
		b.nulls = b.nulls[:len(b.nulls)-1]
	}
	end := length
	if b.offsets != nil {
		b.offsets = b.offsets[:length+1]
		end = int(b.offsets[length])
	}
	for _, child := range b.children {
		child.truncate(end)
	}
	if b.children == nil {
		b.data = b.data[:end*max(b.width, 1)]
	}
}

// take returns the column, and starts another with room for as much.
func (b *buffer) take() arrow.ArrayData {
	buffers := []*memory.Buffer{b.validity()}
	if b.offsets != nil {
		buffers = append(buffers, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(b.offsets)))
		b.offsets = make([]int32, 1, len(b.offsets))
	}
	var children []arrow.ArrayData
	for _, child := range b.children {
		children = append(children, child.take())
	}
	if b.id == arrow.BOOL {
		buffers = append(buffers, packBits(b.data))
	} else if children == nil {
		buffers = append(buffers, memory.NewBufferBytes(b.data))
	}
	data := array.NewData(b.dataType, b.length, buffers, children, len(b.nulls), 0)
	b.length, b.nulls, b.data = 0, b.nulls[:0], make([]byte, 0, len(b.data)+len(b.data)/8)
	return data
}

func (b *buffer) validity() *memory.Buffer {
	if len(b.nulls) == 0 {
		return nil
	}
	bits := make([]byte, bitutil.BytesForBits(int64(b.length)))
	bitutil.SetBitsTo(bits, 0, int64(b.length), true)
	for _, row := range b.nulls {
		bitutil.ClearBit(bits, row)
	}
	return memory.NewBufferBytes(bits)
}

func packBits(flags []byte) *memory.Buffer {
	bits := make([]byte, bitutil.BytesForBits(int64(len(flags))))
	for row, flag := range flags {
		bits[row/8] |= flag << (row % 8)
	}
	return memory.NewBufferBytes(bits)
}
