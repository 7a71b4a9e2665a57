package kafka_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/tests/internal/harness"
)

// scriptStart takes the brokers and any names as its arguments.
const scriptStart = `
import sys
from pyflink.common import *
from pyflink.common.serialization import ByteArraySchema, SimpleStringSchema
from pyflink.datastream import *
from pyflink.datastream.connectors.file_system import FileSink
from pyflink.datastream.connectors.kafka import *
from pyflink.datastream.formats.csv import CsvRowDeserializationSchema, CsvRowSerializationSchema
from pyflink.datastream.formats.json import JsonRowSerializationSchema

brokers, *names = sys.argv[1:]
env = StreamExecutionEnvironment.get_execution_environment()
At, Reset, Partition = KafkaOffsetsInitializer, KafkaOffsetResetStrategy, KafkaTopicPartition

def source(*topics, schema=SimpleStringSchema()):
    builder = KafkaSource.builder().set_bootstrap_servers(brokers).set_topics(*topics)
    return builder.set_value_only_deserializer(schema).set_bounded(At.latest())

def read(builder):
    return env.from_source(builder.build(), WatermarkStrategy.for_monotonous_timestamps(), "in")

def sink(topic, value=SimpleStringSchema(), key=None):
    records = KafkaRecordSerializationSchema.builder().set_topic(topic).set_value_serialization_schema(value)
    if key:
        records.set_key_serialization_schema(key)
    return KafkaSink.builder().set_bootstrap_servers(brokers).set_record_serializer(records.build())
`

func scriptFolder(t *testing.T, body string) *harness.Folder {
	return newFolder(t, "job.py", scriptStart+body+"\nenv.execute()\n")
}

// recently is a timestamp that retention leaves alone.
var recently = time.Now().Add(-time.Hour).Truncate(time.Minute)

