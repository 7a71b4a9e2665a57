package engine

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/columns"
)

// Records reads Arrow records that have the same columns. The caller releases them after the run.
func Records(records ...arrow.Record) Source {
	return marked(sourceFunc(func(_ context.Context, options SourceOptions) ([]Split, error) {
		split := &recordSplit{batchSize: options.BatchSize}
		rest := records
		if len(records) > 0 {
			split.schema = records[0].Schema()
		}
		split.read = func(context.Context) (record arrow.Record, err error) {
			if len(rest) == 0 {
				return nil, io.EOF
			}
			record = rest[0]
			rest = rest[1:]
			return record, nil
		}
		return []Split{split}, nil
	}))
}

// RecordReader reads Arrow records as they come. The reader runs in a goroutine of its own, as an
// [Iterator] does.
func RecordReader(reader array.RecordReader) Source {
	return sourceFunc(func(_ context.Context, options SourceOptions) ([]Split, error) {
		split := &recordSplit{schema: reader.Schema(), batchSize: options.BatchSize, live: true, adopted: true}
		var records *pump[arrow.Record]
		split.read = func(ctx context.Context) (arrow.Record, error) {
			if records == nil {
				records = newPump[arrow.Record]()
				records.start(ctx, func(yield func(arrow.Record) bool) error { return adoptAll(ctx, reader, options.BatchSize, yield) })
			}
			taken, err := records.Take(ctx, 1, nil)
			if err != nil {
				return nil, err
			}
			return taken[0], nil
		}
		return []Split{split}, nil
	})
}

// adoptAll goes a batch at a time, since adopting spells out dictionaries.
func adoptAll(ctx context.Context, reader array.RecordReader, batchSize int, yield func(arrow.Record) bool) error {
	for ctx.Err() == nil && reader.Next() {
		whole := reader.Record()
		for from := int64(0); from < whole.NumRows(); {
			to := columns.BatchEnd(whole, nil, from, batchSize)
			piece := whole.NewSlice(from, to)
			record, err := columns.AdoptRecord(piece, nil)
			piece.Release()
			if err != nil {
				return err
			}
			yield(record) // At a stop the rest of the record still follows, since it has left the reader.
			from = to
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if reader.Err() != nil {
		return reader.Err()
	}
	return io.EOF
}

type recordSplit struct {
	schema        *arrow.Schema
	batchSize     int
	live, adopted bool
	read          func(context.Context) (arrow.Record, error)
	needed        []bool
	// current has given its rows before from.
	current arrow.Record
	from    int64
}

func (*recordSplit) Name() string            { return "records" }
func (s *recordSplit) Live() bool            { return s.live }
func (s *recordSplit) Project(needed []bool) { s.needed = needed }
func (*recordSplit) Close() error            { return nil }

func (s *recordSplit) Schema(context.Context) (*arrow.Schema, error) {
	if s.schema == nil {
		return nil, io.EOF
	}
	return columns.AdoptedSchema(s.schema), nil
}

func (s *recordSplit) Next(ctx context.Context) (_ Batch, err error) {
	for s.current == nil || s.from == s.current.NumRows() {
		if s.current, err = s.read(ctx); err != nil {
			return Batch{}, err
		}
		s.from = 0
		if !slices.Equal(columns.Names(s.current.Schema()), columns.Names(s.schema)) {
			return Batch{}, fmt.Errorf("a record has the columns %q, and the first had %q", columns.Names(s.current.Schema()), columns.Names(s.schema))
		}
	}
	to := columns.BatchEnd(s.current, s.needed, s.from, s.batchSize)
	record := s.current.NewSlice(s.from, to)
	s.from = to
	if !s.adopted {
		defer record.Release()
		adopted, err := columns.AdoptRecord(record, s.needed)
		return Batch{Record: adopted}, err
	}
	return Batch{Record: record}, nil
}
