package command_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func TestMistakesInFlagsAreRefusedBeforeAnyRow(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", clean)
	for flags, advice := range map[string]string{
		"--checkpoint-every=-1s":                   "cannot be negative",
		"--allow-changed-aggregates":               "need --checkpoint DIR",
		"--checkpoint=ftp://folder":                "s3://bucket/folder",
		"--skip-row=in.csv:2":                      "give --rejected FILE",
		"--skip-row=in.csv --rejected=bad.csv":     "INPUT:LINE",
		"--time-zone=Mars/Olympus":                 "Europe/Paris",
		"--time-unit=min":                          "s, ms, us or ns",
		"--delimiter=ab":                           "one character",
		"--schema=temp":                            "COL:TYPE",
		"--value=list":                             "tuple, row, dict, json",
		"--out-of-order=-1s":                       "cannot be negative",
		"--parallelism=0":                          "at least 1",
		"--follow --unsorted":                      "waits for the end",
		"-o out.xlsx":                              ".parquet",
		"--late=out.xlsx":                          "--late",
		"--rejected=out.xlsx":                      "--rejected",
		"-o out.csv --late=out.csv":                "give each its own",
		"--metrics=1:2:3":                          "PORT or HOST:PORT",
		"--processing-time":                        "only one of",
		"--key-fn=keys.py:key":                     "either --key or one --key-fn",
		"--window-fn=job.py:f(temp)":               "takes no columns",
		"--side-output=tag=side.csv":               "with a --window-fn",
		"--window-fn=j.py:f --side-output=a=b.xls": "--side-output",
		"--window=session:1s --offset=1s":          "not session",
		"--window=sliding:5s":                      "sliding:10s/2s",
		"--window=tumbling:5":                      "the units are",
		"--window=day:Mars/Olympus":                "Europe/Paris",
		"--trigger=often":                          "count:N or every:D",
		"--trigger=job.py:Every(5)":                "--trigger takes no columns",
		"--trigger=evry:10s":                       "or file.py:Class",
		"--agg=x=sum(temp":                         "file.py:Class(COL,...)",
		"--agg=x=sum()":                            "takes one column",
		"--map=upper":                              "file.py:name",
	} {
		outcome := run(f, "in.csv", strings.Fields(flags)...)
		outcome.Fails(2, advice)
		require.Empty(t, outcome.Stdout, flags)
	}
	f.Transom("run", "in.csv", "--window=tumbling:1s", "--agg=n=count()").Fails(2, "give --time COL")
	f.Transom("run", "in.csv", "--window=count:1").Fails(2, "say what to compute")
	f.Transom("sql", "SELECT * FROM t", "--table=in.csv").Fails(2, "NAME=INPUT")
	query(f, "in.csv", "SELECT * FROM t", "--udf=job.py:f").Fails(2, "NAME=file.py:Class")
	query(f, "in.csv", "SELECT COUNT(*) FROM t", "--follow").Fails(2, "add --changelog")
	query(f, "in.csv", "EXPLAIN SELECT * FROM u").Fails(1, `unknown table "u"`)
	f.Transom().Fails(2, "Usage:", "inspect")
}

func TestATakenPortForMetricsIsReported(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, taken.Close()) }()
	run(harness.NewFolder(t, "in.csv", clean), "in.csv", "--metrics="+taken.Addr().String()).Fails(1, "cannot serve metrics")
}

const forgetful = `
class Last:
    def create_accumulator(self): return 0
    def add(self, v, acc): return acc + v
    def get_result(self, acc): return acc
    def merge(self, a, b): return b
`

func TestCheckSaysWhatItTriedAndWhatBroke(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", "v\n1\n2\n3\n4\n", "none.csv", "v\n", "job.py", forgetful)
	require.Contains(t, f.Transom("check", "sum(v)", "in.csv", "--rows=3").OK().Stdout, "sum(v) on 3 rows")
	broken := f.Transom("check", "job.py:Last(v)", "in.csv")
	broken.Fails(1)
	require.Contains(t, broken.Stdout, "merge of split input differs")

	f.Transom("check", "sum(v)", "none.csv").Fails(1, "no rows")
	f.Transom("check", "sum(v)", "absent.csv").Fails(1, "absent.csv")
	f.Transom("check", "sum(w)", "in.csv").Fails(1, `"w"`)
	f.Transom("check", "sum(v)", "in.csv", "--rows=0").Fails(2, "at least 1")
	f.Transom("check", "summ(v)", "in.csv").Fails(2, `did you mean "sum"`)
	f.Transom("check", "sum(v)", "in.csv", "--value=list").Fails(2, "--value")
	f.Transom("check", "sum(v)", "in.csv", "--time-unit=min").Fails(2, "--time-unit")
}

func TestCompletionOffersCommandsAndTheirFlags(t *testing.T) {
	f := harness.NewFolder(t)
	offered := f.Shell(`eval "$(transom completion bash)"; COMP_WORDS=(transom sql --up); COMP_CWORD=2; _transom; echo "${COMPREPLY[@]}"`)
	require.Equal(t, "--upsert\n", offered.OK().Stdout)
	require.Regexp(t, `^autoload .*bashcompinit\n_transom\(\)`, f.Transom("completion", "zsh").OK().Stdout)
	require.Regexp(t, `(?m)^complete -c transom .*from sql' .*-l upsert `, f.Transom("completion", "fish").OK().Stdout)
}

func TestAPlotKeepsToTwentyKeysAndSixtyBars(t *testing.T) {
	var rows strings.Builder
	rows.WriteString("k,v\n")
	for v := range 120 {
		fmt.Fprintf(&rows, "rising,%d\n", v)
	}
	for key := range 20 {
		fmt.Fprintf(&rows, "key%d,1\n", key)
	}
	f := harness.NewFolder(t, "in.csv", rows.String())
	shown := f.Exec(os.Getenv("TRANSOM_PYTHON"), "-c", "import pty, sys; pty.spawn(sys.argv[1:])", harness.Binary(t),
		"sql", "SELECT k, v FROM t", "--table=t=in.csv", "--plot", "-o", "out.csv", "--checkpoint=state").OK().Stdout
	require.Regexp(t, `rising +▁[▁-█]{58}█ +0.5 to 118.5`, shown, "each bar is the mean of two results")
	require.Contains(t, shown, "key18")
	require.NotContains(t, shown, "key19")
	require.Contains(t, shown, "(the first 20 keys)")
}

// watchBar feeds a command on a terminal, and prints the terminal's text once it shows a count of rows.
const watchBar = `
import os, pty, signal, subprocess, sys
screen, terminal = pty.openpty()
command = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=terminal, stderr=terminal)
os.close(terminal)
command.stdin.write(open("in.csv", "rb").read())
command.stdin.flush()
shown = b""
while b"4 rows, " not in shown:
    shown += os.read(screen, 4096)
command.send_signal(signal.SIGTERM)
command.wait()
sys.stdout.buffer.write(shown)
`

func TestATerminalShowsProgress(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", clean)
	for _, input := range [][]string{{"-"}, {"in.csv", "--follow"}} {
		args := append([]string{"-c", watchBar, harness.Binary(t), "run", "--window=count:1", "--agg=n=count()"}, input...)
		require.Regexp(t, `4 rows, \d+ rows/s`, f.Exec(os.Getenv("TRANSOM_PYTHON"), args...).OK().Stdout)
	}
}
