package kafka

import (
	"context"
	"errors"
	"hash/crc32"
	"hash/fnv"
	"io"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// greatestLuck is the chance, at most, with which keys that are placed at random would fit a partitioner.
const greatestLuck = 0.001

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

// partitionerNamed returns nil if there is none.
func partitionerNamed(name string) kgo.TopicPartitioner {
	for _, known := range partitioners {
		if known.name == name {
			return known.ForTopic("")
		}
	}
	return nil
}

// isPlacedBy returns a test of whether a record is where the named partitioner puts its key.
func isPlacedBy(name string, partitions int) func(*kgo.Record) bool {
	place := partitionerNamed(name)
	return func(record *kgo.Record) bool {
		return place != nil && record.Key != nil && place.Partition(record, partitions) == int(record.Partition)
	}
}

// findPartitioner names the one that a sample of the keys proves, if any. A wrong guess would end the job for good.
func (t *topic) findPartitioner(ctx context.Context) (string, error) {
	if t.format == "json" {
		// A fault here comes again with the next sample.
		if values, err := t.jsonReader(ctx); err == nil && values.Schema().HasField(KeyColumn) {
			return "", nil
		}
	}
	records, err := t.sample(ctx)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	var fitting []string
	for _, known := range partitioners {
		isPlaced := isPlacedBy(known.name, len(t.spans))
		if !slices.ContainsFunc(records, func(record *kgo.Record) bool { return !isPlaced(record) }) {
			fitting = append(fitting, known.name)
		}
	}
	keys := map[string]bool{}
	for _, record := range records {
		keys[string(record.Key)] = true
	}
	luck := math.Pow(float64(len(t.spans)), -float64(len(keys)))
	allAgree := len(t.spans) == 1 && fitting != nil
	if allAgree || len(fitting) == 1 && luck <= greatestLuck {
		return fitting[0], nil
	}
	return "", nil
}
