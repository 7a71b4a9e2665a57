package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/transom/transom/internal/ability"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/plan"
)

const (
	// reportInterval is the default of Kafka's auto.commit.interval.ms.
	reportInterval = 5 * time.Second
	// deliveryInterval is how often a run finds out which rows have reached its sinks.
	deliveryInterval = time.Second
)

// progress commits how far a run with no checkpoints has come, as a consumer does by itself. A nil one does nothing.
type progress struct {
	mutex   sync.Mutex
	readers []*reader
	// delivered has the offset of each split's first row that has not reached the sinks, by its name.
	delivered map[string]int64
	// warned keeps to one warning for all the commits that fail.
	warned sync.Once
}

// positions has offsets by the source that has reached them.
type positions map[*cluster]kadm.Offsets

func reportsProgress(node *plan.Node) bool {
	found, isTopic := ability.Find[source](node.Source.Origin)
	return isTopic && found.reading.ReportsTo != ""
}

func (p *progress) noteDelivered(splits []checkpoint.Split) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.delivered = map[string]int64{}
	for _, split := range splits {
		if other, isShared := p.delivered[split.Name]; !isShared || split.Next < other { // Two sources may read one partition.
			p.delivered[split.Name] = split.Next
		}
	}
}

func (p *progress) follow(r *reader) {
	if p == nil || r.reading.ReportsTo == "" {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.readers = append(p.readers, r)
}

func (p *progress) positions() positions {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	all := positions{}
	for _, r := range p.readers {
		if next, isKnown := p.delivered[r.Name()]; isKnown {
			offsets := all[r.cluster]
			offsets.AddOffset(r.topic, r.partition, next, -1)
			all[r.cluster] = offsets
		}
	}
	return all
}

// report commits during a run, and once more if that succeeds.
func (p *progress) report(ctx context.Context, run func() error) error {
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	var reporting sync.WaitGroup
	reporting.Go(func() {
		var earlier positions // The sinks have had an interval to publish its rows.
		for sleep(running, reportInterval) == nil {
			p.commit(running, earlier)
			earlier = p.positions()
		}
	})
	err := run()
	cancel()
	reporting.Wait()
	if err == nil {
		p.commit(ctx, p.positions())
	}
	return err
}

func (p *progress) commit(ctx context.Context, all positions) {
	for c, offsets := range all {
		if err := c.commitOffsets(ctx, offsets); err != nil && ctx.Err() == nil {
			p.warned.Do(func() {
				c.logger.Warn(fmt.Sprintf("cannot commit the offsets of %s to the group %s: %v", c.topic, c.reading.ReportsTo, err))
			})
		}
	}
}

var errHoldsSnapshots = errors.New("they name the snapshots of a job with checkpoints")

// commitOffsets connects anew, since the source's own client ends with the run.
func (c *cluster) commitOffsets(ctx context.Context, offsets kadm.Offsets) error {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	own, err := c.connect(ctx, c.logger)
	if err != nil {
		return err
	}
	defer own.close()
	before, err := own.awaitOffsets(ctx, c.reading.ReportsTo)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(before.Sorted(), func(o kadm.OffsetResponse) bool { return readNote(o.Metadata).exists }) {
		return errHoldsSnapshots
	}
	committed, err := own.admin.CommitOffsets(ctx, c.reading.ReportsTo, offsets)
	return cmp.Or(err, committed.Error())
}
