package kafka_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/kafka"
	"github.com/transom/transom/engine/sql"
	"github.com/transom/transom/internal/testenv"
	"github.com/transom/transom/window"
)

func timed(rows engine.Stream, options ...engine.TimeOption) engine.Stream {
	return rows.EventTime("ts", append(options, engine.OutOfOrder(time.Second))...)
}

func sumBy(rows engine.Stream, key string, size time.Duration) engine.Results {
	return rows.KeyBy(key).Window(window.Tumbling(size)).Aggregate(aggregate.Sum("v").As("v"), aggregate.Count().As("n"))
}

func sumAll(rows engine.Stream, size time.Duration) engine.Results {
	return rows.WindowAll(window.Tumbling(size)).Aggregate(aggregate.Sum("v").As("v"))
}

// sumByCount reads the results of sumBy.
func sumByCount(rows engine.Results, size time.Duration) engine.Results {
	return rows.KeyBy("n").Window(window.Tumbling(size)).Aggregate(aggregate.Sum("v").As("v"))
}

type pageTotal struct {
	Page string
	V    int64
}

// topThree gives its other pages to the side output "others".
var topThree = aggregate.Process(func(_ struct{}, c *aggregate.Context, totals []pageTotal) (ranks []string, _ error) {
	slices.SortFunc(totals, func(a, b pageTotal) int { return cmp.Or(cmp.Compare(b.V, a.V), cmp.Compare(a.Page, b.Page)) })
	for rank, total := range totals {
		if rank < 3 {
			ranks = append(ranks, fmt.Sprint(rank, total))
		} else {
			c.Output("others", total.V)
		}
	}
	return ranks, nil
})

func querying(text string) pipeline {
	return func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		return sql.NewCatalog().Table("t", timed(rows)).Query(text).Final().To(to("out"))
	}
}

const windowedPages = `(SELECT page, TUMBLE_ROWTIME(ts, INTERVAL '2' SECOND) AS rt, SUM(v) AS v, COUNT(*) AS n FROM t GROUP BY page, TUMBLE(ts, INTERVAL '2' SECOND))`

var severalOperators = []struct {
	name    string
	topics  int
	isQuick bool
	build   pipeline
}{
	{"a ranking, with outputs all along", 3, true, func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		rows = timed(rows)
		pages := sumBy(rows, "page", 2*time.Second)
		ranks := pages.WindowAll(window.Tumbling(2 * time.Second)).Process(topThree)
		others := ranks.SideOutput("others").KeyBy("result").Window(window.Tumbling(time.Minute)).Aggregate(aggregate.Count())
		return ranks.To(to("ranks")).And(rows.Select("page", "ts").To(to("raw")), pages.To(to("pages")), ranks.Late().To(to("late")), others.To(to("others")))
	}},
	{"one that stays put, one after it and one beside it", 2, true, func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		rows = timed(rows)
		users := sumBy(rows, kafka.KeyColumn, 2*time.Second)
		return sumByCount(users, 4*time.Second).To(to("after")).And(sumBy(rows, "page", 3*time.Second).To(to("beside")))
	}},
	{"a window, a group and a sort", 3, true, querying("SELECT n, SUM(v) AS v FROM " + windowedPages + " GROUP BY n ORDER BY n DESC LIMIT 5")},
	{"a group over a group", 2, true, querying("SELECT MOD(v, 7) AS r, COUNT(*) AS pages, MAX(v) AS most FROM (SELECT page, SUM(v) AS v FROM t GROUP BY page) GROUP BY MOD(v, 7)")},
	{"a frame over a window", 2, true, querying("SELECT page, rt, n, SUM(v) OVER (PARTITION BY page ORDER BY rt ROWS 2 PRECEDING) AS recent FROM " + windowedPages)},
	{"sessions of windows", 2, false, func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		return sumBy(timed(rows), "page", 200*time.Millisecond).KeyBy("page").Window(window.Session(1100 * time.Millisecond)).Aggregate(aggregate.Sum("v")).To(to("out"))
	}},
	{"no key, and then a key", 2, false, func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		return sumByCount(timed(rows).WindowAll(window.Tumbling(time.Second)).Aggregate(aggregate.Sum("v").As("v"), aggregate.Count().As("n")), 5*time.Second).To(to("out"))
	}},
	{"new times between windows", 2, false, func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		return sumAll(sumBy(timed(rows), "page", time.Second).EventTime("window_end"), 5*time.Second).To(to("out"))
	}},
	{"distinct rows, counted", 2, false, querying("SELECT COUNT(*) AS n FROM (SELECT DISTINCT page, MOD(v, 9) AS r FROM t)")},
	{"a window and a sort", 2, false, querying("SELECT * FROM " + windowedPages + " ORDER BY v DESC, page, rt LIMIT 10")},
}

