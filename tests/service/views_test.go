package service_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/enginetest"
	"github.com/transom/transom/window"
)

// viewing starts a job of one window, which has taken some rows when it returns.
func viewing[K, T, In any](t *testing.T, build func(engine.Source) engine.Results, rows ...In) engine.View[K, T] {
	t.Helper()
	h := enginetest.New(t)
	in := enginetest.NewInput[In](h)
	results := build(in)
	h.Start(results.To(discard()))
	in.Push(rows...)
	return engine.NewView[K, T](results)
}

func get[K, T any](t *testing.T, view engine.View[K, T], key K) []T {
	t.Helper()
	rows, err := view.Get(t.Context(), key)
	require.NoError(t, err)
	return rows
}

func TestAReadSeesEveryRowThatWasAccepted(t *testing.T) {
	type pusher func(event)
	inbox := func(t *testing.T) (engine.Stream, pusher) {
		in := engine.NewInbox[event](64)
		return engine.From(in).EventTime("At"), func(e event) { assert.NoError(t, in.Push(t.Context(), e)) }
	}
	channel := func(capacity int) func(*testing.T) (engine.Stream, pusher) {
		return func(*testing.T) (engine.Stream, pusher) {
			values := make(chan event, capacity)
			return engine.From(engine.Channel(values)).EventTime("At"), func(e event) { values <- e }
		}
	}
	for name, open := range map[string]func(*testing.T) (engine.Stream, pusher){
		"inbox": inbox, "channel": channel(0), "buffered channel": channel(64),
		"iterator": func(t *testing.T) (engine.Stream, pusher) {
			values, yielded := make(chan event), make(chan struct{})
			t.Cleanup(func() { close(values) })
			var turn sync.Mutex
			return engine.From(engine.Iterator(func(yield func(event) bool) {
					for e := range values {
						yield(e)
						yielded <- struct{}{}
					}
				})).EventTime("At"), func(e event) {
					turn.Lock()
					defer turn.Unlock()
					values <- e
					<-yielded
				}
		},
		"union with branches and an ended source": func(t *testing.T) (engine.Stream, pusher) {
			first, pushFirst := inbox(t)
			second, pushSecond := inbox(t)
			parity := func(wanted int64) engine.Stream {
				return first.Filter(engine.Func(func(e event) bool { return e.V%2 == wanted }))
			}
			ended := engine.From(engine.Slice([]event{{Key: "other"}})).EventTime("At")
			return parity(0).Union(parity(1), second, ended), func(e event) { []pusher{pushFirst, pushSecond}[e.V%3/2](e) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			rows, push := open(t)
			results := sums(rows.KeyBy("Key"))
			view := engine.NewView[string, sum](results)
			stop := make(chan struct{})
			wait := start(t.Context(), results.To(discard()), engine.StopOn(stop), engine.Checkpoint(t.TempDir()), engine.CheckpointEvery(5*time.Millisecond))
			var clients sync.WaitGroup
			for _, key := range []string{"a", "b", "c"} {
				clients.Go(func() {
					for n := int64(1); n <= 120; n++ {
						push(event{key, 0, n})
						if n%3 == 0 {
							got, err := view.Get(t.Context(), key)
							assert.NoError(t, err)
							assert.Equal(t, []sum{{key, n * (n + 1) / 2}}, got)
						}
					}
				})
			}
			clients.Wait()
			close(stop)
			require.NoError(t, wait())
		})
	}
}

func TestAReadWaitsForTheStartAndFailsAfterTheEnd(t *testing.T) {
	h := enginetest.New(t)
	in := enginetest.NewInput[event](h)
	results := sums(keyed(in)).Named("sums")
	view := engine.NewView[string, sum](results)
	brief, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := view.Get(brief, "a")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.ErrorContains(t, err, "no job has started")

	require.NoError(t, in.Inbox().Push(t.Context(), event{"a", 0, 3}))
	early := make(chan []sum)
	go func() { early <- get(t, view, "a") }()
	h.Start(results.To(discard()))
	assert.Equal(t, []sum{{"a", 3}}, <-early)
	h.Stop()
	_, err = view.Get(t.Context(), "a")
	assert.ErrorIs(t, err, engine.ErrEnded)
	h.Resume()
	assert.Equal(t, []sum{{"a", 3}}, get(t, view, "a"))
	assert.Empty(t, get(t, view, "b"))

	refused := sums(keyed(engine.NewInbox[event](1)))
	require.Error(t, refused.To(discard()).Run(t.Context(), engine.BatchSize(-1)))
	_, err = engine.NewView[string, sum](refused).Page(t.Context(), "", 1)
	assert.ErrorIs(t, err, engine.ErrEnded)
}

func TestAReadOfAStuckJobEndsWithItsContextOrTheJob(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	inbox := engine.NewInbox[event](1)
	stuck := engine.Func(func(event) bool { <-ctx.Done(); return true })
	results := sums(keyed(inbox).Filter(stuck))
	view := engine.NewView[string, sum](results)
	wait := start(ctx, results.To(discard()))
	require.NoError(t, errors.Join(inbox.Ready(ctx), inbox.Push(ctx, event{})))
	outcome := make(chan error)
	go func() {
		_, err := view.Get(t.Context(), "a")
		outcome <- err
	}()
	brief, release := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer release()
	_, err := view.Get(brief, "a")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	cancel()
	assert.ErrorIs(t, <-outcome, engine.ErrEnded)
	assert.ErrorIs(t, wait(), context.Canceled)
}

