package workers_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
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
