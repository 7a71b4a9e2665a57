package kafka_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

const weighingTrigger = `
from pyflink.datastream.state import ReducingStateDescriptor
from pyflink.datastream.window import NeverTrigger, TriggerResult

LOAD = ReducingStateDescriptor("load", lambda a, b: a + b)

class SoonAfterFull(NeverTrigger):
    def on_element(self, element, timestamp, window, ctx):
        load = ctx.get_partitioned_state(LOAD)
        load.add(element["v"])
        if load.get() >= 10:
            ctx.register_processing_time_timer(ctx.get_current_processing_time() + 50)
        return TriggerResult.CONTINUE

    def on_processing_time(self, time, window, ctx):
        ctx.get_partitioned_state(LOAD).clear()
        return TriggerResult.FIRE_AND_PURGE
`

func TestAPythonTriggersStatePassesToAnotherMember(t *testing.T) {
	t.Parallel()
	const keys = 4
	in, out := newTopic(t, 2), newTopic(t, 1)
	f := newFolder(t, "vans.py", weighingTrigger)
	args := []string{
		"run", in.url("group=" + newName()), "--key", "k", "--window", "global", "--trigger", "vans.py:SoonAfterFull", "--agg", "n=count()",
		"-o", out.url(), "--checkpoint", newBucket(), "--checkpoint-every", "50ms",
	}
	put := in.producer()
	var want []string
	round := func(weight int) {
		for key := range keys {
			put(0, fmt.Sprintf(`{"k":%d,"v":%d}`, key, weight))
		}
	}
	expect := func(count int) {
		for key := range keys {
			want = append(want, fmt.Sprintf(`{"k":%d,"n":%d}`, key, count))
		}
		require.ElementsMatch(t, want, out.values(len(want)))
	}
	round(10)
	first := start(f, args...)
	expect(1)
	round(3)
	round(3)
	put(0, `{"k":-1,"v":10}`)
	want = append(want, `{"k":-1,"n":1}`)
	require.ElementsMatch(t, want, out.values(len(want)))
	first.stop()

	second := start(f, args...)
	round(4)
	expect(3)
	second.stop()
}
