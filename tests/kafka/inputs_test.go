package kafka_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/kafka"
	"github.com/transom/transom/internal/testenv"
	"github.com/transom/transom/window"
)

// A pair is a deployment with a second topic, which has more partitions than its first.
type pair struct {
	*deployment
	other topic
}

type twoInputs func(first, second engine.Stream, to func(name string) engine.Sink) engine.Job

func deployPair(t *testing.T) pair { return pair{deploy(t, 2), newTopic(t, 3)} }

func (p pair) read(in topic, options ...kafka.Option) engine.Stream {
	return engine.From(kafka.Source(brokers, in.name, append(options, kafka.Group(p.group))...))
}

func (p pair) job(build twoInputs, options ...kafka.Option) engine.Job {
	return build(p.read(p.in, options...), p.read(p.other, options...), p.sink)
}

// A call is a record of either topic. Only those of the second have a tip.
type call struct {
	Page       string
	V, Tip, TS int64
}

// drawCalls gives those of the two topics. The second is a minute ahead, so that one watermark for both would make rows late.
func drawCalls(count int) (first, second []call) {
	random := rand.New(rand.NewPCG(5, 6))
	for i := range int64(count) {
		page := func() string { return fmt.Sprint("p", random.IntN(12)) }
		first = append(first, call{page(), random.Int64N(100), 0, epoch + 100*i - random.Int64N(500)})
		second = append(second, call{page(), random.Int64N(100), 1 + random.Int64N(9), epoch + 60_000 + 100*i})
	}
	return first, second
}

func (v call) String() string {
	if v.Tip == 0 {
		return fmt.Sprintf(`{"page":%q,"v":%d,"ts":%d}`, v.Page, v.V, v.TS)
	}
	return fmt.Sprintf(`{"ts":%d,"tip":%d,"v":%d,"page":%q}`, v.TS, v.Tip, v.V, v.Page)
}

// feeder returns a function that writes the next tenths of the calls, over all the partitions.
func feeder(in topic, partitions int, calls []call) func(tenths int) {
	put := in.producer()
	tenth := len(calls) / 10
	return func(tenths int) {
		shares := make([][]string, partitions)
		for i, v := range calls[:tenths*tenth] {
			shares[i%partitions] = append(shares[i%partitions], v.String())
		}
		calls = calls[tenths*tenth:]
		for partition, values := range shares {
			put(int32(partition), values...)
		}
	}
}

// runThroughTrouble feeds a group whose members join, die and stop, and then lets two of them finish.
func (p pair) runThroughTrouble(build twoInputs, first, second []call) {
	feedFirst, feedSecond := feeder(p.in, 2, first), feeder(p.other, 3, second)
	feed := func(tenths int) {
		for range tenths {
			feedFirst(1)
			feedSecond(1)
			time.Sleep(100 * time.Millisecond)
		}
	}
	feed(1)
	one := p.start(p.job(build)).joins()
	one.awaits(func() bool { return one.monitor.Stats().Used > 0 })
	feed(2)
	two := p.start(p.job(build))
	feed(2)
	two.joins()
	feed(2)
	one.kill()
	feed(2)
	two.stop()
	feed(1)
	three := p.start(p.job(build, kafka.StopAtEnd()))
	require.NoError(p.t, p.start(p.job(build, kafka.StopAtEnd())).outcome())
	require.NoError(p.t, three.outcome())
}

func totalsOf(rows engine.Stream) engine.Stream {
	return rows.KeyBy("page").Window(window.Tumbling(10*time.Second)).Aggregate(aggregate.Sum("v").As("v"), aggregate.Count().On("tip").As("tips")).Select("page", "v", "tips")
}

func unitedTotals(first, second engine.Stream, to func(string) engine.Sink) engine.Job {
	return totalsOf(timed(first).Union(timed(second))).To(to("out"))
}

