package workers_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

// savesSlowly has an accumulator of two rows wait to be pickled, until there is the file "go".
const savesSlowly = `
import time
def reduce(sums, _):
    while sums.n == 2 and not os.path.exists(os.path.join(os.path.dirname(__file__), "go")):
        print("stuck", flush=True)
        time.sleep(0.05)
    return Sums, tuple(sums)
Sums.__reduce_ex__ = reduce`

func TestAJobOutlivesItsWorkerAfterAReloadIsCancelledAtItsCut(t *testing.T) {
	t.Parallel()
	p := start(newFolder(t, rules(1, diesOnce, savesSlowly)), alone(bridge.NoCompile()), tallied, engine.Parallelism(1))
	p.gives(1, 1, 1, 1)
	p.gives(1, 2, 2, 2)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		p.awaitLog("stuck")
		cancel()
		p.Write("go", "")
	}()
	require.ErrorIs(t, p.py.Reload(ctx), context.Canceled)
	p.gives(0, 2, 3, 3)
}

func TestAReloadThatIsGivenUpDoesNotWaitForATable(t *testing.T) {
	t.Parallel()
	f, py := newFolder(t, rules(1)), pooled()
	loaded := make(chan struct{})
	slowly := engine.Func(func(e event) event {
		<-loaded
		return e
	})
	inbox := engine.NewInbox[event](1)
	counts := engine.From(inbox).KeyBy("Key").Window(window.Count(9)).Aggregate(aggregate.Count().As("n"))
	table := engine.From(engine.Slice([]event{{Key: "a"}})).Map(slowly).ProcessingTime()
	others := engine.From(engine.Slice([]event{{Key: "b"}})).ProcessingTime()
	job := table.Union(others).Map(py.Func(f.Path + "/tally.py:parse")).To(engine.Collect(new([]any))).And(counts.To(engine.Collect(new([]any))))
	var running errgroup.Group
	running.Go(func() error { return job.Run(t.Context()) })
	require.NoError(t, inbox.Push(t.Context(), event{Key: "a"}))
	read := func(patience time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		_, err := engine.NewView[string, any](counts).Get(ctx, "a")
		return err
	}
	require.NoError(t, read(time.Minute))

	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		defer giveUp()
		for read(time.Second) == nil { // Reads are answered until the reload waits for its cut.
			time.Sleep(10 * time.Millisecond)
		}
	}()
	require.ErrorIs(t, py.Reload(ctx), context.Canceled)
	require.NoError(t, read(20*time.Second))
	close(loaded)
	inbox.Close()
	require.NoError(t, running.Wait())
}
