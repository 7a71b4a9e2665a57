package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A process buffers this much for one output, or else in a group, for each of its runs.
const loneBufferBytes, groupBufferBytes = 32 << 20, 4 << 20

// A producer sends records without waiting, and remembers the first that failed.
type producer struct {
	*cluster
	client  *kgo.Client
	targets map[string]target
	// ctx ends the waits for the brokers.
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watching sync.WaitGroup
	// sent is set once a record has been given to the client, and ending once a stall need not be waited out.
	sent, ending atomic.Bool
	// answered is set whenever the fate of a record is known.
	answered atomic.Bool

	mutex sync.Mutex
	fault error
}

func (c *cluster) newProducer(ctx context.Context, stop <-chan struct{}, targets map[string]target, options ...kgo.Opt) (_ *producer, err error) {
	p := &producer{cluster: c, targets: targets}
	buffer := loneBufferBytes
	if c.group != "" {
		buffer = groupBufferBytes
	}
	for _, target := range targets {
		buffer = max(buffer, target.limit)
	}
	common := []kgo.Opt{
		kgo.RecordPartitioner(placing(targets)), kgo.MaxBufferedBytes(buffer), kgo.MaxBufferedRecords(100_000),
		kgo.UnknownTopicRetries(20), // A broker that has just started may not know a topic for some seconds.
		kgo.ProducerBatchMaxBytesFn(func(topic string) int32 { return int32(cmp.Or(targets[topic].limit, defaultLimit)) }),
	}
	p.client, err = c.newClient(new(atomic.Bool), append(common, options...)...)
	if err != nil {
		return nil, err
	}
	p.ctx, p.cancel = context.WithCancelCause(ctx)
	p.watching.Go(func() { p.watchStalls(stop) })
	return p, nil
}

// watchStalls logs while the client retries in silence, and gives up on a stall that a stop has waited for.
func (p *producer) watchStalls(stop <-chan struct{}) {
	var stalled time.Duration
	for sleep(p.ctx, time.Second) == nil {
		stalled += time.Second
		if p.answered.Swap(false) || p.client.BufferedProduceRecords() == 0 {
			stalled = 0
		}
		if stalled >= outagePatience/2 {
			p.warnOfOutage(fmt.Errorf("no record has been taken at %s for %s", p.brokers, stalled))
		}
		if stalled >= outagePatience && (isClosed(stop) || p.ending.Load()) {
			p.fail(p.failed("write", errGaveUp))
			p.cancel(errGaveUp)
		}
	}
}

// send blocks while the client's buffer is full. describe is called if the record is too large.
func (p *producer) send(ctx context.Context, record *kgo.Record, describe func() string) {
	p.sent.Store(true)
	p.client.Produce(ctx, record, func(record *kgo.Record, err error) {
		if !p.answered.Load() {
			p.answered.Store(true)
		}
		if err == nil {
			return
		}
		if errors.Is(err, kerr.MessageTooLarge) {
			err = p.explainSize(record, describe, err)
		}
		p.fail(p.failed("write to "+record.Topic, err))
	})
}

// batchOverhead is the most that a batch adds to the bytes of one record.
const batchOverhead = 128

func (p *producer) explainSize(record *kgo.Record, describe func() string, err error) error {
	limit := p.targets[record.Topic].limit
	if size := sizeOf(record); size+batchOverhead > limit {
		return fmt.Errorf("%s takes %d bytes, which is more than a record may; raise the topic's max.message.bytes from %d: %w", describe(), size, limit, err)
	}
	return fmt.Errorf("the topic's max.message.bytes is less than the %d that the job has assumed; let the job describe the topic's configs, and run it again: %w", limit, err)
}

func (p *producer) fail(err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.fault = cmp.Or(p.fault, err)
}

func (p *producer) err() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.fault
}

func (p *producer) flush() error {
	interrupted := p.client.Flush(p.ctx)
	return cmp.Or(p.err(), interrupted)
}

func (p *producer) close() {
	p.cancel(nil)
	p.watching.Wait()
	p.client.Close()
}

// placing leaves the records of some topics where they are addressed, and places others as Java's client does.
type placing map[string]target

func (p placing) ForTopic(topic string) kgo.TopicPartitioner {
	if p[topic].isAddressed {
		return kgo.ManualPartitioner().ForTopic(topic)
	}
	return kgo.StickyKeyPartitioner(nil).ForTopic(topic)
}
