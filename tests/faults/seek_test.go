package faults_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const seekRows = 60_000

// lateChanges has a column that widens, and rows to reject, long after those that decide the types.
func lateChanges(random *rand.Rand, header, row string) string {
	var text strings.Builder
	text.WriteString(header)
	fraction := 11_000 + random.IntN(4000)
	for i := range seekRows {
		value := fmt.Sprint(random.IntN(100))
		switch {
		case i == fraction:
			value = "0.5"
		case i > 11_000 && random.IntN(3000) == 0:
			value = `"x"`
		}
		fmt.Fprintf(&text, row, i, value)
	}
	return text.String()
}

func TestFilesResumeWhereverTheyWereLeft(t *testing.T) {
	const (
		csvHeader = "\uFEFFi,v,note\r\n"
		csvRow    = "%d,%s,\"a\r\nb\"\r\n"
		jsonRow   = `{"i":%d,"v":%s,"note":"a"}` + "\n"
	)
	for seed, c := range []struct{ input, prepare string }{
		{"a.csv", "true"},
		{"b.jsonl", "true"},
		{"a.csv.gz", "gzip a.csv"},
		{"in", "mkdir -p in/p=1 in/p=2 && head -n 60001 a.csv > in/p=1/a.csv && mv b.jsonl in/p=2"},
		{"c.parquet", "transom sql 'SELECT * FROM t' --table t=a.csv --rejected bad.csv -o c.parquet"},
		{"c.arrow", "transom sql 'SELECT * FROM t' --table t=a.csv --rejected bad.csv --batch-size 999 -o c.arrow"},
	} {
		t.Run(c.input, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 13))
			f := newFolder(t, "a.csv", lateChanges(random, csvHeader, csvRow), "b.jsonl", lateChanges(random, "", jsonRow))
			f.Shell(c.prepare).OK()
			job := []string{"sql", "SELECT * FROM t", "--table=t=" + c.input}
			f.Transom(append(job, "-o", "want.jsonl", "--rejected=want-bad.jsonl")...).OK()

			job = slices.Clip(append(job, "-o", "out.jsonl", "--rejected=out-bad.jsonl", "--checkpoint=state", "--checkpoint-every=1ms"))
			total := linesOf(f, "want.jsonl")
			for rows := total / 4; rows < total*9/10; rows += 1 + random.IntN(total/4) {
				h := startHost(f, append(job, fmt.Sprint("--batch-size=", 5+random.IntN(60)))...)
				least := max(rows, linesOf(f, "out.jsonl")+1)
				await(t, func() bool { return linesOf(f, "out.jsonl") >= min(least, total) })
				_ = h.Process.Signal([]syscall.Signal{syscall.SIGKILL, syscall.SIGTERM}[random.IntN(2)]) // It may have ended.
				<-h.ended
			}
			f.Transom(job...).OK()
			require.True(t, f.Read("want.jsonl") == f.Read("out.jsonl"), "the rows differ")
			require.Equal(t, f.Read("want-bad.jsonl"), f.Read("out-bad.jsonl"))
		})
	}
}
