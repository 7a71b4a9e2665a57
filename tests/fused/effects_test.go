package fused_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

// usual returns a job that parses, takes the given steps, and then the time and the key.
func usual(aggregate string, steps ...[2]string) job {
	all := append([][2]string{{"map", "parse"}}, steps...)
	return job{Steps: append(all, [2]string{"time-fn", "stamp"}, [2]string{"key-fn", "key"}), Aggregates: []string{aggregate}, Size: 5000, Slide: 5000}
}

func run(f *harness.Folder, j job, more ...string) harness.Outcome {
	f.T.Helper()
	return f.Transom(append(append([]string{"run", "in.txt"}, j.flags()...), more...)...)
}

func TestEachFunctionRunsOnceForARowAndInOrder(t *testing.T) {
	t.Parallel()
	const rows = 3000
	f := newFolder(t, orders(rows))
	f.Env = []string{"GOMAXPROCS=2"}
	said := run(f, usual("Tags", [2]string{"filter", "says"}, [2]string{"map", "says_again"}), "--batch-size=500").OK().Stderr
	next := map[string]int{"saw": 1, "then": 1}
	for _, call := range regexp.MustCompile(`(saw|then) (\d+)`).FindAllStringSubmatch(said, -1) {
		require.Equal(t, fmt.Sprint(next[call[1]]), call[2])
		next[call[1]]++
		require.LessOrEqual(t, next["then"], next["saw"])
	}
	require.Equal(t, map[string]int{"saw": rows + 1, "then": rows + 1}, next)
}

func TestOneWorkerGetsTheRowsInOrderEvenIfTheyCouldSpread(t *testing.T) {
	t.Parallel()
	f := newFolder(t, orders(20_000))
	ran := f.Transom("run", "in.txt", "--format=text", "--parallelism=1", "--batch-size=10",
		"--map=functions.py:parse", "--map=functions.py:clocked", "--window=count:20000", "--agg=n=functions.py:Overtakings")
	require.JSONEq(t, `{"n": 0}`, ran.OK().Stdout)
}

func TestAFailureNamesTheValueAsItCame(t *testing.T) {
	t.Parallel()
	f := newFolder(t, orders(40))
	value := func(v int) string {
		return fmt.Sprintf(`on row value={"k":"k%d","v":%d,"ts":%d,"tags":["t%d"]} (in.txt, line %[2]d)`, v*v%11, v, 1_700_000_000_000+v*7, v%4)
	}
	for _, mode := range []string{"--no-compile", "--parallelism=2"} {
		run(f, usual("Sum", [2]string{"filter", "is_odd"}, [2]string{"filter", "fails"}), mode).Fails(1, "fails: filter failed", value(29), "ZeroDivisionError", `functions.py", line`)
		run(f, usual("Sum", [2]string{"map", "changes_then_fails"}), mode).Fails(1, "changes_then_fails: map failed", value(36))
		run(f, usual("Divides"), mode).Fails(1, "Divides: add failed", value(7), "--skip-row 'in.txt:7'")
	}
}

func TestAFailureNamesTheFieldsThatTheAggregateDoesNotRead(t *testing.T) {
	t.Parallel()
	f := newFolder(t, orders(4400))
	for _, mode := range []string{"--parallelism=1", "--parallelism=2"} {
		run(f, usual("DividesByAField"), "--no-compile", "--batch-size=20", mode).Fails(1, `"v":4321,"ts":1700000030247,"tags":["t1"]} (in.txt, line 4321)`)
	}
}

func TestARowWithNoTimeReachesNoLaterFunctionThatCouldEndTheRun(t *testing.T) {
	t.Parallel()
	j := job{Steps: [][2]string{{"map", "parse"}, {"time-fn", "stamp_with_gaps"}, {"key-fn", "exits_without_a_time"}}, Aggregates: []string{"Sum"}, Size: 5000, Slide: 5000}
	ran := run(newFolder(t, orders(88)), j, "--rejected=rejected.jsonl").OK()
	require.Contains(t, ran.Summary(), "84 used + 0 filtered + 0 late + 4 rejected")
}

func TestAWindowAtWorkDoesNotTakeAMapsFailureForItsOwn(t *testing.T) {
	t.Parallel()
	j := usual("Slow")
	j.Steps[0][1] = "fails_late"
	ran := run(newFolder(t, orders(1100)), j, "--parallelism=2", "--batch-size=350")
	ran.Fails(1, "fails_late: map failed", "(in.txt, line 1051)")
	require.NotContains(t, ran.Stderr, "window")
}

func TestARowWithNoTimeIsRejectedThoughItCannotBePickled(t *testing.T) {
	t.Parallel()
	j := job{Steps: [][2]string{{"map", "parse"}, {"map", "lazy_and_clocked"}}, Aggregates: []string{"Sum"}, Size: 5000, Slide: 5000}
	ran := run(newFolder(t, orders(40)), j, "--time-fn=declared.py:typed_stamp", "--rejected=rejected.jsonl").OK()
	require.Contains(t, ran.Summary(), "39 used + 0 filtered + 0 late + 1 rejected")
}

func TestAValueThatCannotBePickledFailsOnlyWhereItMustBe(t *testing.T) {
	t.Parallel()
	f := newFolder(t, orders(40))
	want := run(f, usual("Tags")).OK().Stdout
	require.Equal(t, want, run(f, usual("Tags", [2]string{"map", "lazy"}), "--parallelism=3").OK().Stdout)
	withLate := []string{"--late=late.jsonl"}
	run(f, usual("Tags", [2]string{"map", "lazy"}), withLate...).Fails(1, "lazy: map failed", "line 7", "cannot pickle")
	rejecting := run(f, usual("Tags", [2]string{"map", "lazy"}), append(withLate, "--rejected=rejected.jsonl")...).OK()
	require.Contains(t, rejecting.Summary(), "39 used + 0 filtered + 0 late + 1 rejected")
}

