package jobs_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/transom/transom/internal/testenv"
	"github.com/transom/transom/tests/internal/harness"
)

// preamble takes the first 6 lines of a script.
const preamble = `import sys, time
from pyflink.common import Duration, Row, Time, Types, WatermarkStrategy
from pyflink.datastream import *
from pyflink.datastream.window import *
env = StreamExecutionEnvironment.get_execution_environment()
numbers = env.from_collection([1, 2, 3])
`

func withScript(t *testing.T, body string) *harness.Folder {
	t.Parallel()
	return harness.NewFolder(t, "job.py", preamble+strings.TrimPrefix(body, "\n"))
}

func TestAScriptHasItsArgumentsInputAndExitStatus(t *testing.T) {
	f := withScript(t, "print(sys.argv, __name__, input())\nsys.exit(7)")
	f.Stdin = "typed\n"
	outcome := f.Transom("job", "--no-compile", "job.py", "--explain", "-x", "a b")
	assert.Equal(t, "['job.py', '--explain', '-x', 'a b'] __main__ typed\n", outcome.Stdout)
	assert.Equal(t, 7, outcome.Status)
	assert.Empty(t, outcome.Stderr)
	f.Transom("job", "other.py").Fails(1, "there is no script other.py")
}

func TestAFailureShowsOnlyTheUsersFrames(t *testing.T) {
	f := withScript(t, `
def inverse(n):
    return 1 / (n - 2)
if sys.argv[1] == "script":
    numbers.map(5)
if sys.argv[1] == "type":
    numbers.map(lambda n: (n, n), Types.TUPLE([Types.STRING(), Types.INT()])).print()
    env.execute()
numbers.map(inverse).print()
env.execute_async()
`)
	for mode, parts := range map[string][]string{
		"script":   {"job.py\", line 10", "TypeError: int is not a function"},
		"type":     {"[line 12]", "(1, 1) does not fit the declared type Tuple(String, Integer)"},
		"function": {"job.py\", line 8, in inverse", "ZeroDivisionError", "value=2"},
	} {
		outcome := f.Transom("job", "job.py", mode)
		outcome.Fails(1, parts...)
		assert.NotContains(t, outcome.Stderr, "transom/_")
	}
	assert.Equal(t, "-1.0\n1.0\n", f.Transom("job", "--rejected=bad.csv", "job.py", "function").OK().Stdout)
	assert.Contains(t, f.Read("bad.csv"), "ZeroDivisionError")
}

func TestAllThatIsNotSupportedIsListedBeforeTheFirstRow(t *testing.T) {
	f := withScript(t, `
import threading
from pyflink.datastream.connectors.jdbc import JdbcSink
from pyflink.datastream import AsyncDataStream
from pyflink.java_gateway import get_gateway
numbers.print()
rules = numbers.broadcast(MapStateDescriptor("rules", Types.INT(), Types.INT()))
matched = numbers.connect(rules).process(BroadcastProcessFunction)
matched.key_by(abs).count_window(2).evictor(object()).reduce(max).print()
numbers.join(numbers).where(abs).equal_to(abs).window(GlobalWindows.create()).apply(max).print()
numbers.add_sink(JdbcSink.sink("insert", "hunter2"))
AsyncDataStream.unordered_wait(numbers, None, 1).print()
get_gateway().jvm.System.exit(1)
numbers.key_by(abs).window(TumblingEventTimeWindows.of(Time.seconds(1))).reduce(max)
class Enrich(MapFunction):
    def __init__(self):
        self.cache = {"lock": threading.Lock()}
    def map(self, n):
        return n
numbers.map(Enrich())
try:
    env.execute()
except Exception:
    print("a refusal is not the script's to catch")
`)
	for _, args := range [][]string{{"job", "job.py"}, {"job", "--explain", "job.py"}} {
		outcome := f.Transom(args...)
		outcome.Fails(1, "job.py:12: broadcast state is not supported; key both streams", "job.py:14: an evictor", "job.py:15: a join",
			"job.py:16: JdbcSink.sink is not supported; use KafkaSource", "job.py:17: AsyncDataStream.unordered_wait", "job.py:18: get_gateway",
			"job.py:19: this window needs event time", "job.py:25: Enrich cannot be pickled for the workers, since it holds self.cache, which holds the item 'lock'")
		assert.Empty(t, outcome.Stdout)
		assert.NotContains(t, outcome.Stderr, "hunter2")
	}
}

