package jobs_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

// slowSums keeps instances of the script's own class, and is slow while the file "slow" exists.
const slowSums = `
import os
from dataclasses import dataclass
@dataclass
class Sum:
    key: int
    total: int
def start(n):
    if os.path.exists("slow"):
        time.sleep(0.002)
    return Sum(n % 3, n)
def add(a, b):
    assert type(a) is type(b) is Sum
    return Sum(a.key, a.total + b.total)
print("driver", os.getpid())
if "--unsaved" not in sys.argv:
    env.enable_checkpointing(50)
    env.get_checkpoint_config().set_checkpoint_storage_dir("file://" + os.path.abspath("state"))
sums = env.from_sequence(1, 30000).map(start).key_by(lambda s: s.key).reduce(add).uid("sums")
sums.map(lambda s: f"{s.key} {s.total}").print()
try:
    env.execute()
    print("complete")
finally:
    print("cleaned up")
`

// underWay is a command that has printed some results.
type underWay struct {
	*exec.Cmd
	stdout io.Reader
	stderr bytes.Buffer
	driver int
}

func startSums(t *testing.T, f *harness.Folder, args ...string) *underWay {
	f.Write("slow", "")
	u := &underWay{Cmd: f.Command(harness.Binary(t), append([]string{"job", "--batch-size=20", "job.py"}, args...)...)}
	u.Stderr = &u.stderr
	u.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := u.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, u.Start())
	lines := bufio.NewReader(pipe)
	u.stdout = lines
	_, err = fmt.Fscanf(lines, "driver %d\n", &u.driver)
	require.NoError(t, err)
	for range 300 {
		_, err := lines.ReadString('\n')
		require.NoError(t, err)
	}
	return u
}

// end signals the command's process group as a terminal does, or else the command alone. Its output ends only with the driver.
func (u *underWay) end(t *testing.T, signal syscall.Signal) (rest string) {
	target := u.Process.Pid
	if signal == syscall.SIGINT {
		target = -target
	}
	require.NoError(t, syscall.Kill(target, signal))
	printed, err := io.ReadAll(u.stdout)
	require.NoError(t, err)
	_ = u.Wait() // The tests read the status.
	assert.Eventually(t, func() bool {
		status, err := os.ReadFile("/proc/" + strconv.Itoa(u.driver) + "/status")
		return err != nil || strings.Contains(string(status), "zombie")
	}, time.Minute, 10*time.Millisecond)
	return string(printed)
}

func TestTheSameCommandResumesAfterAStopAndAKill(t *testing.T) {
	f := withScript(t, slowSums)
	stopped := startSums(t, f)
	rest := stopped.end(t, syscall.SIGINT)
	assert.Zero(t, stopped.ProcessState.ExitCode(), stopped.stderr.String())
	assert.Contains(t, stopped.stderr.String(), "stopped with a checkpoint")
	assert.NotContains(t, stopped.stderr.String(), "Traceback")
	assert.True(t, strings.HasSuffix(rest, "cleaned up\n") && !strings.Contains(rest, "complete"), rest)
	assert.Contains(t, f.Transom("inspect", "state").OK().Stdout, "sums")

	startSums(t, f).end(t, syscall.SIGKILL)

	require.NoError(t, os.Remove(f.Path+"/slow"))
	f.Write("job.py", "# The lines move, and an output comes.\n"+strings.Replace(f.Read("job.py"), "try:", "sums.filter(lambda s: False).print()\ntry:", 1))
	resumed := f.Transom("job", "job.py").OK()
	assert.True(t, strings.HasSuffix(resumed.Stdout, "1 149995000\n2 150005000\n0 150015000\ncomplete\ncleaned up\n"))
	assert.NotContains(t, resumed.Stdout, "\n1 1\n")
}

func TestASignalCancelsAJobThatCannotResume(t *testing.T) {
	cancelled := startSums(t, withScript(t, slowSums), "--unsaved")
	assert.NotContains(t, cancelled.end(t, syscall.SIGTERM), "complete")
	assert.Equal(t, 1, cancelled.ProcessState.ExitCode(), cancelled.stderr.String())
}

func TestAFlagOverridesTheLocationAndEachJobHasItsOwn(t *testing.T) {
	f := withScript(t, `
import os
class Workers(MapFunction):
    def open(self, context):
        self.count = context.get_number_of_parallel_subtasks()
    def map(self, n):
        return self.count
env.set_parallelism(1).enable_checkpointing(100)
env.get_checkpoint_config().set_checkpoint_storage_dir("unused")
numbers.key_by(abs).map(Workers()).print()
env.execute()
if not os.path.exists("second"):
    sys.exit(3)
numbers.key_by(lambda n: 0).sum().print()
env.execute()
`)
	args := []string{"job", "--checkpoint=state", "--parallelism=2", "job.py"}
	assert.Equal(t, "2\n2\n2\n", f.Transom(args...).Stdout)
	f.Write("second", "")
	assert.Equal(t, "1\n3\n6\n", f.Transom(args...).OK().Stdout)
	assert.Empty(t, f.Transom(args...).OK().Stdout)
	assert.NoDirExists(t, f.Path+"/unused")
	assert.DirExists(t, f.Path+"/state/job-2")
}

func TestARetryResumesAndACollectionTakesNoPlace(t *testing.T) {
	f := withScript(t, `
import multiprocessing, os
multiprocessing.get_context("fork").Process(target=time.sleep, args=[600], daemon=True).start()
env.enable_checkpointing(100).get_checkpoint_config().set_checkpoint_storage_dir("hdfs:///overridden")
list(numbers.execute_and_collect())
for divisor in (0, 1):
    numbers.map(lambda n: n // divisor).print()
    try:
        env.execute()
    except Exception:
        print("again")
`)
	assert.Equal(t, "again\n1\n2\n3\n", f.Transom("job", "--checkpoint=state", "job.py").OK().Stdout)
	assert.NoDirExists(t, f.Path+"/state/job-2")
}
