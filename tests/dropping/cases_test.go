package dropping_test

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/window"
)

// valued gives one key some values, a millisecond apart.
func valued(values ...int64) (events []event) {
	for i, value := range values {
		events = append(events, event{ID: int64(i + 1), Key: "a", Time: int64(i), Value: value})
	}
	return events
}

func keyed(source engine.Source) engine.Stream {
	return engine.From(source).EventTime("Time", engine.OutOfOrder(0), engine.TimeUnit(ms)).KeyBy("Key")
}

var failing = goTotal(false, failsInAdd, 0).As("result")

func TestTheOptionNeedsTheRejectedOutput(t *testing.T) {
	job := keyed(engine.Slice(valued(1))).Window(window.Count(1)).Aggregate(failing).To(engine.Collect(new([]totals)))
	require.EqualError(t, job.Run(t.Context(), engine.DropFailedWindows()), "engine.DropFailedWindows needs an output for what is lost; add engine.RejectTo")
}

// A series is one job in several runs, each of which gets some rows and is stopped.
type series struct {
	t       *testing.T
	folder  string
	results []totals
}

func (s *series) run(events []event, options ...engine.RunOption) engine.Stats {
	inbox, stopped := engine.NewInbox[event](len(events)), make(chan struct{})
	close(stopped)
	for _, e := range events {
		require.NoError(s.t, inbox.Push(s.t.Context(), e))
	}
	var monitor engine.Monitor
	var results []totals
	job := keyed(inbox).Window(window.Tumbling(5 * ms)).Aggregate(failing).To(engine.Collect(&results))
	require.NoError(s.t, job.Run(s.t.Context(), append(options, engine.Checkpoint(s.folder), engine.StopOn(stopped), engine.Watch(&monitor), quiet)...))
	s.results = append(s.results, results...)
	return monitor.Stats()
}

func TestTheOptionMayComeAndGoBetweenRuns(t *testing.T) {
	events := valued(1, failsInAdd, 1, 1, 1, 2, 2, 2, 2, 2, 3)
	for name, wantsColumn := range map[string]bool{"lost.jsonl": true, "lost.csv": false} {
		s, path := series{t: t, folder: t.TempDir()}, filepath.Join(t.TempDir(), name)
		rejecting := engine.RejectTo(file.Sink(path))
		s.run([]event{events[0], events[0]}, rejecting, engine.SkipRow("inbox", 2))
		s.run(events[1:2], rejecting, engine.DropFailedWindows())
		s.run(events[2:3], rejecting)
		s.run(events[3:4], rejecting, engine.DropFailedWindows())
		stats := s.run(events[4:])
		require.Equal(t, []int64{6, 1, 1}, []int64{stats.Used, stats.Rejected, stats.LostRows})
		require.Equal(t, []totals{{10}}, s.results)
		written, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Contains(t, string(written), "is dropped; rows lost: at least 1")
		require.Equal(t, 2, strings.Count(string(written), "was dropped earlier"))
		require.Equal(t, wantsColumn, strings.Contains(string(written), "rows_lost"))
	}
}

func TestACountIsNotTrustedAfterARunThatKeptNone(t *testing.T) {
	events, s := valued(1, 1, failsInAdd), series{t: t, folder: t.TempDir()}
	var rejected []rejectedRow
	options := []engine.RunOption{engine.DropFailedWindows(), engine.RejectTo(engine.Collect(&rejected))}
	s.run(events[:1], options...)
	s.run(events[1:2])
	s.run(events[2:], options...)
	require.Len(t, rejected, 1)
	require.Contains(t, rejected[0].Reason, "rows lost: at least 1")
}

// counting is a runtime around another, which counts its steps and their operations.
type counting struct {
	aggregate.Runtime
	aggregate.Instance
	steps, operations int
}

func (c *counting) Open(ctx context.Context, plan aggregate.Plan) (_ aggregate.Instance, err error) {
	c.Instance, err = c.Runtime.Open(ctx, plan)
	return c, err
}

func (c *counting) Apply(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	c.steps++
	c.operations += step.Len()
	return c.Instance.Apply(ctx, step)
}

