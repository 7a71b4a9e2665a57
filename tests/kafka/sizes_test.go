package kafka_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/kafka"
)

func limitedTo(t *testing.T, name string, bytes int) topic {
	return topicAt(t, brokers, name).create(1, map[string]*string{"max.message.bytes": new(fmt.Sprint(bytes))})
}

// noise is text that does not compress much.
func noise(bytes int) string {
	var text strings.Builder
	for text.Len() < bytes {
		text.WriteString(rand.Text())
	}
	return text.String()
}

func (p topic) putLarge(values ...string) {
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, kgo.StringRecord(value))
	}
	p.send(records, kgo.ProducerBatchMaxBytes(2<<20))
}

func TestTheLimitOfAnOutputTopicIsUsed(t *testing.T) {
	t.Parallel()
	var small strings.Builder
	for range 2000 {
		fmt.Fprintln(&small, noise(100))
	}
	f := newFolder(t, "small.csv", "v\n"+small.String(), "large.csv", "v\n"+noise(1_200_000)+"\n")
	for _, more := range [][]string{nil, {"--checkpoint"}} {
		copying := func(file string, out topic) []string {
			args := append([]string{"sql", "SELECT v FROM t", "--table=t=" + file, "-o", out.url()}, more...)
			if more != nil {
				args = append(args, newName())
			}
			return args
		}
		narrow, wide := limitedTo(t, newName(), 20_000), limitedTo(t, newName(), 3<<20)
		f.Transom(copying("small.csv", narrow)...).OK()
		require.Len(t, narrow.committed(2000), 2000)
		f.Transom(copying("large.csv", narrow)...).Fails(1, "more than a record may", "max.message.bytes from 20000")
		f.Transom(copying("large.csv", wide)...).OK()
		require.Len(t, wide.committed(1), 1)
	}
}

func TestOnlyUsedColumnsCrossAndAreThenTrimmed(t *testing.T) {
	t.Parallel()
	group := newName()
	f, in, out, crossing := newFolder(t), limitedTo(t, newName(), 3<<20), newTopic(t, 1), limitedTo(t, group+"-repartition", 20_000)
	values := []string{fmt.Sprintf(`{"k":"a","unused":%q}`, noise(1_200_000))}
	for range 999 {
		values = append(values, fmt.Sprintf(`{"k":%q,"unused":""}`, noise(50)))
	}
	in.putLarge(values...)
	p := start(f, counting(in.url("group="+group), out.url())...)
	require.Len(t, out.committed(1000), 1000)
	await(t, func() bool {
		firsts, _ := crossing.admin.ListStartOffsets(t.Context(), crossing.name)
		return firsts[crossing.name][0].Offset > 0
	})
	p.stop()

	p = start(f, counting(in.url("group="+group), out.url())...)
	in.put(0, `{"k":"b"}`)
	require.Len(t, out.committed(1001), 1001)
	p.stop()
}

func TestALargeFieldThatIsUsedCrosses(t *testing.T) {
	t.Parallel()
	f, in, out := newFolder(t), limitedTo(t, newName(), 3<<20), newTopic(t, 1)
	in.putLarge(fmt.Sprintf(`{"k":"a","v":%q}`, noise(1_200_000)))
	f.Transom(counting(in.url("group="+newName(), "stop-at-end=true"), out.url(), "--agg=m=count(v)")...).OK()
	require.Equal(t, []string{`{"k":"a","n":1,"m":1}`}, out.values(1))
}

func TestRecordsOfOthersInTheRepartitionTopicAreNotTrimmed(t *testing.T) {
	t.Parallel()
	group := newName()
	f, in, out, crossing := newFolder(t), newTopic(t, 1), newTopic(t, 1), topicAt(t, brokers, group+"-repartition").create(1, nil)
	crossing.put(0, "older")
	in.put(0, `{"k":1}`)
	f.Transom(counting(in.url("group="+group, "stop-at-end=true"), out.url())...).OK()
	require.Equal(t, "older", string(crossing.committed(1)[0].Value))
}

func TestABatchIsLimitedInBytes(t *testing.T) {
	t.Parallel()
	in := newTopic(t, 1)
	var records []*kgo.Record
	for range 200 {
		records = append(records, kgo.StringRecord(strings.Repeat("a", 100_000)))
	}
	in.send(records, kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	rows := 0
	sink := engine.EachRecord(func(record arrow.Record) error {
		rows += int(record.NumRows())
		if record.NumRows() > 50 {
			return fmt.Errorf("a batch has %d rows of 100 kB", record.NumRows())
		}
		return nil
	})
	require.NoError(t, engine.From(kafka.Source(brokers, in.name, kafka.Format("text"), kafka.StopAtEnd())).To(sink).Run(t.Context()))
	require.Equal(t, 200, rows)
}
