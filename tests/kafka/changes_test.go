package kafka_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/kafka"
	"github.com/transom/transom/engine/sql"
	"github.com/transom/transom/window"
)

// runOn gives a pipeline some records, and stops it once it has read them. Rows may still wait at a cut.
func (d *deployment) runOn(build pipeline, records []*kgo.Record, options ...engine.RunOption) *member {
	d.t.Helper()
	d.in.send(records)
	m := d.start(d.job(build), options...)
	m.awaits(d.hasRead)
	m.stop()
	return m
}

// deployBothWays runs a test for a job with no group, and for a group.
func deployBothWays(t *testing.T, test func(t *testing.T, d *deployment)) {
	bothWays(t, func(t *testing.T, settings ...string) {
		d := deploy(t, 2)
		if settings == nil {
			d.group = ""
		}
		test(t, d)
	})
}

func pagesTo(output string) pipeline {
	return func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		return sumBy(timed(rows), "page", 5*time.Second).To(to(output))
	}
}

func pagesAndTotals(rows engine.Stream, to func(string) engine.Sink) engine.Job {
	pages := sumBy(timed(rows), "page", 5*time.Second)
	return pages.To(to("pages")).And(sumAll(pages.Stream, time.Hour).To(to("totals")))
}

var keepAll = engine.Func(func(struct{ V int64 }) bool { return true })

func TestAChangedJobKeepsItsWindows(t *testing.T) {
	deployBothWays(t, func(t *testing.T, d *deployment) {
		records, lines := events(3000)
		grown := func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
			rows = timed(rows).Derive("twice", engine.Func(func(v int64) int64 { return 2 * v }).On("v")).Filter(keepAll)
			pages := sumBy(rows, "page", 5*time.Second)
			totals := sumAll(pages.Filter(keepAll), time.Hour).Named("totals")
			beside := rows.KeyBy("page").Window(window.Tumbling(time.Hour)).Aggregate(aggregate.Count().As("n"))
			return beside.To(to("beside")).And(rows.Select("twice").To(to("raw")), pages.Late().To(to("late")), totals.To(to("totals")), pages.To(to("pages")))
		}
		shrunk := func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
			pages := sumBy(timed(rows), "page", 5*time.Second)
			return sumAll(pages.Stream, time.Hour).Named("totals").To(to("totals"))
		}
		d.runOn(pagesAndTotals, records[:1000])
		before := d.crossings()
		require.Contains(t, d.runOn(grown, records[1000:2000]).log(), "is new, so it starts empty")
		require.Subset(t, d.crossings(), before)
		require.Len(t, d.outputs["raw"].values(1), 1000)
		require.Empty(t, d.outputs["late"].values(0))

		d.in.send(records[2000:])
		d.refuses(shrunk, "AllowDroppedState")
		require.Contains(t, d.finish(shrunk, engine.AllowDroppedState()).log(), "is thrown away")
		want := inOneProcess(t, pagesAndTotals, lines)
		d.hasWritten(map[string][]string{"totals": want["totals"]})
		pages := d.outputs["pages"].values(1)
		require.Subset(t, want["pages"], pages)
		require.Len(t, slices.Compact(slices.Clone(pages)), len(pages))
		require.Contains(t, d.finish(shrunk).log(), "has finished")
	})
}

func TestAStatelessGroupGainsOperatorsAndLosesThem(t *testing.T) {
	t.Parallel()
	records, lines := events(1500)
	d := deploy(t, 2)
	copying := func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		return rows.Select("ts").To(to("raw"))
	}
	both := func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		return copying(rows, to).And(pagesAndTotals(rows, to))
	}
	d.runOn(copying, records[:500])
	d.runOn(both, records[500:700])
	delete(d.outputs, "pages") // It has the first window.
	require.Contains(t, d.crossings(), "repartition")
	d.runOn(copying, records[700:1000], engine.AllowDroppedState())
	d.in.send(records[1000:])
	d.finish(both)
	require.Len(t, d.crossings(), 4)
	d.hasWritten(inOneProcess(t, copying, lines))
	d.hasWritten(inOneProcess(t, pagesAndTotals, strings.Join(strings.Split(lines, "\n")[1000:], "\n")))
}

