package faults_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/tests/internal/harness"
)

const (
	layoutHeader = "k,j,v,w,ts\n"
	earlierRows  = "a,x,1,10,1700000001000\nb,y,2,20,1700000002000\n"
	laterRows    = "a,y,3,30,1700000003000\n"
	byMinute     = " GROUP BY k, TUMBLE(ts, INTERVAL '1' MINUTE)"
	overRows     = "SUM(v) OVER (PARTITION BY k ORDER BY ts ROWS 1 PRECEDING) AS s"
)

func sqlJob(query string, more ...string) []string {
	return append([]string{"sql", query, "--table=t=-", "--time=ts", "--checkpoint=state", "--checkpoint-every=10ms"}, more...)
}

// stopAfter stops a job once it has taken its input, and returns what it has written.
func stopAfter(f *harness.Folder, input string, job []string) string {
	h := startHost(f, append(job, "-o", "out.jsonl")...)
	h.send(input)
	await(f.T, func() bool { return len(files(f, "state/checkpoint-*")) > 0 })
	require.NoError(f.T, h.Process.Signal(syscall.SIGTERM))
	h.succeeds(f.T)
	return f.Read("out.jsonl")
}

func resume(f *harness.Folder, input string, job []string) harness.Outcome {
	f.Stdin = input
	return f.Transom(append(job, "-o", "out.jsonl")...)
}

func contentsOf(f *harness.Folder) map[string]string {
	contents := map[string]string{}
	require.NoError(f.T, fs.WalkDir(os.DirFS(f.Path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(name, ".pyc") {
			contents[name] = f.Read(name)
		}
		return err
	}))
	return contents
}

// dropTypes makes the checkpoints like those that have no record of their state's types.
func dropTypes(f *harness.Folder) {
	for _, path := range files(f, "state/checkpoint-*") {
		name := filepath.Join("state", filepath.Base(path))
		_, body, _ := bytes.Cut([]byte(f.Read(name)), []byte("\n"))
		var manifest checkpoint.Manifest
		require.NoError(f.T, json.Unmarshal(body, &manifest))
		for i := range manifest.Job {
			manifest.Job[i].Types = nil
		}
		body, err := json.Marshal(manifest)
		require.NoError(f.T, err)
		f.Write(name, fmt.Sprintf("transom-checkpoint %d %08x\n%s", checkpoint.Version, crc32.Checksum(body, checkpoint.Castagnoli), body))
	}
}

func TestStateOfAnotherTypeOrMeaningIsRefused(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		query, before, after string
		// misfits is set if the saved bytes show the change by themselves.
		misfits bool
	}{
		"sorted columns swapped":       {"SELECT %s FROM t ORDER BY v", "k, v", "v, k", true},
		"a sorted column added":        {"SELECT %s FROM t ORDER BY v", "k, v", "k, v, w", true},
		"like columns swapped":         {"SELECT %s, v FROM t ORDER BY v", "k, j", "j AS k, k AS j", false},
		"another sort key":             {"SELECT k FROM t ORDER BY %s", "v + 1", "0 - v", false},
		"another place for nulls":      {"SELECT v FROM t ORDER BY v %s", "NULLS FIRST", "NULLS LAST", false},
		"another limit":                {"SELECT v FROM t ORDER BY v LIMIT %s", "1", "2", false},
		"a group's key retyped":        {"SELECT k, COUNT(*) AS n FROM (SELECT %s FROM t) GROUP BY k", "k", "v AS k", true},
		"a group's key replaced":       {"SELECT k, COUNT(*) AS n FROM (SELECT %s FROM t) GROUP BY k", "k", "UPPER(k) AS k", false},
		"a window's key retyped":       {"SELECT k, COUNT(*) AS n FROM (SELECT %s, ts FROM t)" + byMinute, "k", "v AS k", true},
		"a window's argument replaced": {"SELECT k, SUM(v) AS s FROM (SELECT k, ts, %s FROM t)" + byMinute, "v", "w AS v", false},
		"distinct columns swapped":     {"SELECT DISTINCT %s FROM t", "k, v", "v, k", true},
		"distinct values retyped":      {"SELECT COUNT(DISTINCT k) AS n FROM (SELECT %s FROM t)", "k", "v AS k", true},
		"a count made distinct":        {"SELECT COUNT(%s) AS n FROM t", "k", "DISTINCT k", false},
		"a waiting row retyped":        {"SELECT j, " + overRows + " FROM (SELECT k, v, ts, %s FROM t)", "j", "w AS j", true},
		"a column that was not kept":   {"SELECT %s AS c, " + overRows + " FROM t", "k", "j", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := harness.NewFolder(t)
			stopAfter(f, layoutHeader+earlierRows, sqlJob(fmt.Sprintf(c.query, c.before)))
			refused := func(reason string) {
				before := contentsOf(f)
				resume(f, layoutHeader+laterRows, sqlJob(fmt.Sprintf(c.query, c.after))).Fails(1, "cannot use the checkpoints", reason)
				require.Equal(t, before, contentsOf(f))
			}
			refused("where this job has")
			if c.misfits {
				dropTypes(f)
				refused("its state has")
			}
			resume(f, layoutHeader+laterRows, sqlJob(fmt.Sprintf(c.query, c.before))).OK()
		})
	}
}

func TestWideningAndUnusedColumnsResume(t *testing.T) {
	t.Parallel()
	const (
		earlier = `{"k":null,"v":1,"gone":"x","ts":1700000001000}` + "\n" + `{"k":null,"v":2,"gone":"y","ts":1700000002000}` + "\n"
		later   = `{"new":true,"ts":1700000003000,"v":2.5,"k":"a"}` + "\n"
	)
	for query, want := range map[string]string{
		"SELECT k, v FROM t ORDER BY v DESC":          "2.5 2.0 1.0",
		"SELECT k, SUM(v) AS v FROM t GROUP BY k":     "3.0 2.5",
		"SELECT k, SUM(v + 1) AS v FROM t" + byMinute: "5.0 3.5",
		"SELECT v, " + overRows + " FROM t":           "1 2.0 2.5",
	} {
		t.Run(query, func(t *testing.T) {
			t.Parallel()
			f := harness.NewFolder(t)
			stopAfter(f, earlier, sqlJob(query))
			resume(f, later, sqlJob(query)).OK()
			var values []string
			for _, row := range harness.Lines[map[string]json.RawMessage](t, f.Read("out.jsonl")) {
				values = append(values, string(row["v"]))
			}
			require.Equal(t, want, strings.Join(values, " "))
		})
	}
}

func TestAKeyFunctionMayBeEditedButNotRetyped(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "keys.py", "def key(row) -> str:\n    return row.k\n")
	job := []string{"run", "-", "--key-fn=keys.py:key", "--time=ts", "--window=tumbling:1m", "--agg=n=count()", "--checkpoint=state", "--checkpoint-every=10ms"}
	stopAfter(f, layoutHeader+earlierRows, job)
	f.Write("keys.py", "def key(row) -> int:\n    return len(row.k)\n")
	resume(f, layoutHeader+laterRows, job).Fails(1, "(utf8) where this job has", "(int64)")
	f.Write("keys.py", "def key(row) -> str:\n    return row.k.lower()\n")
	resume(f, layoutHeader+laterRows, job).OK()
	require.Contains(t, f.Read("out.jsonl"), `"n":2`)
}
