package dropping_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

const functions = `
import os
from dataclasses import dataclass

def parse(row):
    return {"k": row["k"], "v": row["v"], "ts": row["ts"], "note": "n" + row["k"]}

def key(row):
    return row["k"]

def time(row):
    return row["ts"] * 1000

class Shares:
    def create_accumulator(self): return 0
    def add(self, v, total): return total + 60 // v
    def get_result(self, total) -> int: return total
    def merge(self, a, b): return a + b

class OfRows(Shares):
    def add(self, row, total): return total + 60 // row["v"]

class Spending(Shares):
    def add(self, row, total): return total + 60 // row.pop("v")

class Batched(Shares):
    def add_batch(self, values, total): raise AssertionError

@dataclass
class Checked:
    k: str
    v: int
    def __post_init__(self): self.share = 60 // self.v

class OfRecords(Shares):
    def add(self, row: Checked, total): return total + row.share

class InPlace:
    def create_accumulator(self): return [0]
    def accumulate(self, total, v): total[0] += 60 // v
    def get_value(self, total) -> int: return total[0]
    def merge(self, total, others): total[0] += others[0][0]

class Dying(Shares):
    def add(self, v, total):
        if v == 5 and not os.path.exists("died"):
            open("died", "w").close()
            os._exit(1)
        return total + 60 // v

class Deadly(Shares):
    def add(self, v, total): os._exit(1)

def seen(key, window, totals):
    with open("seen", "a") as file:
        print(key, window.start, file=file)
    yield totals[0]
`

const readings = "k,ts,v\na,1,1\nb,2,2\nb,3,0\na,4,3\nb,5,4\na,6,5\nb,7,6\nb,11,10\na,12,20\n"

var (
	byTens    = []string{"run", "in.csv", "--key=k", "--time=ts", "--time-unit=s", "--window=tumbling:10s"}
	dropping  = []string{"--drop-failed-windows", "--rejected=lost.jsonl"}
	survivors = []string{"92", "6", "3"}
)

func newFolder(t *testing.T) *harness.Folder {
	t.Parallel()
	return harness.NewFolder(t, "f.py", functions, "in.csv", readings)
}

func run(f *harness.Folder, args []string, more ...string) harness.Outcome {
	return f.Transom(slices.Concat(args, more)...)
}

type lostLine struct {
	Position int
	Row      string
	RowsLost int `json:"rows_lost"`
}

func lost(f *harness.Folder) []lostLine { return harness.Lines[lostLine](f.T, f.Read("lost.jsonl")) }

var lostOfReadings = []lostLine{{4, `{"k":"b","ts":3,"v":0}`, 2}, {6, `{"k":"b","ts":5,"v":4}`, 1}, {8, `{"k":"b","ts":7,"v":6}`, 1}}

func TestTheCommandSaysWhatWasLost(t *testing.T) {
	f := newFolder(t)
	outcome := run(f, slices.Concat(byTens, dropping), "--agg=n=f.py:Shares(v)", "--agg=rows=count()")
	require.Equal(t, survivors, outcome.Column("n"))
	require.Contains(t, outcome.Summary(), "9 rows in = 6 used + 0 filtered + 0 late + 3 rejected; 1 windows dropped, 4 rows lost; 3 results")
	require.Contains(t, outcome.Stderr, "60 // v", "the log has the first traceback")
	require.Equal(t, lostOfReadings, lost(f))
	first := harness.Lines[map[string]any](t, f.Read("lost.jsonl"))[0]
	require.Equal(t, []any{"in.csv", `{"k":"b"}`, "1970-01-01T00:00:00.000Z", "1970-01-01T00:00:10.000Z"}, []any{first["source"], first["key"], first["window_start"], first["window_end"]})
	require.Regexp(t, `^f.py:Shares: add failed: ZeroDivisionError: .*; the window \[.*\) for key k="b" is dropped; rows lost: 2$`, first["reason"])

	run(f, byTens, "--agg=count()", "--drop-failed-windows").Fails(2, "--drop-failed-windows needs", "--rejected FILE")
}

