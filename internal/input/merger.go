package input

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/minheap"
	"github.com/transom/transom/window"
)

// startedAhead is how many bounded splits start to be read before their first turn.
const startedAhead = 8

// An Outlet takes a merged stream.
type Outlet interface {
	// Room is closed, or gives a value, when rows may be sent.
	Room() <-chan struct{}
	Send(ctx context.Context, batch flow.Batch) error
	Signal(ctx context.Context, signal flow.Signal) error
	// Moved is called when the merger has changed what a checkpoint would hold.
	Moved()
}

// Merging says how a source's splits are merged.
type Merging struct {
	Outlet Outlet
	// Clock is nil if the rows have no times yet.
	Clock *watermark.Clock
	// Promised has the columns of the merged stream.
	Promised *arrow.Schema
	// Ticks is set if some watermark of the job can advance with no row, and AwaitsTime if results wait for one.
	Ticks, AwaitsTime bool
	// Alarms are those of the operators that the rows reach.
	Alarms []*flow.Alarm
	// IsPiloted is set if the merger looks at the clock only in Tick.
	IsPiloted bool
}

// A Merger makes one stream of a source's splits, lowest watermark first, and adds the watermarks.
type Merger struct {
	Merging
	reader *Reader
	// seat is nil unless the rows meet those of another source.
	seat *Seat
	// passing is held to send, and to change what Record reads.
	passing sync.Mutex
	chores  chan chore

	queues []*splitQueue
	// bounded holds the splits that replay and are not live, by a rank that may have grown since. streams has the rest.
	bounded minheap.Heap[int]
	streams []int
	open    int
	// turn is the split that has the next rows, if turnLeft of them are left.
	turn, turnLeft int
	turns          int64

	records, keys columns.Widener
	// widest has the widest types that the source's rows have had.
	widest *arrow.Schema
	// stopped is when the run was told to stop, or zero.
	stopped time.Time
	// finished is set once the end of the rows has been sent.
	finished bool
	// isMidway is set from when rows are taken until they are sent, and so for good after a failure.
	isMidway bool

	// quiet is set while every split is idle.
	quiet    bool
	stall    watermark.Stall
	reported time.Time
}

// NewMerger returns the merger of the reader's splits.
func (r *Reader) NewMerger(merging Merging) *Merger {
	m := &Merger{Merging: merging, reader: r, widest: r.schema, finished: r.saved.Finished, chores: make(chan chore)}
	if m.Clock != nil {
		m.Clock.Unseen = m.earliestUnseen
	}
	for _, f := range r.feeds {
		m.add(f)
	}
	return m
}

func (m *Merger) add(f *feed) {
	split := len(m.queues)
	m.queues = append(m.queues, newQueue(f))
	m.queues[split].heard = m.reader.Now()
	m.open++
	if f.live || f.isStream() {
		m.streams = append(m.streams, split)
	} else {
		m.bounded.Push(minheap.Entry[int]{Time: m.rank(split), Order: uint64(split), Value: split})
	}
	if f.start.TurnLeft > 0 {
		m.turn = split
		m.turnLeft = f.start.TurnLeft
	}
}

// Pause waits until the merger is between two batches, and keeps it there.
func (m *Merger) Pause() (resume func()) {
	m.passing.Lock()
	return m.passing.Unlock
}

// Record says how far each split has passed. The merger is paused. If isLast is set, the splits stop taking from their streams.
func (m *Merger) Record(isLast bool) checkpoint.Source {
	record := checkpoint.Source{Finished: m.finished, TurnLeft: m.seat.rowsLeft()}
	for _, field := range m.widest.Fields() {
		record.Columns = append(record.Columns, checkpoint.Column{Name: field.Name, Type: field.Type.String()})
	}
	for split, queue := range m.queues {
		place := queue.place
		place.TurnLeft = 0
		if split == m.turn {
			place.TurnLeft = m.turnLeft
		}
		if m.Clock != nil {
			place.Greatest = m.Clock.Greatest(split)
		}
		if queue.Holder != nil {
			place.Held = queue.Holder.Held(isLast)
		}
		record.Splits = append(record.Splits, place)
	}
	return record
}

// HasFailed reports whether Merge has returned an error, or is about to, with rows that Record would count as sent.
// The merger is paused.
func (m *Merger) HasFailed() bool { return m.isMidway }

// IsFinished reports whether the end of the rows has been sent. The merger is paused, or has returned.
func (m *Merger) IsFinished() bool { return m.finished }

// Merge passes the batches that reach it until the splits have ended, or until the run may stop. After a stop, Uncount follows.
func (m *Merger) Merge(ctx context.Context, in flow.Input) error {
	if !m.finished {
		if err := m.passAll(ctx, in); err != nil || m.stopping() {
			return err
		}
		if err := m.exclusively(func() error { return m.finish(ctx) }); err != nil {
			return err
		}
	}
	m.seat.leave()
	close(m.reader.ended)
	return nil
}

func (m *Merger) finish(ctx context.Context) error {
	if m.Clock != nil {
		if err := m.Outlet.Send(ctx, endOfTime()); err != nil {
			return err
		}
	}
	m.finished = true
	m.report()
	m.Outlet.Moved()
	return m.Outlet.Signal(ctx, flow.End{})
}

// exclusively does work that sends, or that changes what Record reads.
func (m *Merger) exclusively(work func() error) error {
	defer m.Pause()()
	m.isMidway = true
	err := work()
	m.isMidway = err != nil
	return err
}

func endOfTime() flow.Batch { return flow.Batch{Marks: []flow.Mark{{Time: window.MaxTime}}} }

