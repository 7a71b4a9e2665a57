package faults_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Each folder of testdata/version1 holds a job, as one argument a line, that was stopped after the first
// half of rows.csv on its standard input. They are never written again: every release must resume them.
func TestVersion1CheckpointsResume(t *testing.T) {
	input, err := os.ReadFile("testdata/version1/rows.csv")
	require.NoError(t, err)
	lines := strings.SplitAfter(string(input), "\n")
	for _, name := range []string{"sessions", "triggers", "panes", "changes", "frames"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			require.NoError(t, os.CopyFS(f.Path, os.DirFS("testdata/version1/"+name)))
			job := strings.Split(strings.TrimSpace(f.Read("job.txt")), "\n")
			f.Stdin = string(input)
			want := f.Transom(job...).OK().Stdout
			f.Stdin = lines[0] + strings.Join(lines[31:], "")
			f.Transom(slices.Concat(job, []string{"--checkpoint=state", "-o", "out.jsonl", "--parallelism=3"})...).OK()
			require.Equal(t, want, f.Read("out.jsonl"))
		})
	}
}
