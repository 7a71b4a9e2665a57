package service_test

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/enginetest"
	"github.com/transom/transom/engine/file"
)

func TestAReceiptFollowsTheEndOfItsRun(t *testing.T) {
	type ending struct {
		inbox  *engine.Inbox[event]
		stop   chan struct{}
		cancel func()
	}
	var failure *aggregate.Error
	for name, c := range map[string]struct {
		end   func(ending)
		check func(t *testing.T, err error)
	}{
		"stop": {func(e ending) { close(e.stop) }, func(t *testing.T, err error) { assert.NoError(t, err) }},
		"end":  {func(e ending) { e.inbox.Close() }, func(t *testing.T, err error) { assert.NoError(t, err) }},
		"cancel": {func(e ending) { e.cancel() }, func(t *testing.T, err error) {
			assert.ErrorIs(t, err, engine.ErrEnded)
			assert.ErrorIs(t, err, context.Canceled)
		}},
		"failure": {func(e ending) { _ = e.inbox.Push(t.Context(), event{V: 0}) }, func(t *testing.T, err error) {
			assert.ErrorIs(t, err, engine.ErrEnded)
			assert.ErrorAs(t, err, &failure)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			e := ending{engine.NewInbox[event](8), make(chan struct{}), cancel}
			receipt, err := e.inbox.Submit(ctx, event{V: 1})
			require.NoError(t, err)
			job := engine.From(e.inbox).Map(engine.Func(func(e event) int64 { return 1 / e.V })).To(discard())
			wait := start(ctx, job, engine.Checkpoint(t.TempDir()), engine.CheckpointEvery(time.Hour), engine.StopOn(e.stop))
			require.NoError(t, e.inbox.Ready(ctx))
			brief, release := context.WithTimeout(ctx, 30*time.Millisecond)
			defer release()
			require.ErrorIs(t, receipt.Wait(brief), context.DeadlineExceeded)
			c.end(e)
			c.check(t, receipt.Wait(t.Context()))
			_ = wait() // The receipt has its outcome.
			c.check(t, receipt.Wait(t.Context()))
			_, err = e.inbox.Submit(t.Context(), event{})
			assert.ErrorIs(t, err, engine.ErrEnded)
		})
	}
}

func TestAReceiptFailsWhereNoCheckpointCanCome(t *testing.T) {
	finished := engine.Checkpoint(t.TempDir())
	closed := engine.NewInbox[event](1)
	closed.Close()
	require.NoError(t, engine.From(closed).To(discard()).Run(t.Context(), finished))
	for want, option := range map[error]engine.RunOption{engine.ErrNoCheckpoints: engine.Checkpoint(""), engine.ErrEnded: finished} {
		inbox := engine.NewInbox[event](1)
		receipt, err := inbox.Submit(t.Context(), event{})
		require.NoError(t, err)
		wait := start(t.Context(), engine.From(inbox).To(discard()), option)
		assert.ErrorIs(t, receipt.Wait(t.Context()), want)
		inbox.Close()
		require.NoError(t, wait())
	}
	assert.ErrorContains(t, engine.Receipt{}.Wait(t.Context()), "no value")
}

func TestAReceiptOfAnInputThatHadEndedFailsWhileTheOthersGoOn(t *testing.T) {
	h := enginetest.New(t)
	ended, open := enginetest.NewInput[event](h), enginetest.NewInput[event](h)
	h.Start(engine.From(ended).Named("ended").Union(engine.From(open).Named("open")).To(discard()))
	ended.Close()
	h.Stop()
	receipt, err := ended.Inbox().Submit(t.Context(), event{})
	require.NoError(t, err)
	h.Resume()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, receipt.Wait(cancelled), engine.ErrEnded)
}

func TestAnInboxEndsIfASourceBeforeItCannotOpen(t *testing.T) {
	inbox := engine.NewInbox[event](1)
	receipt, err := inbox.Submit(t.Context(), event{})
	require.NoError(t, err)
	missing := file.Source(filepath.Join(t.TempDir(), "missing.csv"))
	failure := engine.From(missing).Union(engine.From(inbox)).To(discard()).Run(t.Context(), engine.Checkpoint(t.TempDir()))
	require.Error(t, failure)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, receipt.Wait(cancelled), engine.ErrEnded)
	assert.ErrorIs(t, inbox.Ready(t.Context()), engine.ErrEnded)
}

func TestWaitersShareCheckpointsThatCoverTheirRows(t *testing.T) {
	const waiters = 500
	folder := t.TempDir()
	ctx, crash := context.WithCancel(t.Context())
	inbox := engine.NewInbox[event](16)
	commits := 0
	counting := engine.Batches[sum]{
		Write:  func(context.Context, engine.Commit, []sum) error { return nil },
		Commit: func(context.Context, engine.Commit) error { commits++; return nil },
	}
	wait := start(ctx, sums(keyed(inbox)).To(counting), engine.Checkpoint(folder))
	var waiting sync.WaitGroup
	for range waiters {
		waiting.Go(func() {
			receipt, err := inbox.Submit(ctx, event{"a", 0, 1})
			assert.NoError(t, errors.Join(err, receipt.Wait(ctx)))
		})
	}
	waiting.Wait()
	crash()
	require.ErrorIs(t, wait(), context.Canceled)
	assert.Less(t, commits, waiters/2)

	var got []sum
	counting.Write = func(_ context.Context, _ engine.Commit, rows []sum) error { got = rows; return nil }
	inbox = engine.NewInbox[event](1)
	inbox.Close()
	require.NoError(t, sums(keyed(inbox)).To(counting).Run(t.Context(), engine.Checkpoint(folder)))
	assert.Equal(t, []sum{{"a", waiters}}, got)
}
