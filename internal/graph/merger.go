package graph

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint"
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
	*run
	out   flow.Output
	feeds []*feed
	// watermarks is nil if the rows have no times yet.
	watermarks *eventtime.Watermarks

	queues []splitQueue
	open   int
	// turn is the split that has the next rows, if turnLeft of them are left.
	turn, turnLeft int
	turns          int64
	records, keys  columns.Widener
	// source has the widest types that the source's rows have had.
	source *arrow.Schema
	// stopping is set once the run is to stop, and unsaved if anything has passed since the last checkpoint.
	stopping, unsaved bool
	// quiet is set while every split is idle.
	quiet bool
	stall eventtime.Stall
}

type splitQueue struct {
	batches []flow.Batch
	// ended is set once the split gives no more, which place.Ended tells from a stop.
	ended    bool
	lastTurn int64
	place    checkpoint.Split
	// repeats counts the rows to drop, which a flat map has made again of the row that a checkpoint cut.
	repeats int
}

func newMerger(r *run, watermarks *eventtime.Watermarks, out flow.Output) *merger {
	m := &merger{run: r, out: out, feeds: r.head.feeds, watermarks: watermarks, open: len(r.head.feeds), source: r.head.schema}
	for split, f := range m.feeds {
		m.queues = append(m.queues, splitQueue{place: f.start, repeats: f.start.Used})
		if f.start.TurnLeft > 0 {
			m.turn, m.turnLeft = split, f.start.TurnLeft
		}
	}
	return m
}

