package graph

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/flow"
)

// credits is how many batches of a split may be on their way to the merger.
const credits = 2

// A Source opens splits.
type Source func(ctx context.Context, settings Settings) ([]Split, error)

// A Split is engine.Split in the terms of this package.
type Split interface {
	Name() string
	Live() bool
	Replays() bool
	Verify(ctx context.Context, mark []byte) error
	// Position returns where the split would start, if it seeks. Only then is Resume called.
	Position() (position int64, seeks bool)
	Resume(place checkpoint.Split) error
	Lag() int64
	Schema(ctx context.Context) (*arrow.Schema, error)
	Project(needed []bool)
	// Next fills in Record, Origin, Rejected and Progress.
	Next(ctx context.Context) (flow.Batch, error)
	Close() error
}

// A Relay is the one split of a source that carries on another run's stream. Its batches have their
// keys, times, marks and progress, and their rows have been counted.
type Relay interface {
	// Shape is called after Schema.
	Shape() Shape
}

// A feed is a split being read.
type feed struct {
	Split
	// start is where a checkpoint left the split.
	start checkpoint.Split
	// schema and err are set once described is closed.
	described chan struct{}
	schema    *arrow.Schema
	err       error

	// inFlight has an entry for each batch that is being read or has not left the merger.
	inFlight chan struct{}
	// waitingSince is when the split was asked for rows that it has not yet given.
	waitingSince atomic.Pointer[time.Time]
}

// silence is how long the split has kept the run waiting. Time spent on its earlier rows never counts.
func (f *feed) silence(now time.Time) time.Duration {
	queued := len(f.inFlight)
	if since := f.waitingSince.Load(); since != nil && queued <= 1 && f.Live() && f.Lag() == 0 {
		return now.Sub(*since)
	}
	return 0
}

// A head reads the splits of a source.
type head struct {
	env     Env
	skipped []Row
	// stopping is closed when the run is to stop.
	stopping <-chan struct{}
	feeds    []*feed
	schema   *arrow.Schema
	needed   []bool

	stop       context.CancelFunc
	describing sync.WaitGroup
}

// openHead waits for the columns of every split that is not live, and of at least one.
// The schema is nil if the source has ended with no columns.
func openHead(ctx context.Context, r *run, places []checkpoint.Split) (*head, error) {
	h := &head{env: r.env, skipped: r.Skipped, stopping: r.Stop}
	ctx, h.stop = context.WithCancel(ctx)
	arrivals, now := make(chan *feed, len(r.splits)), r.Now()
	for i, split := range r.splits {
		f := &feed{Split: split, start: places[i], described: make(chan struct{}), inFlight: make(chan struct{}, credits)}
		f.waitingSince.Store(&now)
		h.feeds = append(h.feeds, f)
		h.describing.Go(func() {
			f.schema, f.err = split.Schema(ctx)
			close(f.described)
			arrivals <- f
		})
	}
	for _, f := range h.feeds {
		if !f.Live() {
			<-f.described
			if err := h.include(f); err != nil {
				return h, err
			}
		}
	}
	for left := len(h.feeds); left > 0 && h.schema == nil; left-- {
		var arrived *feed
		select {
		case arrived = <-arrivals:
		case <-h.stopping:
			select { // A source that knows its columns may hold rows that it has accepted.
			case arrived = <-arrivals:
			case <-time.After(tickInterval):
				return h, errStopped
			}
		}
		if err := h.include(arrived); err != nil {
			return h, err
		}
	}
	return h, nil
}

// include adds a split's columns to the source's, by name.
func (h *head) include(f *feed) error {
	switch {
	case errors.Is(f.err, io.EOF):
		return nil
	case f.err != nil || h.schema == nil:
		h.schema = f.schema
		return f.err
	}
	fields := h.schema.Fields()
	for _, field := range f.schema.Fields() {
		at := columns.Index(h.schema, field.Name)
		if at < 0 {
			fields = append(fields, field)
			continue
		}
		// Types that do not agree are an error only if the column is read.
		if wider := columns.Wider(fields[at].Type, field.Type); wider != nil {
			fields[at].Type = wider
		}
		if !fields[at].HasMetadata() {
			fields[at].Metadata = field.Metadata
		}
	}
	h.schema = arrow.NewSchema(fields, nil)
	return nil
}

func (h *head) shape() (shape Shape) {
	if relay, ok := h.feeds[0].Split.(Relay); ok {
		shape = relay.Shape()
	}
	shape.Schema = h.schema
	return shape
}

func (h *head) close() {
	h.stop()
	h.describing.Wait()
}

