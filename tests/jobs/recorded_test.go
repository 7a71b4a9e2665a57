package jobs_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/testenv"
	"github.com/transom/transom/tests/internal/harness"
)

func sortedLines(text string) []string {
	return slices.Sorted(slices.Values(strings.Split(strings.TrimSuffix(text, "\n"), "\n")))
}

// Each folder's expected.txt is what its job printed on PyFlink 2.1.0, with TZ=UTC.
func TestJobsPrintWhatPyFlinkPrinted(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob("testdata/recorded/*/job.py")
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(scripts), 16)
	settings := [][]string{nil}
	if testenv.Full {
		settings = append(settings, []string{"--no-compile", "--batch-size=1"})
	}
	for _, script := range scripts {
		folder := filepath.Dir(script)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			recorded, err := os.ReadFile(filepath.Join(folder, "expected.txt"))
			require.NoError(t, err)
			f := &harness.Folder{T: t, Path: folder, Env: []string{"TZ=UTC", "PYTHONDONTWRITEBYTECODE=1"}}
			for _, flags := range settings {
				printed := f.Transom(slices.Concat([]string{"job"}, flags, []string{"job.py"})...).OK().Stdout
				assert.Equal(t, sortedLines(string(recorded)), sortedLines(printed), flags)
			}
		})
	}
}