func (m *merger) merge(ctx context.Context, in flow.Input) error {
	var ticks, due <-chan time.Time
	if slices.ContainsFunc(m.tasks, func(t *task) bool { return t.watermarks != nil && t.watermarks.Ticks() }) {
		ticks = time.Tick(tickInterval)
	}
	reports := time.Tick(reportInterval)
	ready, stop := make(chan struct{}), m.Stop
	close(ready)
	for m.open > 0 && (!m.stopping || m.choose() >= 0 || m.awaitsStream()) {
		var canPass <-chan struct{}
		var committing chan error
		split := m.choose()
		if split >= 0 && len(m.queues[split].batches) > 0 {
			canPass = ready
		}
		if m.checkpointer != nil {
			if committing = m.checkpointer.committing; due == nil && m.unsaved && committing == nil {
				due = time.After(m.Checkpoints.Every)
			}
		}
		var err error
		select {
		case <-canPass:
			err = m.pass(ctx, split)
		case batch, ok := <-in:
			if m.stopping = m.stopping || batch.Paused; ok {
				m.queues[batch.Split].batches = append(m.queues[batch.Split].batches, batch)
			} else {
				in = nil
			}
		case <-ticks:
			err = m.tick(ctx)
		case <-reports:
			m.report()
		case <-due:
			due, err = nil, m.checkpoint(ctx)
		case outcome := <-committing:
			err = m.checkpointer.committed(outcome)
		case <-stop:
			stop, m.stopping = nil, true
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case m.stopping:
		return cmp.Or(m.checkpoint(ctx), errStopped)
	case m.watermarks == nil:
		return nil
	}
	return m.out.Send(ctx, endOfTime())
}

// awaitsStream reports whether a split that cannot be read again may still hold rows.
func (m *merger) awaitsStream() bool {
	return slices.ContainsFunc(m.queues, func(queue splitQueue) bool { return !queue.ended && !queue.place.Replays })
}

func (m *merger) checkpoint(ctx context.Context) error {
	defer m.env.Timer("checkpoint pauses")()
	if err := m.drain(ctx, m.out); err != nil || m.checkpointer == nil {
		return err
	}
	m.unsaved = false
	return m.checkpointer.take(ctx, false)
}

// places says how far each split has passed.
func (m *merger) places() (places []checkpoint.Split) {
	for split, queue := range m.queues {
		if queue.place.TurnLeft = 0; split == m.turn {
			queue.place.TurnLeft = m.turnLeft
		}
		if m.watermarks != nil {
			queue.place.Greatest = m.watermarks.Greatest(split)
		}
		places = append(places, queue.place)
	}
	return places
}

func endOfTime() flow.Batch { return flow.Batch{Marks: []flow.Mark{{Time: window.MaxTime}}} }

// choose returns the split whose rows come next, or -1 if only silent live ones are left.
func (m *merger) choose() int {
	if m.turnLeft > 0 && !m.stopping {
		return m.turn
	}
	best := -1
	for split, queue := range m.queues {
		if m.stopping && queue.place.Replays {
			continue
		}
		if !queue.ended && (len(queue.batches) > 0 || !m.feeds[split].Live() || m.feeds[split].Lag() > 0) && (best < 0 || m.rank(split) < m.rank(best)) {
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
	batch, queue := m.take(split), &m.queues[split]
	if m.unsaved = true; batch.Last {
		queue.ended, queue.place.Ended, m.open = true, !m.stopping, m.open-1
	}
	if batch.Last && split == m.turn {
		m.turnLeft = 0
	}
	if widened := batch.Progress.Schema; widened != nil {
		if m.source, err = columns.WiderSchema(m.source, widened); err != nil {
			return fmt.Errorf("%s: %w", queue.place.Name, err)
		}
	}
	switch {
	case m.watermarks == nil:
	case batch.Len() > 0:
		batch = m.watermarks.Stamp(split, batch)
		m.env.Counters.Disorder.Store(m.watermarks.Disorder)
	case batch.Last && m.open > 0 && !m.stopping:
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
	if repeats := min(queue.repeats, batch.Len()); repeats > 0 {
		batch, queue.repeats = batch.Slice(repeats, batch.Len()), 0
	}
	if len(m.queues) > 1 && !m.feeds[split].Live() {
		m.turn, m.turnLeft = split, cmp.Or(m.turnLeft, turnRows)
		if batch.Len() >= m.turnLeft && m.open > 1 {
			batch, queue.batches[0] = cut(batch, m.turnLeft)
			m.turnLeft = 0
			queue.advanceWithin(batch)
			return batch
		}
		m.turnLeft = max(0, m.turnLeft-batch.Len())
	}
	if batch.Progress.Next > queue.place.Next {
		queue.place.Next, queue.place.Used, queue.place.Mark, queue.repeats = batch.Progress.Next, 0, batch.Progress.Mark, 0
	} else if batch.Progress.Next == queue.place.Next && batch.Progress.Mark != nil {
		queue.place.Mark = batch.Progress.Mark
	}
	queue.batches = slices.Delete(queue.batches, 0, 1)
	<-m.feeds[split].inFlight
	return batch
}

// advanceWithin notes that the first part of a batch has passed, which may end among the rows that
// a flat map made of one.
func (q *splitQueue) advanceWithin(passed flow.Batch) {
	if last := passed.Origin.Position(passed.Len() - 1); last != q.place.Next {
		q.place.Next, q.place.Used = last, 0
	}
	for row := passed.Len() - 1; row >= 0 && passed.Origin.Position(row) == q.place.Next; row-- {
		q.place.Used++
	}
	q.place.Mark = passed.Progress.Mark
}

// cut divides a batch that has no marks before a row, with each rejection on its own side.
func cut(batch flow.Batch, row int) (before, after flow.Batch) {
	if before, after = batch.Slice(0, row), batch.Signals(); row < batch.Len() {
		after = batch.Slice(row, batch.Len())
	}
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
		was := m.quiet
		batch.Marks, m.quiet = m.watermarks.Idled(), shortest >= m.watermarks.Idle
		m.unsaved = m.unsaved || m.quiet != was
	}
	if m.unsaved = m.unsaved || batch.Marks != nil; batch.Empty() {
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
