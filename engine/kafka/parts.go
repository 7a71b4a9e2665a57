package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/kafka/internal/repartition"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/graph"
)

// parts divides a group's job by partition. Each has a part that reads it and, if rows cross, one that
// reads the same partition of the repartition topic.
type parts struct {
	*topic
	job  graph.Job
	cut  *graph.Cut
	plan plan
}

type part struct {
	anchor
	job graph.Job
}

func (c *cluster) divide(ctx context.Context, job graph.Job) (_ *parts, err error) {
	job.Shared = &sync.Mutex{}
	p := &parts{job: job}
	if p.cut, err = job.Cut(); err != nil {
		return nil, err
	}
	options := engine.SourceOptions{BatchSize: job.BatchSize, Rejects: job.OpenRejects != nil, Checkpoints: true, Logger: job.Logger}
	if p.topic, err = c.openTopic(ctx, options); err != nil {
		return nil, err
	}
	if p.plan, err = loadPlan(ctx, job.Checkpoints, func(plan *plan) error { return p.decide(ctx, p.cut, plan) }); err != nil {
		return nil, err
	}
	staysPut := p.cut != nil && slices.Contains(p.cut.SourceKey, KeyColumn) && !c.repartition
	switch stored := p.plan; {
	case stored.Group != c.group || stored.Topic != c.topic:
		return nil, fmt.Errorf("the checkpoints in %s belong to the group %s and the topic %s; choose another place", job.Checkpoints.Place, stored.Group, stored.Topic)
	case (p.cut == nil) != (stored.Partitioner == "" && stored.RepartitionStarts == nil), stored.Partitioner != "" && !staysPut:
		return nil, fmt.Errorf("the checkpoints in %s belong to a job that is keyed in another way; choose another place and group", job.Checkpoints.Place)
	}
	return p, nil
}

func (p *parts) of(partition int) []part {
	anchorIn := func(topic, role string) anchor {
		return anchor{p.group, topic, int32(partition), true, fmt.Sprintf("%s%s%d-", checkpoint.SnapshotPrefix, role, partition)}
	}
	first := part{anchorIn(p.topic.topic, "source"), p.job}
	if p.plan.RepartitionStarts != nil {
		first.job = p.cut.Before(p.scattering(partition).Operator())
	}
	first.job = first.job.From(graph.Handle(engine.From(partitionSource{p, partition})))
	if partition >= len(p.plan.RepartitionStarts) {
		return []part{first}
	}
	gathered := graph.From(func(ctx context.Context, _ graph.Settings) ([]graph.Split, error) { return p.openRelay(ctx, partition) }, nil)
	return []part{first, {anchorIn(p.repartitionTopic(), "repartition"), p.cut.After(gathered)}}
}

type partitionSource struct {
	*parts
	partition int
}

func (s partitionSource) Open(ctx context.Context, _ engine.SourceOptions) ([]engine.Split, error) {
	span, err := s.spanOf(ctx, s.topic.topic, s.partition)
	if err != nil {
		return nil, err
	}
	start, known := int64(0), len(s.plan.Starts)
	if s.partition < known {
		start = s.plan.Starts[s.partition]
	}
	split := s.newSplit(s.partition, span, start)
	if isPlaced := isPlacedBy(s.plan.Partitioner, known); s.plan.Partitioner != "" {
		split.vet = func(record *kgo.Record) error {
			if isPlaced(record) {
				return nil
			}
			return fmt.Errorf("%s, offset %d: the key %.200q is not where %s puts it among %d partitions, so its results would be partial; "+
				"after adding partitions, or with other producers, start a new group with repartition=true", split.Name(), record.Offset, record.Key, s.plan.Partitioner, known)
		}
	}
	return []engine.Split{split}, nil
}

func (c *cluster) spanOf(ctx context.Context, topic string, partition int) (span, error) {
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
		Cut: p.cut, Secret: p.plan.Secret, Sender: partition, Senders: max(len(p.spans), partition+1), Targets: len(p.plan.RepartitionStarts),
		Send: func(ctx context.Context, target int, message []byte, describe func() string) error {
			t := ctx.Value(transactionKey{}).(*transaction)
			t.send(t.ctx, &kgo.Record{Topic: p.repartitionTopic(), Partition: int32(target), Value: message}, describe)
			return t.err()
		},
	}
}

// A relay reads one partition of the repartition topic.
type relay struct {
	*reader
	*repartition.Gather
}

func (p *parts) openRelay(ctx context.Context, partition int) ([]graph.Split, error) {
	span, err := p.spanOf(ctx, p.repartitionTopic(), partition)
	if err != nil {
		return nil, err
	}
	r := p.newReader(p.repartitionTopic(), partition, span, p.plan.RepartitionStarts[partition], false)
	receive := func(ctx context.Context) (message []byte, next int64, err error) {
		records, err := r.poll(ctx, 1)
		if len(records) > 0 {
			message = records[0].Value
		}
		return message, r.Position(), err
	}
	senderName := func(sender int) string { return partitionName(p.topic.topic, sender) }
	return []graph.Split{relay{r, &repartition.Gather{Secret: p.plan.Secret, Receive: receive, SenderName: senderName, Logger: p.logger, Now: p.job.Now}}}, nil
}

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
