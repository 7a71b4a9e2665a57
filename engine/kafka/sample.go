package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/text/textrows"
)

const (
	// sampleLinger is how long a sample that has a record waits for more.
	sampleLinger = 300 * time.Millisecond
	// sampledBehind is how far before its end a partition is sampled, if the job starts at that end.
	sampledBehind = 100
	sampleBytes   = 16 << 20
)

// jsonReader finds the columns once for all partitions, so that an empty one has them too.
func (t *topic) jsonReader(ctx context.Context) (*textrows.Messages, error) {
	select {
	case t.sampling <- struct{}{}:
		defer func() { <-t.sampling }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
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
	config := textrows.Config{
		Name: t.topic, Declared: t.declared, ColumnSetting: setting.KafkaColumn, Times: t.times, Unit: t.unit,
		BatchSize: t.options.BatchSize, Rejects: t.options.Rejects, Logger: t.logger,
	}
	places := make([]struct{ partition, offset int64 }, len(records))
	for i, record := range records {
		places[i].partition = int64(record.Partition)
		places[i].offset = record.Offset
	}
	config.SamplePlace = func(line int64) string {
		place := places[line-1]
		return fmt.Sprintf("%s, offset %d", partitionName(t.topic, int(place.partition)), place.offset)
	}
	found, err := textrows.NewMessages(ctx, values, config)
	if err == nil {
		t.values = found
	}
	return found, err
}

// sample waits for some records from where the job starts. It returns io.EOF if a bounded topic has none.
func (t *topic) sample(ctx context.Context) (records []*kgo.Record, err error) {
	ctx, release := t.watch.bind(ctx)
	defer release()
	err = retrying(ctx, t.logger, nil, func() (err error) {
		if _, err := t.recognise(ctx, t.topic, t.found.id); err != nil {
			return err
		}
		records, err = t.fetchSample(ctx)
		return err
	})
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, err
	case records == nil:
		return nil, io.EOF
	case !slices.ContainsFunc(records, t.isReadable):
		return nil, fmt.Errorf("%s, offset %d: the value is not JSON, nor is any other so far; read the topic with the format text or bytes",
			partitionName(t.topic, int(records[0].Partition)), records[0].Offset)
	}
	return records, nil
}

func (t *topic) fetchSample(ctx context.Context) (records []*kgo.Record, err error) {
	offsets := map[int32]kgo.Offset{}
	unread := map[int32]int64{}
	for p, span := range t.spans {
		offsets[int32(p)] = kgo.NewOffset().At(max(span.first, min(t.starts[p], span.end-sampledBehind)))
		if span.first < span.end {
			unread[int32(p)] = span.end
		}
	}
	options := append(consuming(offsets, t.topic), kgo.FetchMaxBytes(mostBatchBytes), kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()))
	client, err := t.newClient(new(atomic.Bool), options...)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	partitions, size := len(t.spans), 0
	var usableSince time.Time
	for ctx.Err() == nil && (len(unread) > 0 || !t.stopAtEnd) {
		for ; partitions < t.partitions(); partitions++ {
			client.AddConsumePartitions(map[string]map[int32]kgo.Offset{t.topic: {int32(partitions): kgo.NewOffset().AtStart()}})
		}
		wait := longestWatch
		if !usableSince.IsZero() {
			wait = sampleLinger - time.Since(usableSince)
		}
		if wait <= 0 {
			break
		}
		waiting, cancel := context.WithTimeout(ctx, wait)
		fetches := client.PollRecords(waiting, textrows.SampleRows)
		expired := waiting.Err()
		cancel()
		if err := fetches.Err(); err != nil && !errors.Is(err, expired) {
			return nil, t.failed("read "+t.topic, err)
		}
		for record := range fetches.RecordsAll() {
			if record.Offset+1 >= unread[record.Partition] {
				delete(unread, record.Partition)
			}
			if record.Attrs.IsControl() || record.Value == nil || size >= sampleBytes {
				continue
			}
			records = append(records, record)
			size += sizeOf(record)
			if usableSince.IsZero() && t.isReadable(record) {
				usableSince = time.Now()
			}
		}
		if len(records) >= textrows.SampleRows || size >= sampleBytes || records != nil && usableSince.IsZero() && !t.options.Rejects {
			break
		}
	}
	return records, nil
}

// partitions counts those that the job provides for.
func (t *topic) partitions() int {
	if t.watch == nil {
		return len(t.spans)
	}
	return t.watch.latest.Load().partitions
}

func (t *topic) isReadable(record *kgo.Record) bool {
	return t.format != "json" || json.Valid(record.Value)
}