func TestANamedOperatorKeepsItsTopicWhereverItMoves(t *testing.T) {
	t.Parallel()
	total := func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		return sumAll(rows, 2*time.Hour).Named("total").To(to("out"))
	}
	direct := func(rows engine.Stream, to func(string) engine.Sink) engine.Job { return total(timed(rows), to) }
	records, lines := events(1000)
	d := deploy(t, 3)
	d.runOn(direct, records[:500])
	d.in.send(records[500:])
	d.finish(func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		return total(sumAll(timed(rows), time.Second).Named("Per second").Stream, to)
	})
	d.hasWritten(inOneProcess(t, direct, lines))
	require.Equal(t, []string{"repartition", "repartition-per-second"}, d.crossings())
}

type summing[Acc int64 | float64] struct{}

func (summing[Acc]) CreateAccumulator() struct{ Sum Acc } { return struct{ Sum Acc }{} }
func (summing[Acc]) Add(v int64, acc struct{ Sum Acc }) struct{ Sum Acc } {
	return struct{ Sum Acc }{acc.Sum + Acc(v)}
}
func (summing[Acc]) Merge(a, b struct{ Sum Acc }) struct{ Sum Acc } {
	return struct{ Sum Acc }{a.Sum + b.Sum}
}
func (summing[Acc]) GetResult(acc struct{ Sum Acc }) int64 { return int64(acc.Sum) }

func TestAChangeThatStateCannotFollowIsRefusedBeforeAnyCommit(t *testing.T) {
	deployBothWays(t, func(t *testing.T, d *deployment) {
		job := func(key string, size time.Duration, sum aggregate.Spec, output string) pipeline {
			return func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
				pages := sumBy(timed(rows), "page", time.Second)
				return pages.KeyBy(key).Window(window.Tumbling(size)).Aggregate(sum.On("v").As("v")).To(to(output)).And(pages.To(to("pages")))
			}
		}
		whole := aggregate.Of(summing[int64]{})
		deployed := job("page", 5*time.Second, whole, "out")
		records, lines := events(1000)
		d.in.send(records[:900])
		m := d.start(d.job(deployed))
		m.awaits(d.hasRead)
		d.outputs["out"].committed(1)
		m.stop()
		d.in.send(records[900:])

		d.refuses(job("n", 5*time.Second, whole, "out"), "key by n")
		d.refuses(job("page", time.Minute, whole, "out"), "different job")
		d.refuses(job("page", 5*time.Second, aggregate.Of(summing[float64]{}), "out"), "cannot use the checkpoints")
		d.refuses(pagesTo("pages"), "AllowDroppedState")
		elsewhere := job("page", 5*time.Second, whole, "other")
		d.refuses(elsewhere, "keep that output")
		d.finish(elsewhere, engine.AllowDroppedState())
		written := slices.Concat(d.outputs["out"].values(1), d.outputs["other"].values(1))
		require.ElementsMatch(t, inOneProcess(t, deployed, lines)["out"], written)
	})
}

func TestAKeyThatIsComputedOtherwiseBeforeACutIsRefused(t *testing.T) {
	t.Parallel()
	keyedBy := func(key string) pipeline {
		return querying("SELECT k, COUNT(*) AS n FROM (SELECT " + key + " AS k FROM " + windowedPages + ") GROUP BY k")
	}
	records, _ := events(1000)
	d := deploy(t, 2)
	d.in.send(records)
	m := d.start(d.job(keyedBy("n + 1")))
	m.awaits(func() bool {
		snapshots, _ := engine.Inspect(t.Context(), d.f.Path+"/state") // One may be pruned meanwhile.
		return len(snapshots) == 6
	})
	m.stop()
	d.refuses(keyedBy("n + 2"), "different job")
}

func TestANewOperatorIsRefusedTheMiddleOfAChangelog(t *testing.T) {
	t.Parallel()
	job := func(query string) pipeline {
		return func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
			return sql.NewCatalog().Table("t", rows).Query(query).RetractStream().To(to("out"))
		}
	}
	const counts = "SELECT page, COUNT(*) AS n FROM t GROUP BY page"
	records, _ := events(100)
	d := deploy(t, 1)
	d.in.send(records)
	m := d.start(d.job(job(counts)))
	d.outputs["out"].committed(1)
	m.stop()
	d.refuses(job("SELECT n, COUNT(*) AS pages FROM ("+counts+") GROUP BY n"), "do not follow from the rows it has had")
}