func TestSlowFunctionsTakeMoreWorkersUnlessTheyKeepState(t *testing.T) {
	t.Parallel()
	input := orders(60_000)
	workers := func(j job) int {
		f := newFolder(t, input)
		f.Env = []string{"GOMAXPROCS=2"}
		require.NoError(t, os.Mkdir(filepath.Join(f.Path, "workers"), 0o700))
		j.Steps[0][1] = "parse_slowly"
		require.Contains(t, run(f, j).OK().Summary(), "60000 rows in")
		return len(takeWorkers(f))
	}
	require.Equal(t, 2, workers(usual("Tags")))
	require.Equal(t, 1, workers(usual("Tags", [2]string{"filter", "Counts"})))
}

func TestManyFilesGiveWhatOneDoes(t *testing.T) {
	t.Parallel()
	const files = 12
	f := newFolder(t, orders(files*4500))
	parts := make([]strings.Builder, files)
	for i, line := range strings.SplitAfter(f.Read("in.txt"), "\n") {
		parts[i%files].WriteString(line)
	}
	for i := range parts {
		f.Write(fmt.Sprintf("parts/%02d.txt", i), parts[i].String())
	}
	j := usual("Marks", [2]string{"filter", "is_odd"})
	want := strings.Split(run(f, j).OK().Stdout, "\n")
	for _, mode := range []string{"--no-compile", "--parallelism=2"} {
		require.ElementsMatch(t, want, strings.Split(f.Transom(append([]string{"run", "parts", mode}, j.flags()...)...).OK().Stdout, "\n"))
	}
}

// With no key, one of the two workers has no aggregate, and so pickles all that it makes.
func TestRowsThatBecomeManyLoseNoneOnTheirWay(t *testing.T) {
	t.Parallel()
	const rows, made = 90, 1500
	f := newFolder(t, orders(rows))
	ran := f.Transom("run", "in.txt", "--format=text", "--parallelism=2", "--batch-size=4",
		"--map=functions.py:parse", "--flat-map=functions.py:fans_out", fmt.Sprint("--window=count:", rows*made), "--agg=n=functions.py:Sum")
	require.JSONEq(t, fmt.Sprintf(`{"n": %d}`, rows*(rows+1)/2*made*(made-1)/2), ran.OK().Stdout)
}

func TestAValueThatReadingChangesIsWholeForEachReader(t *testing.T) {
	t.Parallel()
	for _, steps := range [][][2]string{
		{{"map", "with_an_iterator"}, {"filter", "has_a_tag"}},
		{{"flat-map", "each_with_an_iterator"}, {"map", "renamed"}},
		{{"map", "with_defaults"}, {"filter", "has_no_errors"}},
	} {
		j := usual("Widths", steps...)
		j.Size = 15_000
		for _, mode := range []string{"--parallelism=1", "--parallelism=2", "--late=late.jsonl"} {
			checkAgainstModel(t, newFolder(t, orders(300)), j, append(j.flags(), mode))
		}
	}
}

func TestASharedResultIsTakenBeforeALaterFunctionChangesIt(t *testing.T) {
	t.Parallel()
	j := usual("Tags", [2]string{"map", "shares_what_is_seen"}, [2]string{"filter", "notes_what_is_seen"})
	require.Contains(t, run(newFolder(t, orders(1)), j).OK().Stdout, `"a0":[["v",1]]`)
}

func TestARowWithABadTimeIsRejectedBesideOneThatCannotBePickled(t *testing.T) {
	t.Parallel()
	j := job{Steps: [][2]string{{"map", "parse"}, {"map", "lazy_and_clocked"}, {"time-fn", "stamp_with_gaps"}}, Aggregates: []string{"Sum"}, Size: 5000, Slide: 5000}
	f := newFolder(t, orders(40))
	require.Contains(t, run(f, j, "--rejected=rejected.jsonl").OK().Summary(), "38 used + 0 filtered + 0 late + 2 rejected")
	require.Contains(t, f.Read("rejected.jsonl"), `\"v\":1,`)
}

func TestTheUsualJobNeverFallsBack(t *testing.T) {
	t.Parallel()
	profile := run(newFolder(t, orders(3000)), usual("Sum", [2]string{"filter", "is_odd"}), "--profile").OK().Stderr
	for _, name := range []string{"parse", "is_odd", "stamp", "key", "Sum"} {
		require.Contains(t, profile, " 0.00%  functions.py:"+name)
	}
}

func TestBlankLinesAreSkippedAndAnIntegerMayHaveAnyLength(t *testing.T) {
	t.Parallel()
	long := strings.Replace(orders(1), `"tags"`, `"long": `+strings.Repeat("9", 5000)+`, "tags"`, 1)
	ran := run(newFolder(t, "\n"+long+" \t\n"+orders(1)), usual("Sum")).OK()
	require.Contains(t, ran.Summary(), "2 rows in = 2 used")
}

func TestAWindowWhoseAccumulatorIsNoneGivesNoRow(t *testing.T) {
	t.Parallel()
	ran := newFolder(t, "1\nnull\n2\n").Transom("run", "in.txt", "--format=text", "--map=functions.py:parse", "--window=count:1", "--agg=a=functions.py:Latest")
	require.Equal(t, `{"a":"latest 1"}`+"\n"+`{"a":"latest 2"}`+"\n", ran.OK().Stdout)
}
