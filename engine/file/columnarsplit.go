package file

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file/internal/columnar"
	"github.com/transom/transom/engine/internal/textrows"
	"github.com/transom/transom/engine/internal/typed"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/scalar"
)

type columnarSplit struct {
	input
	spool   *os.File
	reader  columnar.Reader
	needed  []bool
	mark    []byte
	retyped map[int]typed.Type
	// current has given its rows before from.
	current    arrow.Record
	from, rows int64
}

func (s *columnarSplit) Project(needed []bool) { s.needed = needed }

func (s *columnarSplit) Close() error {
	if s.spool != nil {
		return errors.Join(s.spool.Close(), s.input.Close())
	}
	return s.input.Close()
}

func (s *columnarSplit) guard(work func() error) error {
	err := columnar.Guard(work)
	if err == nil || err == io.EOF { //nolint:errorlint // Arrow wraps io.EOF in the errors of a file that is cut short.
		return err
	}
	return fmt.Errorf("cannot read %s: %s", s.name, err.Error())
}

func (s *columnarSplit) Schema(ctx context.Context) (schema *arrow.Schema, err error) {
	if s.follow {
		return nil, fmt.Errorf("cannot follow %s: only text files grow by rows", s.name)
	}
	if s.Checkpoints && s.replays && s.mark == nil {
		if s.mark, err = s.markWhole(); err != nil {
			return nil, err
		}
	}
	if err := s.openFile(); err != nil {
		return nil, err
	}
	if err := s.guard(func() error { return s.open(ctx) }); err != nil {
		return nil, err
	}
	schema = columns.AdoptedSchema(s.reader.Schema())
	fields := schema.Fields()
	s.needed, s.retyped = slices.Repeat([]bool{true}, len(fields)), map[int]typed.Type{}
	for _, declared := range s.declared {
		at := columns.Index(schema, declared.Column)
		if at < 0 {
			return nil, fmt.Errorf("%s: --schema: unknown column %q: the columns are %q", s.name, declared.Column, columns.Names(schema))
		}
		fields[at].Type = declared.Kind.Arrow()
		s.retyped[at] = typed.Type{Kind: declared.Kind, Declared: true, Mark: '.', Times: s.times, Unit: s.unit}
	}
	return arrow.NewSchema(fields, nil), nil
}

// markWhole sums up the whole file, since its footer decides what any part of it means.
func (s *columnarSplit) markWhole() ([]byte, error) {
	other, sum := s.again(), crc32.New(checkpoint.Castagnoli)
	if err := other.openFile(); err != nil {
		return nil, err
	}
	length, err := io.Copy(sum, other.stream)
	return textrows.Mark(length, sum.Sum32()), errors.Join(err, other.Close())
}

func (s *columnarSplit) Verify(_ context.Context, mark []byte) (err error) {
	if s.mark, err = s.markWhole(); err == nil && !slices.Equal(s.mark, mark) {
		return errors.New("its bytes differ")
	}
	return err
}

func (s *columnarSplit) open(ctx context.Context) (err error) {
	file := s.file
	if file == nil || s.live || s.compression != "" { // These formats are read from their ends.
		if file, err = s.copyToSpool(ctx); err != nil {
			return err
		}
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	data := io.NewSectionReader(meteredFile{file, s.meter}, 0, info.Size())
	if s.format == "parquet" {
		s.reader, err = columnar.OpenParquet(data, s.BatchSize)
	} else {
		s.reader, err = columnar.OpenIPC(data)
	}
	return err
}

func (s *columnarSplit) copyToSpool(ctx context.Context) (_ *os.File, err error) {
	if s.spool, err = os.CreateTemp("", "transom-input-"); err != nil {
		return nil, err
	}
	stream, err := s.bytes(ctx)
	if err = errors.Join(err, os.Remove(s.spool.Name())); err == nil {
		_, err = io.Copy(s.spool, stream)
	}
	return s.spool, err
}

type meteredFile struct {
	file  *os.File
	meter *meter
}

func (f meteredFile) ReadAt(to []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(to, offset)
	f.meter.add(n)
	return n, err
}

func (s *columnarSplit) Next(ctx context.Context) (batch engine.Batch, err error) {
	batch.Mark = s.mark
	err = s.guard(func() (err error) {
		for s.current == nil || s.from == s.current.NumRows() {
			if s.current, err = s.reader.Read(ctx, s.needed); err != nil {
				return err
			}
			s.from = 0
		}
		to := min(s.from+int64(s.BatchSize), s.current.NumRows())
		if batch.Record, err = columns.AdoptRecord(s.current.NewSlice(s.from, to), s.needed); err == nil {
			batch.Record, err = s.retype(batch.Record)
		}
		s.rows, s.from = s.rows+to-s.from, to
		return err
	})
	return batch, err
}

// retype reads the declared columns as if their values had been text.
func (s *columnarSplit) retype(record arrow.Record) (arrow.Record, error) {
	arrays := slices.Clone(record.Columns())
	for at, t := range s.retyped {
		var column typed.Column
		column.Reset(t, arrays[at].Len())
		for row, read := 0, scalar.Reader(arrays[at]); row < arrays[at].Len(); row++ {
			value := read(row)
			if value.Kind == scalar.Opaque {
				value = scalar.OfText(arrays[at].ValueStr(row))
			}
			if value.Kind == scalar.Null {
				column.AppendNull()
			} else if err := column.Append([]byte(value.String())); err != nil {
				return nil, fmt.Errorf("row %d, column %q: %w", s.rows+int64(row)+1, record.ColumnName(at), err)
			}
		}
		arrays[at] = column.Array()
	}
	return columns.Record(columns.Names(record.Schema()), arrays, int(record.NumRows())), nil
}
