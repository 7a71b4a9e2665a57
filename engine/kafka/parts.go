package kafka

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/kafka/internal/repartition"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/run"
)

// parts divides a group's job by partition. Each has a part that reads it and, if rows cross, one that
// reads the same partition of the repartition topic.
type parts struct {
	*topic
	job     run.Job
	cut     *plan.Cut
	charter charter
	// receipts names those that there were at the start.
	receipts []string
	needs    repartition.Needs
	// placing is a lock that lets one sender survey the keys, for which a wait can be cancelled.
	placing chan struct{}
	// toldOfTrimming keeps to one warning for all partitions.
	toldOfTrimming sync.Once
}

type part struct {
	anchor
	job run.Job
	// source is nil for a part that reads the repartition topic.
	source *partitionSource
}

// divide loads or makes the charter, and refuses one of another job.
func (t *topic) divide(ctx context.Context, job run.Job) (_ *parts, err error) {
	job.Shared = &sync.Mutex{}
	p := &parts{topic: t, job: job, placing: make(chan struct{}, 1)}
	if p.cut, err = job.Plan.Cut(); err != nil {
		return nil, err
	}
	if p.cut == nil && t.repartition {
		t.logger.Warn(fmt.Sprintf("%s has no effect on the topic %s: the job keeps no state", setting.Repartition, t.topic))
	}
	p.charter, err = loadCharter(ctx, job.Checkpoints, func(made *charter) error {
		if err := p.refuseUsedGroup(ctx); err != nil {
			return err
		}
		return p.decide(ctx, p.cut, made)
	})
	if err != nil {
		return nil, err
	}
	p.job.Checkpoints.FirstRelease = p.charter.isOfFirstRelease()
	staysPut := p.cut != nil && slices.Contains(p.cut.SourceKey, KeyColumn) && !t.repartition
	switch stored := p.charter; {
	case stored.Group != t.group || stored.Topic != t.topic:
		return nil, fmt.Errorf("the checkpoints in %s belong to the group %s and the topic %s; choose another place", job.Checkpoints.Place, stored.Group, stored.Topic)
	case (p.cut == nil) != (stored.Partitioner == "" && stored.RepartitionStarts == nil), stored.Partitioner != "" && !staysPut:
		return nil, fmt.Errorf("the checkpoints in %s belong to a job that is keyed in another way; choose another place and group", job.Checkpoints.Place)
	}
	if err := p.charter.TopicID.check(t.topic, t.found.id); err != nil {
		return nil, p.refuse(err)
	}
	if p.charter.RepartitionStarts != nil {
		found, err := t.recognise(ctx, t.repartitionTopic(), p.charter.RepartitionID)
		if err != nil {
			return nil, p.refuse(err)
		}
		t.outputs.topics[t.repartitionTopic()] = target{found.id, t.limitOf(ctx, t.repartitionTopic())}
	}
	p.receipts, err = job.Checkpoints.Bucket.List(ctx, receiptPrefix)
	return p, err
}

func (p *parts) of(partition int) []part {
	anchorIn := func(topic, role string, start int64) anchor {
		prefix := fmt.Sprintf("%s%s%d-", checkpoint.SnapshotPrefix, role, partition)
		return anchor{group: p.group, topic: topic, partition: int32(partition), reads: true, start: start, prefix: prefix}
	}
	first := part{anchorIn(p.topic.topic, "source", p.startOf(partition)), p.job, &partitionSource{p, partition}}
	if p.charter.RepartitionStarts != nil {
		first.scatters = true
		first.job.Plan = p.cut.Before(p.scattering(partition).Operator())
	}
	if partition >= len(p.charter.RepartitionStarts) {
		return []part{first}
	}
	trimmer := &trimmer{parts: p, partition: int32(partition)}
	gathered := plan.Source{Open: func(ctx context.Context, _ input.Options) ([]input.Split, error) { return p.openRelay(ctx, trimmer) }}
	second := part{anchor: anchorIn(p.repartitionTopic(), "repartition", p.charter.RepartitionStarts[partition]), job: p.job}
	second.job.Plan = p.cut.After(gathered)
	second.committed = trimmer.committed.Store
	return []part{first, second}
}

// startOf gives 0 for a partition that was added after the charter.
func (p *parts) startOf(partition int) int64 {
	if partition < len(p.charter.Starts) {
		return p.charter.Starts[partition]
	}
	return 0
}

func (p *parts) run(ctx context.Context, part part) error {
	if part.source != nil {
		ctx = context.WithValue(ctx, partitionKey{}, *part.source)
	}
	return p.newTransaction(part.job, part.anchor).run(ctx, part.job)
}

