package streams_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/enginetest"
	"github.com/transom/transom/engine/metrics"
	"github.com/transom/transom/engine/process"
	"github.com/transom/transom/window"
)

// A bench is a job under test with three live inputs.
type bench struct {
	*enginetest.Harness
	a, b, c *enginetest.Input[event]
	out     *enginetest.Output[int64]
}

func newBench(t *testing.T) bench {
	h := enginetest.New(t)
	return bench{h, enginetest.NewInput[event](h), enginetest.NewInput[event](h), enginetest.NewInput[event](h), enginetest.NewOutput[int64]()}
}

func sums(rows engine.Stream) engine.Stream {
	return rows.KeyBy("Key").Window(window.Tumbling(time.Second)).Aggregate(aggregate.Sum("Value").As("Value")).Select("Key", "Value")
}

func (b bench) summing(rows engine.Stream) engine.Job { return sums(rows).Select("Value").To(b.out) }

func TestAUnionWaitsForItsSlowestInputUntilThatEnds(t *testing.T) {
	b := newBench(t)
	b.Start(b.summing(timed(b.a).Union(timed(b.b))))
	b.a.Push(event{"k", 1, 100}, event{"k", 2, 1100}, event{"k", 4, 9000})
	require.Empty(t, b.out.Take())
	b.Stop()
	b.Resume()
	b.b.Push(event{"k", 8, 200}, event{"k", 16, 1000})
	require.Equal(t, []int64{9}, b.out.Take())
	b.b.Close()
	require.Equal(t, []int64{18}, b.out.Take())
	b.Stop()
	b.Resume()
	b.a.Push(event{"k", 32, 10_000})
	require.Equal(t, []int64{4}, b.out.Take())
}

