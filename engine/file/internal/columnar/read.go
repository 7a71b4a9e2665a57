// Package columnar reads and writes Parquet and Arrow IPC.
package columnar

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/columns"
)

// A Reader gives the records of a file. Its methods may panic on a damaged one: see Guard.
type Reader interface {
	Schema() *arrow.Schema
	// Read returns io.EOF after the last record. Columns that are not needed may be nulls.
	Read(ctx context.Context, needed []bool) (arrow.Record, error)
	// Ended may report that the last record has been read, so that the reader can be dropped early.
	Ended() bool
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

// largestBuffer stops a damaged length from taking all memory.
const largestBuffer = 2 << 30

type boundedAllocator struct{ memory.Allocator }

func (a boundedAllocator) Allocate(size int) []byte {
	if size > largestBuffer {
		panic(fmt.Sprintf("it asks for a buffer of %d bytes", size))
	}
	return a.Allocator.Allocate(size)
}

// An ipcReader reads one record ahead while they are small, to know when the file has ended.
type ipcReader struct {
	schema *arrow.Schema
	read   func() (arrow.Record, error)
	// The outcome of the next read, if that has been made.
	next arrow.Record
	err  error
}

const smallRecord = 1 << 20

func (r *ipcReader) Schema() *arrow.Schema { return r.schema }

func (r *ipcReader) Ended() bool { return r.err == io.EOF } //nolint:errorlint // Arrow wraps io.EOF in the errors of a file that is cut short.

func (r *ipcReader) Read(context.Context, []bool) (arrow.Record, error) {
	if r.next == nil && r.err == nil {
		r.advance()
	}
	if r.err != nil {
		return nil, r.err
	}
	record := r.next
	r.next = nil
	if columns.Size(record) < smallRecord {
		r.advance()
	}
	return record, nil
}

func (r *ipcReader) advance() {
	r.next, r.err = r.read()
	if r.err == nil {
		r.next.Retain() // Arrow releases a record when it reads the next.
	}
}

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
		return &ipcReader{schema: reader.Schema(), read: reader.Read}, nil
	case string(start[:4]) == "\xFF\xFF\xFF\xFF" && string(end[:]) == "\xFF\xFF\xFF\xFF\x00\x00\x00\x00":
		reader, err := ipc.NewReader(data, allocator)
		if err != nil {
			return nil, err
		}
		return &ipcReader{schema: reader.Schema(), read: reader.Read}, nil
	}
	return nil, errors.New("it is not a whole Arrow IPC file")
}
