package triggers_test

import (
	"bufio"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

const readings = `{"k":"a","ts":"2024-03-01T09:00:00","v":1}
{"k":"b","ts":"2024-03-01T09:00:01","v":2}
{"k":"a","ts":"2024-03-01T09:00:02","v":5}
{"k":"a","ts":"2024-03-01T09:00:03","v":7}
`

func newFolder(t *testing.T) *harness.Folder {
	return harness.NewFolder(t, "in.jsonl", readings, "shaped.py", read(t, "shaped.py"), "timed.py", read(t, "timed.py"))
}

func TestTheCommandGivesATriggerRowsInEveryShape(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--key k --trigger shaped.py:ByName(least=6)":                                            "3",
		"--trigger shaped.py:ByGet --value dict --purge":                                         "3 1",
		"--key k --trigger shaped.py:wrapped":                                                    "2 1",
		"--format text --map shaped.py:parse --key-fn shaped.py:key --trigger shaped.py:ByClass": "2 3",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			outcome := newFolder(t).Transom(strings.Fields("run in.jsonl --window global --agg n=count() " + flags)...)
			require.Equal(t, want, strings.Join(outcome.Column("n"), " "))
			require.NotContains(t, outcome.Stderr, "no effect")
		})
	}
}

func TestAChainOfTimersDoesNotOutlastASignal(t *testing.T) {
	t.Parallel()
	variants := []string{"in.jsonl"}
	if harness.Full { // A stop waits for some seconds first.
		variants = append(variants, "in.jsonl --checkpoint state", "- --format jsonl --checkpoint state")
	}
	for _, input := range variants {
		flags := " --time ts --window global --agg n=count() --trigger timed.py:Announced(step=1) --max-chained-timers 1000000000000"
		command := newFolder(t).Command(harness.Binary(t), strings.Fields("run "+input+flags)...)
		command.Stdin = strings.NewReader(readings)
		stderr, err := command.StderrPipe()
		require.NoError(t, err)
		require.NoError(t, command.Start())
		var said string
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			said += lines.Text() + "\n"
			if strings.Contains(lines.Text(), "the chain has begun") {
				require.NoError(t, command.Process.Signal(os.Interrupt))
			}
		}
		_ = command.Wait() // Its status depends on whether it can resume.
		require.Contains(t, said, "the chain has begun")
		require.True(t, command.ProcessState.Exited(), said)
	}
}
