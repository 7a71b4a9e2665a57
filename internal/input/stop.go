package input

import (
	"context"
	"slices"
	"time"

	"github.com/transom/transom/internal/flow"
)

// holdAfter is how long a stopping run goes on using rows that it could save instead.
const holdAfter = time.Second

func (m *Merger) stopping() bool { return !m.stopped.IsZero() }

func (m *Merger) beginStop() {
	if !m.stopping() {
		m.stopped = time.Now()
	}
}

// mustUse reports whether a stopping run takes in all that a split still holds.
func (m *Merger) mustUse(queue *splitQueue) bool {
	return queue.isStream() && (queue.Holder == nil || time.Since(m.stopped) < holdAfter)
}

func (m *Merger) awaitsStream() bool {
	return slices.ContainsFunc(m.streams, func(split int) bool { return !m.queues[split].ended && m.mustUse(m.queues[split]) })
}

// Uncount ends the reading after a stop's last checkpoint, and takes the rows that were read ahead off the run's counts.
func (m *Merger) Uncount(ctx context.Context, in flow.Input) {
	close(m.reader.ended)
	patient, cancel := context.WithTimeout(ctx, holdAfter)
	defer cancel()
	_ = in.Each(patient, func(batch flow.Batch) error { // Without the rest, only the counts are off.
		m.uncount(m.queues[batch.Progress.Split], batch)
		return nil
	}, flow.Absorb)
	for _, queue := range m.queues {
		for _, batch := range queue.batches {
			m.uncount(queue, batch)
		}
	}
}

func (m *Merger) uncount(queue *splitQueue, batch flow.Batch) {
	if queue.relays {
		return
	}
	added := 0
	for row := 1; row < batch.Len(); row++ {
		if dividesRow(batch, row) {
			added++
		}
	}
	m.reader.Counters.Added.Add(-int64(added))
	m.reader.Counters.In.Add(-int64(batch.Len() - added + len(batch.Rejected)))
}
