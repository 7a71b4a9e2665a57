package kafka_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/kafka"
	keyed "github.com/transom/transom/engine/process"
	"github.com/transom/transom/internal/testenv"
)

// These functions give what totalsOf does, with state and timers.

type pageTips struct {
	Page string `json:"page"`
	V    int64  `json:"v"`
	Tips int64  `json:"tips"`
}

var openTotals = keyed.NewState[map[int64]pageTips]("totals")

func addToTotal(page string, c *keyed.Context, v, tips int64) ([]pageTips, error) {
	last := c.Time - c.Time%10_000 + 9999
	totals := openTotals.Of(c)
	if *totals == nil {
		*totals = map[int64]pageTips{}
	}
	(*totals)[last] = pageTips{page, (*totals)[last].V + v, (*totals)[last].Tips + tips}
	c.SetTimer(keyed.EventTime, last)
	return nil, nil
}

func addPlain(page string, c *keyed.Context, row struct{ V int64 }) ([]pageTips, error) {
	return addToTotal(page, c, row.V, 0)
}

func addTipped(page string, c *keyed.Context, row struct{ V, Tip int64 }) ([]pageTips, error) {
	return addToTotal(page, c, row.V, min(row.Tip, 1))
}

func closeTotal(_ string, c *keyed.Context, _ keyed.Domain) ([]pageTips, error) {
	defer delete(*openTotals.Of(c), c.Time)
	return []pageTips{(*openTotals.Of(c))[c.Time]}, nil
}

const processClasses = `
from pyflink.common.typeinfo import Types
from pyflink.datastream.functions import KeyedCoProcessFunction, KeyedProcessFunction
from pyflink.datastream.state import MapStateDescriptor

class Totals:
    def open(self, context):
        self.totals = context.get_map_state(MapStateDescriptor("totals", Types.LONG(), Types.PICKLED_BYTE_ARRAY()))
    def add(self, ctx, v, tips):
        last = ctx.timestamp() // 10000 * 10000 + 9999
        so_far = self.totals.get(last) or (0, 0)
        self.totals.put(last, (so_far[0] + v, so_far[1] + tips))
        ctx.timer_service().register_event_time_timer(last)
    def on_timer(self, timestamp, ctx):
        v, tips = self.totals.get(timestamp)
        self.totals.remove(timestamp)
        yield {"page": ctx.get_current_key(), "v": v, "tips": tips}

class OfOne(Totals, KeyedProcessFunction):
    def process_element(self, value, ctx): self.add(ctx, value["v"], 0)

class OfTwo(Totals, KeyedCoProcessFunction):
    def process_element1(self, value, ctx): self.add(ctx, value["v"], 0)
    def process_element2(self, value, ctx): self.add(ctx, value["v"], min(value["tip"], 1))

class Reminder(KeyedProcessFunction):
    def process_element(self, value, ctx):
        timers = ctx.timer_service()
        timers.register_processing_time_timer(timers.current_processing_time() + 3600000)
    def on_timer(self, timestamp, ctx):
        yield ctx.get_current_key()
`

func (d *deployment) inPython(class string) keyed.Spec {
	return bridge.New(bridge.ManagedEnv()).Process(d.f.Write("classes.py", processClasses) + ":" + class)
}

func TestAGroupRunsProcessFunctionsExactlyOnce(t *testing.T) {
	t.Parallel()
	first, second := drawCalls(600)
	byPage := func(rows engine.Stream) engine.Stream { return timed(rows).KeyBy("page") }
	asColumns := engine.Func(func(total pageTips) pageTips { return total })
	inGo := keyed.CoFunc(addPlain, addTipped, closeTotal, openTotals)
	for _, c := range []struct {
		name    string
		isQuick bool
		build   func(p pair, first, second engine.Stream) engine.Stream
		want    []string
	}{
		{"two topics in Go", true, func(_ pair, first, second engine.Stream) engine.Stream {
			return byPage(first).Connect(byPage(second)).Process(inGo).Stream
		}, wantedTotals(first, second)},
		{"two topics in Python", false, func(p pair, first, second engine.Stream) engine.Stream {
			return byPage(first).Connect(byPage(second)).Process(p.inPython("OfTwo")).Map(asColumns)
		}, wantedTotals(first, second)},
		{"a union and one of its topics", false, func(_ pair, first, second engine.Stream) engine.Stream {
			second = byPage(second)
			return byPage(first).Union(second).Connect(second).Process(inGo).Stream
		}, wantedTotals(first, second, withoutTips(second))},
		{"one topic in Go", false, func(_ pair, first, _ engine.Stream) engine.Stream {
			return byPage(first).Process(keyed.Func(addPlain, closeTotal, openTotals)).Stream
		}, wantedTotals(first)},
		{"one topic in Python", false, func(p pair, first, _ engine.Stream) engine.Stream {
			return byPage(first).Process(p.inPython("OfOne")).Map(asColumns)
		}, wantedTotals(first)},
	} {
		if !c.isQuick && !testenv.Full {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := deployPair(t)
			p.runThroughTrouble(func(first, second engine.Stream, to func(string) engine.Sink) engine.Job {
				return c.build(p, first, second).To(to("out"))
			}, first, second)
			p.hasWritten(map[string][]string{"out": c.want})
		})
	}
}

