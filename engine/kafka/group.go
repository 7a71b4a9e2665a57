package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/engine/kafka/internal/repartition"
	"github.com/transom/transom/internal/hold"
	"github.com/transom/transom/internal/run"
)

const (
	// A partition gets this long for a last commit. Without one, its next owner repeats some work.
	handoverPatience, stopPatience = 500 * time.Millisecond, 30 * time.Second
	// heartbeatInterval is short, since it is also how soon a process hears of a rebalance.
	heartbeatInterval = 300 * time.Millisecond
	finishInterval    = 200 * time.Millisecond
	successorInterval = 2 * time.Second
	metadataInterval  = 10 * time.Second
)

var errFinished = errors.New("every partition has finished")

// A member is this process in a group. It runs the parts of the job that belong to its partitions.
type member struct {
	*parts
	ctx context.Context
	// end ends the process's share of the job, with the reason.
	end context.CancelCauseFunc

	mutex sync.Mutex
	owned map[share]*ownership
}

// A share is one partition of one of the group's topics.
type share struct {
	topic     string
	partition int32
}

// An assignment has partitions by their topics.
type assignment = map[string][]int32

func sharesOf(partitions assignment) (shares []share) {
	for topic, numbers := range partitions {
		for _, number := range numbers {
			shares = append(shares, share{topic, number})
		}
	}
	return shares
}

// An ownership is the runs of one partition.
type ownership struct {
	stop    chan struct{}
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (c *cluster) runGroup(ctx context.Context, job run.Job) error {
	starting, cancel := afterStop(ctx, job.Stop, 0)
	defer cancel()
	grown := make(chan struct{}, 1)
	inlets, err := c.openInlets(starting, job, grown)
	defer inlets.close(c)
	if err != nil {
		return unlessStopped(ctx, starting, err)
	}
	parts, err := inlets.divide(starting, job)
	if err == nil {
		err = parts.settle(starting)
	}
	if err != nil {
		return unlessStopped(ctx, starting, err)
	}
	return parts.join(ctx, grown)
}

// unlessStopped passes on an error of the start, but not one that only says that there is nothing to do.
func unlessStopped(ctx, starting context.Context, err error) error {
	if starting.Err() != nil || errors.Is(err, errNoWork) {
		return context.Cause(ctx)
	}
	return err
}

// join runs this process's share of the job. It gets a value from grown when a topic has more partitions.
func (p *parts) join(ctx context.Context, grown <-chan struct{}) error {
	m := &member{parts: p, owned: map[share]*ownership{}}
	m.ctx, m.end = context.WithCancelCause(ctx)
	defer m.end(nil)
	client, err := p.newClient(new(atomic.Bool), m.membership()...)
	if err != nil {
		return err
	}
	hold.Of(p.job.Host).Begin()                  // It may be given no partition.
	client.PauseFetchTopics(p.inlets.names()...) // Each partition's reader fetches for itself.
	var watching sync.WaitGroup
	watching.Go(func() { m.watchGroup(client) })
	watching.Go(m.awaitSuccessor)
	if p.inlets.areBounded() {
		watching.Go(m.awaitFinish)
	}
	watched, release := p.inlets.bind(m.ctx)
	defer release()
	for !isClosed(p.job.Stop) && m.ctx.Err() == nil {
		select {
		case <-grown:
			client.ForceMetadataRefresh()
		case <-p.job.Stop:
		case <-watched.Done(): // A deleted topic leaves no partition whose run could tell.
			m.end(context.Cause(watched))
		}
	}
	m.release(nil, stopPatience)
	err = context.Cause(m.ctx)
	m.end(nil)
	watching.Wait()
	leaving, cancel := context.WithTimeout(context.Background(), startPatience)
	defer cancel()
	_ = client.LeaveGroupContext(leaving) // If it fails, the session times out.
	client.Close()
	if errors.Is(err, errFinished) {
		return nil
	}
	return err
}

func (m *member) membership() []kgo.Opt {
	releasing := func(patience time.Duration) func(context.Context, *kgo.Client, assignment) {
		return func(_ context.Context, _ *kgo.Client, gone assignment) {
			if shares := sharesOf(gone); shares != nil {
				m.release(shares, patience)
			}
		}
	}
	return []kgo.Opt{
		kgo.ConsumerGroup(m.group), kgo.ConsumeTopics(m.inlets.names()...), kgo.DisableAutoCommit(),
		kgo.SessionTimeout(m.sessionTimeout), kgo.HeartbeatInterval(min(m.sessionTimeout/3, heartbeatInterval)), kgo.MetadataMaxAge(metadataInterval),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, added assignment) {
			for _, in := range m.inlets {
				m.take(in, added[in.name()])
			}
		}),
		kgo.OnPartitionsRevoked(releasing(handoverPatience)), kgo.OnPartitionsLost(releasing(0)),
	}
}

func (m *member) watchGroup(client *kgo.Client) {
	for m.ctx.Err() == nil {
		err := m.failed("take part in the group "+m.group, client.PollFetches(m.ctx).Err())
		switch {
		case err == nil || m.ctx.Err() != nil:
		case isPassing(err):
			m.logger.Warn(err.Error())
		default:
			m.end(err)
		}
	}
}

// awaitSuccessor ends a process that was left running when the job changed.
func (m *member) awaitSuccessor() {
	for sleep(m.ctx, successorInterval) == nil {
		if m.revision.isSuperseded(m.ctx, m.job.Checkpoints.Bucket) {
			m.end(repartition.ErrSuperseded)
		}
	}
}

func (m *member) awaitFinish() {
	for sleep(m.ctx, finishInterval) == nil {
		offsets, _ := m.fetchOffsets(m.ctx, m.group) // After a fault, none has finished yet.
		if m.hasFinished(offsets, m.revision.Routes, presentPartitions) {
			m.end(errFinished)
		}
	}
}

func (m *member) take(in *inlet, partitions []int32) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.owned == nil || len(partitions) == 0 {
		return
	}
	m.logger.Info(fmt.Sprintf("taking the partitions %v of %s", slices.Sorted(slices.Values(partitions)), in.name()))
	for _, partition := range partitions {
		taken := share{in.name(), partition}
		if m.owned[taken] != nil {
			continue
		}
		ctx, cancel := context.WithCancel(m.ctx)
		o := &ownership{stop: make(chan struct{}), cancel: cancel}
		m.owned[taken] = o
		for _, part := range m.of(in, int(partition)) {
			part.job.Stop = o.stop
			o.running.Go(func() {
				err := retrying(ctx, m.logger, o.stop, func() error { return m.run(ctx, part) })
				if err != nil && !isPassing(err) && ctx.Err() == nil {
					m.end(err)
				}
			})
		}
	}
}

// release stops some partitions, with a last commit if that comes in time. With nil, it stops all for good.
func (m *member) release(partitions []share, patience time.Duration) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if partitions == nil {
		partitions = slices.Collect(maps.Keys(m.owned))
		defer func() { m.owned = nil }()
	}
	var stopping sync.WaitGroup
	for _, partition := range partitions {
		if o := m.owned[partition]; o != nil {
			delete(m.owned, partition)
			stopping.Go(func() {
				defer o.cancel()
				defer time.AfterFunc(patience, o.cancel).Stop()
				close(o.stop)
				o.running.Wait()
			})
		}
	}
	stopping.Wait()
}
