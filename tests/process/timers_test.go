package process_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/enginetest"
	"github.com/transom/transom/engine/process"
	"github.com/transom/transom/window"
)

const functions = "testdata/functions.py:"

func keyed(rows ...command) engine.Stream { return engine.From(engine.Slice(rows)).KeyBy("Key") }

func timed(rows ...command) engine.Stream { return keyed(rows...).EventTime("Time") }

func collect[T any](t *testing.T, stream engine.Stream, options ...engine.RunOption) (rows []T) {
	t.Helper()
	require.NoError(t, stream.To(engine.Collect(&rows)).Run(t.Context(), options...))
	return rows
}

func failure(t *testing.T, stream engine.Stream, options ...engine.RunOption) error {
	t.Helper()
	err := stream.To(engine.Collect(new([]any))).Run(t.Context(), options...)
	require.Error(t, err)
	return err
}

// inBoth runs a test on a Go function and on the Python class that does the same.
func inBoth(t *testing.T, inGo process.Spec, class string, test func(*testing.T, process.Spec)) {
	t.Parallel()
	for language, function := range map[string]process.Spec{"Go": inGo, "Python": py.Process(functions + class)} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			test(t, function)
		})
	}
}

func TestTimersAndStateFollowTheClockAcrossAStop(t *testing.T) {
	seen := process.NewState[int]("seen").TTL(time.Minute)
	reminder := process.Func(func(_ string, c *process.Context, row command) ([]string, error) {
		*seen.Of(c)++
		change := c.SetTimer
		if row.Order == "delete" {
			change = c.DeleteTimer
		}
		change(process.ProcessingTime, c.Now.UnixMilli()+10_000)
		return nil, nil
	}, func(key string, c *process.Context, domain process.Domain) ([]string, error) {
		if domain != process.ProcessingTime {
			return nil, errors.New("the timer is of another domain")
		}
		count, _ := seen.Get(c)
		return []string{fmt.Sprint(key, " ", count)}, nil
	}, seen)
	inBoth(t, reminder, "Reminder", func(t *testing.T, function process.Spec) {
		h := enginetest.New(t)
		in, out := enginetest.NewInput[command](h), enginetest.NewOutput[string]()
		h.Start(engine.From(in).KeyBy("Key").Process(function).To(out))
		in.Push(command{Key: "b"}, command{Key: "a"}, command{Key: "b"}, command{Key: "c"}, command{Key: "c", Order: "delete"})
		h.Advance(10*time.Second - time.Millisecond)
		require.Empty(t, out.Take())
		h.Advance(time.Millisecond)
		require.Equal(t, []string{"b 2", "a 1"}, out.Take())

		in.Push(command{Key: "a"})
		h.Stop()
		h.Advance(50 * time.Second)
		h.Resume()
		require.Equal(t, []string{"a 2"}, out.Take())
		in.Push(command{Key: "a"}, command{Key: "b"})
		h.Advance(10 * time.Second)
		require.Equal(t, []string{"a 3", "b 1"}, out.Take())

		in.Push(command{Key: "a"})
		h.Finish()
		require.Empty(t, out.Take())
	})
}

var last = process.NewState[int64]("last")

var goChain = process.Func(func(_ string, c *process.Context, row command) ([]string, error) {
	last.Set(c, row.Number)
	c.SetTimer(process.EventTime, 1)
	return nil, nil
}, func(_ string, c *process.Context, _ process.Domain) ([]string, error) {
	if c.Time == *last.Of(c) {
		return []string{"done"}, nil
	}
	c.SetTimer(process.EventTime, c.Time+1)
	return nil, nil
}, last)

func TestATimerOfTheLeastTimeOutlastsAStop(t *testing.T) {
	atOnce := process.Func(func(_ string, c *process.Context, _ command) ([]string, error) {
		c.SetTimer(process.ProcessingTime, window.MinTime)
		return nil, nil
	}, func(key string, _ *process.Context, _ process.Domain) ([]string, error) { return []string{key}, nil })
	inBoth(t, atOnce, "AtOnce", func(t *testing.T, function process.Spec) {
		state, stop := engine.Checkpoint(t.TempDir()), make(chan struct{})
		stopping := engine.Func(func(command) bool {
			close(stop) // The job then stops before it looks at its clock again.
			return true
		})
		from := func(in *engine.Inbox[command]) engine.Stream {
			return engine.From(in).Filter(stopping).KeyBy("Key").Process(function).Stream
		}
		first, second := engine.NewInbox[command](1), engine.NewInbox[command](1)
		require.NoError(t, first.Push(t.Context(), command{Key: "a"}))
		second.Close()
		before := collect[string](t, from(first), state, engine.StopOn(stop))
		require.Equal(t, []string{"a"}, append(before, collect[string](t, from(second), state)...))
	})
}

