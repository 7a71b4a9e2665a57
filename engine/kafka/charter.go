package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/run"
)

// A charter is what the first process decides for a job that commits through Kafka. It is part of the stored format.
type charter struct {
	Version int `json:"version"`
	// Group is the consumer group, or a made-up one for a job that has none.
	Group string `json:"group"`
	// The beginning is that of a group's first topic, whose partitions bring those of the repartition topics along.
	// For a job with no group it has only the Topic whose offset names the snapshot.
	beginning
	// Others has those of any further topics that a group reads.
	Others []beginning `json:"others,omitempty"`
	// Partitioner is set if every key of the first operator stays in the partition that it picks.
	Partitioner string `json:"partitioner,omitempty"`
	// RepartitionStarts is set if rows cross to it through a topic, and Secret signs them there.
	RepartitionStarts []int64 `json:"repartition_starts,omitempty"`
	RepartitionID     topicID `json:"repartition_id,omitempty"`
	Secret            string  `json:"secret,omitempty"`
}

// A beginning describes a topic as its group first found it.
type beginning struct {
	Topic   string  `json:"topic"`
	TopicID topicID `json:"topic_id,omitempty"`
	// Starts holds where the group starts in each partition that the topic then had, by the setting Start.
	// Only the first release left that empty.
	Start  string  `json:"start,omitempty"`
	Starts []int64 `json:"starts,omitempty"`
}

func (p charter) beginnings() []beginning { return append([]beginning{p.beginning}, p.Others...) }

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
	p = charter{}
	if err == nil {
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

// decide makes a group's charter, which provides for its first cut.
func (all inlets) decide(ctx context.Context, cuts []*plan.Cut, p *charter) (err error) {
	var began []beginning
	all = all.widestFirst()
	for _, in := range all {
		if err := in.checkStart(); err != nil {
			return err
		}
		began = append(began, beginning{in.name(), in.found.id, in.start.String(), in.starts})
	}
	t := all[0].topic
	p.Group = t.group
	p.beginning = began[0]
	p.Others = began[1:]
	if len(cuts) == 0 {
		return nil
	}
	if t.shouldStay(cuts) {
		if p.Partitioner, err = t.findPartitioner(ctx); err != nil || p.Partitioner != "" {
			return err
		}
		t.logger.Info(fmt.Sprintf("the first records of %s do not prove that a known partitioner places its keys, so they may span partitions", t.topic))
	}
	var first route
	err = t.makeRoute(ctx, &first, t.targets(cuts[0]))
	p.RepartitionID = first.TopicID
	p.RepartitionStarts = first.Starts
	p.Secret = first.Secret
	return err
}

// routes returns that of the first cut, if rows cross there.
func (p charter) routes() []route {
	if p.RepartitionStarts == nil {
		return nil
	}
	return []route{{TopicID: p.RepartitionID, Starts: p.RepartitionStarts, Secret: p.Secret}}
}
