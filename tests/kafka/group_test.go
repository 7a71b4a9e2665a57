package kafka_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

const epoch = 1_700_000_000_000

// events makes records keyed by user, up to half a second out of order, and the same rows as a file.
func events(count int) (records []*kgo.Record, file string) {
	random := rand.New(rand.NewPCG(1, 2))
	var lines strings.Builder
	for i := range count {
		user := fmt.Sprint("u", random.IntN(60))
		fields := fmt.Sprintf(`"page":"p%d","v":%d,"ts":%d}`, random.IntN(25), random.IntN(1000), epoch+10*i-random.IntN(500))
		records = append(records, &kgo.Record{Key: []byte(user), Value: []byte("{" + fields)})
		fmt.Fprintf(&lines, `{"kafka_key":%q,%s`+"\n", user, fields)
	}
	return records, lines.String()
}

// closers make every partition's watermark pass the events.
func closers() (records []*kgo.Record) {
	for user := range 60 {
		records = append(records, &kgo.Record{Key: fmt.Append(nil, "u", user), Value: fmt.Appendf(nil, `{"page":"p0","v":0,"ts":%d}`, 2*epoch)})
	}
	return records
}

func totals(key, window string) []string {
	return []string{"--key=" + key, "--time=ts", "--out-of-order=1s", "--window=" + window, "--agg=total=total.py:Total(v)"}
}

func TestAGroupGivesEachResultOnceWhateverHappens(t *testing.T) {
	cases := [][2]string{{"kafka_key", "tumbling:5s"}, {"page", "session:400ms"}, {"kafka_key", "session:900ms"}, {"page", "tumbling:5s"}}
	if realKafka == nil || testing.Short() {
		cases = cases[:2]
	}
	for i, c := range cases {
		t.Run(c[0]+"/"+c[1], func(t *testing.T) {
			if realKafka == nil { // A real broker is restarted.
				t.Parallel()
			}
			records, file := events(30_000)
			f, in, out, group := newFolder(t, "in.jsonl", file), newTopic(t, 6), newTopic(t, 3), newName()
			want := sortedLines(f.Transom(append([]string{"run", "in.jsonl"}, totals(c[0], c[1])...)...).OK().Stdout)
			job := append([]string{"run", in.url("group="+group, "session-timeout=6s"), "-o", out.url(), "--checkpoint-every=300ms",
				"--checkpoint", []string{"state", newBucket()}[i%2]}, totals(c[0], c[1])...)
			producer := newClient(t, kgo.DefaultProduceTopic(in.name))
			feed := func(pieces int) {
				for range pieces {
					require.NoError(t, producer.ProduceSync(t.Context(), records[:100]...).FirstErr())
					records = records[100:]
					time.Sleep(50 * time.Millisecond)
				}
			}
			join := func() *process {
				p := start(f, job...)
				feed(10)
				p.says("taking the partitions")
				feed(20)
				return p
			}
			// One process with no group goes through the broker's restart too.
			loneOut := newTopic(t, 1)
			lone := start(f, append([]string{"run", in.url(), "-o", loneOut.url(), "--checkpoint=lone"}, totals(c[0], c[1])...)...)
			first, second, third := join(), join(), join()
			require.NoError(t, first.Process.Kill())
			feed(20)
			require.NoError(t, second.Process.Signal(syscall.SIGSTOP))
			feed(100)
			await(t, func() bool { return len(takenBy(third)) == 6 })
			feed(20)
			require.NoError(t, second.Process.Signal(syscall.SIGCONT))
			feed(30)
			if realKafka != nil {
				realKafka.Kill()
				third.says("will keep trying")
				require.NoError(t, realKafka.Start())
			}
			feed(len(records) / 100)
			in.send(closers())
			out.committed(len(want))
			second.stop()
			third.stop()
			require.Equal(t, want, out.values(len(want)))
			require.Equal(t, want, loneOut.values(len(want)))
			lone.stop()
			topics, err := in.admin.ListTopics(t.Context())
			require.NoError(t, err)
			require.Equal(t, c[0] == "page", topics.Has(group+"-repartition"))
			require.Contains(t, f.Transom("inspect", job[6]).OK().Stdout, "total = Total(v)")
		})
	}
}

// takenBy returns the partitions that a process has ever had.
func takenBy(p *process) (partitions []string) {
	for _, rest := range strings.Split(p.log(), "taking the partitions [")[1:] {
		list, _, _ := strings.Cut(rest, "]")
		partitions = append(partitions, strings.Fields(list)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(partitions)))
}

