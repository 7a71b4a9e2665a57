package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/internal/graph"
)

const (
	// A partition gets this long for a last commit. Without one, its next owner repeats some work.
	handoverPatience, stopPatience = 500 * time.Millisecond, 30 * time.Second
	// heartbeatInterval is short, since it is also how soon a process hears of a rebalance.
	heartbeatInterval = 300 * time.Millisecond
	finishInterval    = 200 * time.Millisecond
)

var errFinished = errors.New("every partition has finished")

// A member is this process in a group. It runs the parts of the job that belong to its partitions.
type member struct {
	*parts
	ctx context.Context
	// end ends the process's share of the job, with the reason.
	end context.CancelCauseFunc

	mutex sync.Mutex
	owned map[int32]*ownership
}

// An ownership is the runs of one partition.
type ownership struct {
	stop    chan struct{}
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (c *cluster) runGroup(ctx context.Context, job graph.Job) error {
	starting, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-job.Stop:
			cancel()
		case <-starting.Done():
		}
	}()
	parts, err := c.divide(starting, job)
	if err == nil && c.stopAtEnd && c.format == "json" {
		_, err = parts.jsonReader(starting) // With no record there are no columns, and nothing to run.
	}
	if starting.Err() != nil || errors.Is(err, io.EOF) {
		return context.Cause(ctx)
	} else if err != nil {
		return err
	}
	m := &member{parts: parts, owned: map[int32]*ownership{}}
	m.ctx, m.end = context.WithCancelCause(ctx)
	defer m.end(nil)
	client, err := c.newClient(new(atomic.Bool), m.membership()...)
	if err != nil {
		return err
	}
	client.PauseFetchTopics(c.topic) // Each partition's reader fetches for itself.
	var watching sync.WaitGroup
	watching.Go(func() { m.watchGroup(client) })
	if c.stopAtEnd {
		watching.Go(m.awaitFinish)
	}
	select {
	case <-job.Stop:
	case <-m.ctx.Done():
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
	type assignment = map[string][]int32
	releasing := func(patience time.Duration) func(context.Context, *kgo.Client, assignment) {
		return func(_ context.Context, _ *kgo.Client, gone assignment) {
			if partitions := gone[m.topic.topic]; len(partitions) > 0 {
				m.release(partitions, patience)
			}
		}
	}
	return []kgo.Opt{
		kgo.ConsumerGroup(m.group), kgo.ConsumeTopics(m.topic.topic), kgo.DisableAutoCommit(),
		kgo.SessionTimeout(m.sessionTimeout), kgo.HeartbeatInterval(min(m.sessionTimeout/3, heartbeatInterval)), kgo.MetadataMaxAge(growthInterval),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, added assignment) { m.take(added[m.topic.topic]) }),
		kgo.OnPartitionsRevoked(releasing(handoverPatience)), kgo.OnPartitionsLost(releasing(0)),
	}
}

func (m *member) watchGroup(client *kgo.Client) {
	for m.ctx.Err() == nil {
		if err := m.failed("take part in the group "+m.group, client.PollFetches(m.ctx).Err()); err != nil && m.ctx.Err() == nil {
			if m.logger.Warn(err.Error()); !isPassing(err) {
				m.end(err)
			}
		}
	}
}

func (m *member) awaitFinish() {
	for ticks := time.Tick(finishInterval); m.ctx.Err() == nil; <-ticks {
		offsets, _ := m.admin.FetchOffsets(m.ctx, m.group) // After a fault, none has finished yet.
		finished := true
		for partition := range m.spans {
			for _, part := range m.of(partition) {
				found, _ := offsets.Lookup(part.topic, part.partition)
				_, done := readNote(found.Metadata)
				finished = finished && done
			}
		}
		if finished {
			m.end(errFinished)
		}
	}
}

func (m *member) take(partitions []int32) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.owned == nil || len(partitions) == 0 {
		return
	}
	m.logger.Info(fmt.Sprintf("taking the partitions %v of %s", slices.Sorted(slices.Values(partitions)), m.topic.topic))
	for _, partition := range partitions {
		if m.owned[partition] != nil {
			continue
		}
		ctx, cancel := context.WithCancel(m.ctx)
		o := &ownership{stop: make(chan struct{}), cancel: cancel}
		m.owned[partition] = o
		for _, part := range m.of(int(partition)) {
			part.job.Stop = o.stop
			o.running.Go(func() {
				err := m.retrying(ctx, o.stop, func() error { return m.runInTransactions(ctx, part.job, part.anchor) })
				if err != nil && !isPassing(err) && ctx.Err() == nil {
					m.end(err)
				}
			})
		}
	}
}

// release stops some partitions, with a last commit if that comes in time. With nil, it stops all for good.
func (m *member) release(partitions []int32, patience time.Duration) {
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