func TestEveryStyleOfAggregateIsCovered(t *testing.T) {
	f := newFolder(t)
	f.Write("in.csv", readings+strings.Repeat("c,13,60\n", 100))
	for _, call := range []string{"Batched(v)", "OfRecords(k, v)", "InPlace(v)"} {
		outcome := run(f, slices.Concat(byTens, dropping), "--agg=n=f.py:"+call, "--no-compile")
		require.Equal(t, slices.Concat(survivors, []string{"100"}), outcome.Column("n"), call)
		require.Equal(t, lostOfReadings, lost(f), call)
	}
}

func TestARowThatAMapMadeIsReportedWholeAndUnchanged(t *testing.T) {
	f := newFolder(t)
	job := slices.Concat([]string{"run", "in.csv", "--value=dict", "--map=f.py:parse", "--time-fn=f.py:time", "--key-fn=f.py:key", "--window=tumbling:10s"}, dropping)
	ways := [][]string{{"--agg=n=f.py:OfRows"}, {"--agg=n=f.py:Spending", "--no-compile"}}
	if harness.Full {
		ways = append(ways, []string{"--agg=n=f.py:OfRows", "--late=late.jsonl"}, []string{"--agg=n=f.py:OfRows", "--no-compile", "--parallelism=3", "--batch-size=2"})
	}
	for _, way := range ways {
		require.Equal(t, survivors, run(f, job, way...).Column("n"), way)
		require.Len(t, lost(f), 3)
		require.Equal(t, lostLine{4, `{"value":{"k":"b","v":0,"ts":3,"note":"nb"}}`, 2}, lost(f)[0], way)
	}
}

func TestAReplacedWorkerStillKeepsADroppedWindowFromTheFunction(t *testing.T) {
	f := newFolder(t)
	f.Write("in.csv", strings.Replace(readings, "a,1,1\nb,2,2\n", "", 1))
	outcome := run(f, slices.Concat(byTens, dropping), "--agg=f.py:Dying(v)", "--window-fn=f.py:seen", "--batch-size=1", "--parallelism=1")
	require.Equal(t, []string{"32", "6", "3"}, outcome.Column("result"))
	require.Empty(t, f.Read("died"))
	require.Equal(t, "a 0\nb 10000\na 10000\n", f.Read("seen"))
	require.Len(t, lost(f), 3)
}

func TestARowThatKillsEveryWorkerStillEndsTheRun(t *testing.T) {
	if !harness.Full {
		t.Skip("it starts several workers")
	}
	run(newFolder(t), slices.Concat(byTens, dropping), "--agg=f.py:Deadly(v)").Fails(1, "in.csv, line 2")
}

func TestSQLWindowsAreCoveredAndOtherAggregationsAreNot(t *testing.T) {
	f := newFolder(t)
	const huge = "9223372036854775807"
	f.Write("in.csv", fmt.Sprintf("k,ts,v\na,1,1\nb,2,%s\nb,3,2\na,4,1\nb,11,5\n", huge))
	query := func(text string) harness.Outcome {
		return run(f, []string{"sql", text, "--table=t=in.csv", "--time=ts", "--time-unit=s"}, dropping...)
	}
	outcome := query("SELECT k, SUM(DISTINCT v) AS n, COUNT(*) AS c FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY k, window_start, window_end")
	require.Equal(t, []string{"1", "5"}, outcome.Column("n"))
	require.Equal(t, []lostLine{{RowsLost: 2}}, lost(f))
	require.Contains(t, f.Read("lost.jsonl"), "overflow")
	require.Contains(t, outcome.Summary(), "5 used + 0 filtered + 0 late + 0 rejected; 1 windows dropped, 2 rows lost")

	query("SELECT k, SUM(v) FROM t GROUP BY k").Fails(1, "overflow", "--drop-failed-windows has no effect")
}
