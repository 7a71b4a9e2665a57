package faults_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

func TestManyRunsLeaveNothingBehind(t *testing.T) {
	f := newFolder(t, "in.csv", rows(30))
	t.Chdir(f.Path)
	temporary, err := os.MkdirTemp("", "") //nolint:usetesting // A socket's path must be short.
	require.NoError(t, err)
	defer func() { require.NoError(t, os.Remove(temporary), "a worker's folder is left") }()
	t.Setenv("TMPDIR", temporary)
	py := bridge.New(bridge.ManagedEnv())
	once := func(round int) { // It ends well, fails, or is cancelled.
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		sink := engine.Each(func(map[string]any) error {
			if round%3 == 2 {
				cancel()
			}
			return nil
		})
		err := engine.From(file.Source("in.csv")).EventTime("ts").KeyBy("k").Window(window.Tumbling(time.Second)).
			Aggregate(py.Aggregate("job.py:Digest").On([]string{"v", "k", "v"}[round%3])).To(sink).Run(ctx)
		require.Equal(t, round%3 == 0, err == nil, "%v", err)
	}
	descriptors := func() int { paths, _ := filepath.Glob("/dev/fd/*"); return len(paths) }
	once(0)
	goroutines, open := runtime.NumGoroutine(), descriptors()
	for round := range map[bool]int{false: 9, true: 200}[harness.Full] {
		once(round)
	}
	await(t, func() bool { return runtime.NumGoroutine() <= goroutines+1 }) // One checks the condition.
	require.Equal(t, open, descriptors())
	_, err = syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
	require.ErrorIs(t, err, syscall.ECHILD)
}

func TestHalfAMillionKeysFireAtOnce(t *testing.T) {
	t.Chdir(newFolder(t).Path)
	type row struct{ K, At int64 }
	input := make([]row, 500_000)
	for i := range input {
		input[i] = row{int64(i), 1_700_000_000_000}
	}
	next := int64(0)
	out := engine.From(engine.Slice(input)).EventTime("At").KeyBy("K").Window(window.Tumbling(time.Hour)).
		Aggregate(bridge.New(bridge.ManagedEnv(), bridge.NoCompile()).Aggregate("job.py:Total").On("K"), aggregate.Count())
	require.NoError(t, out.To(engine.Each(func(r struct{ K, Total int64 }) error {
		if r.K == next && r.Total == next {
			next++
		}
		return nil
	})).Run(t.Context()))
	require.EqualValues(t, len(input), next)
	require.ErrorContains(t, out.To(engine.Collect(new([]map[string]any))).Run(t.Context(), engine.MaxLiveState(1000)), "engine.MaxLiveState")
}