func (m *Merger) passAll(ctx context.Context, in flow.Input) error {
	if err := m.exclusively(func() error { return m.repeatWatermark(ctx) }); err != nil {
		return err
	}
	for _, split := range m.streams {
		if err := m.start(ctx, split, split+1); err != nil {
			return err
		}
	}
	m.report()
	ticks := time.Tick(m.tickInterval())
	if m.IsPiloted {
		ticks = nil
	}
	stop := m.reader.Stop
	for m.open > 0 && (!m.stopping() || m.awaitsStream()) {
		split := m.choose()
		room, err := m.prepare(ctx, split)
		if err != nil {
			return err
		}
		select {
		case <-room:
			err = m.exclusively(func() error { return m.pass(ctx, split) })
		case message := <-in: // No signal comes before the merger.
			m.receive(message.Batch)
		case <-m.seat.wakes():
		case found := <-m.reader.found:
			err = m.exclusively(func() error { return m.adopt(ctx, found) })
		case <-ticks:
			err = m.exclusively(func() error { return m.tick(ctx) })
		case c := <-m.chores:
			err = m.serve(ctx, c)
		case <-stop:
			stop = nil
			m.beginStop()
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// repeatWatermark gives the saved one to any operator that a resumed job has gained.
func (m *Merger) repeatWatermark(ctx context.Context) error {
	if m.Clock == nil || m.Clock.Current == window.MinTime {
		return nil
	}
	return m.Outlet.Send(ctx, flow.Batch{Marks: []flow.Mark{{Time: m.Clock.Current}}})
}

// prepare has the chosen split read. It returns the outlet's room, or nil while there is nothing to send.
func (m *Merger) prepare(ctx context.Context, split int) (room <-chan struct{}, err error) {
	if split == noSplit {
		return nil, nil
	}
	if err := m.start(ctx, split, split+1+startedAhead); err != nil || len(m.queues[split].batches) == 0 {
		return nil, err
	}
	if !m.stopping() && !m.seat.offer(m.queues[split].first()) {
		return nil, nil
	}
	return m.Outlet.Room(), nil
}

// start has the splits [from, to) read, unless they are already.
func (m *Merger) start(ctx context.Context, from, to int) error {
	for split := from; split < min(to, len(m.queues)); split++ {
		queue := m.queues[split]
		if queue.started {
			continue
		}
		queue.started = true
		if err := flow.Send(ctx, m.reader.wanted, wantedFeed{queue.feed, split}); err != nil {
			return err
		}
	}
	return nil
}

// adopt takes on a split that the source has gained.
func (m *Merger) adopt(ctx context.Context, split Split) error {
	m.reader.splits = append(m.reader.splits, split)
	if m.Clock != nil {
		m.Clock.Add()
	}
	m.add(newFeed(split, freshPlace(split), m.reader.Now()))
	return m.start(ctx, len(m.queues)-1, len(m.queues))
}

func (m *Merger) receive(batch flow.Batch) {
	queue := m.queues[batch.Progress.Split]
	queue.batches = append(queue.batches, batch)
	m.reader.gate.leave(<-queue.tickets)
	if batch.Progress.Paused {
		m.beginStop()
	}
}

// pass sends on the next rows of a split.
func (m *Merger) pass(ctx context.Context, split int) (err error) {
	batch := m.take(split)
	queue := m.queues[split]
	defer queue.notePassed(m.reader.Now)
	m.Outlet.Moved()
	if queue.Holder != nil {
		queue.Holder.Release(queue.place.Next)
	}
	if batch.Progress.Last {
		m.end(split)
	}
	if widened := batch.Progress.Schema; widened != nil {
		if m.widest, err = columns.WiderSchema(m.widest, widened); err != nil {
			return flow.Misfit(fmt.Errorf("%s: %w", queue.place.Name, err))
		}
	}
	batch = m.mark(split, batch)
	m.reportSplit(split)
	if err := m.send(ctx, batch); err != nil || !queue.relays {
		return err
	}
	return m.noteIdleness(ctx, batch.Progress.Idle)
}

func (m *Merger) send(ctx context.Context, batch flow.Batch) (err error) {
	batch.Progress = flow.Progress{}
	if batch.Empty() {
		return nil
	}
	if batch.Len() > 0 {
		if err := cmp.Or(m.seat.awaitOthers(ctx), m.noteIdleness(ctx, false)); err != nil {
			return err
		}
	}
	if !hasMisfits(batch.Record, m.Promised) {
		if batch.Record, err = m.records.Widen(batch.Record); err != nil {
			return err
		}
	}
	if batch.Keys, err = m.keys.Widen(batch.Keys); err != nil {
		return err
	}
	return m.Outlet.Send(ctx, batch)
}

func (m *Merger) end(split int) {
	m.queues[split].ended = true
	m.queues[split].place.Ended = !m.stopping()
	m.open--
	if split == m.turn {
		m.turnLeft = 0
	}
}

// mark gives a split's batch the watermarks that follow from it.
func (m *Merger) mark(split int, batch flow.Batch) flow.Batch {
	switch {
	case m.Clock == nil:
	case batch.Len() > 0:
		batch = m.Clock.Stamp(split, batch)
		m.reader.Counters.NoteDisorder(m.Clock.Disorder)
	case batch.Progress.Last && m.open > 0 && !m.stopping():
		m.Clock.End(split)
		batch.Marks = m.Clock.Idled()
	}
	return batch
}

// hasMisfits reports whether a record, which may be nil, has a column that has left its promised type.
func hasMisfits(record arrow.Record, promised *arrow.Schema) bool {
	for i := 0; record != nil && i < int(record.NumCols()); i++ {
		if !dynamic.Is(record.Column(i).DataType()) {
			continue
		}
		if t := promised.Field(i).Type; !dynamic.Is(t) && t.ID() != arrow.NULL {
			return true
		}
	}
	return false
}
