package workers_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func TestTheCommandReloadsAtAHangUpIfItIsAskedTo(t *testing.T) {
	t.Parallel()
	reloadsAtAHangUp(t, "--window=global --trigger=count:1 --agg=r=tally.py:Tally")
}

// running is a process function that gives the tally at each row.
const running = `
from pyflink.common import Types
from pyflink.datastream.state import ValueStateDescriptor

class Running(Tally):
    def open(self, context):
        self.sums = context.get_state(ValueStateDescriptor("sums", Types.PICKLED_BYTE_ARRAY()))

    def process_element(self, value, ctx):
        self.sums.update(self.add(value, self.sums.value() or self.create_accumulator()))
        yield self.get_result(self.sums.value())
`

func TestTheCommandReloadsAProcessFunction(t *testing.T) {
	t.Parallel()
	reloadsAtAHangUp(t, "--key=key --process=tally.py:Running")
}

func reloadsAtAHangUp(t *testing.T, flags string) {
	f := harness.NewFolder(t, "tally.py", tally+running, "rules.py", rules(1))
	command := f.Command(harness.Binary(t), strings.Fields("run - --format=jsonl --map=tally.py:parse --output-format=jsonl --parallelism=1 --reload "+flags)...)
	stdin, err := command.StdinPipe()
	require.NoError(t, err)
	output, err := command.StdoutPipe()
	require.NoError(t, err)
	command.Stderr = command.Stdout
	require.NoError(t, command.Start())
	lines := bufio.NewScanner(output)
	says := func(text string) {
		var others []string
		for lines.Scan() && !strings.Contains(lines.Text(), text) {
			others = append(others, lines.Text())
		}
		require.Contains(t, lines.Text(), text, others)
	}
	gives := func(result string) {
		fmt.Fprintln(stdin, `{"Key":"a","N":1,"At":0}`)
		says(result)
	}
	gives("[1,1,1]")
	f.Write("rules.py", rules(10))
	require.NoError(t, command.Process.Signal(syscall.SIGHUP))
	says("the Python code")
	require.Contains(t, lines.Text(), "reloaded")
	gives("[2,11,11]")
	require.NoError(t, stdin.Close())
	_, err = io.Copy(io.Discard, output)
	require.NoError(t, err)
	require.NoError(t, command.Wait())
}
