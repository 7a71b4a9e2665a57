package triggers_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/enginetest"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

const shares = `
from timed import FullOrStale

class Batch(FullOrStale):
    def __init__(self):
        super().__init__(size=%d)

class Shares:
    def create_accumulator(self):
        return 0

    def add(self, value, total):
        return total + 60 // value

    def get_result(self, total) -> int:
        return total
`

func TestATriggerWorksWithReadsFailuresAndAReload(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t)
	file := f.Write("shares.py", fmt.Sprintf(shares, 3))
	py := python()
	h := enginetest.New(t)
	in := enginetest.NewInput[row](h)
	out, rejected := enginetest.NewOutput[total](), enginetest.NewOutput[enginetest.Rejected]()
	results := engine.From(in).KeyBy("Key").Window(window.Global(), engine.Trigger(py.Trigger(file+":Batch"))).
		Aggregate(py.Aggregate(file+":Shares", bridge.Returns[int64]()).On("Value").As("sum"))
	view := engine.NewView[string, total](results)
	open := func() []total {
		page, err := view.Page(t.Context(), "", 10)
		require.NoError(t, err)
		return page.Rows
	}
	var monitor engine.Monitor
	h.Start(results.To(out), engine.DropFailedWindows(), engine.RejectTo(rejected), engine.Watch(&monitor))

	in.Push(value("a", 1), value("bad", 2), value("bad", 0), value("a", 2))
	require.Equal(t, []total{{"a", 90}}, open())
	require.Contains(t, rejected.Take()[0].Reason, "ZeroDivisionError")
	h.Stop()
	h.Resume()
	in.Push(value("a", 3), value("bad", 3))
	require.Equal(t, []total{{"a", 110}}, out.Take(), "the read has not counted, and the dropped window gives nothing")
	require.Empty(t, open())
	require.Zero(t, monitor.Stats().LiveWindows, "the dropped window has ended with its trigger's state")

	in.Push(value("bad", 4), value("c", 5))
	f.Write("shares.py", fmt.Sprintf(shares, 2))
	require.NoError(t, py.Reload(t.Context()))
	in.Push(value("bad", 6))
	require.Equal(t, []total{{"bad", 25}}, out.Take(), "the new size meets the old count")
	h.Advance(time.Second)
	require.Equal(t, []total{{"c", 12}}, out.Take(), "the timer has carried over")
}