func TestAKeyWhoseEveryRowFailsTakesFewSteps(t *testing.T) {
	const rows = 2000
	events := make([]event, rows)
	for i := range events {
		events[i] = event{Key: "a", Time: int64(i), Value: failsInAdd}
	}
	for _, name := range []string{"tumbling", "sessions", "count", "global, for every row", "global with purges"} {
		around := &counting{Runtime: failing.Runtime()}
		var got observed
		got.add(t, shapes[name].on(keyed(engine.Slice(events))).Aggregate(aggregate.NewSpec(around, failing.Function(), "result").On("Value"), aggregate.Count()))
		require.EqualValues(t, rows, got.lostRows, name)
		require.Less(t, around.steps, rows/20, name)
		require.Less(t, around.operations, rows*10, name)
	}
}

// purgingNowAndThen fires for every row, and purges at every third.
type purgingNowAndThen struct{ window.Trigger }

func (purgingNowAndThen) OnRow(c *window.TriggerContext, _ int64) window.Action {
	c.Count++
	if c.Count%3 == 0 {
		return window.Fire | window.Purge
	}
	return window.Fire
}

func TestAFunctionSeesAGlobalWindowsFiringsInOrderAroundAPurge(t *testing.T) {
	windows := keyed(engine.Slice(valued(failsInAdd, 1, 2, 3, 4))).Window(window.Global(), engine.Trigger(purgingNowAndThen{window.CountTrigger(1)}))
	var got observed
	got.add(t, windows.Process(numbered(func(sum int64) int64 { return sum }), failing))
	require.Equal(t, []result{{"a", 0, 0, call + 1}, {"a", 0, 0, 2*call + 3}, {"a", 0, 0, 3*call + 3}, {"a", 0, 0, 4*call + 7}}, got.results)
}

func TestAGlobalWindowGivesNothingBetweenItsFailureAndItsNextRow(t *testing.T) {
	events := []event{{1, "a", 0, failsInAdd}, {2, "b", 35, 1}, {3, "a", 36, 7}}
	var got observed
	got.add(t, keyed(engine.Slice(events)).Window(window.Global(), engine.Trigger(window.ContinuousTrigger(10*ms))).Aggregate(failing, aggregate.Count()))
	require.Equal(t, []result{{"a", 0, 0, 7}, {"b", 0, 0, 1}}, got.results)
}

func TestWindowsOfManyPanesLoseWhatTheModelDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	d := draw{shape: shape{assigner: window.Sliding(300*ms, ms), pane: 1}, work: goWorks["an aggregate"], random: random}
	for i := range int64(1200) {
		d.events = append(d.events, event{ID: i + 1, Key: "a", Time: 1000 + i, Value: 1})
	}
	d.events[350].Value = failsInAdd
	d.events[800].Value = failsInMerge
	require.Equal(t, d.expected(), d.inParts(t, 4, 2).outcome)
}

func TestAFailureInClearLosesNoResult(t *testing.T) {
	function := aggregate.Process(func(_ string, _ *aggregate.Context, sums []int64) ([]int64, error) { return sums, nil },
		aggregate.OnClear(func(*aggregate.Context) error { return errPoison }))
	var got observed
	got.add(t, keyed(engine.Slice(valued(1, 2, 3))).Window(window.Tumbling(2*ms)).Process(function, failing))
	require.Equal(t, outcome{results: []result{{"a", 0, 2, 3}, {"a", 2, 4, 3}}, losses: []loss{{0, "a", 0, 2, 0}, {0, "a", 2, 4, 0}}, used: 3}, got.outcome)
}

func TestTheRowsOfALaterWindowAreNotTheInputs(t *testing.T) {
	sums := keyed(engine.Slice(valued(1000, 1000, 1, 1))).Window(window.Tumbling(2 * ms)).Aggregate(aggregate.Sum("Value").As("Value"))
	var got observed
	got.add(t, sums.KeyBy("Key").Window(window.Count(1)).Aggregate(failing))
	require.Equal(t, outcome{results: []result{{"a", 0, 0, 2}}, losses: []loss{{0, "a", 0, 0, 1}}, used: 4, droppedWindows: 1, lostRows: 1}, got.outcome)
}