// The function fails once the first part has committed, which leaves that part's rows unread.
func TestUnreadRowsAreNeverGivenNullsForWhatTheyLack(t *testing.T) {
	t.Parallel()
	for name, millis := range map[string]int{"on time": 20_000, "late": 0} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := deploy(t, 1)
			job := func(fails, hasLate bool, more ...aggregate.Spec) pipeline {
				return func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
					counts := timed(rows).KeyBy("page").Window(window.Tumbling(time.Second)).Aggregate(append(more, aggregate.Count().As("n"))...)
					built := counts.Filter(engine.Func(func(struct{}) bool { return !fails || panics() })).Select("n").To(to("out"))
					if hasLate {
						built = built.And(counts.Late().Select("v").To(to("late")))
					}
					return built
				}
			}
			d.in.put(0, visit("a", 0), visit("a", 10_000))
			require.Error(t, d.start(d.job(job(true, false))).outcome())
			d.in.put(0, visit("a", millis))
			for !d.hasRead() {
				require.Error(t, d.start(d.job(job(true, false))).outcome())
			}
			d.refuses(job(false, false, aggregate.Sum("v")), `lack the column "v"`, engine.AllowChangedAggregates())
			if name == "late" {
				d.refuses(job(false, true), `lack the column "v"`)
				m := d.start(d.job(job(false, false)))
				m.awaits(func() bool { return m.monitor.Stats().Late == 1 })
				m.stop()
			}
			d.in.put(0, visit("a", 1))
			d.finish(job(false, true))
			require.Equal(t, []string{`{"v":1}`}, d.outputs["late"].values(1))
		})
	}
}

// panics first waits for longer than a commit takes.
func panics() bool {
	time.Sleep(500 * time.Millisecond)
	panic("a fault")
}

func TestAProcessOfTheEarlierJobEndsWhenItMeetsTheChange(t *testing.T) {
	t.Parallel()
	records, lines := events(1000)
	d := deploy(t, 2)
	d.in.send(records[:500])
	earlier := d.start(d.job(pagesTo("pages")))
	earlier.awaits(d.hasRead)
	later := d.start(d.job(pagesAndTotals)).joins()
	d.in.send(records[500:])
	require.ErrorContains(t, earlier.outcome(), "stop every process of the earlier one")
	later.stop()
	d.finish(pagesAndTotals)
	d.hasWritten(inOneProcess(t, pagesTo("pages"), lines))
}

func TestAGroupOfTheFirstReleaseGainsARankingAndKeepsItsWindows(t *testing.T) {
	t.Parallel()
	for name, key := range map[string]string{"repartitioned": "page", "keyed": "kafka_key"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, address := newBroker(t)
			f, r := loadRecording(t, name)
			r.restore(t, address)
			in, out := topicAt(t, address, name+"-in"), topicAt(t, address, name+"-out")
			totals := topicAt(t, address, "totals").create(1, nil)
			want := r.answers(t, in.name, key)
			earlier := len(resultsIn[struct{}](out))
			in.send(r.Unsent)

			rows := engine.From(kafka.Source(address, in.name, kafka.Group(name), kafka.StopAtEnd()))
			windows := timed(rows).KeyBy(key).Window(window.Tumbling(5*time.Second)).Aggregate(aggregate.Count().As("n"), aggregate.Sum("v").As("total"))
			counted := windows.WindowAll(window.Tumbling(1000 * time.Hour)).Aggregate(aggregate.Count().As("n"))
			job := counted.To(kafka.Sink(address, totals.name)).And(windows.To(kafka.Sink(address, out.name)))
			require.NoError(t, job.Run(t.Context(), engine.Checkpoint(f.Path+"/state"), engine.CheckpointEvery(100*time.Millisecond)))
			require.ElementsMatch(t, want, slices.DeleteFunc(out.values(1), func(v string) bool { return v == "" }))
			require.Equal(t, []struct{ N int }{{len(want) - earlier}}, resultsIn[struct{ N int }](totals))
		})
	}
}
