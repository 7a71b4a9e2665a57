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
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/window"
)

// Gather starts the part of a job that follows a cut: it makes one stream of the messages for one target.
type Gather struct {
	Secret string
	// Revision is that of the job, and Since the first whose rows it can take.
	Revision, Since int
	// Backlog is the position up to which the messages were written before this run.
	Backlog int64
	// Needs has the stream's shape. If it is nil, the first message shows that, and the job has never changed.
	Needs *plan.Needs
	// IsDry is set if the senders never run, since their input has ended with no columns.
	IsDry bool
	// IsBehind, which may be nil, reports whether messages are known to wait.
	IsBehind func() bool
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

	// from is that of the last message's header.
	from    string
	senders watermark.Combiner
	// given is the last watermark of the stream, or nil before the first message.
	given *int64
	shape operator.Shape
	// first is the batch that showed the shape, until it is given.
	first *flow.Batch
	// hasBegun is set by the first call of Next.
	hasBegun bool
	// toldOfLack keeps to one warning of a column that a sender did not have.
	toldOfLack bool
}

// state is stored as the split's mark.
type state struct {
	From      string               `json:"from,omitempty"`
	Senders   []watermark.Progress `json:"senders"`
	Watermark *int64               `json:"watermark"`
}

func (g *Gather) state() state { return state{g.from, g.senders.Streams(), g.given} }

func (g *Gather) adopt(saved state) {
	g.from = saved.From
	g.given = saved.Watermark
	g.senders.Grow(len(saved.Senders))
	for sender, progress := range saved.Senders {
		g.senders.Set(sender, progress)
	}
}

// Restore takes the mark of a batch, or nil.
func (g *Gather) Restore(mark []byte) error {
	if mark == nil {
		return nil
	}
	var saved state
	err := json.Unmarshal(mark, &saved)
	for sender, progress := range saved.Senders {
		saved.Senders[sender] = outdated(progress, saved.From)
	}
	g.adopt(saved)
	return err
}

// outdated returns what a sender's progress from before this run still shows. Its partition may have gained rows since, so
// it is waited for again, provided that it will speak even if it stays idle: its watermark then follows the clock.
func outdated(progress watermark.Progress, from string) watermark.Progress {
	if from == "" && progress.Watermark != window.MinTime {
		progress.Idle = false
	}
	return progress
}

// Shape implements input.Relay.
func (g *Gather) Shape() operator.Shape { return g.shape }

// Schema waits for a message, unless the shape is known.
func (g *Gather) Schema(ctx context.Context) (*arrow.Schema, error) {
	if g.IsDry {
		return nil, io.EOF
	}
	if g.Needs != nil {
		g.shape = g.Needs.Shape
	}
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
	if g.senders.HasEnded() {
		return flow.Batch{}, io.EOF
	}
	isFirst := !g.hasBegun
	g.hasBegun = true
	if isFirst && g.isIdle() { // Senders that have never had a row will not say so again.
		return flow.Batch{Progress: flow.Progress{Idle: true}}, nil
	}
	return g.read(ctx)
}

// isIdle reports whether the operator's other inputs need not wait for this one.
func (g *Gather) isIdle() bool {
	return len(g.senders.Streams()) > 0 && g.senders.IsQuiet() && (g.IsBehind == nil || !g.IsBehind())
}

func (g *Gather) read(ctx context.Context) (batch flow.Batch, err error) {
	message, next, err := g.await(ctx)
	if err == nil && message != nil {
		batch, err = g.unpack(ctx, message, next <= g.Backlog)
	}
	if !g.senders.HasEnded() { // The last message has no rows. A resumed run reads it again, to learn the shape.
		batch.Progress.Next = next
		batch.Progress.Idle = g.isIdle()
		batch.Progress.Mark, _ = json.Marshal(g.state()) // It has nothing that can fail.
	}
	return batch, err
}

