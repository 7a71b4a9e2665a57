package kafka

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/internal/textrows"
)

const (
	// sampleLinger is how long a sample that has a record waits for more.
	sampleLinger = 300 * time.Millisecond
	// sampledBehind is how far before its end a partition is sampled, if the job starts at that end.
	sampledBehind = 100
	// growthInterval is how often the number of partitions is checked.
	growthInterval = 10 * time.Second
)

// Source reads a topic's committed records. Each partition is a split, with its own watermark. A
// tombstone is no row.
func Source(brokers, topic string, options ...Option) engine.Source {
	return source{newSettings(brokers, topic, options)}
}

type source struct{ *settings }

func (s source) Open(ctx context.Context, options engine.SourceOptions) ([]engine.Split, error) {
	if s.group != "" {
		return nil, fmt.Errorf("the topic %s is read by a group, so it must be the job's only input", s.topic)
	}
	c, err := s.connect(ctx, options.Logger)
	if err != nil {
		return nil, err
	}
	t, err := c.openTopic(ctx, options)
	if err != nil {
		c.close()
		return nil, err
	}
	splits := make([]engine.Split, len(t.spans))
	for p := range splits {
		splits[p] = t.newSplit(p, t.spans[p], t.starts[p])
	}
	splits[0] = &leadingSplit{split: splits[0].(*split), checked: time.Now()}
	return splits, nil
}

// A topic is what the splits of one source share.
type topic struct {
	*cluster
	options engine.SourceOptions
	spans   []span
	starts  []int64

	mutex sync.Mutex
	// values is nil until a JSON topic has been sampled.
	values *textrows.Messages
}

func (c *cluster) openTopic(ctx context.Context, options engine.SourceOptions) (t *topic, err error) {
	t = &topic{cluster: c, options: options}
	if t.spans, err = c.spans(ctx, c.topic); err == nil {
		t.starts, err = c.startingOffsets(ctx, t.spans)
	}
	return t, err
}

// jsonReader finds the columns once for all partitions, so that an empty one has them too.
func (t *topic) jsonReader(ctx context.Context) (*textrows.Messages, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.values != nil {
		return t.values, nil
	}
	records, err := t.sample(ctx)
	if err != nil {
		return nil, err
	}
	values := make([][]byte, len(records))
	for i, record := range records {
		values[i] = record.Value
	}
	config := textrows.Config{Name: t.topic, Declared: t.declared, Unit: time.Millisecond, BatchSize: t.options.BatchSize, Rejects: t.options.Rejects, Logger: t.logger}
	found, err := textrows.NewMessages(ctx, values, config)
	if err == nil {
		t.values = found
	}
	return found, err
}

// sample waits for some records from where the job starts. It returns io.EOF if a bounded topic has none.
func (t *topic) sample(ctx context.Context) (records []*kgo.Record, err error) {
	offsets, unread := map[int32]kgo.Offset{}, map[int32]bool{}
	for p, span := range t.spans {
		offsets[int32(p)] = kgo.NewOffset().At(max(span.first, min(t.starts[p], span.end-sampledBehind)))
		if span.first < span.end {
			unread[int32(p)] = true
		}
	}
	client, err := t.newClient(new(atomic.Bool), consuming(offsets, t.topic)...)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	for waiting, usable := ctx, false; waiting.Err() == nil && (len(unread) > 0 || !t.stopAtEnd); {
		fetches := client.PollRecords(waiting, textrows.SampleRows)
		if err := fetches.Err(); err != nil && waiting.Err() == nil {
			return nil, t.failed("read "+t.topic, err)
		}
		for record := range fetches.RecordsAll() {
			if record.Offset+1 >= t.spans[record.Partition].end {
				delete(unread, record.Partition)
			}
			if !record.Attrs.IsControl() && record.Value != nil {
				records = append(records, record)
			}
		}
		if !usable && slices.ContainsFunc(records, t.isReadable) {
			lingering, cancel := context.WithTimeout(ctx, sampleLinger)
			defer cancel()
			waiting, usable = lingering, true
		}
		if len(records) >= textrows.SampleRows || records != nil && !usable && !t.options.Rejects {
			break
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case records == nil:
		return nil, io.EOF
	case !slices.ContainsFunc(records, t.isReadable):
		return nil, fmt.Errorf("%s, offset %d: the value is not JSON, nor is any other so far; read the topic with the format text or bytes",
			partitionName(t.topic, int(records[0].Partition)), records[0].Offset)
	}
	return records, nil
}

func (t *topic) isReadable(record *kgo.Record) bool {
	return t.format != "json" || json.Valid(record.Value)
}

// A leadingSplit owns its source's connection, and watches for partitions that the source would not read.
type leadingSplit struct {
	*split
	checked time.Time
}

func (s *leadingSplit) Close() error {
	defer s.close()
	return s.split.Close()
}

func (s *leadingSplit) Next(ctx context.Context) (engine.Batch, error) {
	for s.Live() {
		patient, cancel := context.WithDeadline(ctx, s.checked.Add(growthInterval))
		batch, err := s.split.Next(patient)
		if cancel(); ctx.Err() != nil || err != context.DeadlineExceeded { //nolint:errorlint // Only this deadline is meant.
			return batch, err
		}
		s.checked = time.Now()
		patient, cancel = context.WithTimeout(ctx, time.Second)
		_, partitions, _ := s.describe(patient, s.topic) // An outage is the reader's to report.
		if cancel(); partitions > len(s.of.spans) {
			return batch, passingError{fmt.Errorf("the topic %s now has %d partitions; the job must start again to read them all", s.topic, partitions)}
		}
	}
	return s.split.Next(ctx)
}
