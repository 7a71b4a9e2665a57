// Package columnar reads and writes Parquet and Arrow IPC.
package columnar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/transom/transom/internal/columns"
)

// A Reader gives the records of a file. Its methods may panic on a damaged one: see Guard.
type Reader interface {
	Schema() *arrow.Schema
	// Read returns io.EOF after the last record. Columns that are not needed may be nulls.
	Read(ctx context.Context, needed []bool) (arrow.Record, error)
}

// Guard turns the panics with which Arrow meets damaged files into errors.
func Guard(work func() error) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("the file is damaged, or uses a feature that cannot be read: %v", panicked)
		}
	}()
	return work()
}

// A parquetReader reads one row group at a time and counts its rows, because Arrow v17 takes a
// page that it cannot read for the end of the data.
type parquetReader struct {
	file   *pqarrow.FileReader
	schema *arrow.Schema
	// group is the next row group, and left the rows that the current one still owes.
	group   int
	left    int64
	records pqarrow.RecordReader
}

// OpenParquet reads a file's footer.
func OpenParquet(data parquet.ReaderAtSeeker, batchSize int) (Reader, error) {
	raw, err := file.NewParquetReader(data)
	if err != nil {
		return nil, fmt.Errorf("it is not a whole Parquet file: %w", err)
	}
	r := &parquetReader{}
	if r.file, err = pqarrow.NewFileReader(raw, pqarrow.ArrowReadProperties{BatchSize: int64(batchSize)}, memory.DefaultAllocator); err != nil {
		return nil, err
	}
	r.schema, err = r.file.Schema()
	return r, err
}

func (r *parquetReader) Schema() *arrow.Schema { return r.schema }

func (r *parquetReader) Read(ctx context.Context, needed []bool) (arrow.Record, error) {
	if !slices.Contains(needed, true) { // Rows are counted by reading some column.
		needed = append([]bool{true}, needed[1:]...)
	}
	for r.left == 0 {
		if r.group == r.file.ParquetReader().NumRowGroups() {
			return nil, io.EOF
		}
		if err := r.openGroup(ctx, needed); err != nil {
			return nil, err
		}
	}
	damaged := fmt.Errorf("row group %d is damaged: it does not hold the rows that the footer counts", r.group)
	if !r.records.Next() {
		return nil, damaged
	}
	read, arrays := r.records.Record().Columns(), make([]arrow.Array, len(needed))
	rows := int(r.records.Record().NumRows())
	for i := range arrays {
		if arrays[i] = columns.Nulls(arrow.Null, rows); needed[i] {
			arrays[i], read = read[0], read[1:]
		}
		if arrays[i].Len() != rows {
			return nil, damaged
		}
	}
	if r.left -= int64(rows); r.left < 0 || rows == 0 {
		return nil, damaged
	}
	return columns.Record(columns.Names(r.schema), arrays, rows), nil
}

// unreadable lists the encodings that Arrow v17 reads wrongly.
var unreadable = []string{"BYTE_STREAM_SPLIT", "DELTA_BINARY_PACKED", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"}

func (r *parquetReader) openGroup(ctx context.Context, needed []bool) (err error) {
	var leaves []int
	for i, field := range r.file.Manifest.Fields {
		if needed[i] {
			leaves = appendLeaves(leaves, field)
		}
	}
	group := r.file.ParquetReader().MetaData().RowGroup(r.group)
	for _, leaf := range leaves {
		chunk, err := group.ColumnChunk(leaf)
		if err != nil {
			return err
		}
		for _, encoding := range chunk.Encodings() {
			if slices.Contains(unreadable, encoding.String()) {
				return fmt.Errorf("the column %q has the encoding %s, which cannot be read; write the file again with its writer's default settings", chunk.PathInSchema(), encoding)
			}
		}
	}
	r.records, err = r.file.GetRecordReader(ctx, leaves, []int{r.group})
	r.left, r.group = group.NumRows(), r.group+1
	return err
}

func appendLeaves(leaves []int, field pqarrow.SchemaField) []int {
	if len(field.Children) == 0 {
		return append(leaves, field.ColIndex)
	}
	for _, child := range field.Children {
		leaves = appendLeaves(leaves, child)
	}
	return leaves
}

// largestBuffer stops a damaged length from taking all memory.
const largestBuffer = 2 << 30

type boundedAllocator struct{ memory.Allocator }

func (a boundedAllocator) Allocate(size int) []byte {
	if size > largestBuffer {
		panic(fmt.Sprintf("it asks for a buffer of %d bytes", size))
	}
	return a.Allocator.Allocate(size)
}

type ipcReader struct {
	schema *arrow.Schema
	read   func() (arrow.Record, error)
}

func (r ipcReader) Schema() *arrow.Schema                              { return r.schema }
func (r ipcReader) Read(context.Context, []bool) (arrow.Record, error) { return r.read() }

// OpenIPC reads the file or the stream form of Arrow IPC.
func OpenIPC(data *io.SectionReader) (Reader, error) {
	var start, end [8]byte
	_, _ = data.ReadAt(start[:], 0) // What is not read matches nothing.
	_, _ = data.ReadAt(end[:], data.Size()-8)
	allocator := ipc.WithAllocator(boundedAllocator{memory.DefaultAllocator})
	switch {
	case string(start[:6]) == "ARROW1":
		reader, err := ipc.NewFileReader(data, allocator)
		if err != nil {
			return nil, err
		}
		return ipcReader{reader.Schema(), reader.Read}, nil
	case string(start[:4]) == "\xFF\xFF\xFF\xFF" && string(end[:]) == "\xFF\xFF\xFF\xFF\x00\x00\x00\x00":
		reader, err := ipc.NewReader(data, allocator)
		if err != nil {
			return nil, err
		}
		return ipcReader{reader.Schema(), reader.Read}, nil
	}
	return nil, errors.New("it is not a whole Arrow IPC file")
}