func TestReadsDoNotKeepAnInputFromFallingIdle(t *testing.T) {
	values := make(chan event, 1)
	results := sums(keyed(engine.Channel(values), engine.IdleTimeout(20*time.Millisecond)))
	view := engine.NewView[string, sum](results)
	wait := start(t.Context(), results.To(discard()))
	values <- event{"a", 59_990, 1}
	for len(get(t, view, "a")) > 0 { // The window fires once the watermark drifts.
	}
	close(values)
	require.NoError(t, wait())
}

func TestPagesHaveEachKeyOnceAndInOrder(t *testing.T) {
	var rows []event
	var want []sum
	for n := range int64(100) {
		key := fmt.Sprint(n * 37 % 100)
		rows = append(rows, event{key, 0, n}, event{key, 60_000, 1})
		want = append(want, sum{key, n}, sum{key, 1})
	}
	slices.SortStableFunc(want, func(a, b sum) int { return slices.Compare([]byte(a.Key), []byte(b.Key)) })
	view := viewing[string, sum](t, func(in engine.Source) engine.Results { return sums(keyed(in, engine.Unsorted())) }, rows...)
	for _, keys := range []int{1, 7, 50, 100, math.MaxInt} {
		var got []sum
		for cursor, pages := "", 1; ; pages++ {
			page, err := view.Page(t.Context(), cursor, keys)
			require.NoError(t, err)
			got = append(got, page.Rows...)
			cursor = page.Next
			if cursor == "" {
				assert.Equal(t, 99/keys+1, pages)
				break
			}
		}
		assert.Equal(t, want, got)
	}
}

func TestEveryKindOfGoKeyIsFound(t *testing.T) {
	type row struct {
		Site  string
		Floor int32
		Day   time.Time
		Note  *string
	}
	type place struct {
		Floor int
		Site  string
	}
	type count struct{ N int }
	day := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	rows := []row{{"x", -1, day, nil}, {"x", -1, day, nil}, {"x", 300, day.Add(time.Hour), new("n")}, {"y", 2, day, nil}}
	counting := func(key func(engine.Stream) engine.Stream) func(engine.Source) engine.Results {
		return func(in engine.Source) engine.Results {
			return key(engine.From(in)).Window(window.Count(10)).Aggregate(aggregate.Count().As("n"))
		}
	}
	by := func(names ...string) func(engine.Source) engine.Results {
		return counting(func(s engine.Stream) engine.Stream { return s.KeyBy(names...) })
	}
	assert.Equal(t, []count{{2}}, get(t, viewing[place, count](t, by("Site", "Floor"), rows...), place{-1, "x"}))
	assert.Equal(t, []count{{3}}, get(t, viewing[struct{ Site string }, count](t, by("Site"), rows...), struct{ Site string }{"x"}))
	assert.Equal(t, []count{{3}}, get(t, viewing[time.Time, count](t, by("Day"), rows...), day.Local()))
	assert.Equal(t, []count{{3}}, get(t, viewing[*string, count](t, by("Note"), rows...), nil))
	floors := viewing[any, count](t, by("Floor"), rows...)
	assert.Equal(t, []count{{1}}, get(t, floors, 300))
	page, err := floors.Page(t.Context(), "", 2)
	require.NoError(t, err)
	assert.Equal(t, []count{{2}, {1}}, page.Rows)
	made := counting(func(s engine.Stream) engine.Stream {
		return s.KeyByFunc(engine.Func(func(r row) place { return place{int(r.Floor), r.Site} }))
	})
	assert.Equal(t, []count{{1}}, get(t, viewing[place, count](t, made, rows...), place{2, "y"}))
	all := func(in engine.Source) engine.Results {
		return engine.From(in).WindowAll(window.Count(10)).Aggregate(aggregate.Count().As("n"))
	}
	assert.Equal(t, []count{{4}}, get(t, viewing[struct{}, count](t, all, rows...), struct{}{}))

	_, err = floors.Get(t.Context(), "ground")
	assert.ErrorContains(t, err, `does not fit the column "Floor"`)
	_, err = viewing[string, count](t, by("Site", "Floor"), rows...).Get(t.Context(), "x")
	assert.ErrorContains(t, err, "a struct with a field for each")
	_, err = viewing[string, count](t, all, rows...).Get(t.Context(), "x")
	assert.ErrorContains(t, err, "has no key")
	_, err = viewing[string, struct{ Missing int }](t, by("Site"), rows...).Get(t.Context(), "x")
	assert.ErrorContains(t, err, "Missing")
	_, err = floors.Get(t.Context(), struct{}{})
	assert.ErrorContains(t, err, "a window with none")
	_, err = floors.Page(t.Context(), "nonsense", 1)
	assert.ErrorContains(t, err, "is no cursor")
	_, err = floors.Page(t.Context(), "", 0)
	assert.ErrorContains(t, err, "at least one")
	_, err = engine.View[int, count]{}.Get(t.Context(), 1)
	assert.ErrorContains(t, err, "of no window")
}

func TestAReadSaysWhetherAWindowHasFired(t *testing.T) {
	type timed struct {
		WindowStart time.Time
		Timing      string
		Sum         int64
	}
	view := viewing[string, timed](t, func(in engine.Source) engine.Results {
		return keyed(in).Window(window.Tumbling(time.Second), engine.Lateness(time.Second), engine.WithTiming()).Aggregate(aggregate.Sum("V").As("sum"))
	}, event{"a", 0, 1}, event{"a", 1000, 2}, event{"a", 2000, 4})
	assert.Equal(t, []timed{{time.Unix(1, 0).UTC(), "late", 2}, {time.Unix(2, 0).UTC(), "early", 4}}, get(t, view, "a"))
}
