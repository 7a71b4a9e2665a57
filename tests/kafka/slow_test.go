package kafka_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

const slowClass = `
import time

class Slow:
    def create_accumulator(self) -> int: return 0
    def add(self, v: int, acc: int) -> int:
        time.sleep(0.07)
        return acc + v
    def get_result(self, acc: int) -> int: return acc
`

// The backlog is twelve minutes of work, which is more than a transaction may last, or the test waits.
func TestASlowFunctionDelaysNeitherCommitsNorAStop(t *testing.T) {
	bothWays(t, func(t *testing.T, settings ...string) {
		f, in, out := newFolder(t, "slow.py", slowClass), newTopic(t, 1), newTopic(t, 1)
		var values []string
		for k := range 10_000 {
			values = append(values, fmt.Sprintf(`{"k":%d,"v":1}`, k))
		}
		in.put(0, values...)
		job := counting(in.url(settings...), out.url(), "--agg=s=slow.py:Slow(v)")
		var results []*kgo.Record
		for range 2 {
			before := len(results)
			p := start(f, job...)
			require.Greater(t, len(out.committed(before+1)), before)
			p.stop()
			results = out.committed(before + 1)
		}
		for k, result := range results {
			require.JSONEq(t, fmt.Sprintf(`{"k":%d,"n":1,"s":1}`, k), string(result.Value))
		}
	})
}
