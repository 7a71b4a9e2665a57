package fused_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

// takeWorkers returns those that have loaded the functions since it was last called.
func takeWorkers(f *harness.Folder) (pids []int) {
	paths, _ := filepath.Glob(filepath.Join(f.Path, "workers", "*"))
	for _, path := range paths {
		pid, _ := strconv.Atoi(filepath.Base(path))
		pids = append(pids, pid)
		require.NoError(f.T, os.Remove(path))
	}
	return pids
}

// runWithKills feeds a job its input in parts, and kills a worker after each.
func runWithKills(t *testing.T, input string, flags ...string) (stdout, stderr string, err error) {
	kills := 4
	if harness.Full {
		kills = 20
	}
	f := newFolder(t, "")
	require.NoError(t, os.Mkdir(filepath.Join(f.Path, "workers"), 0o700))
	command := f.Command(harness.Binary(t), append([]string{"run", "-", "--batch-size=300"}, flags...)...)
	var out, said bytes.Buffer
	command.Stdout, command.Stderr = &out, &said
	stdin, err := command.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	ended := make(chan struct{})
	go func() {
		err = command.Wait()
		close(ended)
	}()
	var workers []int
	for part := range slices.Chunk([]byte(input), len(input)/kills+1) {
		_, _ = io.Copy(stdin, bytes.NewReader(part)) // A run that has failed says why.
		for waited := time.Duration(0); len(workers) == 0 && waited < 3*time.Second; waited += 5 * time.Millisecond {
			time.Sleep(5 * time.Millisecond)
			workers = takeWorkers(f)
		}
		if len(workers) > 0 {
			time.Sleep(50 * time.Millisecond)
			_ = syscall.Kill(workers[0], syscall.SIGKILL) // The same.
			workers = workers[1:]
		}
	}
	_ = stdin.Close() // The same.
	<-ended
	return out.String(), said.String(), err
}

func TestKilledWorkersLoseNoObject(t *testing.T) {
	t.Parallel()
	input := orders(8000)
	byChance := [][2]string{{"flat-map", "with_decoys"}, {"filter", "drops_decoys_by_chance"}}
	for name, drawn := range map[string]struct {
		aggregate string
		steps     [][2]string
		flags     []string
	}{
		"in one worker":             {"Marks", nil, []string{"--no-compile", "--parallelism=1"}},
		"crossing":                  {"Marks", nil, []string{"--no-compile", "--parallelism=2"}},
		"compiled, to Python":       {"Marks", nil, []string{"--parallelism=2"}},
		"a random filter":           {"Tags", byChance, []string{"--parallelism=1"}},
		"a random filter, crossing": {"Tags", byChance, []string{"--parallelism=2"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := run(newFolder(t, input), usual(drawn.aggregate)).OK().Stdout
			stdout, stderr, err := runWithKills(t, input, append(usual(drawn.aggregate, drawn.steps...).flags(), drawn.flags...)...)
			require.NoError(t, err, stderr)
			require.Contains(t, stderr, "replacing a worker")
			require.Equal(t, want, stdout)
		})
	}
}

// One part becomes several steps, which the next worker serves from one rerun.
func TestStepsThatShareARerunGetUnchangedObjects(t *testing.T) {
	t.Parallel()
	const rows, made = 100, 1500
	for windows, window := range map[int]string{1: "tumbling:1h", 2: "sliding:2h/1h"} {
		ran := newFolder(t, orders(rows)).Transom("run", "in.txt", "--format=text", "--parallelism=1", "--no-compile", "--window="+window,
			"--map=functions.py:parse", "--flat-map=functions.py:fans_out", "--time-fn=functions.py:stamp", "--agg=n=functions.py:DiesOnce").OK()
		require.Contains(t, ran.Stderr, "replacing a worker")
		want := struct{ N int }{rows*(rows+1)/2*made*(made-1)/2 + rows*made}
		require.Equal(t, slices.Repeat([]struct{ N int }{want}, windows), harness.Lines[struct{ N int }](t, ran.Stdout))
	}
}

// countOwnKeys requires each window to have only rows of its own key, and returns their number.
func countOwnKeys(t *testing.T, results string) (rows int) {
	for _, result := range harness.Lines[struct {
		Key string
		A0  map[string]int
	}](t, results) {
		require.Equal(t, map[string]int{result.Key: result.A0[result.Key]}, result.A0)
		rows += result.A0[result.Key]
	}
	return rows
}

func TestARowNeverGoesUnderAnotherKey(t *testing.T) {
	t.Parallel()
	const rows = 8000
	for parallelism := 1; parallelism <= 2; parallelism++ {
		flags := append(usual("Keys", [2]string{"map", "keyed_by_chance"}).flags(), fmt.Sprint("--parallelism=", parallelism))
		stdout, stderr, err := runWithKills(t, orders(rows), flags...)
		require.NoError(t, err, stderr)
		require.Equal(t, rows, countOwnKeys(t, stdout))
	}
}

func TestObjectsThatComeOutOtherwiseTheSecondTimeAreRefused(t *testing.T) {
	t.Parallel()
	stdout, stderr, err := runWithKills(t, orders(8000), append(usual("Keys", [2]string{"map", "keyed_by_the_worker"}).flags(), "--no-compile", "--parallelism=1")...)
	counted := countOwnKeys(t, stdout)
	if err == nil { // Every kill has come just after a save.
		require.Equal(t, 8000, counted)
	} else {
		require.Contains(t, stderr, "gave other keys, times or rows")
	}
}

func TestARerunThatEndsEveryWorkerBlamesItsFunctionAndNoRow(t *testing.T) {
	t.Parallel()
	ran := run(newFolder(t, orders(1500)), usual("DiesAtOnce", [2]string{"filter", "crashes_a_replacement"}), "--no-compile", "--parallelism=1")
	ran.Fails(1, "crashes_a_replacement", "every worker that tries it is lost")
	require.NotContains(t, ran.Stderr, "--skip-row")
}
