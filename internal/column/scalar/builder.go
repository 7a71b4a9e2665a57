package scalar

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// A layout is the way in which a Builder holds its rows.
type layout uint8

const (
	counted  layout = iota // nowhere, since all are null
	fixed                  // width bytes of data to a row
	variable               // the data up to each end
	listed                 // the rows of the only part up to each end
	grouped                // repeats rows of every part to a row
)

const wordBytes = 8

// A Builder makes columns of any type, a cell at a time. The zero Builder makes columns of nulls.
type Builder struct {
	conversion
	layout  layout
	width   int
	repeats int
	rows    int
	nulls   []int
	data    []byte
	// ends starts with 0.
	ends  []int32
	parts []*Builder
}

// NewBuilder returns a builder of columns of a type.
func NewBuilder(t arrow.DataType) *Builder {
	b := &Builder{conversion: conversionTo(t)}
	switch t := storageOf(t).(type) {
	case *arrow.NullType:
	case *arrow.BooleanType:
		b.layout = fixed
		b.width = wordBytes
	case *arrow.StructType:
		b.layout = grouped
		b.repeats = 1
		for _, field := range t.Fields() {
			b.parts = append(b.parts, NewBuilder(field.Type))
		}
	case *arrow.FixedSizeListType:
		b.layout = grouped
		b.repeats = int(t.Len())
		b.parts = []*Builder{NewBuilder(t.Elem())}
	case arrow.ListLikeType:
		b.layout = listed
		b.parts = []*Builder{NewBuilder(t.Elem())}
	default:
		b.layout = variable
		b.width = rawWidth(t)
		if b.width > 0 {
			b.layout = fixed
		}
	}
	b.Reset()
	return b
}

func storageOf(t arrow.DataType) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return extension.StorageType()
	}
	return t
}

// rawWidth returns the size of a type whose cells lie one after another as bytes, or 0.
func rawWidth(t arrow.DataType) int {
	id := t.ID()
	if sized, ok := t.(arrow.FixedWidthDataType); ok && id != arrow.DICTIONARY && id != arrow.BOOL {
		return sized.Bytes()
	}
	return 0
}

// Type returns the type of the columns.
func (b *Builder) Type() arrow.DataType { return b.dataType }

// Len returns the number of rows so far.
func (b *Builder) Len() int { return b.rows }

// Size returns how many bytes the cells so far take, apart from their parts.
func (b *Builder) Size() int { return len(b.data) }

// Words returns the rows of a column that AppendWord serves, and which of them are null. The caller must not change them.
func (b *Builder) Words() (words []int64, nulls []int) {
	return arrow.Int64Traits.CastFromBytes(b.data), b.nulls
}

// Reserve makes room for more rows.
func (b *Builder) Reserve(rows int) {
	switch b.layout {
	case fixed:
		b.data = slices.Grow(b.data, rows*b.width)
	case variable, listed:
		b.ends = slices.Grow(b.ends, rows)
	case grouped:
		for _, part := range b.parts {
			part.Reserve(rows * b.repeats)
		}
	default:
	}
}

// ReserveBytes makes room for more bytes, in a column whose cells differ in length.
func (b *Builder) ReserveBytes(size int) {
	if b.layout == variable {
		b.data = slices.Grow(b.data, size)
	}
}

// AppendWord appends the bits of a cell of eight bytes, or 0 or 1 for a boolean. It checks nothing.
func (b *Builder) AppendWord(word int64) {
	// Appending in place writes no pointer, which would be slow while the collector runs.
	b.data = append(b.data, 0, 0, 0, 0, 0, 0, 0, 0)
	binary.LittleEndian.PutUint64(b.data[len(b.data)-wordBytes:], uint64(word))
	b.rows++
}

// AppendUnscaled appends the digits of a decimal128, at the column's scale. It checks nothing.
func (b *Builder) AppendUnscaled(digits int64) {
	b.data = binary.LittleEndian.AppendUint64(b.data, uint64(digits))
	b.AppendWord(digits >> 63)
}

// AppendBytes appends text, bytes, or the whole cell of a dynamic column. It checks nothing.
func (b *Builder) AppendBytes(contents []byte) {
	b.data = append(b.data, contents...)
	b.ends = append(b.ends, int32(len(b.data)))
	b.rows++
}

// AppendNull appends a null.
func (b *Builder) AppendNull() {
	b.nulls = append(b.nulls, b.rows)
	switch b.layout {
	case fixed:
		b.data = append(b.data, make([]byte, b.width)...)
	case variable, listed:
		b.ends = append(b.ends, b.ends[b.rows])
	case grouped:
		for _, part := range b.parts {
			for range b.repeats {
				part.AppendNull()
			}
		}
	default:
	}
	b.rows++
}

// Part returns the builder of a struct's field, or at 0 that of a list's elements. A map is a list of structs
// of a key and a value.
func (b *Builder) Part(i int) *Builder { return b.parts[i] }

// AppendParts makes one row of what the parts have been given since the last.
func (b *Builder) AppendParts() {
	if b.layout == listed {
		b.ends = append(b.ends, int32(b.parts[0].rows))
	}
	b.rows++
}

