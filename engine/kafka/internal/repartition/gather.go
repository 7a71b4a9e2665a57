package repartition

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/window"
)

// Gather starts the second part of a job: it makes one stream of the messages for one target.
type Gather struct {
	Secret string
	// Receive waits for progress. It returns the next message, or nil, and the position after it.
	Receive func(ctx context.Context) (message []byte, next int64, err error)
	// Ahead gives the messages that Receive has yet to, and waits for more.
	Ahead      func(ctx context.Context) iter.Seq2[[]byte, error]
	SenderName func(sender int) string
	Logger     *slog.Logger
	Now        func() time.Time
	// CommitEvery is how long a message may take to show.
	CommitEvery time.Duration
	// Stall is nil if the job does not wait for the watermark.
	Stall *watermark.Stall

	state state
	shape operator.Shape
	// first is the batch that showed the shape, until it is given.
	first *flow.Batch
}

// state is stored as the split's mark.
type state struct {
	Senders   []progress `json:"senders"`
	Watermark *int64     `json:"watermark"`
}

// Restore takes the mark of a batch, or nil.
func (g *Gather) Restore(mark []byte) error {
	if mark == nil {
		return nil
	}
	return json.Unmarshal(mark, &g.state)
}

// Shape implements input.Relay.
func (g *Gather) Shape() operator.Shape { return g.shape }

// Schema waits for a message.
func (g *Gather) Schema(ctx context.Context) (*arrow.Schema, error) {
	for g.shape.Schema == nil {
		batch, err := g.read(ctx)
		if err != nil {
			return nil, err
		}
		g.first = &batch
	}
	return g.shape.Schema, nil
}

// Next returns io.EOF once every sender has ended.
func (g *Gather) Next(ctx context.Context) (flow.Batch, error) {
	if first := g.first; first != nil {
		g.first = nil
		return *first, nil
	}
	if g.ended() {
		return flow.Batch{}, io.EOF
	}
	return g.read(ctx)
}

func (g *Gather) ended() bool {
	return len(g.state.Senders) > 0 && !slices.ContainsFunc(g.state.Senders, func(p progress) bool { return !p.Ended })
}

func (g *Gather) read(ctx context.Context) (batch flow.Batch, err error) {
	var message []byte
	for err = context.DeadlineExceeded; errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil; {
		if g.shape.Timed && g.Stall != nil {
			g.Stall.Watch(g.Logger, g.Now(), *g.state.Watermark, g.slowest)
		}
		patient, cancel := context.WithTimeout(ctx, time.Second)
		message, batch.Progress.Next, err = g.Receive(patient)
		cancel()
	}
	if ctx.Err() != nil && err != nil {
		return batch, context.Cause(ctx)
	}
	if err == nil && message != nil {
		err = g.unpack(ctx, message, &batch)
	}
	batch.Progress.Mark, _ = json.Marshal(g.state) // It has nothing that can fail.
	if g.ended() {                                 // The last message has no rows. A resumed run reads it again, to learn the shape.
		batch.Progress = flow.Progress{}
	}
	return batch, err
}

func (g *Gather) unpack(ctx context.Context, message []byte, batch *flow.Batch) error {
	h, rows, err := decode(g.Secret, message)
	if err != nil {
		return err
	}
	rows, batch.Absent = columns.CutAbsent(rows)
	count, last := int(rows.NumRows()), int(rows.NumCols())-2
	values, keys := h.split(rows)
	if g.shape.Schema == nil {
		if g.shape, err = g.findShape(ctx, h, rows); err != nil {
			return err
		}
	}
	if count > 0 && h.Marks == nil {
		if values, keys, err = g.renew(values, keys); err != nil {
			return err
		}
	}
	if count > 0 {
		numbers := func(column int) []int64 { return arrow.GetValues[int64](rows.Column(column).Data(), 1) }
		if batch.Record, err = g.inOrder(values, h); h.Keyed {
			batch.Keys = keys
		}
		if batch.Origin = (flow.Origin{Split: h.Split, Positions: numbers(last + 1), Unit: "offset"}); h.Timed {
			batch.Times = numbers(last)
		}
	}
	if watermark, advanced := g.note(h); advanced && h.Timed {
		batch.Marks = []flow.Mark{{Row: count, Time: watermark}}
	}
	return err
}

// inOrder matches columns by name, since each process has found them in a sample of its own.
func (g *Gather) inOrder(values arrow.Record, h header) (arrow.Record, error) {
	places := make([]int, g.shape.Schema.NumFields())
	for i, name := range columns.Names(g.shape.Schema) {
		if places[i] = slices.Index(columns.Names(values.Schema()), name); places[i] < 0 {
			return nil, fmt.Errorf("the process that reads %s has not found the column %q in its first records; declare it with %s", g.SenderName(h.Sender), name, setting.KafkaColumn)
		}
	}
	return columns.Select(values, places), nil
}

// note takes a sender's progress. The watermark is the least among the senders that are not idle or, if
// all are, among those that have had a row.
func (g *Gather) note(h header) (watermark int64, advanced bool) {
	s := &g.state
	for len(s.Senders) < h.Senders {
		s.Senders = append(s.Senders, progress{Watermark: window.MinTime})
	}
	h.Progress.Watermark = max(h.Progress.Watermark, s.Senders[h.Sender].Watermark)
	if s.Senders[h.Sender] = h.Progress; s.Watermark == nil {
		s.Watermark = new(window.MinTime)
	}
	var active, idle []int64
	for _, p := range s.Senders {
		switch {
		case p.Ended:
		case !p.Idle:
			active = append(active, p.Watermark)
		case p.Watermark != window.MinTime:
			idle = append(idle, p.Watermark)
		}
	}
	switch watermark = window.MinTime; {
	case g.ended():
		watermark = window.MaxTime
	case len(active) > 0:
		watermark = slices.Min(active)
	case len(idle) > 0:
		watermark = slices.Min(idle)
	}
	advanced, *s.Watermark = watermark > *s.Watermark, max(watermark, *s.Watermark)
	return watermark, advanced
}

func (g *Gather) slowest() string {
	holds := func(p progress) bool { return !p.Ended && !p.Idle && p.Watermark <= *g.state.Watermark }
	return g.SenderName(max(0, slices.IndexFunc(g.state.Senders, holds)))
}
