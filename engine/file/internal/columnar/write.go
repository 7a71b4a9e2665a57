package columnar

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
)

// A Writer keeps rows in a temporary file until Close. A columnar file has one type for each column,
// and that is known only after the last row: a column may widen, and a dynamic one has none till then.
type Writer struct {
	to      io.Writer
	parquet bool
	schema  *arrow.Schema
	// raw has the type of each column that holds a json.RawMessage, which comes back whole only from bytes, and otherwise nil.
	raw    []arrow.DataType
	survey []survey
	// earlier has the columns of the output's last part, if it has parts, and stored those of this file once it is written.
	earlier []Stored
	stored  []Stored
	// onChange is nil unless the file is a part.
	onChange func(Change) error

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
	w := &Writer{to: to, parquet: asParquet, survey: make([]survey, schema.NumFields()), spool: spool}
	for _, field := range schema.Fields() {
		w.raw = append(w.raw, columns.RawAsBytes(field))
	}
	w.schema = w.plainSchema(schema)
	return w, nil
}

func (w *Writer) plainSchema(schema *arrow.Schema) *arrow.Schema {
	fields := schema.Fields()
	for i, field := range fields {
		fields[i] = columns.Field(field.Name, cmp.Or(w.raw[i], columns.PlainType(field.Type)))
	}
	return arrow.NewSchema(fields, nil)
}

// A Change is a column whose values do not fit the type that it has in the part before.
type Change struct {
	Was, Is Stored
	// Untyped is set if no type was declared or inferred for the values, as for a Python function's with no annotation.
	Untyped bool
}

// Follow makes the file a part that keeps the types of an earlier one where it can. Close fails if onChange does.
func (w *Writer) Follow(earlier []Stored, onChange func(Change) error) {
	w.earlier = earlier
	w.onChange = onChange
}

// Stored describes the file after Close.
func (w *Writer) Stored() []Stored { return w.stored }

// Write adds rows.
func (w *Writer) Write(record arrow.Record) (err error) {
	record, err = convertRecord(record, w.plainSchema(record.Schema()))
	if err != nil {
		return err
	}
	w.schema, err = columns.WiderSchema(w.schema, record.Schema())
	if err != nil {
		return err
	}
	for i, column := range record.Columns() {
		w.survey[i].see(column)
	}
	encode := cells.Row(record)
	for row := range int(record.NumRows()) {
		w.buffer = encode(w.buffer, row)
		if len(w.buffer) >= 4<<20 {
			if err := w.spill(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Writer) spill() error {
	_, err := w.spool.Write(w.buffer)
	w.parts = append(w.parts, len(w.buffer))
	w.buffer = w.buffer[:0]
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
	settled, stored, err := w.chooseTypes()
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(w.to)
	file, err := w.open(stored, buffered)
	if err != nil {
		return fmt.Errorf("cannot store these columns: %w", err)
	}
	spool := io.NewSectionReader(w.spool, 0, 1<<62)
	for _, size := range w.parts {
		part := make([]byte, size)
		rows := cells.NewBuilder(w.schema)
		if _, err := io.ReadFull(spool, part); err != nil {
			return err
		}
		for rest := string(part); rest != ""; {
			rest = rows.Append(rest)
		}
		record, err := settle(rows.NewRecord(), settled)
		if err == nil {
			record, err = convertRecord(record, stored)
		}
		if err == nil && size > 0 {
			err = file.Write(record)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(file.Close(), buffered.Flush())
}

// chooseTypes returns the types that the spooled values settle in, and those that the file has for them.
func (w *Writer) chooseTypes() (settled, stored *arrow.Schema, err error) {
	settledFields := w.schema.Fields()
	storedFields := w.schema.Fields()
	for i, field := range w.schema.Fields() {
		seen := &w.survey[i]
		column := Stored{Name: field.Name, Type: seen.storedType(field.Type, w.parquet, w.onChange != nil)}
		column.HasText = seen.hasValues && column.Type.ID() == arrow.STRING
		if i < len(w.earlier) {
			var fits bool
			column, fits = seen.follow(w.earlier[i], column, field.Type)
			if !fits {
				err = w.onChange(Change{w.earlier[i], column, dynamic.Is(field.Type)})
			}
		}
		if err != nil {
			return nil, nil, err
		}
		settledFields[i].Type = column.Type
		if w.parquet {
			column.Type = parquetType(column.Type)
		}
		storedFields[i].Type = column.Type
		w.stored = append(w.stored, column)
	}
	return arrow.NewSchema(settledFields, nil), arrow.NewSchema(storedFields, nil), nil
}

func convertRecord(record arrow.Record, to *arrow.Schema) (_ arrow.Record, err error) {
	arrays := make([]arrow.Array, record.NumCols())
	for i, column := range record.Columns() {
		arrays[i], err = columns.Convert(column, to.Field(i).Type)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", record.ColumnName(i), err)
		}
	}
	return array.NewRecord(to, arrays, record.NumRows()), nil
}

type fileWriter interface {
	Write(record arrow.Record) error
	Close() error
}

func (w *Writer) open(schema *arrow.Schema, to io.Writer) (fileWriter, error) {
	if w.parquet {
		return newShredder(to, schema)
	}
	return ipc.NewFileWriter(&counting{Writer: to}, ipc.WithSchema(schema))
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
