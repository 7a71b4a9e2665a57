package workers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

// In timed, both classes add the version to their state at each row, and set a timer for 100 ms after it.
const timed = `
from pyflink.common import Types
from pyflink.datastream import KeyedProcessFunction, Trigger, TriggerResult
from pyflink.datastream.state import ValueStateDescriptor

TOTAL = ValueStateDescriptor("total", Types.PICKLED_BYTE_ARRAY())

def add_version(state):
    state.update(rules.Sums((state.value() or [0])[0] + rules.VERSION, 0, 0))

class Alarm(KeyedProcessFunction):
    def open(self, context):
        self.total = context.get_state(TOTAL)

    def process_element(self, value, ctx):
        if value["n"] < 0:
            return
        add_version(self.total)
        ctx.timer_service().register_event_time_timer(ctx.timestamp() + 100)

    def on_timer(self, timestamp, ctx):
        yield {"result": [timestamp, self.total.value().n, rules.VERSION]}

class Delay(Trigger):
    def on_element(self, value, timestamp, window, ctx):
        if value["n"] >= 0:
            add_version(ctx.get_partitioned_state(TOTAL))
            ctx.register_event_time_timer(timestamp + 100)
        return TriggerResult.CONTINUE

    def on_event_time(self, time, window, ctx):
        print("rang", [time, ctx.get_partitioned_state(TOTAL).value().n, rules.VERSION])
        return TriggerResult.FIRE

    def on_processing_time(self, time, window, ctx):
        return TriggerResult.CONTINUE

    def on_merge(self, window, ctx):
        pass

    def clear(self, window, ctx):
        pass
`

func keyed(py *bridge.Python, file string, rows engine.Stream) engine.Stream {
	return rows.Map(py.Func(file+":parse")).EventTimeFunc(py.Func(file+":stamp"), engine.TimeUnit(time.Millisecond)).KeyByFunc(py.Func(file + ":key"))
}

func processed(py *bridge.Python, file string, rows engine.Stream) engine.Stream {
	return keyed(py, file, rows).Process(py.Process(file+":Alarm", bridge.Returns[struct {
		Result []int `json:"result"`
	}]())).Stream
}

func triggered(py *bridge.Python, file string, rows engine.Stream) engine.Stream {
	windows := keyed(py, file, rows).Window(window.Global(), engine.Trigger(py.Trigger(file+":Delay")))
	return windows.Aggregate(py.Aggregate(file + ":Tally").As("result")).Stream
}

func (p *pipeline) pushAt(key string, n int, at int64) {
	require.NoError(p.T, p.inbox.Push(p.T.Context(), event{key, n, at}))
}

// rings moves the watermark past a timer, and checks what that has seen.
func (p *pipeline) rings(at, total, version int) {
	p.T.Helper()
	p.pushAt("other", -1, int64(at+1))
	result := p.next()
	if result[0] != at { // A trigger has no output of its own.
		p.awaitLog(fmt.Sprint("rang [", at))
		require.Contains(p.T, p.log(), fmt.Sprintf("rang [%d, %d, %d]", at, total, version))
		return
	}
	require.Equal(p.T, []int{at, total, version}, result)
}

func TestKeyedStateAndTimersOutliveAReload(t *testing.T) {
	t.Parallel()
	pythons := []*bridge.Python{pooled()}
	if harness.Full {
		pythons = append(pythons, alone(), alone(bridge.NoRecovery()))
	}
	for _, py := range pythons {
		for _, shape := range []shape{processed, triggered} {
			p := start(harness.NewFolder(t, "tally.py", tally+timed, "rules.py", rules(1)), py, shape, engine.Parallelism(2))
			p.pushAt("a", 1, 0)
			p.pushAt("b", 1, 10)
			p.pushAt("a", 1, 20)
			p.rings(100, 2, 1)
			require.ErrorContains(t, p.reload(strings.ReplaceAll(rules(5), "Sums", "Totals")), "which is gone")
			p.rings(110, 1, 1)
			require.NoError(t, p.reload(rules(10)))
			p.pushAt("a", 1, 115)
			p.rings(120, 12, 10)
			require.NoError(t, p.reload(rules(100)))
			p.rings(215, 12, 100)
			p.finish()
		}
	}
}

func TestAReloadThatChangesTheKindOfAStateIsRefused(t *testing.T) {
	t.Parallel()
	p := start(harness.NewFolder(t, "tally.py", tally+timed, "rules.py", rules(1)), pooled(), processed)
	p.pushAt("a", 1, 0)
	p.Write("tally.py", tally+strings.NewReplacer("ValueState", "ListState", "get_state", "get_list_state").Replace(timed))
	require.ErrorContains(t, p.reload(rules(2)), "the state 'total' was of another kind")
	p.rings(100, 1, 1)
}

func TestKeyedStateAndTimersOutliveAnothersCrash(t *testing.T) {
	t.Parallel()
	inPool := newPool(t)
	var innocents []*pipeline
	for i, shape := range []shape{processed, triggered} {
		p := start(harness.NewFolder(t, "tally.py", tally+timed, "rules.py", rules(i+1)), bridge.New(inPool), shape)
		p.pushAt("a", 1, 0)
		p.pushAt("a", 1, 20)
		p.rings(100, 2*(i+1), i+1)
		p.Write("rules.py", rules(9))
		innocents = append(innocents, p)
	}
	start(newFolder(t, rules(1, diesOnce)), bridge.New(inPool), tallied).gives(0, 0, 1, 1)
	for i, p := range innocents {
		p.pushAt("a", 1, 105)
		p.rings(120, 3*(i+1), i+1)
		require.Contains(t, p.log(), "another pipeline")
		require.Zero(t, p.monitor.Stats().WorkerRestarts)
	}
}
