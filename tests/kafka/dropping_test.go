package kafka_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const poisonedClass = `
class Total:
    def create_accumulator(self): return 0
    def add(self, v, total): return total + 1000 // (v % 50)
    def get_result(self, total) -> int: return total // (total % 7)
    def merge(self, a, b): return a + b
`

// losses returns what does not depend on where the rows came from.
func losses(t *testing.T, lines []string) (found []string) {
	for _, line := range lines {
		var loss struct{ Reason, Row string }
		require.NoError(t, json.Unmarshal([]byte(line), &loss))
		_, fields, _ := strings.Cut(loss.Row, `"page"`)
		fields, _, _ = strings.Cut(fields, `,"kafka_`)
		found = append(found, loss.Reason+strings.TrimSuffix(fields, "}"))
	}
	return slices.Sorted(slices.Values(found))
}

func TestAGroupDropsTheWindowsThatOneProcessDoes(t *testing.T) {
	t.Parallel()
	records, file := events(2000)
	f, in, out, rejected := newFolder(t, "in.jsonl", file, "poisoned.py", poisonedClass), newTopic(t, 1), newTopic(t, 2), newTopic(t, 1)
	job := []string{"--key=page", "--time=ts", "--out-of-order=1s", "--window=tumbling:5s", "--agg=poisoned.py:Total(v)", "--drop-failed-windows"}
	want := sortedLines(f.Transom(append([]string{"run", "in.jsonl", "--rejected=lost.jsonl"}, job...)...).OK().Stdout)
	lost := sortedLines(f.Read("lost.jsonl"))
	job = append([]string{"run", in.url("group=" + newName()), "-o", out.url(), "--rejected", rejected.url(), "--checkpoint=state", "--checkpoint-every=200ms"}, job...)

	in.send(records[:1200])
	first := start(f, job...)
	out.committed(1)
	first.stop()
	second := start(f, job...)
	in.send(slices.Concat(records[1200:], closers()[:1]))
	require.Equal(t, want, out.values(len(want)))
	isCloser := func(line string) bool { return strings.Contains(line, "3400000000000") }
	require.Equal(t, losses(t, lost), losses(t, slices.DeleteFunc(rejected.values(len(lost)+1), isCloser)))
	second.stop()
}