// await is Receive, with a look at the watermark each second.
func (g *Gather) await(ctx context.Context) (message []byte, next int64, err error) {
	for {
		if g.shape.Timed && g.Stall != nil {
			g.Stall.Watch(g.Logger, g.Now(), g.watermark(), func() string { return g.SenderName(g.senders.Slowest()) })
		}
		patient, cancel := context.WithTimeout(ctx, time.Second)
		message, next, err = g.Receive(patient)
		cancel()
		if err != nil && ctx.Err() != nil {
			return nil, next, context.Cause(ctx)
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			return message, next, err
		}
	}
}

func (g *Gather) unpack(ctx context.Context, message []byte, isOld bool) (batch flow.Batch, err error) {
	h, rows, err := decode(g.Secret, message)
	if err != nil {
		return batch, err
	}
	if err := CheckRevision(h.Revision, g.Since, g.Revision); err != nil {
		return batch, err
	}
	if isOld {
		h.Progress = outdated(h.Progress, h.From)
	}
	rows, absent := columns.CutAbsent(rows)
	if g.shape.Schema == nil {
		if g.shape, err = g.findShape(ctx, h, rows); err != nil {
			return batch, err
		}
	}
	if rows.NumRows() > 0 {
		if batch, err = g.batchOf(h, rows); err != nil {
			return batch, err
		}
		batch.Absent = absent
	}
	before := g.watermark()
	g.note(h)
	if g.shape.Timed && g.watermark() > before {
		batch.Marks = []flow.Mark{{Row: batch.Len(), Time: g.watermark()}}
	}
	return batch, nil
}

func (g *Gather) batchOf(h header, rows arrow.Record) (batch flow.Batch, err error) {
	if err := g.checkFormer(h, rows, h.isBlank); err != nil {
		return batch, err
	}
	values, keys := h.split(rows)
	if h.Marks == nil {
		if values, keys, err = g.renew(values, keys); err != nil {
			return batch, err
		}
	}
	batch.Origin = flow.Origin{Split: h.Split, Positions: positionsOf(rows), Unit: "offset"}
	batch.Changes = h.Changes
	if g.shape.Keys != nil {
		batch.Keys = keys
	}
	if g.shape.Timed {
		batch.Times = timesOf(rows)
	}
	batch.Record, err = g.inOrder(values, h)
	return batch, err
}

// inOrder matches columns by name, since each process has found them in a sample of its own, and the job may have changed.
func (g *Gather) inOrder(values arrow.Record, h header) (arrow.Record, error) {
	rows := int(values.NumRows())
	sent := columns.Names(values.Schema())
	names := columns.Names(g.shape.Schema)
	arrays := make([]arrow.Array, len(names))
	for i, name := range names {
		at := slices.Index(sent, name)
		if at >= 0 && !h.isBlank(at) {
			arrays[i] = values.Column(at)
			continue
		}
		if at < 0 && g.Needs == nil {
			return nil, fmt.Errorf("the process that reads %s has not found the column %q in its first records; declare it with %s", g.SenderName(h.Sender), name, setting.KafkaColumn)
		}
		if at < 0 && g.Needs.Columns[i] && !g.toldOfLack { // Only what takes whole rows can read it, or the sender would have failed.
			g.toldOfLack = true
			g.Logger.Warn(fmt.Sprintf("some rows were sent from %s without the column %q, so it is null in them; if it is a rare field, declare it with %s", g.SenderName(h.Sender), name, setting.KafkaColumn))
		}
		arrays[i] = columns.Nulls(g.shape.Schema.Field(i).Type, rows)
	}
	return columns.Record(names, arrays, rows), nil
}

func (g *Gather) watermark() int64 {
	if g.given == nil {
		return window.MinTime
	}
	return *g.given
}

// note takes a sender's progress.
func (g *Gather) note(h header) {
	if h.From != g.from { // The operator has moved in the job, and its former senders will say no more.
		g.from = h.From
		g.senders = watermark.Combiner{}
	}
	g.senders.Grow(h.Senders)
	// A sender that has resumed knows no watermark until its next.
	h.Progress.Watermark = max(h.Progress.Watermark, g.senders.Streams()[h.Sender].Watermark)
	g.senders.Set(h.Sender, h.Progress)
	g.given = new(max(g.watermark(), g.senders.Watermark()))
}
