package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/internal/textrows"
	"github.com/transom/transom/internal/columns"
)

// mostRecords limits a batch, since a commit waits for the batches that every partition has in flight.
const mostRecords = 4096

// A split turns one partition's records into rows.
type split struct {
	*reader
	of *topic
	// vet, if not nil, refuses a record that does not belong in this partition.
	vet func(*kgo.Record) error

	values *textrows.Messages
	// needed has a flag for each column of the value, and needsOwn for each of the record's own.
	needed, needsOwn []bool
	ready            []engine.Batch
	started          bool
}

func (t *topic) newSplit(partition int, span span, start int64) *split {
	return &split{reader: t.newReader(t.topic, partition, span, start, t.stopAtEnd), of: t}
}

func (s *split) rawType() arrow.BinaryDataType {
	if s.format == "bytes" {
		return arrow.BinaryTypes.Binary
	}
	return arrow.BinaryTypes.String
}

func (s *split) ownFields() []arrow.Field {
	return []arrow.Field{
		columns.Hide(columns.Field(KeyColumn, s.rawType())), columns.Hide(columns.Field(TimestampColumn, columns.Timestamp)),
		columns.Hide(columns.Field(HeadersColumn, arrow.MapOf(arrow.BinaryTypes.String, s.rawType()))),
	}
}

func (s *split) Schema(ctx context.Context) (_ *arrow.Schema, err error) {
	fields := []arrow.Field{columns.Field(columns.Value, s.rawType())}
	if s.format == "json" {
		if s.values, err = s.of.jsonReader(ctx); err != nil {
			return nil, err
		}
		fields = s.values.Schema().Fields()
	}
	for _, own := range s.ownFields() {
		if slices.ContainsFunc(fields, func(f arrow.Field) bool { return f.Name == own.Name }) {
			if own.Name == KeyColumn && s.vet != nil {
				return nil, fmt.Errorf("the values of %s now have a field %s, which need not be the record's key; start a new group", s.topic, KeyColumn)
			}
			own.Name = strings.Replace(own.Name, "kafka_", "kafka_record_", 1)
		}
		fields = append(fields, own)
	}
	return arrow.NewSchema(fields, nil), nil
}

func (s *split) Project(needed []bool) {
	own := len(needed) - len(s.ownFields())
	if s.needed, s.needsOwn = needed[:own], needed[own:]; s.values != nil {
		s.values = s.values.For(s.Name(), s.needed)
	}
}

func (s *split) Next(ctx context.Context) (engine.Batch, error) {
	if !s.started { // Even an empty partition gets a checkpoint, with its start.
		s.started = true
		return engine.Batch{Next: s.Position()}, nil
	}
	if len(s.ready) == 0 {
		records, err := s.poll(ctx, min(s.of.options.BatchSize, mostRecords))
		if err == nil {
			s.ready, err = s.decode(slices.DeleteFunc(records, func(record *kgo.Record) bool { return record.Value == nil }))
		}
		if err != nil {
			return engine.Batch{}, err
		}
		if len(s.ready) == 0 {
			s.ready = []engine.Batch{{}}
		}
		s.ready[len(s.ready)-1].Next = s.Position()
	}
	batch := s.ready[0]
	s.ready = s.ready[1:]
	return batch, nil
}

func (s *split) decode(records []*kgo.Record) (batches []engine.Batch, err error) {
	for _, record := range records {
		if s.vet != nil && err == nil {
			err = s.vet(record)
		}
	}
	switch {
	case err != nil || len(records) == 0:
	case s.values != nil:
		batches, err = s.values.Decode(len(records), func(i int) ([]byte, int64) { return records[i].Value, records[i].Offset })
	default:
		batches, err = s.decodeRaw(records)
	}
	for i, batch := range batches {
		kept := make([]*kgo.Record, len(batch.Lines))
		for row, offset := range batch.Lines {
			for records[0].Offset != offset {
				records = records[1:]
			}
			kept[row] = records[0]
		}
		batches[i].Record = columns.Join(len(kept), batch.Record, s.ownColumns(kept))
	}
	return batches, err
}

var errNotText = errors.New("it is not UTF-8 text; read the topic with the format bytes")

func (s *split) decodeRaw(records []*kgo.Record) ([]engine.Batch, error) {
	batch, values := engine.Batch{Unit: "offset"}, array.NewBinaryBuilder(memory.DefaultAllocator, s.rawType())
	for _, record := range records {
		switch {
		case s.format == "bytes" || utf8.Valid(record.Value):
			values.Append(record.Value)
			batch.Lines = append(batch.Lines, record.Offset)
		case s.of.options.Rejects:
			batch.Rejected = append(batch.Rejected, engine.Rejection{Line: record.Offset, Text: strings.ToValidUTF8(string(record.Value), "\uFFFD"), Reason: errNotText})
		default:
			return nil, fmt.Errorf("%s, offset %d: the value: %w", s.Name(), record.Offset, errNotText)
		}
	}
	batch.Record = columns.Spread(finish(values))
	return []engine.Batch{batch}, nil
}

// finish gives the array of the builder's own type, which may be text.
func finish(builder *array.BinaryBuilder) arrow.Array {
	return array.MakeFromData(builder.NewArray().Data())
}

func (s *split) ownColumns(records []*kgo.Record) arrow.Record {
	arrays := slices.Repeat([]arrow.Array{columns.Nulls(arrow.Null, len(records))}, len(s.needsOwn))
	if s.needsOwn[0] {
		keys := array.NewBinaryBuilder(memory.DefaultAllocator, s.rawType())
		for _, record := range records {
			if record.Key == nil {
				keys.AppendNull()
			} else {
				keys.Append(s.spell(record.Key))
			}
		}
		arrays[0] = finish(keys)
	}
	if s.needsOwn[1] {
		times := make([]int64, len(records))
		for i, record := range records {
			times[i] = record.Timestamp.UnixMilli()
		}
		arrays[1] = columns.Times(times)
	}
	if s.needsOwn[2] {
		arrays[2] = s.headers(records)
	}
	return columns.Record([]string{KeyColumn, TimestampColumn, HeadersColumn}, arrays, len(records))
}

// spell escapes bytes that must be text and are not, so that different keys stay different.
func (s *split) spell(raw []byte) []byte {
	if s.format == "bytes" || utf8.Valid(raw) {
		return raw
	}
	return fmt.Appendf(nil, "\uFFFD%x", raw)
}

func (s *split) headers(records []*kgo.Record) arrow.Array {
	maps := array.NewMapBuilder(memory.DefaultAllocator, arrow.BinaryTypes.String, s.rawType(), false)
	names, values := maps.KeyBuilder().(*array.StringBuilder), maps.ItemBuilder().(interface{ AppendString(string) })
	for _, record := range records {
		maps.Append(true)
		for i, header := range record.Headers {
			// Of a repeated header, the last counts.
			if !slices.ContainsFunc(record.Headers[i+1:], func(later kgo.RecordHeader) bool { return later.Key == header.Key }) {
				names.Append(strings.ToValidUTF8(header.Key, "\uFFFD"))
				values.AppendString(string(s.spell(header.Value)))
			}
		}
	}
	return maps.NewArray()
}