// lettered has a0 to a3 in one partition and b0 to b3 in the other, a second apart.
func lettered(t *testing.T) topic {
	in := newTopic(t, 2)
	var records []*kgo.Record
	for i := range 8 {
		value := fmt.Appendf(nil, "%c%d", 'a'+i/4, i%4)
		records = append(records, &kgo.Record{Partition: int32(i / 4), Value: value, Timestamp: recently.Add(time.Duration(i%4) * time.Second)})
	}
	in.send(records, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	return in
}

// commit returns a new group that has an offset in the first partition.
func (p topic) commit(offset int64) (group string) {
	group = newName()
	var offsets kadm.Offsets
	offsets.AddOffset(p.name, 0, offset, -1)
	await(p.t, func() bool { return p.admin.CommitAllOffsets(p.t.Context(), group, offsets) == nil })
	return group
}

func TestAScriptStartsAndStopsAtItsOffsets(t *testing.T) {
	t.Parallel()
	in, other := lettered(t), newTopic(t, 1)
	other.put(0, "c\xff\xfe")
	cases := map[string]string{
		`source(topic, other)`:                                                                      "a0 a1 a2 a3 b0 b1 b2 b3 c\uFFFD\uFFFD",
		`source(topic).set_starting_offsets(At.latest())`:                                           "",
		`source(topic).set_starting_offsets(At.timestamp(began + 2500))`:                            "a3 b3",
		`source(topic).set_starting_offsets(At.timestamp(began + 9000))`:                            "",
		`source(topic).set_starting_offsets(At.offsets({Partition(topic, 1): 3}))`:                  "a0 a1 a2 a3 b3",
		`source(topic).set_partitions({Partition(topic, 1)})`:                                       "b0 b1 b2 b3",
		`source(topic).set_bounded(At.timestamp(began + 1000))`:                                     "a0 b0",
		`source(topic).set_unbounded(At.offsets({Partition(topic, 0): 1, Partition(topic, 1): 2}))`: "a0 b0 b1",
		`grouped().set_starting_offsets(At.committed_offsets(Reset.EARLIEST))`:                      "a2 a3 b0 b1 b2 b3",
		`grouped().set_starting_offsets(At.committed_offsets(Reset.LATEST))`:                        "a2 a3",
		`grouped().set_starting_offsets(At.offsets({Partition(topic, 1): 3}))`:                      "a2 a3 b3",
		`grouped().set_bounded(At.committed_offsets(Reset.EARLIEST))`:                               "a0 a1",
	}
	body := "topic, other, group, began = *names[:3], int(names[3])\ngrouped = lambda: source(topic).set_group_id(group)\n"
	var want []string
	for builder, values := range cases {
		body += fmt.Sprintf("read(%s).print(%[1]q)\n", builder)
		for value := range strings.FieldsSeq(values) {
			want = append(want, builder+"> "+value)
		}
	}
	outcome := scriptFolder(t, body).Transom("job", "job.py", brokers, in.name, other.name, in.commit(2), fmt.Sprint(recently.UnixMilli())).OK()
	require.ElementsMatch(t, want, sortedLines(outcome.Stdout))
}

func TestAScriptIsToldOfOffsetsThatAreNotThere(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	t.Parallel()
	in := lettered(t)
	group := in.commit(2)
	for call, complaint := range map[string]string{
		"set_starting_offsets(At.committed_offsets())": "no offset to start at in the partitions [1]",
		"set_bounded(At.committed_offsets())":          "no offset to stop at in the partitions [1]",
		"set_partitions({Partition(names[0], 2)})":     "has no partition 2",
		"set_topics(names[0], 'absent')":               `"absent" does not exist`,
	} {
		f := scriptFolder(t, "read(source(names[0]).set_group_id(names[1])."+call+").print()")
		f.Transom("job", "job.py", brokers, in.name, group).Fails(1, complaint)
	}
}

func TestAScriptWaitsForItsStoppingOffset(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	t.Parallel()
	in := newTopic(t, 1)
	in.put(0, "first")
	p := start(scriptFolder(t, "read(source(*names).set_unbounded(At.offsets({Partition(*names, 0): 2}))).print()"), "job", "job.py", brokers, in.name)
	p.says("first")
	in.put(0, "second", "third")
	p.succeeds()
	require.Contains(t, p.log(), "second")
	require.NotContains(t, p.log(), "third")
}

func TestAScriptWithNoCheckpointsGoesOnFromItsGroupsOffsets(t *testing.T) {
	t.Parallel()
	for name, body := range map[string]string{
		"old style": `
properties = {"bootstrap.servers": brokers, "group.id": names[1], "auto.offset.reset": "earliest"}
env.add_source(FlinkKafkaConsumer(names[0], SimpleStringSchema(), properties)).print()`,
		"checkpointing with no location": `
env.enable_checkpointing(1000)
builder = KafkaSource.builder().set_bootstrap_servers(brokers).set_topics(names[0]).set_group_id(names[1])
builder.set_starting_offsets(At.committed_offsets(Reset.EARLIEST)).set_value_only_deserializer(SimpleStringSchema())
read(builder).print()`,
	} {
		if name != "old style" && testing.Short() {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, in, group := scriptFolder(t, body), newTopic(t, 2), newName()
			run := func(value string) *process {
				in.put(1, value)
				p := start(f, "job", "job.py", brokers, in.name, group)
				p.says(value)
				return p
			}
			interrupt(run("<first>"))
			second := run("<second>")
			require.NotContains(t, second.log(), "<first>")
			if !testing.Short() {
				await(t, func() bool {
					offsets, _ := in.admin.FetchOffsets(t.Context(), group)
					return offsets[in.name][1].At == 2
				})
			}
			second.kill()
		})
	}
}

// interrupt takes any status, since a job with no checkpoints has not finished.
func interrupt(p *process) {
	require.NoError(p.f.T, p.Process.Signal(os.Interrupt))
	p.ends()
}

func TestAScriptWritesKeysTimesAndBranches(t *testing.T) {
	t.Parallel()
	in, keyed, raw := newTopic(t, 1), newTopic(t, 1), newTopic(t, 1)
	in.send([]*kgo.Record{{Value: []byte(`"Oslo, N",0.1,1;2`), Timestamp: recently}, {Value: []byte("too,many,fields,here")}})
	f := scriptFolder(t, `
row = Types.ROW_NAMED(["city", "share", "ids"], [Types.STRING(), Types.FLOAT(), Types.BASIC_ARRAY(Types.INT())])
rows = read(source(names[0], schema=CsvRowDeserializationSchema.Builder(row).set_ignore_parse_errors(True).build()))
as_json = JsonRowSerializationSchema.builder().with_type_info(row).build()
rows.sink_to(sink(names[1], as_json, CsvRowSerializationSchema.Builder(row).build()).build())
rows.map(lambda r: bytes(r.ids)).add_sink(FlinkKafkaProducer(names[2], ByteArraySchema(), {"bootstrap.servers": brokers}))

class Stamp(ProcessFunction):
    def process_element(self, value, ctx):
        yield ctx.timestamp()

rows.process(Stamp()).print()`)
	outcome := f.Transom("job", "job.py", brokers, in.name, keyed.name, raw.name).OK()
	require.Equal(t, fmt.Sprintln(recently.UnixMilli()), outcome.Stdout)

	stamped, unstamped := keyed.committed(1), raw.committed(1)
	require.Len(t, stamped, 1)
	require.Equal(t, `{"city":"Oslo, N","share":0.1,"ids":[1,2]}`, string(stamped[0].Value))
	require.Equal(t, "\"Oslo, N\",0.1,1;2\n", string(stamped[0].Key))
	require.WithinDuration(t, recently, stamped[0].Timestamp, 0)
	require.Equal(t, []byte{1, 2}, unstamped[0].Value)
	require.WithinDuration(t, time.Now(), unstamped[0].Timestamp, 10*time.Minute)
}

