package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file/internal/columnar"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/filemark"
	"github.com/transom/transom/internal/text/typed"
)

// A columnarSplit has a reader only while it has records to read, since a folder may hold thousands of files.
type columnarSplit struct {
	fileInput
	// data is the file, or its copy in spooled.
	data    *io.SectionReader
	spooled *spooled
	reader  columnar.Reader
	ended   bool
	// known has the types that a checkpoint gives the columns, and then those in schema, which is the file's own.
	known  columnar.Known
	schema *arrow.Schema

	needed  []bool
	retyped map[int]typed.Type
	doubts  []*doubt.Column
	// current has given its rows before from.
	current arrow.Record
	from    int64
	// rows counts those of the file that have been given or passed over.
	rows int64

	marker columnarMarker
	// restart is that of the mark that the run resumes from, and covered counts the rows to leave out.
	restart filemark.Restart
	covered int64
}

func (s *columnarSplit) Doubt(columns []*doubt.Column) { s.doubts = columns }
func (s *columnarSplit) Project(needed []bool)         { s.needed = needed }

// Recall keeps the columns as a resumed job has read them.
func (s *columnarSplit) Recall(types map[string]string) { s.known = types }

func (s *columnarSplit) Close() error { return errors.Join(s.end(), s.fileInput.Close()) }

func (s *columnarSplit) end() error {
	s.ended = true
	s.reader = nil
	s.known = nil
	spooled := s.spooled
	s.spooled = nil
	if spooled == nil {
		return nil
	}
	return spooled.Close()
}

func (s *columnarSplit) guard(work func() error) error {
	err := columnar.Guard(work)
	if err == nil || err == io.EOF { //nolint:errorlint // Arrow wraps io.EOF in the errors of a file that is cut short.
		return err
	}
	return fmt.Errorf("cannot read %s: %s", s.name, err.Error())
}

func (s *columnarSplit) Schema(ctx context.Context) (*arrow.Schema, error) {
	if s.follow {
		return nil, fmt.Errorf("cannot follow %s: only text files grow by rows", s.name)
	}
	if s.Checkpoints && s.replays && s.marker.mark == nil {
		if err := s.sumWhole(); err != nil {
			return nil, err
		}
	}
	if err := s.openFile(); err != nil {
		return nil, err
	}
	if err := s.guard(func() error { return s.describe(ctx) }); err != nil {
		return nil, err
	}
	s.needed = slices.Repeat([]bool{true}, s.schema.NumFields())
	return s.declare()
}

func (s *columnarSplit) describe(ctx context.Context) error {
	if err := s.locate(ctx); err != nil {
		return err
	}
	reader, err := s.open(s.data)
	if err != nil {
		return err
	}
	s.schema = reader.Schema()
	return nil
}

func (s *columnarSplit) locate(ctx context.Context) error {
	if s.file != nil && !s.live && s.compression == "" {
		info, err := s.file.Stat()
		if err != nil {
			return err
		}
		s.data = io.NewSectionReader(s.file, 0, info.Size())
		return nil
	}
	stream, err := s.bytes(ctx)
	if err != nil {
		return err
	}
	s.spooled, err = copyToSpool(stream)
	if err != nil {
		return err
	}
	s.data = s.spooled.SectionReader
	return nil
}

// open returns a reader that gets its rows through source, which has the bytes of s.data.
func (s *columnarSplit) open(source io.ReaderAt) (columnar.Reader, error) {
	data := io.NewSectionReader(source, 0, s.data.Size())
	if s.format == "parquet" {
		return columnar.OpenParquet(data, s.data, s.BatchSize, s.known)
	}
	return columnar.OpenIPC(data, s.known)
}

type meteredFile struct {
	file  io.ReaderAt
	meter *meter
}

func (f meteredFile) ReadAt(to []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(to, offset)
	f.meter.add(int64(n))
	return n, err
}

func (s *columnarSplit) Next(context.Context) (batch engine.Batch, err error) {
	err = s.guard(func() (err error) {
		if s.reader == nil && !s.ended {
			if err := s.start(); err != nil {
				return err
			}
		}
		batch.Mark = s.nextMark()
		batch.Record, err = s.next(math.MaxInt64)
		return err
	})
	return batch, err
}

// start opens the reader, and passes over the covered rows.
func (s *columnarSplit) start() (err error) {
	s.known = columnar.TypesOf(s.schema)
	s.reader, err = s.open(meteredFile{s.data, s.meter})
	if err != nil {
		return err
	}
	if !slices.Equal(columns.Names(s.reader.Schema()), columns.Names(s.schema)) {
		return errors.New("it has changed since its columns were read")
	}
	if s.covered == 0 {
		return nil
	}
	if err := s.skip(s.restore()); err != nil {
		return err
	}
	for s.rows < s.covered { // Declared columns may learn from these.
		if _, err := s.next(s.covered - s.rows); err != nil {
			return err
		}
	}
	return nil
}

// skip passes over the file's first rows. It reads only those that share a row group or a record with later ones.
func (s *columnarSplit) skip(rows int64) error {
	skipped, err := s.reader.Skip(rows)
	if err != nil {
		return err
	}
	s.rows = skipped.Rows
	s.meter.add(skipped.Bytes)
	for s.rows < rows {
		if err := s.read(); err != nil {
			return err
		}
		s.advance(min(rows-s.rows, s.current.NumRows()))
	}
	return nil
}

// advance passes the next rows of current.
func (s *columnarSplit) advance(rows int64) {
	s.rows += rows
	s.from += rows
	if s.from == s.current.NumRows() {
		s.current = nil
	}
}

// next returns a batch of no more than limit rows.
func (s *columnarSplit) next(limit int64) (arrow.Record, error) {
	for s.current == nil || s.current.NumRows() == 0 {
		if err := s.read(); err != nil {
			return nil, err
		}
	}
	rows := min(columns.BatchEnd(s.current, s.needed, s.from, s.BatchSize)-s.from, limit)
	record, err := columnar.Plain(s.current.NewSlice(s.from, s.from+rows), s.schema, s.needed)
	if err != nil {
		return nil, err
	}
	record, err = s.retype(record)
	s.advance(rows)
	return record, err
}

// read sets current to the file's next record.
func (s *columnarSplit) read() (err error) {
	if s.ended {
		return io.EOF
	}
	s.from = 0
	s.current, err = s.reader.Read(s.needed)
	if s.reader.Ended() {
		return cmp.Or(s.end(), err)
	}
	return err
}