// wantedTotals is the model of totalsOf.
func wantedTotals(calls ...[]call) (lines []string) {
	type group struct {
		page   string
		window int64
	}
	sums, tips := map[group]int64{}, map[group]int64{}
	for _, v := range slices.Concat(calls...) {
		g := group{v.Page, v.TS / 10_000}
		sums[g] += v.V
		tips[g] += min(v.Tip, 1)
	}
	for g, sum := range sums {
		lines = append(lines, fmt.Sprintf(`{"page":%q,"v":%d,"tips":%d}`, g.page, sum, tips[g]))
	}
	return slices.Sorted(slices.Values(lines))
}

func TestAGroupUnitesTopicsExactlyOnce(t *testing.T) {
	t.Parallel()
	first, second := drawCalls(600)
	for _, c := range []struct {
		name    string
		topics  int
		isQuick bool
		build   twoInputs
		want    []string
	}{
		{"before a window", 2, true, unitedTotals, wantedTotals(first, second)},
		{"before the times", 2, false, func(first, second engine.Stream, to func(string) engine.Sink) engine.Job {
			return totalsOf(timed(first.Union(second))).To(to("out"))
		}, wantedTotals(first, second)},
		{"with one of them twice", 2, false, func(first, second engine.Stream, to func(string) engine.Sink) engine.Job {
			second = timed(second)
			return totalsOf(second.Union(timed(first), second)).To(to("out"))
		}, wantedTotals(first, second, second)},
		{"with a window's results", 3, false, func(first, second engine.Stream, to func(string) engine.Sink) engine.Job {
			return totalsOf(sumBy(timed(first), "page", time.Second).Union(timed(second))).To(to("out"))
		}, wantedTotals(first, second)},
	} {
		if !c.isQuick && !testenv.Full {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := deployPair(t)
			p.runThroughTrouble(c.build, first, second)
			p.hasWritten(map[string][]string{"out": c.want})
			require.Len(t, p.crossings(), c.topics)
			explained, err := p.job(c.build).Explain()
			require.NoError(t, err)
			for _, name := range p.crossings() {
				require.Contains(t, explained, "through the topic "+p.group+"-"+name+"\n")
			}
		})
	}
}

func TestAUnionInAGroupHasTheColumnsOfAllItsTopics(t *testing.T) {
	t.Parallel()
	p := deployPair(t)
	p.in.put(1, `{"k":"a","v":1}`)
	p.other.put(2, `{"tip":3,"v":2.5,"k":"b"}`)
	m := p.start(p.job(func(first, second engine.Stream, to func(string) engine.Sink) engine.Job {
		return first.Union(second).To(to("out"))
	}, kafka.StopAtEnd()))
	require.NoError(t, m.outcome())
	p.hasWritten(map[string][]string{"out": {`{"k":"a","v":1.0,"tip":null}`, `{"k":"b","v":2.5,"tip":3}`}})
}

func TestAGroupEndsThoughOneOfItsBoundedTopicsIsEmpty(t *testing.T) {
	t.Parallel()
	p := deployPair(t)
	_, second := drawCalls(100)
	feeder(p.other, 3, second)(10)
	m := p.start(p.job(unitedTotals, kafka.StopAtEnd()))
	require.NoError(t, m.outcome())
	p.hasWritten(map[string][]string{"out": wantedTotals(second)})
	require.EqualValues(t, []int64{100, 100}, []int64{m.monitor.Stats().In, m.monitor.Stats().Used})
}