func TestCallsThatChangeNoAnswerAreListedOnce(t *testing.T) {
	f := withScript(t, `
env.add_jars("file:///absent.jar")
env.set_restart_strategy(RestartStrategies.no_restart())
env.set_state_backend(HashMapStateBackend())
env.enable_checkpointing(1000, CheckpointingMode.EXACTLY_ONCE)
env.get_checkpoint_config().set_checkpoint_timeout(5)
assert env.get_checkpoint_config().get_checkpoint_timeout() == 5 and env.get_config().get_auto_watermark_interval() == 200
assert not hasattr(env.get_checkpoint_config(), "set_checkpoint_storage_dri")
numbers.map(str).slot_sharing_group("a").print().slot_sharing_group("b")
env.execute()
`)
	outcome := f.Transom("job", "job.py").OK()
	assert.Equal(t, "1\n2\n3\n", outcome.Stdout)
	assert.Contains(t, outcome.Stderr, "ignored: add_jars, RestartStrategies.no_restart, set_restart_strategy, HashMapStateBackend, set_checkpoint_timeout, slot_sharing_group\n")
	assert.Contains(t, outcome.Stderr, "nothing is saved")
}

const timedRows = `
class Second(TimestampAssigner):
    def extract_timestamp(self, row, _):
        return row[1]
def timed(rows):
    strategy = WatermarkStrategy.for_monotonous_timestamps().with_timestamp_assigner(Second())
    return rows.assign_timestamps_and_watermarks(strategy).key_by(lambda row: row[0])
`

func TestLateRowsFollowTheWatermarkOfEachRow(t *testing.T) {
	f := withScript(t, timedRows+`
if sys.argv[1] == "batch":
    env.set_runtime_mode(RuntimeExecutionMode.AUTOMATIC)
late = OutputTag("late", Types.TUPLE([Types.STRING(), Types.DOUBLE()]))
rows = env.from_collection([("a", 100), ("a", 1200), ("a", 300), ("a", 5000), ("a", 700)])
windows = timed(rows).window(TumblingEventTimeWindows.of(Time.seconds(1))).allowed_lateness(500).side_output_late_data(late)
sums = windows.reduce(lambda a, b: (a[0], a[1] + b[1]))
sums.print()
sums.get_side_output(late).print("late")
env.execute()
`)
	assert.Equal(t, []string{"('a', 100)", "('a', 1200)", "('a', 400)", "('a', 5000)", "late> (a,700.0)"}, sortedLines(f.Transom("job", "job.py", "streaming").OK().Stdout))
	assert.Equal(t, []string{"('a', 1100)", "('a', 1200)", "('a', 5000)"}, sortedLines(f.Transom("job", "job.py", "batch").OK().Stdout))
}

