package service_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/enginetest"
)

var errRefused = errors.New("refused")

// A diary notes the calls of a sink, and fails the one that it is told to.
type diary struct {
	calls   []string
	failing string
	// checkpoints, if not empty, is a folder whose latest checkpoint is noted too.
	checkpoints string
}

func (d *diary) note(ctx context.Context, call string) error {
	if call == d.failing {
		return errRefused
	}
	if found, err := engine.Inspect(ctx, d.checkpoints); d.checkpoints != "" && err == nil && len(found) > 0 {
		call += fmt.Sprintf(" after checkpoint %d", found[0].Number)
	}
	d.calls = append(d.calls, call)
	return nil
}

func (d *diary) take() []string {
	calls := d.calls
	d.calls = nil
	return calls
}

func sinkOf[T any](d *diary) engine.Batches[T] {
	return engine.Batches[T]{
		Write: func(ctx context.Context, next engine.Commit, rows []T) error {
			return d.note(ctx, fmt.Sprint("write ", next.Number, rows))
		},
		Commit:  func(ctx context.Context, c engine.Commit) error { return d.note(ctx, fmt.Sprint("commit ", c.Number)) },
		Confirm: func(ctx context.Context, c engine.Commit) error { return d.note(ctx, fmt.Sprint("confirm ", c.Number)) },
	}
}

func TestCommitPrecedesACheckpointAndConfirmFollowsIt(t *testing.T) {
	d := &diary{checkpoints: t.TempDir()}
	h := enginetest.New(t)
	in := enginetest.NewInput[int](h)
	h.Start(engine.From(in).To(sinkOf[int](d)), engine.Checkpoint(d.checkpoints))
	receipt, err := in.Inbox().Submit(t.Context(), 7)
	require.NoError(t, err)
	h.Settle()
	require.NoError(t, receipt.Wait(t.Context()))
	assert.Equal(t, []string{"write 1 [7]", "commit 1", "confirm 1 after checkpoint 1"}, d.take())

	d.checkpoints = ""
	in.Push(8)
	h.Crash()
	h.Resume()
	assert.Equal(t, []string{"write 2 [8]", "confirm 1"}, d.take())
	in.Push(9)
	h.Stop()
	assert.Equal(t, []string{"write 2 [9]", "commit 2", "confirm 2"}, d.take())
	h.Resume()
	h.Finish()
	assert.Equal(t, []string{"confirm 2", "commit 3", "confirm 3"}, d.take())
	h.Resume()
	assert.Equal(t, []string{"confirm 3"}, d.take())
}

func TestAFailedCommitIsDoneAgainAndAFailedConfirmRepeated(t *testing.T) {
	for failing, want := range map[string][]string{
		"write 1 [1 2]": {"write 1 [1 2]", "commit 1", "confirm 1"},
		"commit 1":      {"write 1 [1 2]", "write 1 [1 2]", "commit 1", "confirm 1"},
		"confirm 1":     {"write 1 [1 2]", "commit 1", "confirm 1"},
	} {
		d := &diary{failing: failing}
		checkpoints := engine.Checkpoint(t.TempDir())
		lists := engine.From(engine.Slice([][]int{{1, 2}}))
		job := lists.To(engine.Batches[[]int]{
			Write: func(ctx context.Context, c engine.Commit, rows [][]int) error {
				return sinkOf[int](d).Write(ctx, c, slices.Concat(rows...))
			},
			Commit: sinkOf[int](d).Commit, Confirm: sinkOf[int](d).Confirm,
		})
		err := job.Run(t.Context(), checkpoints)
		require.ErrorIs(t, err, errRefused)
		assert.NotContains(t, err.Error(), "cannot store")
		d.failing = ""
		require.NoError(t, job.Run(t.Context(), checkpoints))
		assert.Equal(t, want, d.take(), failing)
	}
}

func TestCommitsWithNoCheckpoints(t *testing.T) {
	d := &diary{}
	require.NoError(t, engine.From(engine.Slice([]int{1, 2, 3})).To(sinkOf[int](d)).Run(t.Context(), engine.BatchSize(2)))
	assert.Equal(t, []string{"write 1 [1 2]", "write 1 [3]", "commit 1", "confirm 1"}, d.take())

	h := enginetest.New(t)
	in := enginetest.NewInput[int](h)
	h.Start(engine.From(in).To(sinkOf[int](d)), engine.Checkpoint(""))
	in.Push(1)
	in.Push(2)
	h.Stop()
	assert.Equal(t, []string{"write 1 [1]", "commit 1", "confirm 1", "write 2 [2]", "commit 2", "confirm 2"}, d.take())

	stop := make(chan struct{})
	rows, committed := 0, 0
	stopping := engine.Batches[int]{
		Write: func(_ context.Context, _ engine.Commit, batch []int) error {
			if rows == 0 {
				close(stop)
			}
			rows += len(batch)
			return nil
		},
		Commit: func(context.Context, engine.Commit) error { committed += rows; return nil },
	}
	require.NoError(t, engine.From(engine.Slice(make([]int, 100_000))).To(stopping).Run(t.Context(), engine.StopOn(stop), engine.BatchSize(1)))
	assert.Equal(t, rows, committed)
}

func TestRejectedRowsAreCommittedToo(t *testing.T) {
	d := &diary{}
	job := engine.From(engine.Slice([]int{0})).Map(engine.Func(func(n int) int { return 1 / n })).To(discard())
	options := []engine.RunOption{engine.Checkpoint(t.TempDir()), engine.RejectTo(sinkOf[struct{ Position int }](d))}
	require.NoError(t, job.Run(t.Context(), options...))
	require.NoError(t, job.Run(t.Context(), options...))
	assert.Equal(t, []string{"write 1 [{1}]", "commit 1", "confirm 1", "confirm 1"}, d.take())
}

func TestMistakesInBatchesAreReported(t *testing.T) {
	rows := engine.From(engine.Slice([]event{{}}))
	assert.ErrorContains(t, rows.To(engine.Batches[event]{}).Run(t.Context()), "no Write")
	assert.ErrorContains(t, rows.To(sinkOf[struct{ Missing int }](&diary{})).Run(t.Context()), "Missing")
	panicking := sinkOf[event](&diary{})
	panicking.Confirm = func(context.Context, engine.Commit) error { panic("boom") }
	assert.ErrorContains(t, rows.To(panicking).Run(t.Context(), engine.Checkpoint(t.TempDir())), "the sink's Confirm failed for commit 1")
}
