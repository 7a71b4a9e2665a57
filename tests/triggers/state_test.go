package triggers_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/enginetest"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

func drawEveryKind(t *testing.T, seed uint64) []job {
	var jobs []job
	for _, w := range everyKind {
		jobs = append(jobs, drawJob(seed, w, 200))
	}
	return modelled(t, jobs...)
}

func TestStateAndTimersSurviveStopsAndChangesOfParallelism(t *testing.T) {
	t.Parallel()
	parallelisms := []int{1, 2}
	if harness.Full {
		parallelisms = []int{1, 3, 2, 5, 1}
	}
	py := python()
	h := enginetest.New(t)
	jobs := drawEveryKind(t, 7)
	firings := make([][]firing, len(jobs))
	var inputs []*enginetest.Input[row]
	var outputs []engine.Job
	for i, j := range jobs {
		inputs = append(inputs, enginetest.NewInput[row](h))
		outputs = append(outputs, j.results(py, inputs[i]).To(j.collect(&firings[i])))
	}
	const pushed = 5
	rows := len(jobs[0].Rows) / len(parallelisms)
	for turn, parallelism := range parallelisms {
		if turn > 0 {
			h.Stop()
		}
		h.Start(together(outputs), engine.Parallelism(parallelism))
		// Each checkpoint has only the keys that have changed, some of them by a timer alone.
		for from := turn * rows; from < (turn+1)*rows; from += pushed {
			for i, j := range jobs {
				inputs[i].Push(plain(j.Rows[from : from+pushed])...)
			}
			h.Checkpoint()
		}
	}
	h.Finish()
	for i, j := range jobs {
		j.check(t, firings[i])
	}
}

func TestAWorkerThatDiesInATriggerIsReplaced(t *testing.T) {
	t.Parallel()
	py := alone()
	j := modelled(t, drawJob(3, windows{Kind: "session", Gap: 7}, 200))[0]
	values := py.Aggregate("chaotic:Values", bridge.Returns[[]int64]()).As("values")
	results := j.windowed(j.keyed(engine.Slice(plain(j.Rows))), py.Trigger("faulty:DiesTwice", bridge.Args(t.TempDir()))).Aggregate(values)
	var got []firing
	var monitor engine.Monitor
	require.NoError(t, results.To(j.collect(&got)).Run(t.Context(), engine.BatchSize(16), engine.Watch(&monitor)))
	require.EqualValues(t, 2, monitor.Stats().WorkerRestarts)
	j.check(t, got)
}

func TestTimersCountAsLiveStateAndSpentGlobalWindowsDoNot(t *testing.T) {
	t.Parallel()
	py := python()
	var oneKey, pairs []row
	for n := range int64(400) {
		oneKey = append(oneKey, row{"a", n, 1})
		pairs = append(pairs, row{fmt.Sprint(n / 2), n, 1})
	}
	var got []total
	run := func(rows []row, trigger window.Trigger) error {
		job := sums(engine.From(engine.Slice(rows)).EventTime("Time"), window.Global(), trigger).To(engine.Collect(&got))
		return job.Run(t.Context(), engine.MaxLiveState(100), engine.BatchSize(20))
	}
	require.ErrorContains(t, run(oneKey, py.Trigger("timed:TimerForEachRow")), "engine.MaxLiveState")
	require.NoError(t, run(pairs, py.Trigger("timed:FullOrStale", bridge.Args(2, 3_600_000))))
	require.Len(t, got, 200)
}
