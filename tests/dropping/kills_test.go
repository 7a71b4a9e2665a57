package dropping_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

// Killing kills the host once at each of some rows, slowly enough for checkpoints to come between them.
const killing = `
import os, signal, time

class Killing:
    def create_accumulator(self): return 0
    def get_result(self, total) -> int: return total // (total % 11)
    def add(self, row, total):
        v, ts = row
        if ts % 10 == 0 and os.path.exists("host"):
            time.sleep(0.005)
            if ts % 700 == 0 and not os.path.exists(f"killed{ts}"):
                open(f"killed{ts}", "w").close()
                os.kill(int(open("host").read()), signal.SIGKILL)
        return total + 60 // v
`

func TestKillsChangeNoByteOfEitherOutput(t *testing.T) {
	if !harness.Full {
		t.Skip("it starts the command several times")
	}
	random := rand.New(rand.NewPCG(1, 2))
	var rows strings.Builder
	for ts := 1; ts <= 2500; ts++ {
		fmt.Fprintf(&rows, "k%d,%d,%d\n", random.IntN(4), ts, random.IntN(150))
	}
	f := harness.NewFolder(t, "f.py", killing, "in.csv", "k,ts,v\n"+rows.String())
	job := []string{"run", "in.csv", "--key=k", "--time=ts", "--time-unit=s", "--window=tumbling:4m", "--agg=f.py:Killing(v, ts)", "--agg=count()", "--drop-failed-windows"}
	run(f, job, "-o", "clean.csv", "--rejected=clean-lost.csv").OK()

	job = slices.Concat(job, []string{"-o", "out.csv", "--rejected=lost.csv", "--checkpoint=state", "--checkpoint-every=20ms", "--batch-size=50"})
	script := slices.Concat([]string{"-c", `echo $$ > host; exec "$@"`, "sh", harness.Binary(t)}, job)
	kills := 0
	for f.Exec("sh", script...).Status == -1 {
		kills++
	}
	require.Positive(t, kills)
	require.Equal(t, f.Read("clean.csv"), f.Read("out.csv"))
	require.Equal(t, f.Read("clean-lost.csv"), f.Read("lost.csv"))
	require.Contains(t, f.Read("lost.csv"), "was dropped earlier")
}