func TestAnIdleInputHoldsNoneBackUntilItWakes(t *testing.T) {
	idle := engine.IdleTimeout(time.Minute)
	for name, unite := range map[string]func(b bench) engine.Stream{
		"alone":      func(b bench) engine.Stream { return timed(b.a).Union(timed(b.b, idle)) },
		"in a union": func(b bench) engine.Stream { return timed(b.a).Union(timed(b.b, idle).Union(timed(b.c, idle))) },
		"after its union": func(b bench) engine.Stream {
			return timed(b.a).Union(engine.From(b.b).Union(engine.From(b.c)).EventTime("At", idle, engine.TimeUnit(time.Millisecond)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.Start(b.summing(unite(b)))
			b.a.Push(event{"k", 1, 100}, event{"k", 2, 1100})
			b.Advance(59 * time.Second)
			require.Empty(t, b.out.Take())
			b.Advance(2 * time.Second)
			require.Equal(t, []int64{1}, b.out.Take())

			b.b.Push(event{"k", 4, 500}) // It is late, and the watermark does not go back for it.
			b.a.Push(event{"k", 8, 5000})
			require.Empty(t, b.out.Take())
			b.b.Push(event{"k", 16, 1200}, event{"k", 32, 2000})
			require.Equal(t, []int64{18}, b.out.Take())
		})
	}
}

func TestWhileAllInputsAreIdleTheWatermarkFollowsTheClock(t *testing.T) {
	b := newBench(t)
	idle := engine.IdleTimeout(time.Second)
	ended := timed(engine.Slice([]event{{"k", 4, 100}}))
	b.Start(b.summing(timed(b.a, idle).Union(timed(b.b, idle), ended)))
	b.a.Push(event{"k", 1, 100})
	b.b.Push(event{"k", 2, 3_600_000})
	b.Advance(1100 * time.Millisecond)
	require.Equal(t, []int64{5}, b.out.Take())
	b.Advance(time.Second)
	require.Equal(t, []int64{2}, b.out.Take())
}

func TestResultsThatAnIdleInputStillHoldsAreNotLate(t *testing.T) {
	delay := process.Func(
		func(_ string, c *process.Context, _ event) ([]event, error) {
			c.SetTimer(process.EventTime, 999)
			return nil, nil
		},
		func(key string, _ *process.Context, _ process.Domain) ([]event, error) {
			return []event{{key, 1, 0}}, nil
		})
	for _, hold := range []func(engine.Stream) engine.Stream{sums, func(rows engine.Stream) engine.Stream { return rows.KeyBy("Key").Process(delay).Stream }} {
		b := newBench(t)
		b.Start(b.summing(timed(b.a).Union(hold(timed(b.b, engine.IdleTimeout(time.Second))))))
		b.b.Push(event{"k", 1, 100})
		b.a.Push(event{"k", 2, 100}, event{"k", 4, 60_000})
		b.Advance(1100 * time.Millisecond)
		require.Empty(t, b.out.Take())
		b.Advance(time.Second)
		require.Equal(t, []int64{3}, b.out.Take())
	}
}

func TestALiveInputWaitsForATable(t *testing.T) {
	table := make([]event, 20_000)
	for i := range table {
		table[i] = event{"k", int64(i), 0}
	}
	rate := process.NewState[int64]("rate")
	enrich := process.CoFunc(
		func(_ string, c *process.Context, _ event) ([]int64, error) { return []int64{*rate.Of(c)}, nil },
		func(_ string, c *process.Context, e event) ([]int64, error) { rate.Set(c, e.Value); return nil, nil },
		nil, rate)
	inbox := engine.NewInbox[event](1)
	require.NoError(t, inbox.Push(t.Context(), event{Key: "k"}))
	inbox.Close()
	enriched := timed(inbox).KeyBy("Key").Connect(slice(table...).KeyBy("Key")).Process(enrich)
	require.Equal(t, []int64{19_999}, collect[int64](t, enriched.Stream, engine.BatchSize(100)))
}

func TestEachInputHasALineInTheStatistics(t *testing.T) {
	for want, unite := range map[[2]string]func(b bench) engine.Stream{
		{"inbox", "inbox 2"}: func(b bench) engine.Stream { return timed(engine.Merge(b.a, b.b)) },
		{"inbox", "rates"}:   func(b bench) engine.Stream { return timed(b.a).Union(timed(b.b).Named("rates")) },
	} {
		b := newBench(t)
		var monitor engine.Monitor
		b.Start(b.summing(unite(b)), engine.Watch(&monitor))
		b.a.Push(event{"k", 1, 1001})
		b.Stop()
		b.Resume()
		b.b.Push(event{"k", 1, 7001})
		require.Equal(t, map[string]engine.SplitStats{want[0]: {Watermark: 1000}, want[1]: {Watermark: 7000}}, monitor.Stats().Splits)

		served := httptest.NewRecorder()
		metrics.Handler(&monitor).ServeHTTP(served, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
		text, err := io.ReadAll(served.Body)
		require.NoError(t, err)
		require.Contains(t, string(text), `transom_split_watermark_seconds{split="`+want[0]+`"} 1`+"\n")
		require.Contains(t, string(text), `transom_split_watermark_seconds{split="`+want[1]+`"} 7`+"\n")
	}
}

func TestAWindowKeepsItsStateWhileItsUnionChanges(t *testing.T) {
	b := newBench(t)
	first, second, third := timed(b.a).Named("a"), timed(b.b).Named("b"), timed(b.c).Named("c")
	b.Start(b.summing(first))
	b.a.Push(event{"k", 1, 5100})
	b.Stop()

	b.Start(b.summing(second.Union(first)))
	b.b.Push(event{"k", 64, 100}, event{"k", 2, 5200}) // The first is late.
	b.Stop()

	b.Start(b.summing(first.Union(second, third)))
	b.a.Push(event{"k", 4, 9000})
	b.b.Push(event{"k", 4, 9000})
	require.Empty(t, b.out.Take())
	b.c.Push(event{"k", 8, 5300})
	b.Stop()

	require.ErrorContains(t, b.Try(func() { b.Start(b.summing(first.Union(second))) }), "AllowDroppedState")
	b.Start(b.summing(first.Union(second)), engine.AllowDroppedState())
	require.Equal(t, []int64{11}, b.out.Take())
}
