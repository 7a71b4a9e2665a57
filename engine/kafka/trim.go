package kafka

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

const trimInterval, trimPatience = 2 * time.Second, time.Second

// A trimmer deletes the messages of one partition of a repartition topic that a commit has covered.
type trimmer struct {
	*parts
	crossing  *crossing
	partition int
	committed atomic.Int64
}

// start trims until the returned function is called, and then once more.
func (t *trimmer) start(held span) (stop func()) {
	if held.first < t.crossing.Starts[t.partition] { // Those records are not this job's.
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		trimmed := held.first
		for last := false; !last; {
			last = sleep(ctx, trimInterval) != nil
			if offset := t.committed.Load(); offset > trimmed && t.trim(offset) {
				trimmed = offset
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func (t *trimmer) trim(before int64) (done bool) {
	ctx, cancel := context.WithTimeout(context.Background(), trimPatience)
	defer cancel()
	var offsets kadm.Offsets
	offsets.AddOffset(t.crossing.topic, int32(t.partition), before, -1)
	deleted, err := t.admin.DeleteRecords(ctx, offsets)
	err = t.failed("trim the topic "+t.crossing.topic, cmp.Or(err, deleted.Error()))
	if err != nil && !isPassing(err) {
		t.toldOfTrimming.Do(func() { t.logger.Warn(fmt.Sprintf("%s; it keeps its records until its retention ends", err)) })
	}
	return err == nil
}