// runThroughTrouble feeds a group whose members join, die and stop, and then lets two of them finish.
func (d *deployment) runThroughTrouble(build pipeline, records []*kgo.Record) {
	producer := d.in.client()
	piece := len(records) / 20
	feed := func(pieces int) {
		for range pieces {
			require.NoError(d.t, producer.ProduceSync(d.t.Context(), records[:piece]...).FirstErr())
			records = records[piece:]
			time.Sleep(70 * time.Millisecond)
		}
	}
	feed(2)
	first := d.start(d.job(build)).joins()
	feed(4)
	second := d.start(d.job(build))
	feed(4)
	second.joins()
	feed(4)
	first.kill()
	feed(5)
	second.stop()
	feed(1)
	other := d.start(d.job(build, kafka.StopAtEnd()))
	d.finish(build)
	require.NoError(d.t, other.outcome())
}

func TestAGroupRunsAnyNumberOfOperatorsAsOneProcessDoes(t *testing.T) {
	t.Parallel()
	for _, c := range severalOperators {
		if !c.isQuick && !testenv.Full {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			records, lines := events(4000)
			d := deploy(t, 3)
			d.runThroughTrouble(c.build, records)
			d.hasWritten(inOneProcess(t, c.build, lines))
			require.Len(t, d.crossings(), c.topics)

			explained, err := d.job(c.build).Explain()
			require.NoError(t, err)
			for _, name := range d.crossings() {
				require.Regexp(t, "through the topic "+d.group+"-"+name+"[,\n]", explained)
			}
		})
	}
}

func TestAChangelogCrossesInOrderWhileProcessesAreKilled(t *testing.T) {
	t.Parallel()
	records, lines := events(3000)
	f, in, out := newFolder(t, "in.jsonl", lines), newTopic(t, 3), newTopic(t, 1)
	query := []string{"sql", "SELECT MOD(n, 5) AS r, COUNT(*) AS pages, SUM(n) AS n FROM (SELECT page, COUNT(*) AS n FROM t GROUP BY page) GROUP BY MOD(n, 5)", "--changelog"}
	want := strings.Split(strings.TrimSpace(f.Transom(append(query, "--table=t=in.jsonl")...).OK().Stdout), "\n")
	group := "group=" + newName()
	job := func(settings ...string) []string {
		return slices.Concat(query, []string{"--table=t=" + in.url(settings...), "-o", out.url(), "--checkpoint=state", "--checkpoint-every=100ms"})
	}
	in.send(records[:1000])
	killed := start(f, job(group, "session-timeout=6s")...)
	out.committed(1)
	in.send(records[1000:2000])
	time.Sleep(150 * time.Millisecond)
	require.NoError(t, killed.Process.Kill())
	<-killed.ended
	in.send(records[2000:])
	f.Transom(job(group, "stop-at-end=true")...).OK()
	var got []string
	for _, record := range out.committed(1) {
		got = append(got, string(record.Value))
	}
	require.Equal(t, tableOf(t, want), tableOf(t, got))
	require.Contains(t, strings.Join(got, "\n"), `"op":"-U"`)
}

func TestPythonObjectsCrossBetweenWindows(t *testing.T) {
	t.Parallel()
	const functions = `
class Box:
    def __init__(self, v): self.v = v
class Boxed:
    def create_accumulator(self): return 0
    def add(self, v, acc): return acc + v
    def get_result(self, acc): return Box(acc)
    def merge(self, a, b): return a + b
class Unboxed(Boxed):
    def add(self, box, acc): return acc + box.v
    def get_result(self, acc) -> int: return acc
`
	records, lines := events(500)
	d := deploy(t, 2)
	path := d.f.Write("boxes.py", functions)
	build := func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		py := bridge.New(bridge.ManagedEnv())
		boxes := timed(rows).KeyBy("page").Window(window.Tumbling(time.Second)).Aggregate(py.Aggregate(path + ":Boxed").On("v").As("box"))
		return boxes.WindowAll(window.Tumbling(2 * time.Second)).Aggregate(py.Aggregate(path + ":Unboxed").On("box")).To(to("out"))
	}
	d.in.send(records)
	d.finish(build)
	d.hasWritten(inOneProcess(t, build, lines))
}

