package kafka_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAScriptsReduceInBatchModeGivesItsLastValue(t *testing.T) {
	t.Parallel()
	f := scriptFolder(t, `
env.set_runtime_mode(RuntimeExecutionMode.BATCH)
read(source(names[0])).key_by(lambda line: line[0]).reduce(lambda a, b: a + b).print()`)
	require.Equal(t, []string{"a0a1a2a3", "b0b1b2b3"}, sortedLines(f.Transom("job", "job.py", brokers, lettered(t).name).OK().Stdout))
}

func TestAGroupMakesWatermarksAfterAProcessFunctionWithNoKey(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	t.Parallel()
	in := newTopic(t, 2)
	in.put(0, "1", "2", "60")
	f := scriptFolder(t, secondsAndSums(`seconds = lines.process(Parse())`))
	p := start(f, "job", "--checkpoint=state", "job.py", brokers, in.name, newName())
	p.says("sum> 3\n")
	p.stop()
}

// Flink has one watermark after the source, which an empty partition does not hold back.
func TestAScriptsBacklogIsNotLateAndAnEmptyPartitionHoldsNothingBack(t *testing.T) {
	t.Parallel()
	in := newTopic(t, 3)
	var seconds []string
	for second := range 101 {
		seconds = append(seconds, fmt.Sprint(second))
	}
	in.put(0, seconds...)
	in.put(1, seconds[:100]...)
	for name, before := range map[string]string{
		"in a line":                "seconds = lines.map(int)",
		"after a branch":           "seconds = lines.map(int)\nseconds.filter(lambda s: False).print()",
		"after a process function": "seconds = lines.process(Parse())",
	} {
		if name != "after a branch" && testing.Short() {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := scriptFolder(t, secondsAndSums(before))
			p := start(f, "job", "--batch-size=16", "job.py", brokers, in.name, newName())
			p.says("sum> 2450\nsum> 7450\n")
			interrupt(p)
			require.Contains(t, p.log(), " 0 late")
		})
	}
}

// secondsAndSums takes the statements that make seconds of lines.
func secondsAndSums(before string) string {
	return `
from pyflink.datastream.window import TumblingEventTimeWindows
class Parse(ProcessFunction):
    def process_element(self, line, ctx):
        yield int(line)
class Second(TimestampAssigner):
    def extract_timestamp(self, second, _):
        return second * 1000
lines = read(KafkaSource.builder().set_bootstrap_servers(brokers).set_topics(names[0]).set_group_id(names[1]).set_value_only_deserializer(SimpleStringSchema()))
` + before + `
timed = seconds.assign_timestamps_and_watermarks(WatermarkStrategy.for_monotonous_timestamps().with_timestamp_assigner(Second()))
timed.window_all(TumblingEventTimeWindows.of(Time.seconds(50))).reduce(lambda a, b: a + b).print("sum")`
}
