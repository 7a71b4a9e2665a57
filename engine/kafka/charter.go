package kafka

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/run"
)

// A charter is what the first process decides for a job that commits through Kafka. It is part of the stored format.
type charter struct {
	Version int `json:"version"`
	// Group is the consumer group, or a made-up one for a job that has none.
	Group string `json:"group"`
	// Topic is the one that a group reads, or else the one whose offset names the snapshot.
	Topic   string  `json:"topic"`
	TopicID topicID `json:"topic_id,omitempty"`
	// Starts holds where a group starts in each partition that the topic then had, by the setting Start.
	// Only the first release left that empty.
	Start  string  `json:"start,omitempty"`
	Starts []int64 `json:"starts,omitempty"`
	// Partitioner is set if every key of the job stays in the partition that it picks.
	Partitioner string `json:"partitioner,omitempty"`
	// RepartitionStarts is set if rows cross through a topic, and Secret signs them there.
	RepartitionStarts []int64 `json:"repartition_starts,omitempty"`
	RepartitionID     topicID `json:"repartition_id,omitempty"`
	Secret            string  `json:"secret,omitempty"`
}

// isOfFirstRelease is only for a group's charter.
func (p charter) isOfFirstRelease() bool { return p.Start == "" }

// loadCharter reads a job's charter, and has decide make one if there is none.
func loadCharter(ctx context.Context, where run.Checkpoints, decide func(*charter) error) (p charter, err error) {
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
	if p = (charter{}); err == nil {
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

func refuseOtherCheckpoints(ctx context.Context, where run.Checkpoints) error {
	for _, prefix := range []string{"checkpoint-", checkpoint.SnapshotPrefix} {
		if names, err := where.Bucket.List(ctx, prefix); err != nil || len(names) > 0 {
			return errors.Join(fmt.Errorf("cannot use the checkpoints in %s for a job that commits through Kafka; choose an empty place", where.Place), err)
		}
	}
	return nil
}

func (s *settings) repartitionTopic() string { return s.group + "-repartition" }

// decide makes a group's charter.
func (t *topic) decide(ctx context.Context, cut *plan.Cut, p *charter) error {
	if err := t.checkStart(); err != nil {
		return err
	}
	p.Group, p.Topic, p.TopicID = t.group, t.topic, t.found.id
	p.Start, p.Starts = t.start.String(), t.starts
	if cut == nil {
		return nil
	}
	if slices.Contains(cut.SourceKey, KeyColumn) && !t.repartition {
		var err error
		if p.Partitioner, err = t.findPartitioner(ctx); err != nil || p.Partitioner != "" {
			return err
		}
		t.logger.Info(fmt.Sprintf("the first records of %s do not prove that a known partitioner places its keys, so they may span partitions", t.topic))
	}
	if err := t.createRepartitionTopic(ctx); err != nil {
		return err
	}
	t.logger.Info("rows cross between partitions through the topic " + t.repartitionTopic())
	return retrying(ctx, t.logger, nil, func() error { // A new topic takes a moment to have leaders.
		found, err := t.recognise(ctx, t.repartitionTopic(), "")
		if err != nil {
			return err
		}
		spans, err := t.cluster.spans(ctx, t.repartitionTopic())
		if err != nil {
			return err
		}
		p.RepartitionID = found.id
		p.Secret = rand.Text()
		for _, span := range spans[:min(len(spans), len(t.spans))] {
			p.RepartitionStarts = append(p.RepartitionStarts, span.end)
		}
		if !cut.Next.Keyed {
			p.RepartitionStarts = p.RepartitionStarts[:1]
		}
		return nil
	})
}

// repartitionLimit leaves room for a row that was compressed in the input.
const repartitionLimit = 8 << 20

func (t *topic) createRepartitionTopic(ctx context.Context) error {
	configs := map[string]*string{
		"cleanup.policy":    new("delete"),
		"max.message.bytes": new(strconv.Itoa(max(repartitionLimit, 2*t.limitOf(ctx, t.topic)))),
	}
	_, err := t.admin.CreateTopic(ctx, int32(len(t.spans)), -1, configs, t.repartitionTopic())
	if errors.Is(err, kerr.PolicyViolation) || errors.Is(err, kerr.InvalidConfig) {
		delete(configs, "max.message.bytes")
		_, err = t.admin.CreateTopic(ctx, int32(len(t.spans)), -1, configs, t.repartitionTopic())
	}
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		if _, absent := t.describe(ctx, t.repartitionTopic()); absent != nil {
			return fmt.Errorf("cannot create the topic %s; have it created with %d partitions: %w", t.repartitionTopic(), len(t.spans), err)
		}
	}
	return nil
}
