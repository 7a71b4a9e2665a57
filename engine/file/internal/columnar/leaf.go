package columnar

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"time"

	arrow18 "github.com/apache/arrow-go/v18/arrow"
	memory18 "github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/column/columns"
)

// A leafReader decodes one leaf of one row group.
type leafReader struct {
	file.RecordReader
	dataType arrow.DataType
	// fixedLength is that of values that are decoded as if they had any, or 0.
	fixedLength int
	// lastBytes is the size of the last texts, and so a guess at that of the next.
	lastBytes int
}

func openLeaf(group *file.RowGroupReader, leaf *node, buffers *sync.Pool) (*leafReader, error) {
	pages, err := group.GetColumnPageReader(leaf.leaf)
	if err != nil {
		return nil, err
	}
	column := group.MetaData().Schema.Column(leaf.leaf)
	fixedLength := 0
	if isDeltaFixed(group, leaf.leaf) {
		fixedLength = column.TypeLength()
		column, pages = ofAnyLength(column, pages)
	}
	records := file.NewRecordReader(column, leaf.levels, arrow18.BinaryTypes.Binary, memory18.DefaultAllocator, buffers)
	records.SetPageReader(pages)
	return &leafReader{RecordReader: records, dataType: leaf.dataType, fixedLength: fixedLength}, nil
}

var errRowCount = errors.New("it does not hold the rows that the footer counts")

// load decodes so many rows. If they are the last, it looks for one more, to find a column that has too many.
func (l *leafReader) load(rows int, last bool) error {
	l.Reset()
	if texts, ok := l.RecordReader.(file.BinaryRecordReader); ok {
		texts.ReserveData(int64(l.lastBytes))
	}
	asked := int64(rows)
	if last {
		asked++
	}
	if err := l.Reserve(asked); err != nil {
		return err
	}
	read, err := l.ReadRecords(asked)
	if err == nil && read != int64(rows) {
		return errRowCount
	}
	return err
}

// take returns the values that were loaded.
func (l *leafReader) take() (arrow.ArrayData, error) {
	count := l.ValuesWritten()
	nulls := int(l.NullCount())
	var texts arrow18.Array
	if reader, ok := l.RecordReader.(file.BinaryRecordReader); ok {
		texts = reader.GetBuilderChunks()[0]
		count = texts.Len() // For these, Arrow counts only the values of the last page.
	}
	switch {
	case l.dataType.ID() == arrow.NULL, count == 0:
		return columns.Nulls(l.dataType, count).Data(), nil
	case texts != nil:
		return l.fromBytes(texts)
	}
	var valid *memory.Buffer
	if nulls > 0 {
		valid = bufferFrom(l.ReleaseValidBits())
	}
	var values *memory.Buffer
	var err error
	switch l.Type() {
	case parquet.Types.Boolean:
		values = bufferFrom(l.RecordReader.(file.BooleanRecordReader).ReleaseValueBitmap())
	case parquet.Types.Int96:
		values, err = int96Times(parquet.Int96Traits.CastFromBytes(l.Values())[:count], valid, l.dataType.(*arrow.TimestampType).Unit)
	default:
		values = l.fromNumbers(bufferFrom(l.ReleaseValues()))
	}
	return array.NewData(l.dataType, count, []*memory.Buffer{valid, values}, nil, nulls, 0), err
}

func (l *leafReader) fromNumbers(values *memory.Buffer) *memory.Buffer {
	id := l.dataType.ID()
	switch {
	case arrow.IsDecimal(id) && l.Type() == parquet.Types.Int64:
		return widenDecimals(arrow.Int64Traits.CastFromBytes(values.Bytes()), l.dataType)
	case arrow.IsDecimal(id):
		return widenDecimals(arrow.Int32Traits.CastFromBytes(values.Bytes()), l.dataType)
	case id == arrow.INT8, id == arrow.UINT8:
		return narrow[int8](values)
	case id == arrow.INT16, id == arrow.UINT16:
		return narrow[int16](values)
	}
	return values
}

func narrow[T int8 | int16](values *memory.Buffer) *memory.Buffer {
	wide := arrow.Int32Traits.CastFromBytes(values.Bytes())
	narrowed := make([]T, len(wide))
	for i, value := range wide {
		narrowed[i] = T(value)
	}
	return memory.NewBufferBytes(arrow.GetBytes(narrowed))
}

func (l *leafReader) fromBytes(stored arrow18.Array) (arrow.ArrayData, error) {
	id := l.dataType.ID()
	switch {
	case arrow.IsDecimal(id):
		return decodeEach(stored, l.dataType, decodeDecimal)
	case id == arrow.INTERVAL_MONTH_DAY_NANO:
		return decodeEach(stored, l.dataType, decodeInterval)
	case l.fixedLength > 0 && id == arrow.STRING:
		uuids, err := decodeEach(stored, &arrow.FixedSizeBinaryType{ByteWidth: uuidBytes}, decodeFixed)
		if err != nil {
			return nil, err
		}
		return array.NewData(l.dataType, uuids.Len(), spellUUIDs(uuids.Buffers()), nil, uuids.NullN(), 0), nil
	case l.fixedLength > 0:
		return decodeEach(stored, l.dataType, decodeFixed)
	}
	if texts, ok := stored.(interface{ ValueBytes() []byte }); ok {
		l.lastBytes = len(texts.ValueBytes())
	}
	return dataFrom(stored.Data(), l.dataType), nil
}

// decodeEach turns a column of bytes into one of a fixed width.
func decodeEach(stored arrow18.Array, to arrow.DataType, decode func(to, value []byte) error) (arrow.ArrayData, error) {
	width := to.(arrow.FixedWidthDataType).Bytes()
	decoded := make([]byte, stored.Len()*width)
	values := stored.(interface{ Value(int) []byte })
	for row := range stored.Len() {
		if stored.IsNull(row) {
			continue
		}
		if err := decode(decoded[row*width:][:width], values.Value(row)); err != nil {
			return nil, err
		}
	}
	buffers := []*memory.Buffer{bufferFrom(stored.Data().Buffers()[0]), memory.NewBufferBytes(decoded)}
	return array.NewData(to, stored.Len(), buffers, nil, stored.NullN(), 0), nil
}

// decodeDecimal turns a big-endian number of any length into a little-endian one.
func decodeDecimal(to, value []byte) error {
	if len(value) == 0 {
		return errors.New("a decimal has no digits")
	}
	sign := byte(int8(value[0]) >> 7)
	for ; len(value) > len(to); value = value[1:] {
		if value[0] != sign {
			return errors.New("a decimal has more digits than its type")
		}
	}
	padding := len(to) - len(value)
	for i := range padding {
		to[i] = sign
	}
	copy(to[padding:], value)
	slices.Reverse(to)
	return nil
}

// decodeInterval keeps the months and the days, and turns the milliseconds into nanoseconds.
func decodeInterval(to, value []byte) error {
	copy(to, value[:8])
	milliseconds := binary.LittleEndian.Uint32(value[8:])
	binary.LittleEndian.PutUint64(to[8:], uint64(milliseconds)*uint64(time.Millisecond))
	return nil
}