func TestAProcessFunctionOutlastsKilledProcesses(t *testing.T) {
	t.Parallel()
	calls, _ := drawCalls(3000)
	f, in, out := newFolder(t, "classes.py", processClasses), newTopic(t, 3), newTopic(t, 1)
	group := "group=" + newName()
	job := func(setting string) []string {
		return []string{
			"run", in.url(group, setting), "--key=page", "--time=ts", "--out-of-order=1s", "--process=classes.py:OfOne",
			"-o", out.url(), "--checkpoint=state", "--checkpoint-every=100ms",
		}
	}
	feed := feeder(in, 3, calls)
	kills := 1
	if testenv.Full {
		kills = 3
	}
	for range kills {
		written := len(out.committed(0))
		killed := start(f, job("session-timeout=6s")...)
		feed(2)
		out.committed(written + 1)
		feed(1)
		time.Sleep(150 * time.Millisecond)
		require.NoError(t, killed.Process.Kill())
		<-killed.ended
	}
	feed(10 - 3*kills)
	f.Transom(job("stop-at-end=true")...).OK()
	var got []string
	for _, value := range out.values(1) {
		var row struct{ Result pageTips }
		require.NoError(t, json.Unmarshal([]byte(value), &row))
		got = append(got, fmt.Sprintf(`{"page":%q,"v":%d,"tips":0}`, row.Result.Page, row.Result.V))
	}
	require.ElementsMatch(t, wantedTotals(calls), got)
}

func withoutTips(calls []call) (plain []call) {
	for _, c := range calls {
		c.Tip = 0
		plain = append(plain, c)
	}
	return plain
}

func TestATimerOfProcessingTimeOutlastsAKilledMember(t *testing.T) {
	t.Parallel()
	remind := func(_ string, c *keyed.Context, _ any) ([]string, error) {
		c.SetTimer(keyed.ProcessingTime, c.Now.Add(time.Hour).UnixMilli())
		return nil, nil
	}
	reminded := func(page string, _ *keyed.Context, _ keyed.Domain) ([]string, error) { return []string{page}, nil }
	for language, function := range map[string]func(*deployment) keyed.Spec{
		"Go":     func(*deployment) keyed.Spec { return keyed.Func(remind, reminded) },
		"Python": func(d *deployment) keyed.Spec { return d.inPython("Reminder") },
	} {
		if language == "Python" && !testenv.Full {
			continue
		}
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			d := deploy(t, 2)
			d.in.put(0, `{"page":"a"}`, `{"page":"b"}`)
			d.in.put(1, `{"page":"c"}`)
			startAt := func(ahead time.Duration) *member {
				return d.start(d.job(func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
					return rows.KeyBy("page").Process(function(d)).To(to("out"))
				}), engine.Clock(func() time.Time { return time.Now().Add(ahead) }))
			}
			m := startAt(0)
			m.awaits(func() bool { return m.monitor.Stats().Used == 3 && d.hasRelayed() })
			m.kill()
			require.Zero(t, m.monitor.Stats().Out)

			want := map[string][]string{"out": {`{"value":"a"}`, `{"value":"b"}`, `{"value":"c"}`}}
			m = startAt(2 * time.Hour)
			require.Len(t, d.outputs["out"].values(3), 3)
			m.kill()
			startAt(2 * time.Hour).joins().stop()
			d.hasWritten(want)
		})
	}
}

// hasRelayed reports whether commits cover the input, and all that has crossed to the first operator.
func (d *deployment) hasRelayed() bool {
	crossed := *d
	crossed.in.name = d.group + "-repartition"
	return d.hasRead() && crossed.hasRead()
}

func TestATopicWithNoGroupIsEnrichedFromATable(t *testing.T) {
	t.Parallel()
	d := deploy(t, 2)
	d.group = ""
	type title struct{ Page, Title string }
	known := keyed.NewState[string]("title")
	enrich := keyed.CoFunc(
		func(_ string, c *keyed.Context, _ any) ([]string, error) { return []string{*known.Of(c)}, nil },
		func(_ string, c *keyed.Context, row title) ([]string, error) {
			known.Set(c, row.Title)
			return nil, nil
		},
		nil, known)
	build := func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		titles := engine.From(engine.Slice([]title{{"a", "Apples"}, {"b", "Beans"}}))
		return rows.KeyBy("page").Connect(titles.KeyBy("Page")).Process(enrich).To(to("out"))
	}
	d.in.put(0, `{"page":"a"}`)
	m := d.start(d.job(build))
	d.hasWritten(map[string][]string{"out": {`{"value":"Apples"}`}})
	m.kill()
	d.in.put(1, `{"page":"b"}`)
	require.NoError(t, d.start(d.job(build, kafka.StopAtEnd())).outcome())
	d.hasWritten(map[string][]string{"out": {`{"value":"Apples"}`, `{"value":"Beans"}`}})
}
