package dropping_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/enginetest"
	"github.com/transom/transom/window"
)

func TestALiveReadShowsNoDroppedWindowAndDropsNone(t *testing.T) {
	py := bridge.New(bridge.ManagedEnv())
	// The second of these poisons makes the first vanish from the total.
	const unreadable, readable = failsInResult, 1 - failsInResult
	for name, c := range map[string]struct {
		assigner window.Assigner
		total    aggregate.Spec
		windows  int
	}{
		"Go":     {window.Tumbling(10 * ms), failing, 1},
		"panes":  {window.Sliding(10*ms, 5*ms), goTotal(true, failsInAdd, 0), 2},
		"Python": {window.Tumbling(10 * ms), pythonTotal(py, false, failsInAdd, 0), 1},
	} {
		t.Run(name, func(t *testing.T) {
			h := enginetest.New(t)
			in, out := enginetest.NewInput[event](h), enginetest.NewOutput[totals]()
			results := keyed(in).Window(c.assigner).Aggregate(c.total.As("result"), aggregate.Count())
			view := engine.NewView[string, totals](results)
			h.Start(results.To(out), engine.DropFailedWindows(), engine.RejectTo(enginetest.NewOutput[rejectedRow]()), quiet)
			in.Push(event{1, "a", 1, 1}, event{2, "a", 1, failsInAdd}, event{3, "b", 1, unreadable})

			open, err := view.Get(t.Context(), "a")
			require.NoError(t, err)
			require.Empty(t, open)
			_, err = view.Get(t.Context(), "b")
			require.ErrorContains(t, err, `failed for key Key="b"`)

			in.Push(event{4, "b", 2, readable})
			open, err = view.Get(t.Context(), "b")
			require.NoError(t, err)
			require.Len(t, open, c.windows)
			h.Finish()
			require.Equal(t, open, out.All())
			require.Equal(t, totals{1}, open[0])
		})
	}
}

func TestAPythonTriggerLosesWhatTheModelDoes(t *testing.T) {
	d := newDraw(1, shapes["counted sessions"], goWorks["a function of aggregates"])
	trigger := bridge.New(bridge.ManagedEnv()).Trigger("testdata/poisoned.py:EverySecond")
	var got observed
	got.add(t, d.work.apply(timed(engine.Slice(d.events)).Window(d.shape.assigner, engine.Trigger(trigger)), false))
	require.Equal(t, d.expected(), got.outcome)
}
