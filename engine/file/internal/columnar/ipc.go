package columnar

import (
	"errors"
	"fmt"
	"io"

	arrow18 "github.com/apache/arrow-go/v18/arrow"
	ipc18 "github.com/apache/arrow-go/v18/arrow/ipc"
	memory18 "github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/columns"
)

// largestBuffer stops a damaged length from taking all memory.
const largestBuffer = 2 << 30

type boundedAllocator struct {
	memory18.Allocator
	largest int64
}

func (a boundedAllocator) Allocate(size int) []byte {
	if int64(size) > a.largest {
		panic(fmt.Sprintf("it asks for a buffer of %d bytes", size))
	}
	return a.Allocator.Allocate(size)
}

type ipcSource interface {
	Schema() *arrow18.Schema
	Read() (arrow18.RecordBatch, error)
	skip(rows int64) (Skipped, error)
}

// An ipcReader reads one record ahead while they are small, to know when the file has ended.
type ipcReader struct {
	source ipcSource
	// stored has the columns' types in the records, and schema their plain types.
	stored []arrow.DataType
	schema *arrow.Schema
	// The outcome of the next read, if that has been made.
	next arrow.Record
	err  error
}

// OpenIPC reads the file or the stream form of Arrow IPC.
func OpenIPC(data *io.SectionReader, known Known) (Reader, error) {
	source, err := openIPCSource(data)
	if err != nil {
		return nil, err
	}
	r := &ipcReader{source: source}
	var fields []arrow.Field
	for _, field := range source.Schema().Fields() {
		stored := typeFrom(field.Type, usual)
		if earlier := typeFrom(field.Type, former); !arrow.TypeEqual(earlier, stored) && known.has(field.Name, earlier) {
			stored = earlier
		}
		r.stored = append(r.stored, stored)
		plain := columns.Field(field.Name, columns.PlainType(stored))
		if isUUID(field.Type) && stored.ID() == arrow.STRING {
			plain = markUUIDs(plain)
		}
		fields = append(fields, plain)
	}
	r.schema = arrow.NewSchema(fields, nil)
	return r, nil
}

func openIPCSource(data *io.SectionReader) (ipcSource, error) {
	var start, end [8]byte
	_, _ = data.ReadAt(start[:], 0) // What is not read matches nothing.
	_, _ = data.ReadAt(end[:], data.Size()-8)
	switch {
	case string(start[:6]) == "ARROW1":
		reader, err := ipc18.NewFileReader(data, ipcOptions(data)...)
		return &ipcFile{FileReader: reader, data: data}, err
	case string(start[:4]) == "\xFF\xFF\xFF\xFF" && string(end[:]) == "\xFF\xFF\xFF\xFF\x00\x00\x00\x00":
		reader, err := ipc18.NewReader(data, ipcOptions(data)...)
		return &ipcStream{Reader: reader, data: data}, err
	}
	return nil, errors.New("it is not a whole Arrow IPC file")
}

func ipcOptions(data *io.SectionReader) []ipc18.Option {
	return []ipc18.Option{
		ipc18.WithAllocator(boundedAllocator{memory18.DefaultAllocator, max(largestBuffer, data.Size())}),
		ipc18.WithMetadataSizeLimit(data.Size()),
		ipc18.WithBodySizeLimit(data.Size()),
	}
}

func (r *ipcReader) Skip(rows int64) (Skipped, error) { return r.source.skip(rows) }

func (r *ipcReader) Schema() *arrow.Schema { return r.schema }

func (r *ipcReader) Ended() bool { return r.err == io.EOF } //nolint:errorlint // Arrow wraps io.EOF in the errors of a file that is cut short.

const smallRecord = 1 << 20

func (r *ipcReader) Read(needed []bool) (arrow.Record, error) {
	if r.next == nil && r.err == nil {
		r.next, r.err = r.read(needed)
	}
	if r.err != nil {
		return nil, r.err
	}
	record := r.next
	r.next = nil
	if columns.Size(record) < smallRecord {
		r.next, r.err = r.read(needed)
	}
	return record, nil
}

func (r *ipcReader) read(needed []bool) (arrow.Record, error) {
	batch, err := r.source.Read()
	if err != nil {
		return nil, err
	}
	arrays := make([]arrow.Array, len(r.stored))
	for i, column := range batch.Columns() {
		arrays[i] = array.NewNull(column.Len())
		if needed[i] {
			arrays[i] = array.MakeFromData(dataFrom(column.Data(), r.stored[i]))
		}
	}
	return columns.Record(columns.Names(r.schema), arrays, int(batch.NumRows())), nil
}
