package faults_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestKilledWorkersAreReplacedOnStandardInput(t *testing.T) {
	t.Parallel()
	input := crashInput(rand.New(rand.NewPCG(1, 1)), 20_000)
	job := []string{"run", "-", "--key=k", "--time=ts", "--schema=ts:int64", "--flat-map=job.py:twice", "--window=tumbling:20s", "--lateness=1s",
		"--agg=x=job.py:Digest(v)", "--window-fn=job.py:History", "--rejected=rejected.jsonl", "--parallelism=2"}
	f := newFolder(t)
	f.Stdin = input
	clean := f.Transom(job...).OK().Stdout
	takeWorkers(f)

	h := startHost(f, append(job, "-o", "out.jsonl")...)
	var workers []int
	for part := range slices.Chunk([]byte(input), len(input)/5) {
		h.send(string(part))
		await(t, func() bool { workers = append(workers, takeWorkers(f)...); return len(workers) > 0 })
		time.Sleep(50 * time.Millisecond)
		require.NoError(t, syscall.Kill(workers[0], syscall.SIGKILL))
		workers = workers[1:]
	}
	require.NoError(t, h.stdin.Close())
	h.succeeds(t)
	require.Equal(t, clean, f.Read("out.jsonl"))
	require.Contains(t, h.stderr.String(), "replacing a worker")
}

func TestDeathsWithProgressBetweenThemNeverEndARun(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "in.csv", rows(12))
	require.Equal(t, f.Transom(run("in.csv", "Digest")...).OK().Stdout, f.Transom(run("in.csv", "DiesOnceOnEachRow")...).OK().Stdout)
}

func TestARowThatKillsEveryWorkerIsNamed(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "in.csv", rows(30))
	f.Transom(run("in.csv", "Segfaults")...).Fails(1, "SIGSEGV", "in crash", "v=13 (in.csv, line 14)", "--skip-row 'in.csv:14'")
	f.Transom("run", "in.csv", "--window=count:2", "--agg=n=count()", "--map=job.py:crash(v)").Fails(1, "SIGSEGV", "in crash", "line 14")
	f.Transom(run("in.csv", "Segfaults", "--no-recovery")...).Fails(1, "SIGSEGV", "in crash")
	require.Contains(t, f.Transom(run("in.csv", "Segfaults", "--skip-row=in.csv:14", "--rejected=bad.jsonl")...).OK().Summary(), "29 used + 0 filtered + 0 late + 1 rejected")
	require.False(t, slices.ContainsFunc(takeWorkers(f), isAlive))
}

func TestAHangIsReportedAndASlowBatchIsNot(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "in.csv", rows(200))
	for _, class := range []string{"Spins", "HoldsTheGil"} {
		f.Transom(run("in.csv", class, "--call-timeout=2s")...).Fails(1, "more than 2s in one call", "job.py", "in add", "line 14")
	}
	require.NotContains(t, f.Transom(run("in.csv", "Slow", "--call-timeout=2s")...).OK().Stderr, "replacing")
}

func TestALockInTheAccumulatorIsReported(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "in.csv", rows(30))
	warned := f.Transom(run("in.csv", "Locked", "--batch-size=2")...).OK().Stderr
	require.Equal(t, 1, strings.Count(warned, "cannot be replaced"))
	require.Contains(t, warned, "'guard' of Guarded")
	f.Transom(run("in.csv", "Locked", "--checkpoint=state")...).Fails(1, "Locked", "'guard' of Guarded")
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "in.csv", "k,v,ts\na,13,1700000000000\n")
	h := startHost(f, run("in.csv", "Spins")...)
	await(t, func() bool { return len(files(f, "child")) == 1 && f.Read("child") != "" })
	child, _ := strconv.Atoi(f.Read("child"))
	left := append(takeWorkers(f), child)
	require.True(t, isAlive(left[0]) && isAlive(child))
	command := strings.Fields(f.Exec("ps", "-ww", "-o", "args=", "-p", strconv.Itoa(left[0])).OK().Stdout)
	private := strings.TrimSuffix(command[len(command)-1], "/socket")
	info, err := os.Stat(private)
	require.NoError(t, err)
	require.EqualValues(t, 0o700, info.Mode().Perm())
	h.kill()
	await(t, func() bool { return !slices.ContainsFunc(left, isAlive) })
	require.NoDirExists(t, private)
}

func TestLargeValuesResultsAndAccumulatorsSurviveADeath(t *testing.T) {
	large := strings.Repeat("x", 20<<20)
	f := newFolder(t, "in.csv", "k,v,ts\n"+strings.Repeat("a,"+large+",1700000000000\n", 5)+"a,y,1700000000000\n")
	f.Transom(run("in.csv", "Hoards", "--batch-size=1", "--checkpoint=state", "--checkpoint-every=1ms", "-o", "out.csv")...).OK()
	require.Len(t, files(f, "died"), 1)
	require.True(t, strings.HasSuffix(strings.TrimSpace(f.Read("out.csv")), ","+strconv.Itoa(100<<20+1)+" "+large))
}
