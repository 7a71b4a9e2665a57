package enginetest

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/intake"
	"github.com/transom/transom/internal/run"
)

const inboxCapacity = 1024

// An Input is a source that stands for an [engine.Inbox], and serves every run of its harness.
type Input[T any] struct {
	harness *Harness
	inbox   atomic.Pointer[engine.Inbox[T]]
	// ledger is nil unless the current run has opened the inbox.
	ledger atomic.Pointer[intake.Ledger]
}

// NewInput returns one with no rows.
func NewInput[T any](h *Harness) *Input[T] {
	in := &Input[T]{harness: h}
	in.renew()
	h.renewals = append(h.renewals, in.renew)
	h.closings = append(h.closings, func() {
		if in.ledger.Load() != nil {
			in.Close()
		}
	})
	return in
}

func (in *Input[T]) renew() {
	in.inbox.Store(engine.NewInbox[T](inboxCapacity))
	in.ledger.Store(nil)
}

// Inbox returns that of the current run or, between runs, of the next. It is for code that pushes by itself, such as
// a handler; call [Harness.Settle] after that.
func (in *Input[T]) Inbox() *engine.Inbox[T] { return in.inbox.Load() }

// Open is for the run.
func (in *Input[T]) Open(ctx context.Context, options engine.SourceOptions) ([]engine.Split, error) {
	splits, err := in.Inbox().Open(ctx, options)
	if err == nil {
		in.ledger.Store(splits[0].(input.LedgerKeeper).Ledger())
	}
	return splits, err
}

// Push hands over rows, and waits until the job is quiet.
func (in *Input[T]) Push(rows ...T) {
	h := in.harness
	h.t.Helper()
	in.requireOpen()
	for _, row := range rows {
		if in.Inbox().Push(context.Background(), row) != nil {
			h.Settle() // It reports the job's failure, if that is why.
			h.check(errors.New("the input is closed"))
		}
	}
	h.Settle()
}

// Watermark is [Harness.Watermark] for this input alone. An operator that has several follows the least.
func (in *Input[T]) Watermark(t time.Time) {
	h := in.harness
	h.t.Helper()
	h.Settle()
	in.requireOpen()
	h.steer(func(c run.Controls, ctx context.Context) error { return c.Raise(ctx, t.UnixMilli(), in.ledger.Load()) })
	h.Settle()
}

// Close ends the input, and waits until the job is quiet or, if that was its last, has finished.
func (in *Input[T]) Close() {
	in.harness.t.Helper()
	in.requireOpen()
	in.Inbox().Close()
	in.harness.Settle()
}

func (in *Input[T]) requireOpen() {
	h := in.harness
	h.t.Helper()
	h.requireRun()
	if in.ledger.Load() == nil {
		h.t.Fatal("enginetest: the job does not read this input; give it to engine.From")
	}
}
