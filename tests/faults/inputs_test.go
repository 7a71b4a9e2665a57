package faults_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func linesOf(f *harness.Folder, name string) int {
	text, _ := os.ReadFile(filepath.Join(f.Path, name))
	return bytes.Count(text, []byte("\n"))
}

func appendTo(f *harness.Folder, name, text string) {
	file, err := os.OpenFile(filepath.Join(f.Path, name), os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(f.T, err)
	_, err = file.WriteString(text)
	require.NoError(f.T, err)
	require.NoError(f.T, file.Close())
}

func TestAStopInMidLineIsContinuedByTheNextRun(t *testing.T) {
	t.Parallel()
	// The key comes before a map, so the command looks at the columns before the job starts.
	f := newFolder(t, "same.py", "def same(row):\n    return {'v': row.v}\n")
	job := []string{"run", "-", "--key=k", "--map=same.py:same", "--window=count:1", "--agg=v=max(v)", "--checkpoint=state", "-o", "out.csv"}
	h := startHost(f, job...)
	h.send("k,v\na,1\nb,2")
	await(t, func() bool { return linesOf(f, "out.csv") == 2 })
	h.stop(t)
	f.Stdin = "34\nc,5\n"
	f.Transom(job...).OK()
	assert.Equal(t, "k,v\na,1\nb,234\nc,5\n", f.Read("out.csv"))
}

func TestAnEmptyPipeFinishesAJobWithAMap(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ function, input string }{
		"key and time before the map": {"{'v': row.v}", `{"k":"a","ts":%d,"v":%d}`},
		"key and time after the map":  {"{'k': 'a', 'ts': row.at, 'v': row.v}", `{"at":%d,"v":%d}`},
		"only the key before the map": {"{'ts': row.at, 'v': row.v}", `{"k":"a","at":%d,"v":%d}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t, "m.py", "def m(row):\n    return "+c.function+"\n")
			job := []string{"run", "-", "--format=jsonl", "--key=k", "--time=ts", "--time-unit=ms", "--map=m.py:m", "--window=tumbling:1s",
				"--agg=v=sum(v)", "--checkpoint=state", "-o", "out.jsonl"}
			h := startHost(f, job...)
			h.send(fmt.Sprintf(c.input+"\n"+c.input+"\n", 0, 3, 1500, 4))
			await(t, func() bool { return linesOf(f, "out.jsonl") == 1 })
			h.stop(t)
			f.Transom(job...).OK()
			assert.Regexp(t, `^{"k":"a",.*"v":3}\n{"k":"a",.*"v":4}\n$`, f.Read("out.jsonl"))
		})
	}
}

func follow(f *harness.Folder, input string) *host {
	return startHost(f, "sql", "SELECT v FROM t", "--table=t="+input, "--follow", "-o", "out.jsonl")
}

func TestAFollowedFileThatIsRewrittenIsAnError(t *testing.T) {
	t.Parallel()
	for _, rewritten := range []string{"v\n7\n8\n9\n", "v\n7\n8\n"} {
		f := newFolder(t, "in.csv", "v\n1\n2\n")
		h := follow(f, "in.csv")
		await(t, func() bool { return linesOf(f, "out.jsonl") == 2 })
		file, err := os.OpenFile(filepath.Join(f.Path, "in.csv"), os.O_WRONLY, 0)
		require.NoError(t, err)
		_, err = file.WriteString(rewritten)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		<-h.ended
		assert.Equal(t, 1, h.ProcessState.ExitCode())
		assert.Contains(t, h.stderr.String(), "in.csv: the file was truncated, rewritten or replaced")
		assert.Equal(t, 2, linesOf(f, "out.jsonl"))
	}
}

func TestAFollowedFolderGainsFilesAndReadsEachOnce(t *testing.T) {
	t.Parallel()
	const count = 60 // More than keep a descriptor.
	f := newFolder(t, "in/0.csv", "v\n0\n")
	h := follow(f, "in")
	await(t, func() bool { return linesOf(f, "out.jsonl") == 1 })
	for v := 1; v < count; v++ {
		f.Write(fmt.Sprintf("in/deeper/%d.csv", v), fmt.Sprintf("v\n%d\n", v))
	}
	await(t, func() bool { return linesOf(f, "out.jsonl") == count })
	for v := 1; v < count; v++ {
		name := fmt.Sprintf("in/deeper/%d", v)
		require.NoError(t, os.Rename(filepath.Join(f.Path, name+".csv"), filepath.Join(f.Path, name+"-old.csv")))
		appendTo(f, name+"-old.csv", fmt.Sprintf("%d\n", count-1+v))
	}
	await(t, func() bool { return linesOf(f, "out.jsonl") >= 2*count-1 })
	h.stop(t)
	var want []string
	for v := range 2*count - 1 {
		want = append(want, fmt.Sprintf(`{"v":%d}`, v))
	}
	assert.ElementsMatch(t, want, strings.Fields(f.Read("out.jsonl")))
}

func TestANewFileUnderAnOldNameIsNeverPassedOver(t *testing.T) {
	t.Parallel()
	const count = 60 // The last keeps no descriptor.
	f := newFolder(t)
	for v := range count {
		f.Write(fmt.Sprintf("in/%02d.csv", v), "v\n0\n")
	}
	h := follow(f, "in")
	rows := count
	awaitRow := func() {
		rows++
		await(t, func() bool { return linesOf(f, "out.jsonl") == rows })
	}
	await(t, func() bool { return linesOf(f, "out.jsonl") == rows })
	for _, names := range [][2]string{{"in/59.csv", "in/a.csv"}, {"in/a.csv", "in/b.csv"}} {
		require.NoError(t, os.Rename(filepath.Join(f.Path, names[0]), filepath.Join(f.Path, names[1])))
		appendTo(f, names[1], "1\n")
		awaitRow()
	}
	f.Write("in/a.csv", "v\n2\n")
	awaitRow()

	f.Write("in/59.csv", "v\n3\n")
	<-h.ended
	assert.Equal(t, 1, h.ProcessState.ExitCode())
	assert.Contains(t, h.stderr.String(), "59.csv: the file was truncated, rewritten or replaced")
}

func TestAFileThatWasRenamedAmongNewOnesResumesAsAdvised(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "in/a.csv", "v\n1\n")
	job := []string{"sql", "SELECT v FROM t", "--table=t=in", "--checkpoint=state", "-o", "out.csv"}
	h := startHost(f, append(job, "--follow")...)
	await(t, func() bool { return linesOf(f, "out.csv") == 2 })
	h.stop(t)
	f.Write("in/c.csv", "v\n2\n")
	f.Shell("mv in/a.csv in/b.csv").OK()
	f.Transom(job...).Fails(1, "in/a.csv", "put it back under that name")
	f.Shell("mv in/b.csv in/a.csv").OK()
	f.Transom(job...).OK()
	assert.Equal(t, "v\n1\n2\n", f.Read("out.csv"))
}

func TestAJobNeverReadsItsOwnOutput(t *testing.T) {
	t.Parallel()
	for output, written := range map[string]string{"in/out.csv": "in/out.csv", "in/deeper/out.json": "in/deeper/out-000001.json"} {
		f := newFolder(t, "in/deeper/a.csv", "v\n1\n")
		job := []string{"sql", "SELECT v FROM t", "--follow", "--checkpoint=state", "--checkpoint-every=10ms", "-o", output}
		h := startHost(f, append(job, "--table=t=in")...)
		await(t, func() bool { return linesOf(f, written) >= 2 })
		f.Write("in/z.csv", "v\n2\n")
		await(t, func() bool { return linesOf(f, "in/out.csv") >= 3 || linesOf(f, "in/deeper/out-000002.json") > 0 })
		h.stop(t)
		assert.Contains(t, h.stderr.String(), "a resume would take")
		assert.Contains(t, h.stderr.String(), "2 rows in")

		before := f.Read(written)
		f.Transom(append(job, "--table=t=in")...).Fails(1, "input")
		assert.Equal(t, before, f.Read(written))
	}
}

func TestManyFilesNeedFewDescriptors(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	for v := range 1000 {
		f.Write(fmt.Sprintf("in/%d.csv", v), fmt.Sprintf("ts,v\n%d,%d\n", 1_700_000_000_000+v*7919%1000, v))
	}
	for _, input := range []string{"in", "in/*.csv"} {
		outcome := f.Shell("ulimit -n 256; transom run " + input + " --time ts --window tumbling:1s --agg 's=sum(v)'")
		assert.Equal(t, []string{"499500"}, outcome.Column("s"))
	}
}

const slowFunctions = `import os, time
def pause(value):
    if value > int(os.environ["SLOW_AFTER"]):
        open("slowed", "w").close()
        time.sleep(0.07)
    return value
class Sum:
    def create_accumulator(self): return 0
    def add(self, value, acc): return acc + pause(value)
    def get_result(self, acc) -> int: return acc
    def merge(self, a, b): return a + b
def keep(value): return pause(value) > 0
`

// Unless the rows in flight are few, or can be given up, the stop takes twenty minutes.
func TestAStopComesWhateverTheFunctionCosts(t *testing.T) {
	var input, want strings.Builder
	input.WriteString("v,ts\n")
	want.WriteString("s\n")
	for v := 1; v <= 40_000; v++ {
		fmt.Fprintf(&input, "%d,%d\n", v, v)
		if v%10 == 0 {
			fmt.Fprintln(&want, 10*v-45)
		}
	}
	for name, c := range map[string]struct{ slowAfter, function, log string }{
		"add":           {"0", "--agg=s=slow.py:Sum(v)", "stopped with a checkpoint"},
		"sudden filter": {"20000", "--agg=s=sum(v) --filter=slow.py:keep(v) --time=ts --time-unit=ms", "left in flight"},
		"filter":        {"0", "--agg=s=sum(v) --filter=slow.py:keep(v) --time=ts --time-unit=ms", "stopped with a checkpoint"},
		"sudden cost":   {"20000", "--agg=s=slow.py:Sum(v)", "takes them again from the last checkpoint"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t, "slow.py", slowFunctions, "in.csv", input.String())
			f.Env = []string{"SLOW_AFTER=" + c.slowAfter}
			job := append([]string{"run", "in.csv", "--window=count:10", "--checkpoint=state", "--checkpoint-every=100ms", "-o", "out.csv"}, strings.Fields(c.function)...)
			h := startHost(f, job...)
			await(t, func() bool {
				return linesOf(f, "out.csv") > 2 && len(files(f, "slowed")) > 0
			})
			h.stop(t)
			assert.Contains(t, h.stderr.String(), c.log)
			f.Env = []string{"SLOW_AFTER=40000"}
			f.Transom(job...).OK()
			assert.Equal(t, want.String(), f.Read("out.csv"))
		})
	}
}

func TestEndlessFiringsDoNotOutlastASignal(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "in.csv", "ts\n1000\n1700000000000\n")
	// The reader takes one result, sends the signal, and then reads on.
	f.Shell(`mkfifo results
		transom run in.csv --time ts --time-unit ms --window global --trigger every:1s --agg 'n=count()' --checkpoint state >results 2>log &
		{ read -r _; kill $!; cat >/dev/null; } <results
		wait $!`).OK()
	assert.Contains(t, f.Read("log"), "shows the results since then again")
}

func TestTheAdviceOnAValueOfAnotherTypeWorks(t *testing.T) {
	t.Parallel()
	input := "k\n" + strings.Repeat("7\n", 200_000) + "A17\n7\n"
	f := newFolder(t, "in.csv", input)
	job := func(more ...string) harness.Outcome {
		return f.Transom(append([]string{"sql", "SELECT k, COUNT(*) AS n FROM t GROUP BY k", "--table=t=in.csv", "--batch-size=100", "--checkpoint-every=1ms", "-o", "out.csv"}, more...)...)
	}
	job("--checkpoint=state").Fails(1, "--schema 'k:string'", "a new checkpoint folder", "--rejected FILE")
	job("--checkpoint=state", "--schema=k:string").Fails(1, "a new checkpoint folder")
	job("--checkpoint=state", "--rejected=bad.csv").OK()
	assert.Equal(t, "k,n\n7,200001\n", f.Read("out.csv"))
	assert.Contains(t, f.Read("bad.csv"), "A17")
	job("--checkpoint=new", "--schema=k:string").OK()
	assert.ElementsMatch(t, []string{"k,n", "7,200001", "A17,1"}, strings.Fields(f.Read("out.csv")))
}