func TestEachTopicOfAGroupHasItsOwnWatermarkUntilItIsIdle(t *testing.T) {
	t.Parallel()
	p := pair{deploy(t, 1), newTopic(t, 1)}
	p.in.put(0, call{"old", 1, 0, epoch - 3_600_000}.String()) // It only shows the columns.
	p.other.put(0, call{"a", 2, 1, epoch}.String(), call{"a", 3, 1, epoch + 3_600_000}.String())
	job := func(options ...engine.TimeOption) engine.Job {
		quiet := timed(p.read(p.in, kafka.StartAtLatest()), options...)
		return totalsOf(quiet.Union(timed(p.read(p.other)))).To(p.sink("out"))
	}
	waiting := p.start(job())
	waiting.awaits(func() bool { return waiting.monitor.Stats().Used == 2 })
	splits := waiting.monitor.Stats().Splits
	require.Equal(t, window.MinTime, splits[p.in.name+" partition 0"].Watermark)
	require.EqualValues(t, epoch+3_600_000-1001, splits[p.other.name+" partition 0"].Watermark)
	waiting.stop()
	require.Zero(t, waiting.monitor.Stats().Out)

	m := p.start(job(engine.IdleTimeout(50 * time.Millisecond)))
	p.hasWritten(map[string][]string{"out": {`{"page":"a","v":2,"tips":1}`}})
	m.stop()
}

func TestAGroupReadsAPartitionThatIsAddedToAnyOfItsTopics(t *testing.T) {
	t.Parallel()
	if !testenv.Full {
		t.Skip("it waits for a rebalance")
	}
	p := deployPair(t)
	first, second := drawCalls(100)
	feeder(p.in, 2, first[:50])(10)
	feeder(p.other, 3, second)(10)
	m := p.start(p.job(unitedTotals))
	m.awaits(func() bool { return m.monitor.Stats().Used == 150 })
	p.in.grow(4)
	feeder(p.in, 4, first[50:])(10)
	m.awaits(func() bool { return m.monitor.Stats().Used == 200 })
	m.stop()
	require.NoError(t, p.start(p.job(unitedTotals, kafka.StopAtEnd())).outcome())
	p.hasWritten(map[string][]string{"out": wantedTotals(first, second)})
}

func TestAGroupKeepsItsInputsThroughAChange(t *testing.T) {
	t.Parallel()
	p := deployPair(t)
	first, second := drawCalls(100)
	feedFirst, feedSecond := feeder(p.in, 2, first), feeder(p.other, 3, second)
	feedFirst(5)
	feedSecond(5)
	m := p.start(p.job(unitedTotals))
	m.awaits(func() bool { return m.monitor.Stats().Used == 100 })
	m.stop()
	feedFirst(5)
	feedSecond(5)

	swapped := func(first, second engine.Stream, to func(string) engine.Sink) engine.Job {
		return unitedTotals(second, first, to)
	}
	require.ErrorContains(t, p.start(p.job(swapped)).outcome(), "has other inputs, or has them in another order")
	require.ErrorContains(t, p.start(totalsOf(timed(p.read(p.other))).To(p.sink("out"))).outcome(), "the topics "+p.other.name+", "+p.in.name)

	filtered := func(first, second engine.Stream, to func(string) engine.Sink) engine.Job {
		return unitedTotals(first, second.Filter(engine.Func(func(v int64) bool { return v >= 0 }).On("v")), to)
	}
	require.NoError(t, p.start(p.job(filtered, kafka.StopAtEnd())).outcome())
	p.hasWritten(map[string][]string{"out": wantedTotals(first, second)})
}

func TestAGroupRefusesAnInputThatItCannotShareOut(t *testing.T) {
	t.Parallel()
	p := deployPair(t)
	table := engine.From(engine.Slice([]call{{Page: "a"}}))
	ungrouped := engine.From(kafka.Source(brokers, p.other.name))
	merged := engine.Merge(kafka.Source(brokers, p.in.name, kafka.Group(p.group)), kafka.Source(brokers, p.other.name, kafka.Group(p.group)))
	for reason, rows := range map[string]engine.Stream{
		"write that input to a topic, or drop the group": table.Union(p.read(p.in)),
		"give all the job's topics the same group":       p.read(p.in).Union(ungrouped),
		"must be a topic of that group":                  ungrouped.Union(p.read(p.in)),
		"call engine.From once":                          p.read(p.in).Union(p.read(p.in)),
		"put the streams together with Union":            engine.From(merged),
	} {
		require.ErrorContains(t, p.start(rows.To(p.sink("out"))).outcome(), reason)
	}
	require.Empty(t, p.crossings())
}