func visit(page string, millis int) string {
	return fmt.Sprintf(`{"page":%q,"v":1,"ts":%d}`, page, epoch+millis)
}

func TestWatermarksPassEveryCutWhileAPartitionIsIdleOrAdded(t *testing.T) {
	t.Parallel()
	build := func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		pages := sumBy(timed(rows, engine.IdleTimeout(300*time.Millisecond)), "page", time.Second)
		return sumAll(sumByCount(pages, time.Second).Stream, time.Second).Select("v").To(to("out")).And(rows.To(to("raw")))
	}
	d := deploy(t, 3)
	d.in.put(1, visit("a", 0), visit("b", 1), visit("b", 2))
	m := d.start(d.job(build))
	m.awaits(d.hasRead)
	require.Equal(t, []string{`{"v":3}`}, d.outputs["out"].values(1))
	d.in.grow(4)
	d.in.put(3, visit("a", 3_600_000))
	m.awaits(d.hasRead)
	d.in.put(3, visit("a", 7_200_000))
	require.Equal(t, []string{`{"v":1}`, `{"v":3}`}, d.outputs["out"].values(2))
	m.stop()
}

func TestTimesGivenAnewAfterACutWaitForNoIdleTarget(t *testing.T) {
	t.Parallel()
	d := deploy(t, 2)
	m := d.start(d.job(func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		pages := sumBy(timed(rows), "page", time.Second).EventTime("window_start", engine.IdleTimeout(300*time.Millisecond))
		return sumAll(pages, time.Second).Select("v").To(to("out"))
	}))
	for partition := range int32(2) {
		d.in.put(partition, visit("a", 0), visit("a", 5000), visit("a", 10_000))
	}
	require.Equal(t, `{"v":2}`, d.outputs["out"].values(1)[0])
	m.stop()
}

// The partition that falls idle still has a window to fire, behind the watermark of the other.
func TestAnIdlePartitionThatKeepsItsWindowsMakesNoLaterRowLate(t *testing.T) {
	t.Parallel()
	users := func(rows engine.Stream) engine.Results {
		return sumBy(rows.EventTime("ts", engine.OutOfOrder(2*time.Second), engine.IdleTimeout(200*time.Millisecond)), kafka.KeyColumn, time.Second)
	}
	d := deploy(t, 2)
	send := func(millis func(partition int32) int) {
		var records []*kgo.Record
		for user := range 40 {
			record := librdkafka(fmt.Sprint("u", user), 2)
			record.Value = []byte(visit("a", millis(record.Partition)))
			records = append(records, record)
		}
		d.in.send(records, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	}
	send(func(int32) int { return -3_600_000 })
	m := d.start(d.job(func(rows engine.Stream, to func(string) engine.Sink) engine.Job { return users(rows).To(to("users")) }))
	m.awaits(d.hasRead)
	m.stop()
	send(func(partition int32) int { return 60_000 * int(partition) })
	m = d.start(d.job(func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		counts := users(rows)
		all := sumAll(counts.Stream, time.Second)
		return counts.To(to("users")).And(all.To(to("all")), all.Late().To(to("late")))
	}))
	d.outputs["users"].committed(80)
	m.awaits(func() bool { return strings.Contains(fmt.Sprint(d.outputs["all"].values(0)), stamp(epoch)) })
	m.stop()
	require.Empty(t, d.outputs["late"].values(0))
	require.Len(t, d.crossings(), 1)
}

func TestRowsAreRejectedOnBothSidesOfACutAndCountedOnce(t *testing.T) {
	t.Parallel()
	build := func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		pages := sumBy(timed(rows), "page", time.Second)
		fromPage := pages.EventTime("page", engine.OutOfOrder(time.Hour))
		return sumAll(fromPage, time.Hour).Select("v").To(to("out"))
	}
	d := deploy(t, 2)
	d.in.put(0, visit(stamp(epoch), 0), visit("no time", 1), `{"page":"a","v":1}`)
	d.in.put(1, visit(stamp(epoch), 2))
	stats := d.finish(build, engine.RejectTo(d.sink("rejected"))).monitor.Stats()
	require.Equal(t, []string{`{"v":2}`}, d.outputs["out"].values(1))
	require.Len(t, d.outputs["rejected"].values(2), 2)
	require.Equal(t, []int64{4, 3}, []int64{stats.In, stats.Used})
}