func TestABoundedGroupEndsWithTheWholeAnswer(t *testing.T) {
	t.Parallel()
	records, file := events(5000)
	f, in := newFolder(t, "in.jsonl", file, "parse.py", "import json\ndef parse(text): return json.loads(text)\n"), newTopic(t, 3)
	in.send(records)
	for name, job := range map[string][]string{
		"no key":    {"run", "INPUT", "--time=ts", "--out-of-order=1s", "--window=tumbling:5s", "--agg=n=count()"},
		"a group":   {"sql", "SELECT page, SUM(v) AS v FROM t GROUP BY page", "--table=t=INPUT"},
		"a window":  {"sql", "SELECT kafka_key, MAX(v) AS v FROM t GROUP BY kafka_key, TUMBLE(ts, INTERVAL '9' SECOND)", "--table=t=INPUT", "--time=ts", "--out-of-order=1s"},
		"no state":  {"sql", "SELECT kafka_key, v FROM t WHERE v < 50", "--table=t=INPUT"},
		"a raw map": append([]string{"run", "INPUT", "--format=text", "--map=parse.py:parse"}, totals("page", "tumbling:5s")...),
	} {
		with := func(input string, more ...string) []string {
			return append(strings.Split(strings.Replace(strings.Join(job, "\n"), "INPUT", input, 1), "\n"), more...)
		}
		want, out := sortedLines(f.Transom(with("in.jsonl")...).OK().Stdout), newTopic(t, 2)
		args := with(in.url("group="+newName(), "stop-at-end=true"), "--checkpoint", newName(), "-o", out.url())
		for _, p := range []*process{start(f, args...), start(f, args...)} {
			p.succeeds()
		}
		f.Transom(args...).OK()
		require.Equal(t, want, out.values(len(want)), name)
	}
}

func TestAnEmptyPartitionStallsNothingOnceItIsIdle(t *testing.T) {
	t.Parallel()
	for _, settings := range [][]string{nil, {"group=" + newName()}} {
		f, in, out := newFolder(t), newTopic(t, 3), newTopic(t, 1)
		p := start(f, append([]string{"run", in.url(settings...), "-o", out.url(), "--checkpoint=state", "--idle-timeout=1s"}, totals("page", "tumbling:1s")...)...)
		in.put(1, fmt.Sprintf(`{"page":"a","v":7,"ts":%d}`, epoch))
		require.Regexp(t, `^\[{"page":"a".*"total":7}\]$`, fmt.Sprint(out.values(1)))
		p.stop()
	}
}

func TestAddedPartitionsAreReadOrRefused(t *testing.T) {
	t.Parallel()
	f, in, alone, together := newFolder(t), newTopic(t, 1), newTopic(t, 1), newTopic(t, 1)
	run := func(out topic, settings ...string) *process {
		return start(f, "run", in.url(settings...), "-o", out.url(), "--checkpoint", newName(), "--key=kafka_key", "--window=count:2", "--agg=n=sum(v)")
	}
	send := func(partition int32, value string) {
		in.send([]*kgo.Record{{Partition: partition, Key: []byte("a"), Value: []byte(`{"v":` + value + `}`)}}, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	}
	for _, value := range []string{"1", "2", "3"} {
		send(0, value)
	}
	keptPut := newTopic(t, 1)
	processes := []*process{run(alone), run(together, "group="+newName(), "repartition=true"), run(keptPut, "group="+newName())}
	for _, out := range []topic{alone, together, keptPut} {
		out.committed(1)
	}
	_, err := in.admin.CreatePartitions(t.Context(), 1, in.name)
	require.NoError(t, err)
	await(t, func() bool {
		ends, _ := in.admin.ListEndOffsets(t.Context(), in.name)
		return len(ends[in.name]) == 2 && ends.Error() == nil
	})
	send(1, "4")
	for i, out := range []topic{alone, together} {
		require.Equal(t, []string{`{"kafka_key":"a","n":3}`, `{"kafka_key":"a","n":7}`}, out.values(2))
		processes[i].stop()
	}
	processes[2].says("its results would be partial")
}

func TestWhatAGroupCannotDoIsRefused(t *testing.T) {
	t.Parallel()
	f, in, out := newFolder(t), newTopic(t, 2), newTopic(t, 1)
	in.put(0, `{"page":"a","v":1}`)
	job := func(group string, more ...string) []string {
		return append([]string{"run", in.url("stop-at-end=true", "group="+group), "--key=page", "--window=count:1", "--agg=n=count()"}, more...)
	}
	group := newName()
	f.Transom(job(group)...).Fails(1, "--checkpoint")
	f.Transom(job(newName(), "--checkpoint=a", "-o", "out.csv")...).Fails(1, "cannot share an output file")
	f.Transom(job(group, "--checkpoint=c", "-o", out.url())...).OK()
	f.Transom(job(newName(), "--checkpoint=c", "-o", out.url())...).Fails(1, "belong to the group "+group)
	f.Transom("run", in.url("group="+group), "--key=page", "--window=count:1", "--agg=n=count()", "--checkpoint=d").Fails(1, "same checkpoint location")
}