func TestLambdasTheScriptsClassesAndDeclaredTypesCompile(t *testing.T) {
	f := withScript(t, timedRows+`
from dataclasses import asdict, dataclass
@dataclass
class Tally:
    total: float = 0.0
class Sum(AggregateFunction):
    def create_accumulator(self):
        return Tally()
    def add(self, row, tally):
        tally.total += row[2]
        return tally
    def get_result(self, tally):
        return asdict(tally)
def main(factor):
    kinds = [Types.STRING(), Types.LONG(), Types.DOUBLE()]
    for make, kind in [
        (lambda n: ("k", n, n * factor), Types.TUPLE(kinds)),
        (lambda n: Row("k", n, n * factor), Types.ROW_NAMED(["key", "at", "worth"], kinds)),
        (lambda n: Row(key="k", at=n, worth=n * factor), Types.ROW_NAMED(["key", "at", "worth"], kinds)),
    ]:
        timed(env.from_sequence(1, 1000).map(make, kind)).window(TumblingEventTimeWindows.of(Time.hours(1))).aggregate(Sum()).print()
    env.execute()
main(2)
`)
	if testenv.Full { // This release of cloudpickle drops the names of files.
		f.Env = []string{"TRANSOM_PYTHON=" + harness.PythonWith(t, "cloudpickle>=3.1.3")}
	}
	outcome := f.Transom("job", "--profile", "job.py").OK()
	assert.Equal(t, strings.Repeat("{'total': 1001000.0}\n", 3), outcome.Stdout)
	assert.Regexp(t, ` 0.00%  job.py:Sum\n(.*\n)* +0.00%  job.py:the declared type`, outcome.Stderr)
	assert.NotContains(t, outcome.Stderr, "warning")
	explained := f.Transom("job", "--explain", "job.py").OK().Stdout
	assert.Equal(t, 3, strings.Count(explained, "the declared type: compiled"), explained)
	assert.NotContains(t, explained, "1001000")
}

func TestAnEndlessJobCanBeLeftByItsScript(t *testing.T) {
	f := withScript(t, `
endless = env.from_sequence(1, 10**15)
print(endless.execute_and_collect(limit=2))
endless.filter(lambda n: n < 0).print()
client = env.execute_async()
print(client.get_job_status().result().name)
client.cancel().result()
print(client.get_job_status().result().name)
endless.print()
env.execute()
`)
	outcome := f.Shell("transom job job.py | head -n 4").OK()
	assert.Equal(t, "[1, 2]\nRUNNING\nCANCELED\n1\n", outcome.Stdout)
	assert.Empty(t, outcome.Stderr)
}

func TestNoInputOfAUnionMakesAnotherLate(t *testing.T) {
	f := withScript(t, timedRows+`
one = env.from_collection([("a", 1), ("a", 5000)])
other = env.from_collection([("a", 2), ("a", 5001)])
timed(one.union(other)).window(TumblingEventTimeWindows.of(Time.seconds(1))).reduce(lambda a, b: (a[0], a[1] + b[1])).print()
env.execute()
`)
	assert.Equal(t, "('a', 3)\n('a', 10001)\n", f.Transom("job", "job.py").OK().Stdout)
}

func TestAFunctionWithAParallelismOfOneSeesEveryRow(t *testing.T) {
	f := withScript(t, `
class Count(MapFunction):
    seen = 0
    def map(self, n):
        self.seen += 1
        return self.seen
env.set_parallelism(2)
env.from_sequence(1, 1000).map(Count()).set_parallelism(1).filter(lambda seen: seen == 1000).print()
env.execute()
`)
	assert.Equal(t, "1000\n", f.Transom("job", "--batch-size=10", "job.py").OK().Stdout)
}

func TestOneInstanceOfAFunctionGetsAllTheRowsOfAKey(t *testing.T) {
	f := withScript(t, `
seen = set()
def is_new(n):
    return n not in seen and not seen.add(n)
env.set_parallelism(2)
keyed = env.from_sequence(1, 100).map(lambda n: n % 3).key_by(lambda n: n)
keyed.filter(is_new).key_by(lambda n: n).map(lambda n: str(6 // n), Types.STRING()).print()
env.execute()
`)
	assert.Equal(t, "6\n3\n", f.Transom("job", "--batch-size=10", "--rejected=bad.csv", "job.py").OK().Stdout)
	assert.Equal(t, 1, strings.Count(f.Read("bad.csv"), "ZeroDivisionError"))
}
