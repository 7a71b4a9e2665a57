package columnar

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/transom/transom/internal/cells"
	"github.com/transom/transom/internal/columns"
)

const rowGroupRows = 128 << 10

// A Writer keeps rows in a temporary file until Close. A columnar file has one type for each column,
// and that is known only after the last row: a column may widen, and a dynamic one has none till then.
type Writer struct {
	to      io.Writer
	parquet bool
	schema  *arrow.Schema
	survey  []dynamicSurvey

	spool *os.File
	// parts has the size of each record in the spool.
	parts  []int
	buffer []byte
}

// NewWriter writes Parquet, or else the file form of Arrow IPC.
func NewWriter(to io.Writer, schema *arrow.Schema, asParquet bool) (*Writer, error) {
	spool, err := os.CreateTemp("", "transom-rows-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(spool.Name()); err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return &Writer{to: to, parquet: asParquet, schema: schema, survey: make([]dynamicSurvey, schema.NumFields()), spool: spool}, nil
}

// Write adds rows.
func (w *Writer) Write(record arrow.Record) (err error) {
	if w.schema, err = columns.WiderSchema(w.schema, record.Schema()); err != nil {
		return err
	}
	for i, column := range record.Columns() {
		w.survey[i].see(column)
	}
	encode := cells.Row(record)
	for row := range int(record.NumRows()) {
		if w.buffer = encode(w.buffer, row); len(w.buffer) >= 4<<20 {
			if err := w.spill(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Writer) spill() error {
	_, err := w.spool.Write(w.buffer)
	w.parts, w.buffer = append(w.parts, len(w.buffer)), w.buffer[:0]
	return err
}

// Flush fails, since no row of the file can be read before its end is written.
func (*Writer) Flush() error { return errors.New("a Parquet or Arrow file can only be written whole") }

// Discard frees the writer.
func (w *Writer) Discard() { _ = w.spool.Close() } // It holds nothing that will be read.

// Close writes the file.
func (w *Writer) Close() error {
	defer w.Discard()
	if err := w.spill(); err != nil {
		return err
	}
	fields := w.schema.Fields()
	for i, field := range fields {
		fields[i] = columns.Field(field.Name, w.survey[i].storedType(field.Type))
	}
	schema, buffered := arrow.NewSchema(fields, nil), bufio.NewWriter(w.to)
	write, finish, err := w.open(schema, buffered)
	if err != nil {
		return fmt.Errorf("cannot store these columns: %w", err)
	}
	spool := io.NewSectionReader(w.spool, 0, 1<<62)
	for _, size := range w.parts {
		part, rows := make([]byte, size), cells.NewBuilder(w.schema)
		if _, err := io.ReadFull(spool, part); err != nil {
			return err
		}
		for rest := string(part); rest != ""; {
			rest = rows.Append(rest)
		}
		record, err := settle(rows.NewRecord(), schema)
		if err == nil && size > 0 {
			err = write(record)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(finish(), buffered.Flush())
}

func (w *Writer) open(schema *arrow.Schema, to io.Writer) (write func(arrow.Record) error, finish func() error, err error) {
	if w.parquet {
		properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithMaxRowGroupLength(rowGroupRows))
		writer, err := pqarrow.NewFileWriter(schema, to, properties, pqarrow.DefaultWriterProps())
		return writer.WriteBuffered, writer.Close, err
	}
	writer, err := ipc.NewFileWriter(&counting{Writer: to}, ipc.WithSchema(schema))
	return writer.Write, writer.Close, err
}

// counting gives Arrow's file writer the Seek that it calls only to learn its position.
type counting struct {
	io.Writer
	written int64
}

func (c *counting) Write(data []byte) (int, error) {
	n, err := c.Writer.Write(data)
	c.written += int64(n)
	return n, err
}

func (c *counting) Seek(int64, int) (int64, error) { return c.written, nil }
