package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/graph"
)

const (
	// defaultCommitInterval is short, since no consumer sees a result before its commit.
	defaultCommitInterval = time.Second
	retryPause            = time.Second
	// loneGroupPrefix starts the made-up group of a job that has none.
	loneGroupPrefix = "transom-job-"
)

// Coordinate implements graph.Coordinator.
func (s source) Coordinate(ctx context.Context, job graph.Job) error {
	if s.group != "" && !job.Checkpoints.Taken() {
		return errors.New("a group needs a checkpoint location that all its processes share; give --checkpoint")
	}
	c, err := s.connect(ctx, job.Logger) // Only at the start is a broker that does not answer an error.
	if err != nil {
		return err
	}
	defer c.close()
	if s.group == "" {
		return runAlone(ctx, job, true)
	}
	if err := c.prepare(ctx, &job); err != nil {
		return err
	}
	return c.runGroup(ctx, job)
}

// Coordinate implements graph.Coordinator.
func (sink) Coordinate(ctx context.Context, job graph.Job) error { return runAlone(ctx, job, false) }

// runAlone runs a job that has no group, in transactions if it has checkpoints and writes to Kafka. One that
// reads from Kafka too resumes by itself after a passing fault.
func runAlone(ctx context.Context, job graph.Job, readsKafka bool) error {
	at := slices.IndexFunc(job.Sinks, func(s any) bool { _, ok := s.(sink); return ok })
	if at < 0 || !job.Checkpoints.Taken() {
		return job.Run(ctx)
	}
	c, err := job.Sinks[at].(sink).connect(ctx, job.Logger)
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.prepare(ctx, &job); err != nil {
		return err
	}
	p, err := loadPlan(ctx, job.Checkpoints, func(p *plan) error {
		p.Group, p.Topic = loneGroupPrefix+strings.ToLower(rand.Text()), c.topic
		return nil
	})
	if err != nil {
		return err
	}
	if p.Starts != nil {
		return fmt.Errorf("the checkpoints in %s belong to the group %s; join it, or choose another place", job.Checkpoints.Place, p.Group)
	}
	run := func() error {
		return c.runInTransactions(ctx, job, anchor{group: p.Group, topic: p.Topic, prefix: checkpoint.SnapshotPrefix})
	}
	if !readsKafka {
		return run()
	}
	return c.retrying(ctx, job.Stop, run)
}

// prepare readies a job for transactions in this cluster, which must hold all of its Kafka outputs.
func (c *cluster) prepare(ctx context.Context, job *graph.Job) error {
	job.Checkpoints.Every = cmp.Or(job.Checkpoints.Every, defaultCommitInterval)
	if job.Checkpoints.Bucket == nil {
		job.Checkpoints.Bucket = checkpoint.FolderBucket(job.Checkpoints.Place)
	}
	for _, output := range job.Sinks {
		if s, ok := output.(sink); ok {
			other, err := s.connect(ctx, c.logger)
			if err != nil {
				return err
			}
			if other.close(); other.id != c.id {
				return fmt.Errorf("the topics %s and %s are in different Kafka clusters, which one transaction cannot span", c.topic, s.topic)
			}
		}
	}
	return nil
}

// retrying repeats work while it fails in a way that may pass, until stop is closed.
func (c *cluster) retrying(ctx context.Context, stop <-chan struct{}, work func() error) error {
	for {
		err := work()
		if !isPassing(err) || ctx.Err() != nil {
			return err
		}
		c.logger.Warn("trying again from the last commit: " + err.Error())
		select {
		case <-time.After(retryPause):
		case <-stop:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
