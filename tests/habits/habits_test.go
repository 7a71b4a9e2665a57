// Package habits_test points the command at PyFlink files as people write them.
package habits_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) {
	harness.Main(m)
}

const input = "k,v,ts\na,1,1700000000000\nb,2,1700000001000\na,3,1700000002000\n"

func newFolder(t *testing.T) *harness.Folder {
	f := harness.NewFolder(t, "in.csv", input)
	require.NoError(t, os.CopyFS(f.Path, os.DirFS("testdata")))
	return f
}

func run(f *harness.Folder, flags ...string) harness.Outcome {
	f.T.Helper()
	return f.Transom(append([]string{"run", "in.csv", "--key=k", "--time=ts", "--window=tumbling:10s"}, flags...)...)
}

func TestFilesAsTheyAre(t *testing.T) {
	pythons := map[string][]string{"without apache-flink": nil}
	if harness.Full {
		pythons["with apache-flink"] = []string{"--python", harness.PythonWith(t, "apache-flink==2.1.0")}
	}
	for name, python := range pythons {
		for _, c := range []struct{ flags, want, says string }{
			{"--agg=x=imports.py:Sum", "4.0 2.0", ""},
			{"--agg=x=unguarded.py:Sum", "1.33 6.67", "skipped lines"},
			{"--agg=x=nested.py:Sum", "108 104", "not defined at the top"},
			{"--agg=x=pkg/jobs/relative.py:make", "12 6", "the whole file ran"},
			{"--agg=x=pkg.jobs.relative:ready", "-4 -2", "adding 3"},
			{"--agg=x=pkg/jobs/relative.py:make --load=partial", "12 6", "that was asked for"},
			{"--agg=x=shapes.py:ByName", "4 2", ""},
			{"--agg=x=shapes.py:ByRow", "4 2", ""},
			{"--agg=x=shapes.py:ByDataclass", "4 2", ""},
			{"--agg=x=shapes.py:ByDict --value=dict", "4 2", ""},
			{"--agg=x=shapes.py:ByJson --value=json", "4 2", ""},
			{"--agg=x=shapes.py:ZeroFloat(v)", "0.0 0.0", ""},
			{"--agg=x=shapes.py:MergeRaises(v) --window=sliding:20s/10s", "4 2 4 2", ""},
			{"--agg=x=shapes.py:AddForgets(v)", "", "is a return missing"},
		} {
			t.Run(name+"/"+c.flags, func(t *testing.T) {
				t.Parallel()
				f := newFolder(t)
				outcome := run(f, append(strings.Fields(c.flags), python...)...)
				require.Equal(t, c.want, strings.Join(outcome.Column("x"), " "))
				require.Contains(t, outcome.Stderr, c.says)
				require.NoFileExists(t, f.Path+"/side-effect")
			})
		}
	}
}

func TestWhatCannotRunFailsByName(t *testing.T) {
	for flags, parts := range map[string][]string{
		"--agg=x=imports.py:NeedsTheJvm":              {"pyflink.java_gateway.get_gateway", "does not provide"},
		"--agg=x=imports.py:Eager":                    {"it is a trigger", "--trigger"},
		"--agg=x=unguarded.py:NeedsTheClient":         {"a_client_that_is_not_installed"},
		"--agg=x=unguarded.py:Sum --load=whole":       {"a_client_that_is_not_installed"},
		"--agg=x=pkg/jobs/relative.py:Sum":            {"settings", "ready instance"},
		"--agg=x=shapes.py:TextFloat(v) -o out.arrow": {"TextFloat", `k="a"`, "none"},
		"--agg=x=shapes.py:ByDict":                    {"--value"},
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			run(newFolder(t), strings.Fields(flags)...).Fails(1, parts...)
		})
	}
}

func TestABadMergeIsAnErrorOnlyWhereSessionsMeet(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.Write("in.csv", input+"a,5,1700000001000\n")
	for _, class := range []string{"Sum", "MergeRaises", "MergeForgets"} {
		flags := []string{"--agg=x=shapes.py:" + class + "(v)", "--out-of-order=5s"}
		require.Len(t, run(f, append(flags, "--window=session:500ms")...).Column("x"), 4)
		run(f, append(flags, "--window=session:1500ms")...).Fails(1, class, "merge", "two sessions met")
	}
}

func TestResultsOfEveryKind(t *testing.T) {
	t.Parallel()
	require.Equal(t,
		`{"numbers":[3,0.5,"NaN",1.10,1000000000000000000000000000000],"rows":[{"a":1},[1,2],{"k":"a","v":1},{"n":1}],"when":"2024-01-02T03:04:05.000Z"}`,
		run(newFolder(t), "--agg=x=shapes.py:Everything(v)").Column("x")[0])
}

func TestTheUsualJobNeedsNoGo(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.Write("events.log", `{"k":"a","v":1};{"k":"b","v":2}`+"\n"+`{"k":"a","v":0};{"k":"a","v":3}`+"\n")
	outcome := f.Transom("run", "events.log", "--format=text", "--flat-map=shapes.py:Lines", "--map=shapes.py:Parse", "--filter=shapes.py:Positive",
		"--time-fn=shapes.py:Stamp", "--key-fn=shapes.py:Key", "--window=tumbling:10s", "--agg=x=shapes.py:ByDataclass")
	require.Equal(t, []string{"4", "2"}, outcome.Column("x"))
	require.Contains(t, outcome.Summary(), "2 rows in + 2 from flat maps = 3 used + 1 filtered")
}

func TestWindowFunctionsOnRows(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	require.Equal(t, []string{`["a",10000,[1,3]]`, `["b",10000,[2]]`}, run(f, "--window-fn=shapes.py:Listed").Column("result"))
	require.Equal(t, []string{"1", "2"}, f.Transom("run", "in.csv", "--window=count:2", "--window-fn=shapes.py:AllListed").Column("result"))
	require.Equal(t, []string{"3"}, f.Transom("run", "in.csv", "--time=ts", "--window=day:UTC", "--window-fn=shapes.py:AllCounted").Column("result"))
	outcome := run(f, "--window=tumbling:1s", "--window-fn=shapes.py:Remembers", "--parallelism=1")
	require.Equal(t, []string{"[[1],1,1]", "[[2],2,2]", "[[1,3],3,4]"}, outcome.Column("result"))
	require.Equal(t, []int{3, 1}, []int{strings.Count(outcome.Stderr, "cleared"), strings.Count(outcome.Stderr, "closed")})
}

func TestCheckFindsEachBrokenLaw(t *testing.T) {
	for class, c := range map[string]struct {
		status int
		says   string
	}{
		"Variance":    {0, "the order of rows does not matter"},
		"Values":      {0, "the order of rows matters"},
		"MeanOfMeans": {1, "merge is not associative"},
		"Forgets":     {1, "add forgets to return"},
		"Pops":        {1, "get_result changes the accumulator"},
		"Shares":      {1, "accumulators share state"},
		"StartsAtOne": {1, "an empty accumulator is not neutral"},
		"Locks":       {1, "does not survive pickling"},
		"WrongBatch":  {1, "vectorised method differs"},
	} {
		t.Run(class, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			f.Write("in.csv", "v\n3.5\n1\n4\n1\n5\n9\n2\n6.25\n1000000.1\n")
			outcome := f.Transom("check", "laws.py:"+class+"(v)", "in.csv")
			require.Equal(t, c.status, outcome.Status, outcome.Stdout+outcome.Stderr)
			require.Contains(t, outcome.Stdout, c.says)
		})
	}
}
