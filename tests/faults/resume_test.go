package faults_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func TestAnOpenWindowFiresWhenOnlyOtherKeysFollow(t *testing.T) {
	t.Parallel()
	f, job := newFolder(t), run("-", "Digest", "--checkpoint=state", "--checkpoint-every=10ms", "-o", "out.csv")
	h := startHost(f, job...)
	h.send(rows(1))
	await(t, func() bool { return strings.Contains(f.Transom("inspect", "state").Stdout, "1 live keys") })
	f.Transom(job...).Fails(1, "another process")
	h.kill()

	h = startHost(f, job...)
	h.send("k,v,ts\nb,1,1700000020000\n")
	await(t, func() bool {
		return strings.Contains(f.Read("out.csv"), "a,2023-11-14T22:13:20.000Z,2023-11-14T22:13:30.000Z,218")
	})
	h.kill()
}

func TestASignalToTheGroupTakesALastCheckpoint(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		f, job := newFolder(t), run("-", "Digest", "--checkpoint=state", "--checkpoint-every=1h", "-o", "out.jsonl")
		f.Stdin = rows(15)
		clean := f.Transom(run("-", "Digest")...).OK().Stdout
		h := startHost(f, job...)
		h.send(rows(12))
		await(t, func() bool { return len(files(f, "out.jsonl")) == 1 && f.Read("out.jsonl") != "" })
		require.NoError(t, syscall.Kill(-h.Process.Pid, signal))
		h.succeeds(t)
		require.NotContains(t, h.stderr.String(), "replacing")
		require.Equal(t, 1, strings.Count(f.Read("out.jsonl"), "\n"))

		f.Stdin = "k,v,ts\n" + strings.TrimPrefix(rows(15), rows(12))
		f.Transom(job...).OK()
		require.Equal(t, clean, f.Read("out.jsonl"))
	}
}

func TestASecondSignalStopsAtOnce(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "in.csv", rows(13))
	h := startHost(f, run("in.csv", "Spins", "--checkpoint=state")...)
	await(t, func() bool { return len(files(f, "child")) == 1 })
	await(t, func() bool { return h.Process.Signal(syscall.SIGINT) != nil })
	<-h.ended
	require.False(t, h.ProcessState.Success())
	workers := takeWorkers(f) // Until they are gone, they may still write to the folder.
	await(t, func() bool { return !slices.ContainsFunc(workers, isAlive) })
}

const meanClass = `import time
class Sum:
    def __init__(self): self.total = 0
class Mean:
    def create_accumulator(self): return Sum()
    def add(self, v, acc):
        time.sleep(0.002)
        assert v != 95, "a bug"
        acc.total += v
        return acc
    def get_result(self, acc): return acc.total
`

func meanJob(more ...string) []string {
	return append([]string{"run", "in.csv", "--key=k", "--time=ts", "--window=tumbling:1000s", "--agg=x=mean.py:Mean(v)",
		"--checkpoint=state", "--checkpoint-every=1ms", "--batch-size=1", "-o", "out.jsonl"}, more...)
}

// failed returns a job that has checkpoints, an open window, and a corrected add.
func failed(t *testing.T) *harness.Folder {
	f := newFolder(t, "in.csv", rows(100), "mean.py", meanClass)
	f.Transom(meanJob()...).Fails(1, "a bug", "--skip-row 'in.csv:96'")
	require.Len(t, files(f, "state/checkpoint-*"), 2)
	f.Write("mean.py", strings.Replace(meanClass, "v != 95", "True", 1))
	return f
}

func requireTotal(f *harness.Folder, total int) {
	f.T.Helper()
	require.Regexp(f.T, fmt.Sprintf(`^[^\n]*"x":%d[,}][^\n]*\n$`, total), f.Read("out.jsonl"))
}

func contents(f *harness.Folder) map[string]string {
	all := map[string]string{"out": f.Read("out.jsonl")}
	for _, path := range files(f, "state/*") {
		all[path] = f.Read("state/" + filepath.Base(path))
	}
	return all
}

func TestCorrectedAndMovedCodeResumes(t *testing.T) {
	t.Parallel()
	f := failed(t)
	for _, path := range files(f, "state/*") {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.EqualValues(t, 0o600, info.Mode().Perm())
	}
	require.Contains(t, f.Transom("inspect", "state").OK().Stdout, "x = Mean(v)")
	f.Shell("mkdir lib; mv mean.py lib/renamed.py; mv in.csv moved.csv").OK()
	job := meanJob("--parallelism=3")
	job[1], job[5] = "moved.csv", "--agg=x=lib/renamed.py:Mean(v)"
	require.Contains(t, f.Transom(job...).OK().Stderr, "resuming")
	requireTotal(f, 5050)
	before := contents(f)
	f.Transom(job...).OK()
	require.Equal(t, before, contents(f))
}

func TestAJobResumesPastABadRow(t *testing.T) {
	t.Parallel()
	f := failed(t)
	f.Write("mean.py", meanClass)
	f.Transom(meanJob("--skip-row=in.csv:96", "--rejected=bad.csv")...).OK()
	requireTotal(f, 5050-95)
	require.Contains(t, f.Read("bad.csv"), "in.csv,96,")
}

func TestRefusalsChangeNothing(t *testing.T) {
	t.Parallel()
	f := failed(t)
	f.Shell("mkdir kept; cp -rp state in.csv mean.py kept").OK()
	for _, c := range []struct{ change, flag, want string }{
		{"", "--window=tumbling:5s", "different job"},
		{"", "--key=v", "different job"},
		{"", "--agg=n=count()", `"n" was added`},
		{"sed -i s/Sum/Tally/ mean.py", "", "Sum"},
		{"sed -i s/a,2,/a,3,/ in.csv", "", "in.csv has changed"},
		{"sed -i '1s/ 2 / 3 /' $(ls state/checkpoint-* | tail -1)", "", "newer Transom"},
		{"truncate -s 9 state/state-*", "", "cut short"},
		{"truncate -s 90 state/checkpoint-*", "", "damaged"},
	} {
		f.Shell("cp -rp kept/* .; rm -rf __pycache__; " + c.change).OK()
		before := contents(f)
		f.Transom(meanJob(strings.Fields(c.flag)...)...).Fails(1, c.want)
		require.Equal(t, before, contents(f), c.want)
	}
	f.Shell("cp -rp kept/* .; truncate -s 90 $(ls state/checkpoint-* | tail -1)").OK()
	require.Contains(t, f.Transom(meanJob("--agg=n=count()", "--allow-changed-aggregates")...).OK().Stderr, "a later one cannot be used")
	requireTotal(f, 5050)
}

func TestOtherFormatsWriteAPartForEachCommit(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "in.csv", rows(100))
	job := run("in.csv", "Slow", "--checkpoint=state", "--checkpoint-every=50ms", "--batch-size=3", "-o", "out.parquet")
	h := startHost(f, job...)
	await(t, func() bool { return len(files(f, "out-*.parquet")) > 1 })
	h.kill()
	f.Transom(job...).OK()
	require.Equal(t, f.Transom(run("in.csv", "Digest")...).Column("x"), f.Transom("sql", "SELECT x FROM t", "--table=t=out-*.parquet").Column("x"))
}
