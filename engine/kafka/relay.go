package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/engine/kafka/internal/repartition"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/input/watermark"
)

// A relay reads one partition of a repartition topic.
type relay struct {
	*reader
	*repartition.Gather
	stopTrimming func()
}

func (p *parts) openRelay(ctx context.Context, trimmer *trimmer) ([]input.Split, error) {
	span, err := p.spanOf(ctx, trimmer.crossing.topic, trimmer.partition)
	if err != nil {
		return nil, err
	}
	r := p.newRelay(trimmer.crossing, trimmer.partition, span)
	r.stopTrimming = trimmer.start(span)
	return []input.Split{r}, nil
}

func (p *parts) newRelay(c *crossing, partition int, span span) relay {
	r := p.newReader(c.topic, p.outputs.topics[c.topic].id, partition, span, c.Starts[partition], false)
	gather := p.newGather(c)
	gather.Backlog = span.end
	gather.IsDry = p.job.Plan.IsDry(c.cut.Origin)
	gather.IsBehind = func() bool { return r.Lag() > 0 }
	gather.Receive = func(ctx context.Context) (message []byte, next int64, err error) {
		records, err := r.poll(ctx, 1)
		if len(records) > 0 {
			message = records[0].Value
		}
		return message, r.Position(), err
	}
	gather.Ahead = func(ctx context.Context) iter.Seq2[[]byte, error] {
		return p.messages(ctx, c, partition, r.Position(), committedEver)
	}
	return relay{r, gather, func() {}}
}

func (p *parts) newGather(c *crossing) *repartition.Gather {
	sendersRead := c.inlet.name()
	if c.from != nil {
		sendersRead = c.from.topic
	}
	gather := &repartition.Gather{
		Secret:      c.Secret,
		Revision:    p.revision.Number,
		Since:       p.revision.Since,
		Needs:       c.expected,
		SenderName:  func(sender int) string { return partitionName(sendersRead, sender) },
		Logger:      p.logger,
		Now:         p.job.Now,
		CommitEvery: p.job.Checkpoints.Every,
	}
	if c.cut.Next.AwaitsTime && !c.cut.AtEnd {
		gather.Stall = &watermark.Stall{Idle: c.cut.Idle}
	}
	return gather
}

func (r relay) Close() error {
	r.stopTrimming()
	return r.reader.Close()
}

// Verify has nothing to do, since the route has the topic's id.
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

// An extent says which of a partition's messages are read.
type extent int

const (
	// committedEver never ends.
	committedEver extent = iota
	// committedSoFar ends after any open transaction, since committed messages may follow one that a killed sender
	// left. That sender's next run aborts it.
	committedSoFar
	// allWritten ends there too, and waits for no transaction.
	allWritten
)

// messages reads a partition of a repartition topic with a reader of its own.
func (p *parts) messages(ctx context.Context, c *crossing, partition int, start int64, extent extent) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		stopAtEnd := extent != committedEver
		span, err := p.spanOf(ctx, c.topic, partition)
		if err == nil && stopAtEnd {
			span.end, err = p.writtenEnd(ctx, c.topic, partition)
		}
		r := p.newReader(c.topic, p.outputs.topics[c.topic].id, partition, span, start, stopAtEnd)
		r.readsUncommitted = extent == allWritten
		defer r.closeConsumer()
		for err == nil {
			var records []*kgo.Record
			records, err = r.poll(ctx, 1)
			if len(records) > 0 && !yield(records[0].Value, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}