// A partitionSource is what the job's source opens in a run of one partition. It comes in the context, so
// that a type which embeds the source still has its say.
type partitionSource struct {
	*parts
	partition int
}

type partitionKey struct{}

func (s partitionSource) open(ctx context.Context) ([]engine.Split, error) {
	span, err := s.spanOf(ctx, s.topic.topic, s.partition)
	if err != nil {
		return nil, err
	}
	known := len(s.charter.Starts)
	split := s.newSplit(s.partition, span, s.startOf(s.partition))
	if isPlaced := isPlacedBy(s.charter.Partitioner, known); s.charter.Partitioner != "" {
		split.vet = func(record *kgo.Record) error {
			if isPlaced(record) {
				return nil
			}
			return fmt.Errorf("%s, offset %d: the key %.200q is not where %s puts it among %d partitions, so its results would be partial; "+
				"after adding partitions, or with other producers, start a new group with %s", split.Name(), record.Offset, record.Key, s.charter.Partitioner, known, setting.Repartition)
		}
	}
	return []engine.Split{split}, nil
}

func (c *cluster) spanOf(ctx context.Context, topic string, partition int) (span, error) {
	ctx, cancel := afterStop(ctx, c.stop, outagePatience)
	defer cancel()
	spans, err := c.spans(ctx, topic)
	if err == nil && partition >= len(spans) {
		err = passingError{fmt.Errorf("the brokers do not yet know %s", partitionName(topic, partition))}
	}
	if err != nil {
		return span{}, err
	}
	return spans[partition], nil
}

func (p *parts) scattering(partition int) repartition.Scatter {
	return repartition.Scatter{
		Cut: p.cut, Secret: p.charter.Secret, Used: &p.needs, Sender: partition, Targets: len(p.charter.RepartitionStarts),
		Senders: func() int { return max(p.partitions(), partition+1) },
		Place:   p.place,
		Limit:   p.outputs.topics[p.repartitionTopic()].limit - batchOverhead,
		Send: func(ctx context.Context, target int, message []byte, describe func() string) error {
			to := ctx.Value(transactionKey{}).(*transaction).producer
			to.send(to.ctx, &kgo.Record{Topic: p.repartitionTopic(), Partition: int32(target), Value: message}, describe)
			return to.err()
		},
	}
}

// A relay reads one partition of the repartition topic.
type relay struct {
	*reader
	*repartition.Gather
	stopTrimming func()
}

func (p *parts) openRelay(ctx context.Context, trimmer *trimmer) ([]input.Split, error) {
	partition := int(trimmer.partition)
	span, err := p.spanOf(ctx, p.repartitionTopic(), partition)
	if err != nil {
		return nil, err
	}
	r := p.newReader(p.repartitionTopic(), p.outputs.topics[p.repartitionTopic()].id, partition, span, p.charter.RepartitionStarts[partition], false)
	receive := func(ctx context.Context) (message []byte, next int64, err error) {
		records, err := r.poll(ctx, 1)
		if len(records) > 0 {
			message = records[0].Value
		}
		return message, r.Position(), err
	}
	senderName := func(sender int) string { return partitionName(p.topic.topic, sender) }
	gather := &repartition.Gather{Secret: p.charter.Secret, Receive: receive, SenderName: senderName, Logger: p.logger, Now: p.job.Now, CommitEvery: p.job.Checkpoints.Every}
	gather.Ahead = func(ctx context.Context) iter.Seq2[[]byte, error] {
		return p.messages(ctx, partition, r.Position(), false)
	}
	if p.cut.Next.AwaitsTime {
		gather.Stall = &watermark.Stall{Idle: p.cut.Idle}
	}
	return []input.Split{relay{r, gather, trimmer.start(span)}}, nil
}

func (r relay) Close() error {
	r.stopTrimming()
	return r.reader.Close()
}

// Verify has nothing to do, since the charter has the topic's id.
func (relay) Verify(context.Context, []byte) error { return nil }

func (r relay) Position() (int64, bool) { return r.reader.Position(), true }
func (relay) Project([]bool)            {}

func (r relay) Resume(place checkpoint.Split) error {
	return errors.Join(r.reader.Resume(place.Next), r.Restore(place.Mark))
}

func (r relay) Schema(ctx context.Context) (*arrow.Schema, error) {
	schema, err := r.Gather.Schema(ctx)
	return schema, r.explain(err)
}

func (r relay) Next(ctx context.Context) (flow.Batch, error) {
	batch, err := r.Gather.Next(ctx)
	return batch, r.explain(err)
}

func (r relay) explain(err error) error {
	if errors.Is(err, repartition.ErrForeign) {
		return fmt.Errorf("%s, offset %d: %w", r.Name(), r.reader.Position()-1, err)
	}
	return err
}
