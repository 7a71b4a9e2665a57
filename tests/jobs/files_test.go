package jobs_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func fileScript(name string) string {
	return filepath.Join(harness.Root(), "tests", "jobs", "testdata", "files", name)
}

func TestFileConnectorsGiveFlinksAnswers(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"reading", "writing"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			recorded, err := os.ReadFile(fileScript(name + ".txt"))
			require.NoError(t, err)
			printed := harness.NewFolder(t).Transom("job", fileScript(name+".py")).OK().Stdout
			assert.Equal(t, string(recorded), strings.Join(slices.Sorted(strings.Lines(printed)), ""))
		})
	}
}

func TestWhatFileConnectorsLackIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	outcome := harness.NewFolder(t).Transom("job", fileScript("refused.py"))
	assert.NotZero(t, outcome.Status)
	for _, part := range []string{
		"refused.py:11: the type of the CSV column 'day'", "set_any_property_name", "ParquetColumnarRowInputFormat",
		"ParquetBulkWriters", "refused.py:15: a path in s3://", "refused.py:16: 'ww' in a bucket's format",
	} {
		assert.Contains(t, outcome.Stderr, part)
	}
}

// A watchedFolder has the folders "in" and "out" of a job that runs until it is killed.
type watchedFolder struct{ *harness.Folder }

func newWatchedFolder(t *testing.T) watchedFolder {
	return watchedFolder{harness.NewFolder(t, "in/_SUCCESS", "")}
}

// start returns the function that kills the job.
func (f watchedFolder) start(args ...string) (kill func()) {
	job := f.Command(harness.Binary(f.T), append([]string{"job"}, args...)...)
	job.Stderr = f.T.Output()
	require.NoError(f.T, job.Start())
	return func() {
		require.NoError(f.T, job.Process.Kill())
		var killed *exec.ExitError
		require.ErrorAs(f.T, job.Wait(), &killed)
	}
}

func (f watchedFolder) deliver(name, content string) {
	require.NoError(f.T, os.Rename(f.Write("in/.new", content), filepath.Join(f.Path, "in", name)))
}

// awaitLines waits until the visible parts have at least so many, and returns them sorted.
func (f watchedFolder) awaitLines(least int) (lines []string) {
	for deadline := time.Now().Add(time.Minute); len(lines) < least; time.Sleep(5 * time.Millisecond) {
		require.True(f.T, time.Now().Before(deadline), "the parts have %d lines of %d", len(lines), least)
		parts, err := filepath.Glob(filepath.Join(f.Path, "out", "*", "part-*"))
		require.NoError(f.T, err)
		lines = nil
		for _, part := range parts {
			text, err := os.ReadFile(part)
			require.NoError(f.T, err)
			lines = append(lines, strings.Fields(string(text))...)
		}
	}
	slices.Sort(lines)
	return lines
}

func TestAWatchedFolderIsCopiedExactlyOnceAcrossKills(t *testing.T) {
	t.Parallel()
	const rowsPerFile = 40_000
	kills := 2
	if harness.Full {
		kills = 10
	}
	folder := newWatchedFolder(t)
	var want []string
	for round := range kills + 1 {
		kill := folder.start("--checkpoint", "state", "--checkpoint-every", "20ms", fileScript("copying.py"))
		rows := []string{"name"}
		for range rowsPerFile {
			rows = append(rows, fmt.Sprintf("n%07d", len(want)))
			want = append(want, fmt.Sprintf("N%07d", len(want)))
		}
		folder.deliver(fmt.Sprint(round, ".csv"), strings.Join(rows, "\n"))
		if round < kills {
			folder.awaitLines(len(want) - rowsPerFile + 1)
		} else {
			folder.awaitLines(len(want))
		}
		kill()
	}
	got := folder.awaitLines(len(want))
	require.True(t, slices.Equal(want, got), "the parts have %d lines, and should have %d", len(got), len(want))
}

func TestAFileThatHasEndedDoesNotHoldTheWatermarkBack(t *testing.T) {
	t.Parallel()
	folder := newWatchedFolder(t)
	defer folder.start(fileScript("windows.py"))()
	folder.deliver("a", "1\n2")
	folder.deliver("b", "3\n11\n25")
	assert.Equal(t, []string{"1+2+3", "11"}, folder.awaitLines(2))
}
