package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
)

// marked lets a resume tell whether a source of one bounded split still starts with the same values.
func marked(source Source) Source {
	return sourceFunc(func(ctx context.Context, options SourceOptions) ([]Split, error) {
		splits, err := source.Open(ctx, options)
		if err != nil || !options.Checkpoints {
			return splits, err
		}
		return []Split{&markedSplit{Split: splits[0], source: source, options: options}}, nil
	})
}

// A digest sums up the first rows of a split. It is part of the stored format.
type digest struct {
	Rows int64 `json:"rows"`
	// Checksums are by a column's name and type, so that a program's struct may gain or lose a field.
	Checksums map[string]map[string]uint32 `json:"checksums"`
}

func (d *digest) add(record arrow.Record) {
	if d.Checksums == nil {
		d.Checksums = map[string]map[string]uint32{}
	}
	d.Rows += record.NumRows()
	var encoded []byte
	for i, column := range record.Columns() {
		if column.DataType().ID() == arrow.NULL {
			continue
		}
		encode := cells.Exact(column)
		encoded = encoded[:0]
		for row := range column.Len() {
			encoded = encode(encoded, row)
		}
		name := record.ColumnName(i)
		typeName := column.DataType().String()
		if d.Checksums[name] == nil {
			d.Checksums[name] = map[string]uint32{}
		}
		d.Checksums[name][typeName] = crc32.Update(d.Checksums[name][typeName], checkpoint.Castagnoli, encoded)
	}
}

type markedSplit struct {
	Split
	source  Source
	options SourceOptions
	given   digest
}

func (*markedSplit) Replays() bool { return true }

func (s *markedSplit) Project(needed []bool) {
	if projector, ok := s.Split.(Projector); ok {
		projector.Project(needed)
	}
}

func (s *markedSplit) Next(ctx context.Context) (Batch, error) {
	batch, err := s.Split.Next(ctx)
	if err != nil {
		return batch, err
	}
	s.given.add(batch.Record)
	batch.Mark, err = json.Marshal(s.given)
	return batch, err
}

func (s *markedSplit) Verify(ctx context.Context, mark []byte) error {
	var saved digest
	if json.Unmarshal(mark, &saved) != nil {
		return errors.New("it was another kind of input")
	}
	now, err := s.digestLike(ctx, saved)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("it has %d rows, and had at least %d", now.Rows, saved.Rows)
	}
	for name, byType := range saved.Checksums {
		for typeName, checksum := range byType {
			if found, shared := now.Checksums[name][typeName]; shared && found != checksum && err == nil {
				return fmt.Errorf("the column %q differs in its first %d rows", name, saved.Rows)
			}
		}
	}
	return err
}

// digestLike reads the source once more, for the rows and columns of a saved digest.
func (s *markedSplit) digestLike(ctx context.Context, saved digest) (now digest, err error) {
	splits, err := s.source.Open(ctx, s.options)
	if err != nil {
		return now, err
	}
	again := &markedSplit{Split: splits[0]}
	defer again.Close() //nolint:errcheck // It holds no resource.
	schema, err := again.Schema(ctx)
	if err != nil {
		return now, err
	}
	var needed []bool
	for _, name := range columns.Names(schema) {
		needed = append(needed, saved.Checksums[name] != nil)
	}
	again.Project(needed)
	for now.Rows < saved.Rows {
		batch, err := again.Split.Next(ctx)
		if err != nil {
			return now, err
		}
		now.add(batch.Record.NewSlice(0, min(batch.Record.NumRows(), saved.Rows-now.Rows)))
	}
	return now, nil
}