func (h *head) readAll(ctx context.Context, out flow.Output) error {
	group, ctx := errgroup.WithContext(ctx)
	asking, stopAsking := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-h.stopping:
			stopAsking(errStopped)
		case <-asking.Done():
		}
	})
	for split := range h.feeds {
		group.Go(func() error { return h.read(ctx, asking, split, out) })
	}
	defer watching.Wait()
	defer stopAsking(nil)
	return group.Wait()
}

// read sends one split's batches, and last an empty one that says so. Once asking has ended, the
// split gives only the rows that it already holds.
func (h *head) read(ctx, asking context.Context, split int, out flow.Output) (err error) {
	f := h.feeds[split]
	select {
	case <-f.described:
	case <-asking.Done():
	}
	var places []int
	select {
	case <-f.described:
		if err = f.err; err == nil {
			places, err = h.project(f)
		}
	default:
		err = context.Cause(asking)
	}
	for {
		if err := flow.Send(ctx, f.inFlight, struct{}{}); err != nil {
			return err
		}
		var batch flow.Batch
		if err == nil {
			batch, err = h.next(asking, f, places)
		}
		f.waitingSince.Store(nil)
		batch.Split, batch.Last = split, err != nil
		if batch.Paused = errors.Is(context.Cause(asking), errStopped); err != nil && !errors.Is(err, io.EOF) && (!batch.Paused || !isCancellation(err)) {
			return err
		}
		if err := out.Send(ctx, batch); err != nil || batch.Last {
			return err
		}
	}
}

func isCancellation(err error) bool {
	return errors.Is(err, errStopped) || errors.Is(err, context.Canceled)
}

// project returns where the split has each of the source's columns, or -1 for one that is not needed.
func (h *head) project(f *feed) ([]int, error) {
	places, needed := slices.Repeat([]int{-1}, len(h.needed)), make([]bool, f.schema.NumFields())
	same := slices.Equal(columns.Names(f.schema), columns.Names(h.schema))
	for i, field := range h.schema.Fields() {
		if !h.needed[i] {
			continue
		}
		if places[i] = i; !same {
			places[i] = columns.Index(f.schema, field.Name)
		}
		if places[i] < 0 {
			return nil, fmt.Errorf("%s has no column %q, which another input has; its columns are %q", f.Name(), field.Name, columns.Names(f.schema))
		}
		needed[places[i]] = true
	}
	f.Project(needed)
	return places, nil
}

func (h *head) next(ctx context.Context, f *feed, places []int) (flow.Batch, error) {
	now := h.env.Host.Now()
	f.waitingSince.Store(&now)
	if !f.Live() {
		defer h.env.Timer("source")()
	}
	batch, err := f.Next(ctx)
	if err != nil {
		return flow.Batch{}, err
	}
	_, relays := f.Split.(Relay)
	if !relays {
		batch.Progress.Next = max(batch.Progress.Next, progressOf(batch))
	}
	if batch.Len() > 0 {
		if batch.Record, err = h.conform(batch.Record, places); err != nil {
			return flow.Batch{}, fmt.Errorf("%s: %w", f.Name(), err)
		}
		batch.Progress.Schema = batch.Record.Schema()
	}
	if relays {
		return dropUnwanted(batch, 0, h.skipped)
	}
	batch, err = dropUnwanted(batch, f.start.Next, h.skipped)
	if h.env.Counters.In.Add(int64(batch.Len() + len(batch.Rejected))); batch.Len() == 0 {
		batch = batch.Signals()
	}
	return batch, err
}

func (h *head) conform(record arrow.Record, places []int) (_ arrow.Record, err error) {
	arrays := make([]arrow.Array, len(places))
	for i, place := range places {
		if place < 0 {
			arrays[i] = array.NewNull(int(record.NumRows()))
		} else if arrays[i], err = conform(record.Column(place), h.schema.Field(i)); err != nil {
			return nil, err
		}
	}
	return columns.Record(columns.Names(h.schema), arrays, int(record.NumRows())), nil
}

func conform(column arrow.Array, to arrow.Field) (arrow.Array, error) {
	wider := columns.Wider(to.Type, column.DataType())
	if wider == nil {
		return nil, fmt.Errorf("the column %q holds %s here and %s elsewhere; say which with --schema", to.Name, column.DataType(), to.Type)
	}
	widened, err := columns.Widen(column, wider)
	if err != nil {
		return nil, fmt.Errorf("the column %q holds both fractions and integers that a float would round; read it as text with --schema: %w", to.Name, err)
	}
	return widened, nil
}
