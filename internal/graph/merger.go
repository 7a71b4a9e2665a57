package graph

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/eventtime"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/window"
)

const (
	// turnRows is how many rows a bounded split gives before the next is chosen. Counting rows, not
	// batches, keeps their order the same at any batch size.
	turnRows = 4096
	// tickInterval is how often a waiting merger looks at the clock.
	tickInterval = 10 * time.Millisecond
)

// A merger makes one stream of the source's splits, lowest watermark first, and adds the watermarks.
type merger struct {
	env   Env
	out   flow.Output
	feeds []*feed
	// watermarks is nil if the rows have no times yet.
	watermarks *eventtime.Watermarks
	// ticks is set if some stage must hear of time that passes with no row.
	ticks bool

	queues []splitQueue
	open   int
	// turn is the split that has the next rows, if turnLeft of them are left.
	turn, turnLeft int
	turns          int64
	records, keys  columns.Widener
}

type splitQueue struct {
	batches  []flow.Batch
	ended    bool
	lastTurn int64
}

func (m *merger) run(ctx context.Context, in flow.Input) error {
	m.queues, m.open = make([]splitQueue, len(m.feeds)), len(m.feeds)
	var ticks <-chan time.Time
	if m.ticks {
		ticker := time.NewTicker(tickInterval)
		defer ticker.Stop()
		ticks = ticker.C
	}
	ready := make(chan struct{})
	close(ready)
	for m.open > 0 {
		var canPass <-chan struct{}
		split := m.choose()
		if split >= 0 && len(m.queues[split].batches) > 0 {
			canPass = ready
		}
		var err error
		select {
		case <-canPass:
			err = m.pass(ctx, split)
		case batch, ok := <-in:
			if ok {
				m.queues[batch.Split].batches = append(m.queues[batch.Split].batches, batch)
			} else {
				in = nil
			}
		case <-ticks:
			err = m.tick(ctx)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
	if m.watermarks == nil {
		return nil
	}
	return m.out.Send(ctx, endOfTime())
}

func endOfTime() flow.Batch { return flow.Batch{Marks: []flow.Mark{{Time: window.MaxTime}}} }

// choose returns the split whose rows come next, or -1 if only silent live ones are left.
func (m *merger) choose() int {
	if m.turnLeft > 0 {
		return m.turn
	}
	best := -1
	for split, queue := range m.queues {
		if !queue.ended && (len(queue.batches) > 0 || !m.feeds[split].Live()) && (best < 0 || m.rank(split) < m.rank(best)) {
			best = split
		}
	}
	return best
}

func (m *merger) rank(split int) int64 {
	switch {
	case m.watermarks != nil && !m.watermarks.Processing:
		return m.watermarks.Greatest(split)
	case m.feeds[split].Live():
		return m.queues[split].lastTurn
	}
	return 0
}

// pass sends on the next rows of a split.
func (m *merger) pass(ctx context.Context, split int) (err error) {
	batch := m.take(split)
	if batch.Last {
		m.queues[split].ended, m.open, m.turnLeft = true, m.open-1, 0
	}
	switch {
	case m.watermarks == nil:
	case batch.Len() > 0:
		batch = m.watermarks.Stamp(split, batch)
		m.env.Counters.Disorder.Store(m.watermarks.Disorder)
	case batch.Last && m.open > 0:
		m.watermarks.End(split)
		batch.Marks = m.watermarks.Idled()
	}
	if batch.Split, batch.Last = 0, false; batch.Empty() {
		return nil
	}
	if batch.Record, err = m.records.Widen(batch.Record); err != nil {
		return err
	}
	if batch.Keys, err = m.keys.Widen(batch.Keys); err != nil {
		return err
	}
	return m.out.Send(ctx, batch)
}

// take removes rows from a split's queue: a whole batch, or what is left of the split's turn.
func (m *merger) take(split int) flow.Batch {
	queue := &m.queues[split]
	batch := queue.batches[0]
	m.turns++
	queue.lastTurn = m.turns
	if m.open > 1 && !m.feeds[split].Live() {
		m.turn, m.turnLeft = split, cmp.Or(m.turnLeft, turnRows)
		if batch.Len() > m.turnLeft {
			batch, queue.batches[0] = cut(batch, m.turnLeft)
			m.turnLeft = 0
			return batch
		}
		m.turnLeft -= batch.Len()
	}
	queue.batches = slices.Delete(queue.batches, 0, 1)
	<-m.feeds[split].inFlight
	return batch
}

// cut divides a batch that has no marks before a row, with each rejection on its own side.
func cut(batch flow.Batch, row int) (before, after flow.Batch) {
	before, after = batch.Slice(0, row), batch.Slice(row, batch.Len())
	before.Rejected, after.Rejected = nil, nil
	for _, rejection := range batch.Rejected {
		if rejection.Position < batch.Origin.Position(row-1) {
			before.Rejected = append(before.Rejected, rejection)
		} else {
			after.Rejected = append(after.Rejected, rejection)
		}
	}
	return before, after
}

func (m *merger) tick(ctx context.Context) error {
	now, shortest := m.env.Host.Now(), time.Duration(-1)
	for split, f := range m.feeds {
		if m.queues[split].ended {
			continue
		}
		silence := f.silence(now)
		if shortest < 0 || silence < shortest {
			shortest = silence
		}
		if m.watermarks != nil {
			m.watermarks.Silent(split, silence)
		}
	}
	batch := flow.Batch{Silence: max(shortest, 0)}
	if m.watermarks != nil && m.watermarks.Ticks() {
		batch.Marks = m.watermarks.Idled()
	}
	if batch.Empty() {
		return nil
	}
	return m.out.Send(ctx, batch)
}

// restamp adds watermarks to a stream that got its times after the splits were merged.
func restamp(ctx context.Context, watermarks *eventtime.Watermarks, counters *Counters, in flow.Input, out flow.Output) error {
	err := in.Each(ctx, func(batch flow.Batch) error {
		if batch.Marks = nil; batch.Len() > 0 {
			batch = watermarks.Stamp(0, batch)
			counters.Disorder.Store(max(counters.Disorder.Load(), watermarks.Disorder))
		} else if batch.Silence > 0 && watermarks.Ticks() {
			watermarks.Silent(0, batch.Silence)
			batch.Marks = watermarks.Idled()
		}
		return out.Send(ctx, batch)
	})
	if err != nil {
		return err
	}
	return out.Send(ctx, endOfTime())
}