func TestAScriptWithAGroupIDWritesToAnyOutput(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	t.Parallel()
	in := lettered(t)
	want := strings.Fields("a0 a1 a2 a3 b0 b1 b2 b3")
	for name, flags := range map[string][]string{"with no checkpoints": {"job"}, "with checkpoints": {"job", "--checkpoint=state"}} {
		run := func(t *testing.T, output string, more ...string) (*harness.Folder, harness.Outcome) {
			f := scriptFolder(t, "read(source(names[0]).set_group_id(names[1]))."+output)
			return f, f.Transom(slices.Concat(flags, []string{"job.py", brokers, in.name, newName()}, more)...).OK()
		}
		t.Run("print "+name, func(t *testing.T) {
			_, outcome := run(t, "print()")
			require.Equal(t, want, sortedLines(outcome.Stdout))
		})
		t.Run("files "+name, func(t *testing.T) {
			f, _ := run(t, `sink_to(FileSink.for_row_format("out", Encoder.simple_string_encoder()).build())`)
			require.Equal(t, want, sortedLines(f.Shell("find out -type f -name 'part*' | xargs cat").OK().Stdout))
		})
		t.Run("a new topic in another cluster "+name, func(t *testing.T) {
			other := kfake.MustCluster(kfake.NumBrokers(1), kfake.ClusterID("other"), kfake.AllowAutoTopicCreation())
			t.Cleanup(other.Close)
			out := topicAt(t, other.ListenAddrs()[0], "made")
			run(t, `sink_to(sink("made").set_bootstrap_servers(names[2]).build())`, out.brokers)
			require.Equal(t, want, out.values(len(want)))
		})
	}
}

func TestAScriptResumesSeveralTopicsInOneSource(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	t.Parallel()
	first, second, out := newTopic(t, 1), newTopic(t, 2), newTopic(t, 1)
	f := scriptFolder(t, `
properties = {"bootstrap.servers": brokers, "group.id": names[3]}
consumer = FlinkKafkaConsumer(names[:2], SimpleStringSchema(), properties).set_start_from_earliest()
env.add_source(consumer).sink_to(sink(names[2]).build())`)
	args := []string{"job", "--checkpoint=state", "job.py", brokers, first.name, second.name, out.name, newName()}
	first.put(0, "a")
	second.put(1, "b")
	killed := start(f, args...)
	out.values(2)
	killed.kill()
	second.put(0, "c")
	resumed := start(f, args...)
	out.values(3)
	first.grow(2)
	first.put(1, "d")
	require.Equal(t, []string{"a", "b", "c", "d"}, out.values(4))
	resumed.stop()
}

func TestAStopWithNoCheckpointsCommitsOnlyWhatWasPrinted(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	t.Parallel()
	in, group := newTopic(t, 1), newName()
	in.put(0, slices.Repeat([]string{"<row>"}, 20_000)...)
	f := scriptFolder(t, `
import time
properties = {"bootstrap.servers": brokers, "group.id": names[1], "auto.offset.reset": "earliest"}
env.add_source(FlinkKafkaConsumer(names[0], SimpleStringSchema(), properties)).map(lambda row: time.sleep(0.002) or row).print()`)
	p := start(f, "job", "--batch-size=50", "job.py", brokers, in.name, group)
	p.says("<row>")
	interrupt(p)
	offsets, err := in.admin.FetchOffsets(t.Context(), group)
	require.NoError(t, err)
	require.EqualValues(t, strings.Count(p.log(), "<row>"), offsets[in.name][0].At)
}

func TestAGroupOfScriptsRejectsToATopic(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	t.Parallel()
	in, bad := newTopic(t, 1), newTopic(t, 1)
	in.put(0, "1", "oops", "2")
	f := scriptFolder(t, "read(source(names[0]).set_group_id(names[1])).map(int).print()")
	require.Equal(t, "1\n2\n", f.Transom("job", "--checkpoint=state", "--rejected="+bad.url(), "job.py", brokers, in.name, newName()).OK().Stdout)
	require.Contains(t, bad.values(1)[0], "oops")
}
