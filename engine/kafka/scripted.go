package kafka

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/transom/transom/internal/topics"
)

// All this serves the connectors of a script, which can say more than the options do.

// ReadAs implements topics.Reader.
func (s source) ReadAs(reading topics.Reading) {
	s.reading = reading
	s.start = start(reading.Start)
	s.stopAtEnd = reading.Stop != nil
}

// StampWithEventTime implements topics.Stamper.
func (s sink) StampWithEventTime() { s.stamps = true }

// CreateIfAbsent implements topics.Creator.
func (s *settings) CreateIfAbsent() { s.creates = true }

// autoCreate reports whether the topic has come to be before ctx ends. A broker that will not make it does not say so.
func (c *cluster) autoCreate(ctx context.Context) bool {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &c.topic}}
	request.AllowAutoTopicCreation = true
	for {
		_, _ = request.RequestWith(ctx, c.client) // Only the offsets show that every partition has a leader.
		if spans, err := c.spans(ctx, c.topic); err == nil && len(spans) > 0 {
			return true
		}
		if sleep(ctx, 100*time.Millisecond) != nil {
			return false
		}
	}
}

func (s *settings) reads(partition int) bool {
	return s.reading.Partitions == nil || slices.Contains(s.reading.Partitions, int32(partition))
}

func (t *topic) checkPartitions() error {
	for _, p := range t.reading.Partitions {
		if p < 0 || int(p) >= len(t.spans) {
			return fmt.Errorf("the topic %s has no partition %d; its last is %d", t.topic, p, len(t.spans)-1)
		}
	}
	return nil
}

func (t *topic) findStops(ctx context.Context) error {
	if t.reading.Stop == nil {
		return nil
	}
	stops, unknown, err := t.locate(ctx, *t.reading.Stop, false)
	if err == nil && unknown != nil {
		return t.lacksOffsets("stop", t.reading.Stop.Group, unknown)
	}
	t.stops = stops
	return err
}

func (t *topic) lacksOffsets(verb, group string, partitions []int) error {
	reason := "none is given"
	if group != "" {
		reason = fmt.Sprintf("the group %q has committed none", group)
	}
	return fmt.Errorf("there is no offset to %s at in the partitions %v of %s, since %s; choose the offset reset strategy EARLIEST or LATEST", verb, partitions, t.topic, reason)
}
