package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/transom/transom/internal/ability"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/run"
)

// loneGroupPrefix starts the made-up group of a job that has none.
const loneGroupPrefix = "transom-job-"

// runAlone runs a job that has no group, in transactions if it has checkpoints and writes to Kafka.
func runAlone(ctx context.Context, job run.Job, readsKafka bool) error {
	starts := map[*settings][]int64{}
	if !job.Checkpoints.Taken() {
		read := &progress{}
		if slices.ContainsFunc(job.Plan.Sources(), reportsProgress) {
			job.Delivered = read.noteDelivered
			job.Checkpoints.Every = deliveryInterval
		}
		return read.report(ctx, func() error {
			return job.Run(withSession(ctx, session{stop: job.Stop, starts: starts, progress: read}))
		})
	}
	at := slices.IndexFunc(job.Sinks, func(s any) bool { _, found := ability.Find[sink](s); return found })
	if at < 0 {
		return runResuming(ctx, job, readsKafka, func(ctx context.Context, job run.Job) error { return job.Run(ctx) })
	}
	first, _ := ability.Find[sink](job.Sinks[at])
	c, err := first.connect(ctx, job.Logger)
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.prepare(ctx, &job); err != nil {
		return err
	}
	p, err := c.loadLoneCharter(ctx, job.Checkpoints)
	if err != nil {
		return err
	}
	l := &loner{cluster: c, anchor: anchor{group: p.Group, topic: p.Topic, prefix: checkpoint.SnapshotPrefix}}
	return runResuming(ctx, job, readsKafka, l.run)
}

// runResuming runs a job that has checkpoints. If its source can replay, it runs it again after a passing
// fault, and when a topic has gained partitions.
func runResuming(ctx context.Context, job run.Job, readsKafka bool, runOne func(context.Context, run.Job) error) error {
	var replays atomic.Bool
	replays.Store(readsKafka) // Any other source must first be seen open.
	job.Observe = func(splits []input.Split) {
		replays.Store(!slices.ContainsFunc(splits, func(s input.Split) bool { return !s.Replays() }))
	}
	starts := map[*settings][]int64{}
	runOnce := func() (restarts bool, _ error) {
		stopping, stop := afterStop(context.WithoutCancel(ctx), job.Stop, 0)
		defer stop()
		var asked atomic.Bool
		askRestart := func() bool {
			if !replays.Load() {
				return false
			}
			asked.Store(true)
			stop()
			return true
		}
		once := job
		once.Stop = stopping.Done()
		err := runOne(withSession(ctx, session{stop: job.Stop, starts: starts, askRestart: askRestart}), once)
		return asked.Load(), err
	}
	var lasting error
	err := retrying(ctx, job.Logger, job.Stop, func() error {
		restarts, err := runOnce()
		for restarts && err == nil && !isClosed(job.Stop) {
			restarts, err = runOnce()
		}
		if !replays.Load() {
			lasting = err
			return nil
		}
		return err
	})
	return cmp.Or(lasting, err)
}

func (c *cluster) loadLoneCharter(ctx context.Context, where run.Checkpoints) (charter, error) {
	group := loneGroupPrefix + strings.ToLower(rand.Text())
	decide := func(p *charter) error {
		p.Group = group
		p.Topic = c.topic
		return nil
	}
	p, err := loadCharter(ctx, where, decide)
	if err != nil {
		return p, err
	}
	if p.Starts != nil {
		return p, fmt.Errorf("the checkpoints in %s belong to the group %s; join it, or choose another place", where.Place, p.Group)
	}
	if _, written := c.outputs.topics[p.Topic]; written {
		return p, nil
	}
	snapshots, err := where.Bucket.List(ctx, checkpoint.SnapshotPrefix)
	if err != nil {
		return p, err
	}
	if len(snapshots) > 0 {
		return p, c.keepAnchorTopic(ctx, p.Topic, where)
	}
	// Nothing was committed, so the output may be corrected. The group stays, to fence a process that still runs.
	group = p.Group
	if err := where.Bucket.Delete(ctx, checkpoint.JobName); err != nil {
		return p, err
	}
	return loadCharter(ctx, where, decide)
}

// keepAnchorTopic is for an output that the job no longer has, and whose offset still names its snapshots.
func (c *cluster) keepAnchorTopic(ctx context.Context, topic string, where run.Checkpoints) error {
	found, err := c.describe(ctx, topic)
	if err != nil {
		return fmt.Errorf("the checkpoints in %s belong to a job that commits through the topic %s; keep that output, or choose another place: %w", where.Place, topic, err)
	}
	c.outputs.topics[topic] = target{id: found.id}
	return nil
}

// A loner runs a job that has no group in transactions, any number of times in turn.
type loner struct {
	*cluster
	anchor anchor
	// last is the transaction of the latest run that opened one, and fenced is set if that run ended so.
	last   *transaction
	fenced bool
}

func (l *loner) run(ctx context.Context, job run.Job) error {
	if l.last != nil {
		if err := l.refuseRival(ctx, job); err != nil {
			return err
		}
	}
	t := l.newTransaction(job, l.anchor)
	err := t.run(ctx)
	if t.ours != nil {
		l.last = t
	}
	l.fenced = errors.Is(err, kerr.ProducerFenced) || errors.Is(err, kerr.InvalidProducerEpoch)
	return err
}

// refuseRival ends a process whose job another has committed. Kafka fences a producer both for that and for a
// transaction that has timed out, and two processes that tried again would fence each other for ever.
func (l *loner) refuseRival(ctx context.Context, job run.Job) error {
	ctx, cancel := afterStop(ctx, job.Stop, 0)
	defer cancel()
	if l.fenced { // A rival needs the time for a commit.
		if err := sleep(ctx, 2*job.Checkpoints.Every); err != nil {
			return l.failed("resume", err)
		}
	}
	offsets, err := l.fetchOffsets(ctx, l.anchor.group)
	if err != nil {
		return err
	}
	if name := l.anchor.noteIn(offsets).snapshot; name != "" && !slices.Contains(l.last.ours, name) {
		return fmt.Errorf("another process has taken over the job in %s; to run several, give the input topic a group", job.Checkpoints.Place)
	}
	return nil
}
