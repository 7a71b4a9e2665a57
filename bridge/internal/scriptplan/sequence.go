package scriptplan

import (
	"context"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/column/columns"
)

var sequenceSchema = arrow.NewSchema([]arrow.Field{columns.Field(columns.Value, arrow.PrimitiveTypes.Int64)}, nil)

// A sequence is a source of whole numbers. It includes both ends.
type sequence struct{ start, end int64 }

func (s sequence) Open(_ context.Context, options engine.SourceOptions) ([]engine.Split, error) {
	return []engine.Split{&sequenceSplit{sequence: s, batchSize: options.BatchSize}}, nil
}

// A sequenceSplit is an engine.Seeker, whose positions count from 0.
type sequenceSplit struct {
	sequence
	batchSize int
	position  int64
}

func (s *sequenceSplit) Name() string                                { return fmt.Sprintf("the numbers from %d", s.start) }
func (*sequenceSplit) Schema(context.Context) (*arrow.Schema, error) { return sequenceSchema, nil }
func (*sequenceSplit) Close() error                                  { return nil }
func (s *sequenceSplit) Position() int64                             { return s.position }

func (s *sequenceSplit) Resume(position int64) error {
	s.position = position
	return nil
}

func (s *sequenceSplit) Next(context.Context) (engine.Batch, error) {
	numbers := array.NewInt64Builder(memory.DefaultAllocator)
	var positions []int64
	for ; len(positions) < s.batchSize && uint64(s.position) <= uint64(s.end-s.start); s.position++ {
		numbers.Append(s.start + s.position)
		positions = append(positions, s.position)
	}
	if positions == nil {
		return engine.Batch{}, io.EOF
	}
	record := array.NewRecord(sequenceSchema, []arrow.Array{numbers.NewArray()}, int64(len(positions)))
	return engine.Batch{Record: record, Lines: positions, Unit: "offset", Next: s.position}, nil
}
