package changes_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

// stored returns a folder with a job that the first release left midway, and that job's arguments.
func stored(t *testing.T, name string) (*harness.Folder, []string) {
	f := harness.NewFolder(t)
	require.NoError(t, os.CopyFS(f.Path, os.DirFS("../faults/testdata/version1/"+name)))
	return f, append(strings.Split(strings.TrimSpace(f.Read("job.txt")), "\n"), "--checkpoint=state")
}

func without(job []string, flag string) []string {
	return slices.DeleteFunc(slices.Clone(job), func(argument string) bool { return strings.HasPrefix(argument, flag) })
}

func TestAJobOfTheFirstReleaseGainsAFilterAnOutputAndAName(t *testing.T) {
	t.Parallel()
	f, job := stored(t, "file")
	f.Write("keep.py", "def any_row(row):\n    return True\n")
	require.Contains(t, f.Transom("inspect", "state").OK().Stdout, "format version 1")
	f.Transom(append(job, "--filter=keep.py:any_row", "--late=late.csv", "--name=sums")...).OK()
	require.Equal(t, f.Read("want/out.jsonl"), f.Read("out.jsonl"))
	inspected := f.Transom("inspect", "state").OK().Stdout
	require.Contains(t, inspected, "format version 2")
	require.Contains(t, inspected, "id         sums")
}

func TestAJobOfTheFirstReleaseLosesAnOutput(t *testing.T) {
	t.Parallel()
	f, job := stored(t, "late-and-rejected")
	late := f.Read("late.csv")
	f.Transom(without(job, "--late")...).OK()
	require.Equal(t, f.Read("want/out.csv"), f.Read("out.csv"))
	require.Equal(t, late, f.Read("late.csv"))
}

func TestAJobOfTheFirstReleaseKeepsItsKeyWindowAndTime(t *testing.T) {
	t.Parallel()
	f, job := stored(t, "file")
	for _, flag := range []string{"--key=v", "--window=tumbling:4s", "--time=v"} {
		name, _, _ := strings.Cut(flag, "=")
		f.Transom(append(without(job, name), flag)...).Fails(1, "different job", "--allow-dropped-state")
	}
	first, _, _ := strings.Cut(f.Read("out.jsonl"), "\n")
	dropped := f.Transom(append(without(job, "--window"), "--window=tumbling:1h", "--allow-dropped-state")...).OK()
	require.Contains(t, dropped.Stderr, "is thrown away")
	require.True(t, strings.HasPrefix(f.Read("out.jsonl"), first), "the results so far stay")
	f.Transom("run", "in.csv", "--window=global", "--agg=n=count()", "--allow-dropped-state").Fails(2, "needs --checkpoint")
}

func TestExplainPrintsThePlanAndTouchesNothing(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", "k,ts\na,1\n")
	explained := f.Transom("run", "in.csv", "--key=user", "--time=ts", "--map=absent.py:parse", "--window=tumbling:5s", "--agg=n=count()",
		"--late=late.csv", "-o", "out.csv", "--name=counts", "--checkpoint=state", "--explain").OK()
	require.Equal(t, `1  source in.csv  [id source]
2  event time from ts
3  map function parse, in Python
     cannot be examined: there is no file absent.py (looked for FOLDER/absent.py)
4  key by user
5  window tumbling:5s, in Go  [id counts]
     n = count()
6  sink out.csv
7  sink late.csv, from 5 (late)
`, strings.ReplaceAll(explained.Stdout, f.Path, "FOLDER"))
	require.Equal(t, "in.csv\n", f.Shell("ls").OK().Stdout)

	require.Equal(t, "k\na\n", f.Shell(`printf 'k\na\n' | (transom run - --key=k --map=absent.py:parse --window=global --agg='n=count()' --explain >/dev/null; cat)`).OK().Stdout)
	require.Contains(t, f.Transom("sql", "SELECT k, COUNT(*) FROM t WHERE ts > 1 GROUP BY k", "--table=t=absent.csv", "--explain").OK().Stdout, "group by [k]")
	f.Transom("sql", "SELECT nothing(k) FROM t", "--table=t=in.csv", "--explain").Fails(1, "unknown function")
}

func TestAJobOfTheFirstReleaseGoesOnInANewFileIfAllowed(t *testing.T) {
	t.Parallel()
	f, job := stored(t, "file")
	job = append(without(job, "--output"), "--output=new.jsonl")
	f.Transom(job...).Fails(1, "new.jsonl")
	f.Transom(append(job, "--allow-dropped-state")...).OK()
	require.NotEmpty(t, f.Read("new.jsonl"))
	require.True(t, strings.HasSuffix(f.Read("want/out.jsonl"), f.Read("new.jsonl")))
}

func TestAJobOfTheFirstReleaseGainsAMapAfterItsKey(t *testing.T) {
	t.Parallel()
	f, job := stored(t, "file")
	f.Write("same.py", "def row(r):\n    return {'k': r.k, 'v': r.v, 'ts': r.ts}\n")
	f.Transom(append(job, "--map=same.py:row")...).OK()
	require.Equal(t, f.Read("want/out.jsonl"), f.Read("out.jsonl"))
}
