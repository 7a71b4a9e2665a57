package engine_test

import (
	"os"
	"path/filepath"
	"strings"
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
