package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/text/encoding/unicode"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/textrows"
)

// A split turns one partition's records into rows.
type split struct {
	*reader
	of *topic
	// vet, if not nil, refuses a record that does not belong in this partition.
	vet func(*kgo.Record) error

	values *textrows.Messages
	// needed has a flag for each column of the value, and needsOwn for each of the record's own.
	needed, needsOwn []bool
	doubts           []*doubt.Column
	ready            []engine.Batch
	started, resumed bool
	// mark goes with every batch. savedStart is from the one that the split resumes with.
	mark       []byte
	savedStart string
}

// A mark is what a checkpoint knows of a split's topic. It is part of the stored format.
type mark struct {
	ID topicID `json:"topic_id,omitempty"`
	// Start is the setting that the job began with, if that is known.
	Start string `json:"start,omitempty"`
}

func (t *topic) newSplit(partition int, span span, start int64) *split {
	r := t.newReader(t.topic, t.found.id, partition, span, start, t.stopAtEnd)
	r.watch = t.watch
	r.readsUncommitted = t.reading.Uncommitted
	if partition < len(t.stops) {
		r.stop = t.stops[partition]
	}
	return &split{reader: r, of: t}
}

func (s *split) Verify(_ context.Context, saved []byte) error {
	var m mark
	if err := json.Unmarshal(saved, &m); err != nil {
		return fmt.Errorf("the mark of %s cannot be read: %w", s.Name(), err)
	}
	s.savedStart = m.Start
	return m.ID.check(s.topic, s.id)
}

func (s *split) Resume(position int64) error {
	s.resumed = true
	return s.reader.Resume(position)
}

// checkStart is left to the charter in a group.
func (s *split) checkStart() error {
	if s.resumed || s.group != "" {
		return nil
	}
	return s.of.checkStart()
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
	if sessionOf(ctx).isRun() { // Otherwise, this may be a look at the columns of a job that then resumes.
		if err := s.checkStart(); err != nil {
			return nil, err
		}
	}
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

func (s *split) Doubt(columns []*doubt.Column) { s.doubts = columns }

func (s *split) Project(needed []bool) {
	own := len(needed) - len(s.ownFields())
	s.needed = needed[:own]
	s.needsOwn = needed[own:]
	if s.values != nil {
		s.values = s.values.For(s.Name(), s.needed, s.doubts)
	}
}

func (s *split) Next(ctx context.Context) (engine.Batch, error) {
	if !s.started { // Even an empty partition gets a checkpoint, with its start.
		s.started = true
		m := mark{ID: s.id, Start: s.start.String()}
		if s.resumed {
			m.Start = s.savedStart
		}
		s.mark, _ = json.Marshal(m) // It has nothing that can fail.
		return engine.Batch{Next: s.Position(), Mark: s.mark}, s.checkStart()
	}
	if len(s.ready) == 0 {
		records, err := s.poll(ctx, s.of.options.BatchSize)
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
	batch.Mark = s.mark
	s.ready = s.ready[1:]
	return batch, nil
}

func (s *split) decode(records []*kgo.Record) (batches []engine.Batch, err error) {
	records, keyless, err := s.vetAll(records)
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
	return addRejections(batches, keyless), err
}

var errKeyless = errors.New("the record has no key, and the job relies on each key staying in its partition")

// vetAll returns the records that belong in the partition, and rejects those with no key if it may.
func (s *split) vetAll(records []*kgo.Record) (kept []*kgo.Record, keyless []engine.Rejection, _ error) {
	if s.vet == nil {
		return records, nil, nil
	}
	kept = records[:0]
	for _, record := range records {
		switch {
		case record.Key != nil:
			if err := s.vet(record); err != nil {
				return nil, nil, err
			}
			kept = append(kept, record)
		case s.of.options.Rejects:
			keyless = append(keyless, rejection(record, errKeyless))
		default:
			return nil, nil, fmt.Errorf("%s, offset %d: %w; pass over such records with %s, or start a new group with %s",
				s.Name(), record.Offset, errKeyless, setting.Rejected, setting.Repartition)
		}
	}
	return kept, keyless, nil
}

func rejection(record *kgo.Record, reason error) engine.Rejection {
	return engine.Rejection{Line: record.Offset, Text: strings.ToValidUTF8(string(record.Value), "\uFFFD"), Reason: reason}
}

// addRejections gives each to the batch that passes its offset, so that no checkpoint falls between the two.
func addRejections(batches []engine.Batch, rejections []engine.Rejection) []engine.Batch {
	if rejections == nil {
		return batches
	}
	batches = append(batches, engine.Batch{})
	for i := range batches {
		batch := &batches[i]
		last := int64(-1)
		if len(batch.Lines) > 0 {
			last = batch.Lines[len(batch.Lines)-1]
		}
		for _, own := range batch.Rejected {
			last = max(last, own.Line)
		}
		for len(rejections) > 0 && (rejections[0].Line < last || i == len(batches)-1) {
			batch.Rejected = append(batch.Rejected, rejections[0])
			rejections = rejections[1:]
		}
		slices.SortFunc(batch.Rejected, func(a, b engine.Rejection) int { return cmp.Compare(a.Line, b.Line) })
	}
	return batches
}

var errNotText = errors.New("it is not UTF-8 text; read the topic with the format bytes")

func (s *split) decodeRaw(records []*kgo.Record) ([]engine.Batch, error) {
	batch := engine.Batch{Unit: "offset"}
	values := array.NewBinaryBuilder(memory.DefaultAllocator, s.rawType())
	for _, record := range records {
		switch {
		case s.format == "bytes" || utf8.Valid(record.Value):
			values.Append(record.Value)
			batch.Lines = append(batch.Lines, record.Offset)
		case s.reading.MendsText:
			mended, _ := unicode.UTF8.NewDecoder().Bytes(record.Value) // It takes any bytes.
			values.Append(mended)
			batch.Lines = append(batch.Lines, record.Offset)
		case s.of.options.Rejects:
			batch.Rejected = append(batch.Rejected, rejection(record, errNotText))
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
	names := maps.KeyBuilder().(*array.StringBuilder)
	values := maps.ItemBuilder().(interface{ AppendString(string) })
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

// ColumnSetting tells the engine which option to advise.
func (*split) ColumnSetting() setting.Setting { return setting.KafkaColumn }
