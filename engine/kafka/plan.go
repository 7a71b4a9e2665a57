package kafka

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/graph"
)

// A plan is what the first process decides for a job that commits through Kafka. It is part of the stored format.
type plan struct {
	Version int `json:"version"`
	// Group is the consumer group, or a made-up one for a job that has none.
	Group string `json:"group"`
	// Topic is the one that a group reads, or else the one whose offset names the snapshot.
	Topic string `json:"topic"`
	// Starts holds where a group starts in each partition that the topic then had.
	Starts []int64 `json:"starts,omitempty"`
	// Partitioner is set if every key of the job stays in the partition that it picks.
	Partitioner string `json:"partitioner,omitempty"`
	// RepartitionStarts is set if rows cross through a topic, and Secret signs them there.
	RepartitionStarts []int64 `json:"repartition_starts,omitempty"`
	Secret            string  `json:"secret,omitempty"`
}

// loadPlan reads a job's plan, and has decide make one if there is none.
func loadPlan(ctx context.Context, where graph.Checkpoints, decide func(*plan) error) (p plan, err error) {
	data, err := where.Bucket.Read(ctx, checkpoint.JobName)
	if errors.Is(err, fs.ErrNotExist) {
		if err := refuseOtherCheckpoints(ctx, where); err != nil {
			return p, err
		}
		p.Version = checkpoint.Version
		if err := decide(&p); err != nil {
			return p, err
		}
		data, _ = json.Marshal(p) // It has nothing that can fail.
		if err = where.Bucket.Create(ctx, checkpoint.JobName, data); errors.Is(err, fs.ErrExist) {
			data, err = where.Bucket.Read(ctx, checkpoint.JobName)
		}
	}
	if p = (plan{}); err == nil {
		err = json.Unmarshal(data, &p)
	}
	if p.Version > checkpoint.Version {
		err = checkpoint.ErrNewer
	}
	if err != nil {
		return p, fmt.Errorf("cannot use the checkpoints in %s: %w", where.Place, err)
	}
	return p, nil
}

func refuseOtherCheckpoints(ctx context.Context, where graph.Checkpoints) error {
	for _, prefix := range []string{"checkpoint-", checkpoint.SnapshotPrefix} {
		if names, err := where.Bucket.List(ctx, prefix); err != nil || len(names) > 0 {
			return errors.Join(fmt.Errorf("cannot use the checkpoints in %s for a job that commits through Kafka; choose an empty place", where.Place), err)
		}
	}
	return nil
}

func (s *settings) repartitionTopic() string { return s.group + "-repartition" }

// decide makes a group's plan.
func (t *topic) decide(ctx context.Context, cut *graph.Cut, p *plan) error {
	p.Group, p.Topic, p.Starts = t.group, t.topic, t.starts
	if cut == nil {
		return nil
	}
	if slices.Contains(cut.SourceKey, KeyColumn) && !t.repartition {
		var err error
		if p.Partitioner, err = t.findPartitioner(ctx); err != nil || p.Partitioner != "" {
			return err
		}
		t.logger.Info(fmt.Sprintf("the keys of %s are not placed by a known partitioner, so they may span partitions", t.topic))
	}
	_, err := t.admin.CreateTopic(ctx, int32(len(t.spans)), -1, map[string]*string{"cleanup.policy": new("delete")}, t.repartitionTopic())
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		if _, _, absent := t.describe(ctx, t.repartitionTopic()); absent != nil {
			return fmt.Errorf("cannot create the topic %s; have it created with %d partitions: %w", t.repartitionTopic(), len(t.spans), err)
		}
	}
	t.logger.Info("rows cross between partitions through the topic " + t.repartitionTopic())
	return t.retrying(ctx, nil, func() error { // A new topic takes a moment to have leaders.
		spans, err := t.cluster.spans(ctx, t.repartitionTopic())
		p.RepartitionStarts, p.Secret = nil, rand.Text()
		for _, span := range spans[:min(len(spans), len(t.spans))] {
			p.RepartitionStarts = append(p.RepartitionStarts, span.end)
		}
		if !cut.Next.Keyed && err == nil {
			p.RepartitionStarts = p.RepartitionStarts[:1]
		}
		return err
	})
}

// findPartitioner names the one that fits a sample of the keys, if any does.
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
	for _, known := range partitioners {
		isPlaced := isPlacedBy(known.name, len(t.spans))
		if !slices.ContainsFunc(records, func(record *kgo.Record) bool { return !isPlaced(record) }) {
			return known.name, nil
		}
	}
	return "", nil
}
