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
)

// reportInterval is the default of Kafka's auto.commit.interval.ms.
const reportInterval = 5 * time.Second

// progress commits how far a run with no checkpoints has read, as a consumer does by itself. A nil one does nothing.
type progress struct {
	mutex   sync.Mutex
	readers []*reader
	// warned keeps to one warning for all the commits that fail.
	warned sync.Once
}

// positions has offsets by the source that has reached them.
type positions map[*cluster]kadm.Offsets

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
		offsets := all[r.cluster]
		offsets.AddOffset(r.topic, r.partition, r.Position(), -1)
		all[r.cluster] = offsets
	}
	return all
}

// report commits during a run, and once more if that succeeds.
func (p *progress) report(ctx context.Context, run func() error) error {
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	var reporting sync.WaitGroup
	reporting.Go(func() {
		var earlier positions // Its rows have had an interval to reach the outputs.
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