// Truncate drops the rows from the given one on, and whatever the parts have been given for the next.
func (b *Builder) Truncate(rows int) {
	b.rows = min(b.rows, rows)
	kept, _ := slices.BinarySearch(b.nulls, b.rows)
	b.nulls = b.nulls[:kept]
	switch b.layout {
	case fixed:
		b.data = b.data[:b.rows*b.width]
	case variable:
		b.ends = b.ends[:b.rows+1]
		b.data = b.data[:b.ends[b.rows]]
	case listed:
		b.ends = b.ends[:b.rows+1]
		b.parts[0].Truncate(int(b.ends[b.rows]))
	case grouped:
		for _, part := range b.parts {
			part.Truncate(b.rows * b.repeats)
		}
	default:
	}
}

// Reset starts a new column, in new memory.
func (b *Builder) Reset() {
	b.rows = 0
	b.nulls = nil
	b.data = nil
	if b.layout == variable || b.layout == listed {
		b.ends = []int32{0}
	}
	for _, part := range b.parts {
		part.Reset()
	}
}

// NewArray returns the column so far, and starts a new one.
func (b *Builder) NewArray() arrow.Array {
	defer b.Reset()
	return b.Array()
}

// Array returns the column so far. It shares the builder's memory, so no row may be dropped until Reset.
func (b *Builder) Array() arrow.Array {
	if extension, ok := b.dataType.(arrow.ExtensionType); ok {
		return array.NewExtensionArrayWithStorage(extension, b.arrayOf(extension.StorageType()))
	}
	return b.arrayOf(b.dataType)
}

func (b *Builder) arrayOf(t arrow.DataType) arrow.Array {
	buffers := []*memory.Buffer{b.validity()}
	switch id := b.id; {
	case b.layout == counted:
		return array.NewNull(b.rows)
	case id == arrow.BOOL:
		buffers = append(buffers, b.bits())
	case b.layout == fixed:
		buffers = append(buffers, memory.NewBufferBytes(b.data))
	case id == arrow.STRING, id == arrow.BINARY:
		buffers = append(buffers, bufferOf(b.ends), memory.NewBufferBytes(b.data))
	case b.layout == variable:
		return b.respelt(t)
	case id == arrow.LARGE_LIST, id == arrow.LARGE_LIST_VIEW:
		buffers = append(buffers, spans[int64](b.ends, id == arrow.LARGE_LIST_VIEW)...)
	case b.layout == listed:
		buffers = append(buffers, spans[int32](b.ends, id == arrow.LIST_VIEW)...)
	}
	children := make([]arrow.ArrayData, len(b.parts))
	for i, part := range b.parts {
		children[i] = part.Array().Data()
	}
	return array.MakeFromData(array.NewData(t, b.rows, buffers, children, len(b.nulls), 0))
}

func (b *Builder) validity() *memory.Buffer {
	if len(b.nulls) == 0 {
		return nil
	}
	valid := slices.Repeat([]byte{0xFF}, (b.rows+7)/8)
	for _, row := range b.nulls {
		bitutil.ClearBit(valid, row)
	}
	return memory.NewBufferBytes(valid)
}

func (b *Builder) bits() *memory.Buffer {
	bits := make([]byte, (b.rows+7)/8)
	words, _ := b.Words()
	for row, word := range words {
		bitutil.SetBitTo(bits, row, word != 0)
	}
	return memory.NewBufferBytes(bits)
}

func bufferOf[T int32 | int64](values []T) *memory.Buffer {
	return memory.NewBufferBytes(arrow.GetBytes(values))
}

// spans returns the offsets of lists, and for views their sizes too.
func spans[T int32 | int64](ends []int32, isView bool) []*memory.Buffer {
	offsets := make([]T, len(ends))
	for i, end := range ends {
		offsets[i] = T(end)
	}
	if !isView {
		return []*memory.Buffer{bufferOf(offsets)}
	}
	sizes := make([]T, len(ends)-1)
	for i := range sizes {
		sizes[i] = offsets[i+1] - offsets[i]
	}
	return []*memory.Buffer{bufferOf(offsets[:len(sizes)]), bufferOf(sizes)}
}

// respelt leaves the rare layouts to Arrow: large text and bytes, their views, dictionaries, runs and unions.
func (b *Builder) respelt(t arrow.DataType) arrow.Array {
	builder := array.NewBuilder(memory.DefaultAllocator, t)
	contents, hasContents := builder.(interface{ AppendString(string) })
	nulls := b.nulls
	for row := range b.rows {
		text := string(b.data[b.ends[row]:b.ends[row+1]])
		switch {
		case len(nulls) > 0 && nulls[0] == row:
			builder.AppendNull()
			nulls = nulls[1:]
		case hasContents:
			contents.AppendString(text)
		default:
			_ = builder.AppendValueFromString(text) // It is Arrow's own spelling of a value of this type, so it reads back.
		}
	}
	return builder.NewArray()
}
