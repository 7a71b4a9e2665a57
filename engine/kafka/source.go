package kafka

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/text/textrows"
	"github.com/transom/transom/internal/topics"
)

// Source reads a topic's committed records. Each partition is a split, with its own watermark. A
// tombstone is no row.
func Source(brokers, topic string, options ...Option) engine.Source {
	return source{newSettings(brokers, topic, asInput, options)}
}

type source struct{ *settings }

// Origin names the source in a plan.
func (s source) Origin() string { return "topic " + s.topic }

func (s source) Open(ctx context.Context, options engine.SourceOptions) ([]engine.Split, error) {
	if part, ok := ctx.Value(partitionKey{}).(partitionSource); ok && part.inlet.settings == s.settings {
		return part.open(ctx)
	}
	if s.group != "" {
		return nil, fmt.Errorf("the topic %s is read by a group, so every input of the job must be a topic of that group, with its own call of engine.From: "+
			"give that the source itself, or a type that embeds it and passes on the context of Open, and put the streams together with Union", s.topic)
	}
	c, err := s.connect(ctx, options.Logger)
	if err != nil {
		return nil, err
	}
	t, err := c.openTopic(ctx, options)
	if err != nil {
		c.close()
		return nil, err
	}
	session := sessionOf(ctx)
	session.keepStarts(t)
	if !t.stopAtEnd {
		t.startWatch(func(ctx context.Context, partitions int) error {
			if !session.restart() {
				return fmt.Errorf("the topic %s now has %d partitions; the job must start again to read them all, which it does by itself with checkpoints and this one input", t.topic, partitions)
			}
			t.logger.Info(fmt.Sprintf("the topic %s now has %d partitions, so the job takes a checkpoint and starts again", t.topic, partitions))
			<-ctx.Done()
			return context.Cause(ctx)
		})
	}
	var splits []engine.Split
	for p, span := range t.spans {
		if t.reads(p) {
			split := t.newSplit(p, span, t.starts[p])
			session.progress.follow(split.reader)
			splits = append(splits, split)
		}
	}
	splits[0] = leadingSplit{splits[0].(*split)}
	return splits, nil
}

// A topic is what the splits of one source share.
type topic struct {
	*cluster
	options engine.SourceOptions
	spans   []span
	starts  []int64
	// stops is nil unless the input ends elsewhere than at the topic's end.
	stops []int64
	// uncommitted lists the partitions in which the group that the job starts from has no offset.
	uncommitted []int
	toldOfStart sync.Once
	// watch is nil unless the topic is live.
	watch *watch

	// sampling is a lock on values, for which a wait can be cancelled.
	sampling chan struct{}
	// values is nil until a JSON topic has been sampled.
	values *textrows.Messages
}

func (c *cluster) openTopic(ctx context.Context, options engine.SourceOptions) (t *topic, err error) {
	ctx, cancel := afterStop(ctx, c.stop, outagePatience)
	defer cancel()
	t = &topic{cluster: c, options: options, sampling: make(chan struct{}, 1)}
	t.spans, err = c.spans(ctx, c.topic)
	if err != nil {
		return nil, err
	}
	t.starts, t.uncommitted, err = t.locate(ctx, topics.Position(t.start), true)
	if err != nil {
		return nil, err
	}
	return t, cmp.Or(t.checkPartitions(), t.findStops(ctx))
}

// A leadingSplit is the first of a source with no group. It owns what the splits share.
type leadingSplit struct{ *split }

func (s leadingSplit) Resume(position int64) error {
	s.of.warnOfOverriddenStart(s.savedStart)
	return s.split.Resume(position)
}

func (s leadingSplit) Close() error {
	defer s.close()
	defer s.watch.close()
	return s.split.Close()
}