func TestAKeyThatIsEmptiedAndUsedAgainKeepsItsNewState(t *testing.T) {
	t.Parallel()
	seen := process.NewState[int]("seen").TTL(24 * time.Hour)
	streak := process.Func(func(key string, c *process.Context, row command) ([]string, error) {
		if row.Order == "clear" {
			seen.Clear(c)
			return nil, nil
		}
		*seen.Of(c)++
		return []string{fmt.Sprint(key, " ", *seen.Of(c))}, nil
	}, nil, seen)
	for name, function := range map[string]process.Spec{
		"Go": streak, "Python": py.Process(functions + "Streak"), "Python with a time to live": py.Process(functions + "ExpiringStreak"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := enginetest.New(t)
			in, out := enginetest.NewInput[command](h), enginetest.NewOutput[string]()
			h.Start(engine.From(in).KeyBy("Key").Process(function).To(out))
			random, counts := rand.New(rand.NewPCG(1, 2)), map[string]int{}
			var want []string
			for round := range 60 {
				if round == 20 {
					h.Stop()
					h.Resume()
				}
				rows := make([]command, 1+random.IntN(600))
				for i := range rows {
					key := fmt.Sprint("k", random.IntN(1000))
					rows[i].Key = key
					counts[key]++
					if random.IntN(3) == 0 {
						rows[i].Order = "clear"
						delete(counts, key)
					} else {
						want = append(want, fmt.Sprint(key, " ", counts[key]))
					}
				}
				in.Push(rows...)
			}
			require.True(t, slices.Equal(want, out.Take()))
		})
	}
}

func TestAChainOfTimersEndsOrIsReported(t *testing.T) {
	inBoth(t, goChain, "Chain", func(t *testing.T, function process.Spec) {
		require.Equal(t, []string{"done"}, collect[string](t, keyed(command{Key: "a", Number: 20_000}).Process(function).Stream))
		err := failure(t, timed(command{Key: "a", Number: -1}).Process(function).Stream, engine.MaxChainedTimers(500))
		require.ErrorContains(t, err, `for key Key="a": timers keep setting timers that are already due, and 533 have fired`)
		require.ErrorContains(t, err, "engine.MaxChainedTimers")
	})
}

func TestTimersCountTowardTheLimitAndEmptyKeysDoNot(t *testing.T) {
	t.Parallel()
	var setting, passing []command
	for i := range int64(101) {
		setting = append(setting, command{"a", 0, "set", 1000 + i})
		key := fmt.Sprint(i)
		passing = append(passing, command{key, 100 * i, "set", 100 * i}, command{key, 100 * i, "count", 0}, command{key, 100 * i, "clear", 0})
	}
	for _, function := range scripted {
		require.ErrorContains(t, failure(t, timed(setting...).Process(function).Stream, engine.MaxLiveState(100)), "more than 100 live windows, groups, rows or timers")

		folder := t.TempDir()
		collect[string](t, timed(passing...).Process(function).Stream, engine.MaxLiveState(3), engine.BatchSize(20), engine.Checkpoint(folder))
		saved, err := engine.Inspect(t.Context(), folder)
		require.NoError(t, err)
		for _, operator := range saved[0].Operators {
			require.Zero(t, operator.Keys)
		}
	}
}

func TestAWindowCanFollowAtOnce(t *testing.T) {
	rows := []command{{"a", 0, "set", 1001}, {"a", 10, "say", 0}, {"b", 5000, "say", 0}, {"b", 5000, "set", window.MaxTime - 1e15}}
	type counted struct {
		Key         string
		WindowStart time.Time
		N           int
	}
	got := collect[counted](t, timed(rows...).Process(scripted["Go"]).Window(window.Tumbling(time.Second)).Aggregate(aggregate.Count().As("n")).Stream)
	at := func(millis int64) time.Time { return time.UnixMilli(millis).UTC() }
	require.Equal(t, []counted{{"a", at(0), 1}, {"a", at(1000), 1}, {"b", at(5000), 1}}, got[:3])
}

func TestAReplacedWorkerHasTheSameStateAndTimers(t *testing.T) {
	t.Parallel()
	rows := randomCommands(5, 500, 10)
	rows[220].Order, rows[440].Order = "die", "die"
	var got answer
	var monitor engine.Monitor
	mortal := py.Process(functions+"Mortal", bridge.Args(t.TempDir()))
	require.NoError(t, scriptedJob(engine.Slice(rows), mortal, &got).Run(t.Context(), engine.BatchSize(4), engine.Parallelism(1), engine.Watch(&monitor), quiet))
	require.Equal(t, modelled(rows), got)
	require.EqualValues(t, 2, monitor.Stats().WorkerRestarts)
}
