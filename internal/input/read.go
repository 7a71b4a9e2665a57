package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/panics"
	"github.com/transom/transom/internal/text/doubt"
)

// discoverInterval is the least time between two looks for new splits.
const discoverInterval = 100 * time.Millisecond

// A Reader sends a source's batches towards its merger, which says when each split is to start.
type Reader struct {
	*Source
	// wanted takes the splits to start, and found gives those that the source has gained.
	wanted chan wantedFeed
	found  chan Split
	// gate is nil unless functions before the merger are paced, and pace unless the run is.
	gate  *gate
	pace  *flow.Pace
	valve *valve
	// ended is closed by the merger when it takes no more rows.
	ended chan struct{}
	// doubts has an entry for each of the source's columns.
	doubts []*doubt.Column
}

// A Demand says what a job wants of a source.
type Demand struct {
	// Needed flags the columns that are read, and Uses says what is done with them, by their names.
	Needed []bool
	Uses   map[string]doubt.Use
	// ReadsAbsence is set if a function tells a field that a row lacks from one that is null.
	ReadsAbsence bool
	// Pace is nil unless something may wait for the rows in flight.
	Pace *flow.Pace
	// CallsFunctions is set if rows pass any on their way to the merger.
	CallsFunctions bool
}

// NewReader follows a Describe that has found columns.
func (s *Source) NewReader(demand Demand) *Reader {
	s.needed = demand.Needed
	s.readsAbsence = demand.ReadsAbsence
	r := &Reader{Source: s, wanted: make(chan wantedFeed, len(s.feeds)), found: make(chan Split), pace: demand.Pace, ended: make(chan struct{})}
	if demand.Pace != nil && demand.CallsFunctions {
		r.gate = newGate()
	}
	if demand.CallsFunctions {
		r.valve = newValve()
	}
	for _, name := range columns.Names(s.schema) {
		r.doubts = append(r.doubts, &doubt.Column{Use: demand.Uses[name]})
	}
	return r
}

type wantedFeed struct {
	*feed
	split int
}

// Run reads until the merger takes no more rows.
func (r *Reader) Run(outer context.Context, out flow.Output) error {
	sending, end := context.WithCancel(outer)
	defer end()
	group, ctx := errgroup.WithContext(sending)
	asking := r.untilStop(ctx)
	for _, f := range r.feeds {
		if f.Watcher != nil {
			group.Go(panics.Guarded(func() error { return r.discover(asking, f) }))
		}
	}
	for {
		select {
		case w := <-r.wanted:
			group.Go(panics.Guarded(func() error { return r.read(ctx, asking, w, out) }))
		case <-r.ended:
			end()
			r.cancel()
			_ = group.Wait() // No row of theirs is used any more.
			return context.Cause(outer)
		case <-ctx.Done():
			r.cancel()
			_ = group.Wait() // The first error is the cause.
			return context.Cause(ctx)
		}
	}
}

func (r *Reader) discover(asking context.Context, f *feed) error {
	for pause := discoverInterval; ; {
		select {
		case <-asking.Done():
			return nil
		case <-time.After(pause):
		}
		began := time.Now()
		splits, err := f.Watcher(asking)
		if err != nil {
			return err
		}
		pause = max(discoverInterval, 10*time.Since(began))
		for _, split := range splits {
			if flow.Send(asking, r.found, split) != nil {
				_ = split.Close() // Nothing of it has been read.
			}
		}
	}
}

// read sends one split's batches, and last an empty one that says so. Once asking has ended, the
// split gives only the rows that it already holds.
func (r *Reader) read(ctx, asking context.Context, w wantedFeed, out flow.Output) error {
	if w.split >= len(r.feeds) {
		w.describe(asking)
	}
	<-w.described
	var places []int
	ended := w.err
	if ended == nil {
		r.shareDoubts(w.feed, r.doubts)
		places, ended = r.project(w.feed)
	}
	// rest is what is left of a batch that was too large to send at once.
	var rest flow.Batch
	for {
		if err := flow.Send(ctx, w.inFlight, struct{}{}); err != nil {
			return err
		}
		if rest.Len() == 0 && ended == nil {
			rest, ended = r.next(asking, w.feed, places)
		}
		w.waitingSince.Store(nil)
		if ended != nil && !errors.Is(ended, io.EOF) && !r.isStop(ended) {
			return ended
		}
		if err := r.valve.enter(ctx); err != nil {
			return err
		}
		granted, err := r.gate.enter(ctx, rest.Len())
		if err != nil {
			return err
		}
		var batch flow.Batch
		batch, rest = firstRows(rest, granted.rows)
		batch.Progress.Split = w.split
		batch.Progress.Last = ended != nil
		batch.Progress.Paused = r.isStopping()
		w.tickets <- granted
		if err := out.Send(ctx, batch); err != nil {
			return err
		}
		if !w.relays {
			r.Counters.In.Add(int64(batch.Len() + len(batch.Rejected)))
		}
		if batch.Progress.Last {
			return nil
		}
	}
}

// firstRows divides a split's batch, unless it has no more rows than that.
func firstRows(batch flow.Batch, rows int) (first, rest flow.Batch) {
	if rows >= batch.Len() {
		return batch, flow.Batch{}
	}
	first, rest = cut(batch, rows)
	first.Progress.Given = 0
	first.Progress.Next = first.Origin.Position(rows-1) + 1
	return first, rest
}

func (r *Reader) next(ctx context.Context, f *feed, places []int) (flow.Batch, error) {
	now := r.Now()
	f.waitingSince.Store(&now)
	if !f.live {
		defer r.Counters.Timer("source")()
	}
	if f.Limit != nil {
		f.Limit(min(r.pace.Rows(), r.gate.rows()))
	}
	batch, err := f.Next(ctx)
	if err != nil {
		return flow.Batch{}, err
	}
	if batch.Len() > 0 && r.readsAbsence {
		batch.Absent = r.noteLacking(batch.Absent, places, batch.Len())
	} else {
		batch.Absent = nil
	}
	f.noteIntake(&batch)
	batch.Origin.Once = !f.Replays()
	if !f.relays {
		batch.Progress.Next = max(batch.Progress.Next, progressOf(batch))
	}
	if batch.Len() > 0 {
		if batch.Record, err = r.conform(batch.Record, places); err != nil {
			return flow.Batch{}, fmt.Errorf("%s: %w", f.Name(), err)
		}
		batch.Progress.Schema = batch.Record.Schema()
	}
	if f.relays {
		return dropUnwanted(f.dropRelayed(batch), 0, r.Skipped)
	}
	batch, err = dropUnwanted(batch, f.start.Next, r.Skipped)
	r.warnOfWidening(f, batch)
	if batch.Len() == 0 {
		batch = batch.WithoutRows()
	}
	return batch, err
}
