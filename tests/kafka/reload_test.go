package kafka_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/kafka"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

const weighing = `
WEIGHT = %d

def weigh(n) -> int:
    return n * WEIGHT

class Total:
    def create_accumulator(self):
        return 0

    def add(self, weight, total):
        return total + weight + WEIGHT

    def get_result(self, total) -> int:
        return total
`

func TestAReloadCoversEveryPartitionOfThisProcess(t *testing.T) {
	t.Parallel()
	const partitions = 3
	in, out := newTopic(t, partitions), newTopic(t, 1)
	f := harness.NewFolder(t)
	file := f.Write("job.py", fmt.Sprintf(weighing, 1))
	pool := bridge.NewPool(1, bridge.ManagedEnv())
	defer func() { require.NoError(t, pool.Close()) }()
	py := bridge.New(bridge.InPool(pool))
	rows := engine.From(kafka.Source(brokers, in.name, kafka.Group(newName()))).Derive("weight", py.Func(file+":weigh").On("n"))
	totals := rows.KeyBy("k").Window(window.Global(), engine.Trigger(window.CountTrigger(1))).Aggregate(py.Aggregate(file + ":Total").On("weight").As("total"))
	var want []string
	round := func(total int) {
		for partition := range int32(partitions) {
			in.put(partition, fmt.Sprintf(`{"k":%d,"n":1}`, partition))
			want = append(want, fmt.Sprintf(`{"k":%d,"total":%d}`, partition, total))
		}
	}
	round(2)
	stop, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		job := totals.Select("k", "total").To(kafka.Sink(brokers, out.name))
		ended <- job.Run(t.Context(), engine.Checkpoint(filepath.Join(f.Path, "state")), engine.CheckpointEvery(50*time.Millisecond), engine.StopOn(stop))
	}()
	require.ElementsMatch(t, want, out.values(len(want)))

	f.Write("job.py", fmt.Sprintf(weighing, 10))
	require.NoError(t, py.Reload(t.Context()))
	f.Write("job.py", "def (")
	require.ErrorContains(t, py.Reload(t.Context()), "syntax error")
	round(22)
	require.ElementsMatch(t, want, out.values(len(want)))
	close(stop)
	require.NoError(t, <-ended)
	require.ErrorIs(t, py.Reload(t.Context()), bridge.ErrNotRunning)
}
