package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A producer sends records without waiting, and remembers the first that failed.
type producer struct {
	*cluster
	client *kgo.Client
	// sent is set once a record has been given to the client.
	sent  atomic.Bool
	mutex sync.Mutex
	fault error
}

func (c *cluster) newProducer(options ...kgo.Opt) (_ *producer, err error) {
	p := &producer{cluster: c}
	common := []kgo.Opt{kgo.RecordPartitioner(placing{c.repartitionTopic()}), kgo.MaxBufferedBytes(32 << 20), kgo.MaxBufferedRecords(100_000)}
	p.client, err = c.newClient(new(atomic.Bool), append(common, options...)...)
	return p, err
}

// send blocks while the client's buffer is full. describe is called if the record is too large.
func (p *producer) send(ctx context.Context, record *kgo.Record, describe func() string) {
	p.sent.Store(true)
	p.client.Produce(ctx, record, func(record *kgo.Record, err error) {
		if err == nil {
			return
		}
		if errors.Is(err, kerr.MessageTooLarge) {
			err = fmt.Errorf("%s takes %d bytes, which is more than a record may: %w", describe(), len(record.Key)+len(record.Value), err)
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.fault = cmp.Or(p.fault, p.failed("write to "+record.Topic, err))
	})
}

func (p *producer) err() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.fault
}

func (p *producer) flush(ctx context.Context) error { return cmp.Or(p.client.Flush(ctx), p.err()) }

// placing leaves the records of one topic where they are addressed, and places others as Java's client does.
type placing struct{ addressed string }

func (p placing) ForTopic(topic string) kgo.TopicPartitioner {
	if topic == p.addressed {
		return kgo.ManualPartitioner().ForTopic(topic)
	}
	return kgo.StickyKeyPartitioner(nil).ForTopic(topic)
}

// partitioners are the defaults of the usual producers: Java's and franz-go's, librdkafka's, and Sarama's.
var partitioners = []struct {
	name string
	kgo.Partitioner
}{
	{"murmur2", kgo.StickyKeyPartitioner(nil)},
	{"crc32", kgo.StickyKeyPartitioner(func(key []byte, n int) int { return int(crc32.ChecksumIEEE(key) % uint32(n)) })},
	{"fnv1a", kgo.StickyKeyPartitioner(kgo.SaramaCompatHasher(func(key []byte) uint32 {
		sum := fnv.New32a()
		_, _ = sum.Write(key) // It never fails.
		return sum.Sum32()
	}))},
}

// isPlacedBy returns a test of whether a record is where the named partitioner puts its key.
func isPlacedBy(name string, partitions int) func(*kgo.Record) bool {
	var place kgo.TopicPartitioner
	for _, known := range partitioners {
		if known.name == name {
			place = known.ForTopic("")
		}
	}
	return func(record *kgo.Record) bool {
		return place != nil && record.Key != nil && place.Partition(record, partitions) == int(record.Partition)
	}
}
