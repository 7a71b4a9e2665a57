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

// A reader reads the committed records of one partition. With a client of its own, it fetches only as
// fast as it is read, whatever the other partitions do.
type reader struct {
	*cluster
	topic     string
	partition int32
	span      span
	// stop is the offset at which the partition ends, or math.MaxInt64.
	stop int64

	client *kgo.Client
	// next is the offset to read, and end the partition's as last seen.
	next, end   atomic.Int64
	unreachable atomic.Bool
}

func (c *cluster) newReader(topic string, partition int, span span, start int64, stopAtEnd bool) *reader {
	r := &reader{cluster: c, topic: topic, partition: int32(partition), span: span, stop: math.MaxInt64}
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
func (r *reader) Live() bool      { return r.stop == math.MaxInt64 }
func (r *reader) Replays() bool   { return true }
func (r *reader) Position() int64 { return r.next.Load() }

func (*reader) Verify(context.Context, []byte) error { return nil }

func (r *reader) Resume(position int64) error {
	if r.next.Store(position); position < r.span.first {
		return r.gone()
	}
	return nil
}

// Lag is at least 1 during an outage, in which silence says nothing about the partition.
func (r *reader) Lag() int64 {
	lag := min(r.end.Load(), r.stop) - r.next.Load()
	if r.unreachable.Load() {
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
func (r *reader) poll(ctx context.Context, most int) (records []*kgo.Record, err error) {
	if r.next.Load() >= r.stop {
		return nil, io.EOF
	}
	if r.client == nil {
		start := map[int32]kgo.Offset{r.partition: kgo.NewOffset().At(r.next.Load())}
		if r.client, err = r.newClient(&r.unreachable, consuming(start, r.topic)...); err != nil {
			return nil, err
		}
	}
	fetches := r.client.PollRecords(ctx, most)
	// The client never gives a record twice, so those that came just as ctx ended must be returned.
	if ctx.Err() != nil && errors.Is(fetches.Err0(), ctx.Err()) {
		return nil, context.Cause(ctx)
	}
	if err := fetches.Err(); err != nil {
		if _, lost := errors.AsType[*kgo.ErrDataLoss](err); lost || errors.Is(err, kerr.OffsetOutOfRange) {
			return nil, r.gone()
		}
		return nil, r.failed("read "+r.Name(), err)
	}
	fetches.EachPartition(func(p kgo.FetchTopicPartition) { r.end.Store(max(r.end.Load(), p.LastStableOffset)) })
	if records = fetches.Records(); len(records) > 0 {
		r.next.Store(min(records[len(records)-1].Offset+1, r.stop))
	}
	return slices.DeleteFunc(records, func(record *kgo.Record) bool { return record.Attrs.IsControl() || record.Offset >= r.stop }), nil
}

func (r *reader) Close() error {
	if r.client != nil {
		r.client.Close()
	}
	return nil
}
