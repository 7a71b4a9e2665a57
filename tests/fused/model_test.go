// Package fused_test checks that row functions which share a pass, and their objects, behave as if each stood alone.
package fused_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func newFolder(t *testing.T, input string) *harness.Folder {
	f := harness.NewFolder(t, "in.txt", input)
	require.NoError(t, os.CopyFS(f.Path, os.DirFS("testdata")))
	return f
}

// orders gives each row a value of its own, from 1 up.
func orders(count int) string {
	var text strings.Builder
	for v := 1; v <= count; v++ {
		fmt.Fprintf(&text, `{"k": "k%d", "v": %d, "ts": %d, "tags": ["t%d"]}`+"\n", v*v%11, v, 1_700_000_000_000+int64(v)*7, v%4)
	}
	return text.String()
}

// A job has the flag and function of each step, and its windows in milliseconds.
type job struct {
	Steps       [][2]string
	Aggregates  []string
	Size, Slide int
}

func (j job) flags() (flags []string) {
	for _, step := range j.Steps {
		flags = append(flags, fmt.Sprintf("--%s=functions.py:%s", step[0], step[1]))
	}
	for i, name := range j.Aggregates {
		if name != "count()" {
			name = "functions.py:" + name
		}
		flags = append(flags, fmt.Sprintf("--agg=a%d=%s", i, name))
	}
	return append(flags, "--format=text", fmt.Sprintf("--window=sliding:%dms/%dms", j.Size, j.Slide))
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drawJob(random *rand.Rand) job {
	simple := [][2]string{{"map", "doubled"}, {"map", "changes_then_fails"}, {"map", "renamed"}, {"flat-map", "twice"}, {"filter", "is_odd"}, {"filter", "fails"}}
	others := [][2]string{{"map", "shares_tags"}, {"map", "Reuses"}, {"flat-map", "rewrites"}, {"filter", "vandal"}, {"filter", "Counts"}, {"filter", "Remembers"}}
	choices := pick(random, simple, slices.Concat(simple, others), slices.Concat(simple, others))
	steps := [][2]string{
		{"time-fn", pick(random, "stamp", "stamp", "stamp_with_gaps")},
		{"key-fn", pick(random, "key", "key", "mixed_key", "popped_key", "failing_key")},
	}
	for range random.IntN(5) {
		steps = append(steps, pick(random, choices...))
	}
	random.Shuffle(len(steps), func(a, b int) { steps[a], steps[b] = steps[b], steps[a] })
	j := job{Steps: slices.Insert(steps, 0, [2]string{"map", "parse"}), Slide: 5000, Size: pick(random, 5000, 5000, 15000)}
	for range 1 + random.IntN(3)/2 {
		j.Aggregates = append(j.Aggregates, pick(random, "Sum", "Sum", "Tags", "Marks", "KeepsTheFirst", "count()"))
	}
	return j
}

// awkward has rows that compiled code must leave to Python, and some that no code can read.
func awkward(random *rand.Rand, input string) string {
	lines := strings.SplitAfter(input, "\n")
	for range 20 {
		at := random.IntN(len(lines))
		lines[at] = strings.Replace(lines[at], `"tags"`, pick(random, `"big": 123456789012345678901234567890, "tags"`, `"odd": "\ud800", "tags"`, `tags`), 1)
	}
	return strings.Join(lines, "")
}

func TestDrawnJobsEqualAModelThatCopiesEveryRow(t *testing.T) {
	t.Parallel()
	seeds := 16
	if harness.Full {
		seeds = 150
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			j := drawJob(random)
			f := newFolder(t, awkward(random, orders(pick(random, 700, 700, 5000))))
			flags := append(j.flags(), fmt.Sprint("--batch-size=", pick(random, 97, 1000, 32768)))
			if !slices.Contains(j.Steps, [2]string{"filter", "Counts"}) { // Each worker has a count of its own.
				flags = append(flags, fmt.Sprint("--parallelism=", pick(random, 1, 2, 3)))
			} else {
				flags = append(flags, "--parallelism=1")
			}
			if random.IntN(3) == 0 {
				flags = append(flags, "--no-compile")
			}
			t.Log(flags)
			checkAgainstModel(t, f, j, flags)
		})
	}
}

func checkAgainstModel(t *testing.T, f *harness.Folder, j job, flags []string) {
	described, err := json.Marshal(j)
	require.NoError(t, err)
	var want struct{ Results, Rejected [][]any }
	require.NoError(t, json.Unmarshal([]byte(f.Exec("python3", "model.py", string(described)).OK().Stdout), &want))

	ran := f.Transom(append([]string{"run", "in.txt", "--rejected=rejected.jsonl"}, flags...)...).OK()
	require.NotContains(t, ran.Stderr, "differs")
	var results, rejected [][]any
	for line := range strings.Lines(ran.Stdout) {
		var row map[string]any
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		start, err := time.Parse(time.RFC3339, row["window_start"].(string))
		require.NoError(t, err)
		result := []any{row["key"], float64(start.UnixMilli())}
		for i := range j.Aggregates {
			result = append(result, row[fmt.Sprint("a", i)])
		}
		results = append(results, result)
	}
	for line := range strings.Lines(f.Read("rejected.jsonl")) {
		var row struct {
			Position float64
			Row      string
		}
		var values any
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		require.NoError(t, json.Unmarshal([]byte(row.Row), &values))
		rejected = append(rejected, []any{row.Position, values})
	}
	require.NotEmpty(t, results)
	require.Equal(t, sorted(want.Results), sorted(results))
	require.Equal(t, sorted(want.Rejected), sorted(rejected))
}

func sorted(rows [][]any) (texts []string) {
	for _, row := range rows {
		texts = append(texts, fmt.Sprint(row))
	}
	slices.Sort(texts)
	return texts
}
