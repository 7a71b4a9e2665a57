package faults_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func crashJobs() map[string][]string {
	window := func(more ...string) []string {
		return append([]string{"run", "in", "--key=k", "--time=ts", "--agg=x=job.py:Digest(v)", "--late=late.csv"}, more...)
	}
	query := func(text string) []string {
		return []string{"sql", text, "--table=t=in", "--time=ts", "--udf=total=job.py:Total", "--changelog"}
	}
	return map[string][]string{
		"sessions": window("--window=session:40ms", "--lateness=50ms", "--agg=m=max(v)"),
		"triggers": window("--window=sliding:2s/1s", "--trigger=every:700ms", "--window-fn=job.py:History"),
		"flat map": window("--window=count:7/3", "--flat-map=job.py:twice"),
		"panes":    {"run", "in", "--key=k", "--time=ts", "--window=sliding:3s/500ms", "--agg=s=sum(v)", "--agg=n=count()", "--late=late.csv"},
		"leaving":  {"run", "in", "--key=k", "--time=ts", "--window=session:200ms", "--lateness=50ms", "--agg=x=job.py:Wide(v)", "--late=late.csv"},
		"changes":  query("SELECT MOD(n, 5) AS m, total(s) AS s, MAX(s) AS top, SUM(d) AS d FROM (SELECT k, COUNT(*) AS n, total(v) AS s, COUNT(DISTINCT MOD(v, 50)) AS d FROM t GROUP BY k) GROUP BY MOD(n, 5)"),
		"frames":   query("SELECT k, total(v) OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '1' SECOND PRECEDING) AS s FROM t"),
	}
}

func crashInput(random *rand.Rand, count int) string {
	var text strings.Builder
	text.WriteString("k,v,ts\n")
	for i := range count {
		if random.IntN(500) == 0 {
			text.WriteString("k1,5,no time\n")
		}
		fmt.Fprintf(&text, "k%d,%d,%d\n", random.IntN(40), random.IntN(1000), 1_700_000_000_000+3*i-random.IntN(20)*random.IntN(20))
	}
	return text.String()
}

// TestKillsChangeNoByte makes TRANSOM_KILLS kills or more, over all the jobs.
func TestKillsChangeNoByte(t *testing.T) {
	wanted, err := strconv.Atoi(os.Getenv("TRANSOM_KILLS"))
	if err != nil {
		wanted = map[bool]int{false: 30, true: 180}[harness.Full]
	}
	for name, job := range crashJobs() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := append(job, "--out-of-order=100ms", "--schema=ts:int64", "--rejected=rejected.jsonl", "-o", "out.jsonl")
			kills := 0
			for seed := uint64(0); kills*len(crashJobs()) < wanted; seed++ {
				random := rand.New(rand.NewPCG(seed, uint64(len(name))))
				input := []string{"in/a.csv", crashInput(random, 15_000), "in/b.csv", crashInput(random, 9000)}
				clean, shaken := newFolder(t, input...), newFolder(t, input...)
				clean.Transom(slices.Concat(job, []string{"--no-compile"})...).OK()
				for finished := false; !finished; {
					settings := []string{"--checkpoint=state", "--checkpoint-every=5ms", fmt.Sprint("--parallelism=", 1+random.IntN(3)), fmt.Sprint("--batch-size=", 20+random.IntN(200))}
					settings = append(settings, fmt.Sprint("--no-compile=", random.IntN(2) == 0))
					if kills*len(crashJobs()) >= wanted {
						shaken.Transom(append(job, "--checkpoint=state")...).OK()
						break
					}
					finished = shake(shaken, random, slices.Concat(job, settings), &kills)
				}
				for _, path := range slices.Concat(files(clean, "*.jsonl"), files(clean, "*.csv")) {
					output := filepath.Base(path)
					require.NotEmpty(t, clean.Read(output))
					want, got := strings.SplitAfter(clean.Read(output), "\n"), strings.SplitAfter(shaken.Read(output), "\n")
					for line := range min(len(want), len(got)) {
						require.Equal(t, want[line], got[line], "%s, line %d, with seed %d", output, line+1, seed)
					}
					require.Equal(t, len(want), len(got))
				}
			}
			t.Logf("%d kills", kills)
		})
	}
}

// shake runs a job, kills some of its workers and then the host, and reports whether it finished first.
func shake(f *harness.Folder, random *rand.Rand, job []string, kills *int) bool {
	takeWorkers(f)
	h := startHost(f, job...)
	var workers []int
	for {
		for before := files(f, "state/checkpoint-*"); slices.Equal(before, files(f, "state/checkpoint-*")); {
			select {
			case <-h.ended:
				h.succeeds(f.T)
				return true
			case <-time.After(time.Millisecond):
			}
		}
		time.Sleep(time.Duration(random.IntN(200_000)) * time.Microsecond)
		if workers = append(workers, takeWorkers(f)...); len(workers) == 0 || random.IntN(2) == 0 {
			break
		}
		if syscall.Kill(workers[0], syscall.SIGKILL) == nil {
			*kills++
		}
		workers = workers[1:]
	}
	h.kill()
	if h.ProcessState.Exited() {
		h.succeeds(f.T)
		return true
	}
	*kills++
	return false
}
