package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
)

type numbered struct{ N int64 }

func TestPeekLosesNoRow(t *testing.T) {
	const text = "N\n1\n2\n3\n"
	values := []numbered{{1}, {2}, {3}}
	path := filepath.Join(t.TempDir(), "rows.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	channel := make(chan numbered, len(values))
	for _, value := range values {
		channel <- value
	}
	close(channel)
	for name, source := range map[string]engine.Source{
		"slice":   engine.Slice(values),
		"channel": engine.Channel(channel),
		"file":    file.Source(path),
		"stream":  file.Reader("rows.csv", strings.NewReader(text)),
		"merged":  engine.Merge(file.Reader("rows.csv", strings.NewReader("N\n1\n2\n")), engine.Slice(values[2:])),
	} {
		t.Run(name, func(t *testing.T) {
			schema, source, err := engine.Peek(t.Context(), source)
			require.NoError(t, err)
			require.Equal(t, "N", schema.Field(0).Name)
			var rows []numbered
			job := engine.From(source).To(engine.Collect(&rows))
			require.NoError(t, job.Run(t.Context()))
			require.ElementsMatch(t, values, rows)
			require.ErrorContains(t, job.Run(t.Context()), "has been run already")
		})
	}
}

func TestAJobThatPeeksResumes(t *testing.T) {
	dir := t.TempDir()
	var text strings.Builder
	text.WriteString("N\n")
	for n := range 20_000 {
		fmt.Fprintln(&text, n)
	}
	require.NoError(t, os.WriteFile(dir+"/in.csv", []byte(text.String()), 0o600))
	run := func(onRow func(), stop <-chan struct{}) (finished bool) {
		options := []engine.RunOption{engine.Checkpoint(dir + "/state"), engine.BatchSize(10), engine.StopOn(stop)}
		schema, source, err := engine.Peek(t.Context(), file.Source(dir+"/in.csv"), options...)
		require.NoError(t, err)
		require.Equal(t, "N", schema.Field(0).Name)
		keep := engine.Func(func(numbered) bool {
			onRow()
			return true
		})
		require.NoError(t, engine.From(source).Filter(keep).To(file.Sink(dir+"/out.csv")).Run(t.Context(), options...))
		saved, err := engine.Inspect(t.Context(), dir+"/state")
		require.NoError(t, err)
		return saved[0].Finished
	}
	stop := make(chan struct{})
	require.False(t, run(sync.OnceFunc(func() { close(stop) }), stop))
	require.True(t, run(func() {}, nil))
	written, err := os.ReadFile(dir + "/out.csv")
	require.NoError(t, err)
	require.Equal(t, text.String(), string(written))
}

func TestPeekAtNoColumns(t *testing.T) {
	schema, source, err := engine.Peek(t.Context(), file.Reader("rows.csv", strings.NewReader("")))
	require.NoError(t, err)
	require.Nil(t, schema)
	var rows []numbered
	require.NoError(t, engine.From(source).To(engine.Collect(&rows)).Run(t.Context()))
	require.Empty(t, rows)

	for _, missing := range []engine.Source{nil, engine.Merge(), file.Source(filepath.Join(t.TempDir(), "absent.csv"))} {
		_, _, err = engine.Peek(t.Context(), missing)
		require.Error(t, err)
	}
}
