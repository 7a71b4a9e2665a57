package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// These limit a batch, since a commit waits for the batches that every partition has in flight.
const mostRecords, mostBatchBytes = 4096, 4 << 20

// A reader reads the committed records of one partition. With a client of its own, it fetches only as
// fast as it is read, whatever the other partitions do.
type reader struct {
	*cluster
	topic     string
	id        topicID
	partition int32
	span      span
	// stop is the offset at which the partition ends, or math.MaxInt64.
	stop int64
	// readsUncommitted is set if the records of open and aborted transactions count too.
	readsUncommitted bool

	// watch is nil unless the topic is a live input.
	watch *watch

	consumer *kgo.Client
	// held has the records that were fetched at fetchedAt, and are not yet given.
	held      []*kgo.Record
	fetchedAt time.Time
	// confirmedEnd is the offset before which records need not wait for the watch.
	confirmedEnd int64
	// retryAt is zero unless the last fetch has failed.
	retryAt time.Time
	pauses  backoff
	// next is the offset to read, and end the partition's as last seen.
	next, end   atomic.Int64
	unreachable atomic.Bool
}

func (c *cluster) newReader(topic string, id topicID, partition int, span span, start int64, stopAtEnd bool) *reader {
	r := &reader{cluster: c, topic: topic, id: id, partition: int32(partition), span: span, stop: math.MaxInt64}
	if stopAtEnd {
		r.stop = span.end
	}
	r.next.Store(start)
	r.end.Store(span.end)
	return r
}

func partitionName(topic string, partition int) string {
	return fmt.Sprintf("%s partition %d", topic, partition)
}

func (r *reader) Name() string    { return partitionName(r.topic, int(r.partition)) }
func (r *reader) Live() bool      { return r.stop > r.span.end }
func (r *reader) Replays() bool   { return true }
func (r *reader) Position() int64 { return r.next.Load() }

func (r *reader) Resume(position int64) error {
	r.next.Store(position)
	if position < r.span.first {
		return r.gone()
	}
	return nil
}

// Lag is at least 1 during an outage and while partitions are being added, when silence says nothing about time.
func (r *reader) Lag() int64 {
	lag := min(r.end.Load(), r.stop) - r.next.Load()
	if r.unreachable.Load() || r.watch != nil && r.watch.growing.Load() {
		return max(lag, 1)
	}
	return max(lag, 0)
}

func (r *reader) gone() error {
	return fmt.Errorf("%s no longer has offset %d, where the job must go on: retention has deleted it, or the topic was made anew; start a new job to go on without those records", r.Name(), r.next.Load())
}

func consuming(offsets map[int32]kgo.Offset, topic string) []kgo.Opt {
	return []kgo.Opt{
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: offsets}), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(time.Second), kgo.FetchMaxPartitionBytes(256 << 10),
		kgo.KeepControlRecords(), // Their offsets show the progress past the end of a transaction.
	}
}

// poll waits for progress, and returns up to most records. There may be none, after a transaction's marker.
// If ctx ends first, the next call goes on where this one was.
func (r *reader) poll(ctx context.Context, most int) ([]*kgo.Record, error) {
	if r.next.Load() >= r.stop {
		return nil, io.EOF
	}
	ctx, release := r.watch.bind(ctx)
	defer release()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := r.fill(ctx); err != nil {
		return nil, err
	}
	if last := r.held[len(r.held)-1].Offset; r.watch != nil && last >= r.confirmedEnd {
		if err := r.watch.confirm(ctx, r.fetchedAt); err != nil {
			return nil, err
		}
		r.confirmedEnd = r.end.Load()
	}
	count := 0
	for size := 0; count < min(most, len(r.held)) && size < mostBatchBytes; count++ {
		size += sizeOf(r.held[count])
	}
	records := r.held[:count:count]
	r.held = r.held[count:]
	r.next.Store(min(records[count-1].Offset+1, r.stop))
	return slices.DeleteFunc(records, func(record *kgo.Record) bool { return record.Attrs.IsControl() || record.Offset >= r.stop }), nil
}

func sizeOf(record *kgo.Record) int {
	size := len(record.Key) + len(record.Value)
	for _, header := range record.Headers {
		size += len(header.Key) + len(header.Value)
	}
	return size
}

// fill waits until some records are held. After a passing fault it starts again at the next offset, with a new client.
func (r *reader) fill(ctx context.Context) error {
	for len(r.held) == 0 {
		err := r.fetch(ctx)
		switch {
		case err == nil:
			r.pauses = backoff{}
		case !isPassing(err):
			return err
		default:
			r.closeConsumer()
			r.unreachable.Store(true)
			r.retryAt = time.Now().Add(r.pauses.next())
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			r.warnOfOutage(err)
		}
	}
	return nil
}

func (r *reader) fetch(ctx context.Context) error {
	if r.consumer == nil {
		if err := r.openConsumer(ctx); err != nil {
			return err
		}
	}
	r.held = nil
	fetches := r.consumer.PollRecords(ctx, mostRecords)
	// The client never gives a record twice, so those that came just as ctx ended must be kept.
	if ctx.Err() != nil && errors.Is(fetches.Err0(), ctx.Err()) {
		return context.Cause(ctx)
	}
	if err := fetches.Err(); err != nil {
		if _, lost := errors.AsType[*kgo.ErrDataLoss](err); lost || errors.Is(err, kerr.OffsetOutOfRange) {
			return r.gone()
		}
		return r.failed("read "+r.Name(), err)
	}
	for _, fetch := range fetches {
		for _, topic := range fetch.Topics {
			if err := r.id.check(r.topic, newTopicID(topic.TopicID)); err != nil {
				return err
			}
		}
	}
	fetches.EachPartition(func(p kgo.FetchTopicPartition) { r.end.Store(max(r.end.Load(), p.LastStableOffset)) })
	r.held = fetches.Records()
	r.fetchedAt = time.Now()
	return nil
}

func (r *reader) openConsumer(ctx context.Context) (err error) {
	if !r.retryAt.IsZero() {
		if err := sleep(ctx, time.Until(r.retryAt)); err != nil {
			return err
		}
		if _, err := r.recognise(ctx, r.topic, r.id); err != nil {
			return err
		}
		r.retryAt = time.Time{}
	}
	start := map[int32]kgo.Offset{r.partition: kgo.NewOffset().At(r.next.Load())}
	options := consuming(start, r.topic)
	if r.readsUncommitted {
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadUncommitted()))
	}
	r.consumer, err = r.newClient(&r.unreachable, options...)
	return err
}

func (r *reader) closeConsumer() {
	if r.consumer != nil {
		r.consumer.Close()
		r.consumer = nil
	}
}

func (r *reader) Close() error {
	r.closeConsumer()
	return nil
}
