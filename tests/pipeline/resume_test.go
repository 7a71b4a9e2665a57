package pipeline_test

import (
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

// A tangle has what JSON and gob would lose: unexported fields, a shared pointer and a cycle.
type tangle struct {
	seen        map[int64][]string
	sum, shared *big.Int
	self        *tangle
	last        time.Time
}

type tangles struct{}

func (tangles) CreateAccumulator() *tangle {
	t := &tangle{seen: map[int64][]string{}, sum: new(big.Int)}
	t.shared, t.self = t.sum, t
	return t
}

func (tangles) Add(value int64, t *tangle) *tangle {
	t.sum.Add(t.sum, big.NewInt(value))
	t.seen[value%2], t.last = append(t.seen[value%2], fmt.Sprint(value)), time.UnixMilli(value).UTC()
	return t
}

func (tangles) GetResult(t *tangle) string { return fmt.Sprint(t.self.seen, t.shared, t.last) }
func (tangles) Merge(a, _ *tangle) *tangle { return a }

func TestStoppingAfterEveryFewRowsChangesNothing(t *testing.T) {
	events := randomEvents(3, 120)
	for name, build := range map[string]func(engine.WindowedStream) engine.Results{
		"a Go accumulator":     func(w engine.WindowedStream) engine.Results { return w.Aggregate(aggregate.Of(tangles{}).On("Value")) },
		"a Go window function": func(w engine.WindowedStream) engine.Results { return w.Process(goRunning, aggregate.Sum("Value")) },
		"both languages": func(w engine.WindowedStream) engine.Results {
			return w.Process(py.WindowFunction(functions+"Running"), aggregate.Of(total{}).On("Value"))
		},
	} {
		stream := func(source engine.Source) engine.Stream {
			return build(keyed(source, engine.OutOfOrder(time.Second)).Window(window.Sliding(4*time.Second, 2*time.Second), engine.Lateness(2*time.Second))).Stream
		}
		var got []map[string]any
		folder, stopped := t.TempDir(), make(chan struct{})
		close(stopped)
		for i, part := range slices.Collect(slices.Chunk(events, 25)) {
			inbox := engine.NewInbox[event](len(part))
			for _, e := range part {
				require.NoError(t, inbox.Push(t.Context(), e))
			}
			options := []engine.RunOption{engine.Checkpoint(folder), engine.Parallelism(1 + i%3), engine.StopOn(stopped)}
			if len(part) < 25 {
				inbox.Close()
				options = options[:2]
			}
			got = append(got, collect[map[string]any](t, stream(inbox), options...)...)
		}
		require.Equal(t, collect[map[string]any](t, stream(engine.Slice(events))), got, name)
	}
}

type unsaveable struct{}

func (unsaveable) CreateAccumulator() chan int        { return nil }
func (unsaveable) Add(_ int64, acc chan int) chan int { return acc }
func (unsaveable) GetResult(chan int) int             { return 0 }
func (unsaveable) Merge(a, _ chan int) chan int       { return a }

func TestAGoAccumulatorThatCannotBeSavedIsRefused(t *testing.T) {
	job := keyed(engine.Channel(make(chan event))).Window(bySecond).Aggregate(aggregate.Of(unsaveable{}).On("Value")).To(engine.Collect(new([]windowed)))
	require.ErrorContains(t, job.Run(t.Context(), engine.Checkpoint(t.TempDir())), "MarshalBinary")
}

func TestAServiceSetsUpItsOwnPython(t *testing.T) {
	library, shipped := t.TempDir(), t.TempDir()
	for path, text := range map[string]string{
		filepath.Join(library, "helper.py"):        "import os\nGREETING = os.environ['GREETING']\n",
		filepath.Join(shipped, "requirements.txt"): "# for the test\nsix\n",
		filepath.Join(shipped, "job.py"):           "import helper, six\ndef greet(n): return six.ensure_str(f'{helper.GREETING} {n}')\n",
	} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	own := bridge.New(bridge.FS(os.DirFS(shipped)), bridge.RequirementsFile("requirements.txt"), bridge.ImportPath(library), bridge.Env("GREETING=hello"))
	require.Equal(t, "[{hello 1}]", fmt.Sprint(collect[struct{ Value string }](t, engine.From(engine.Slice([]int{1})).Map(own.Func("job.py:greet")))))
}
