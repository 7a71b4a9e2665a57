// Package command_test tries the command line on files as people have them.
package command_test

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const clean = "sensor,temp,ts\nattic,20.5,2024-03-01T09:00:10Z\ncafé,11,2024-03-01T09:00:20Z\nattic,,2024-03-01T09:00:30Z\nattic,1.25,2024-03-01T09:01:10Z\n"

func run(f *harness.Folder, input string, flags ...string) harness.Outcome {
	f.T.Helper()
	return f.Transom(append([]string{"run", input, "--key=sensor", "--time=ts", "--window=tumbling:1m", "--agg=sum=sum(temp)", "--agg=n=count()"}, flags...)...)
}

func query(f *harness.Folder, input, text string, flags ...string) harness.Outcome {
	f.T.Helper()
	return f.Transom(append([]string{"sql", text, "--table=t=" + input}, flags...)...)
}

func TestBadInputGetsOneClearMessage(t *testing.T) {
	f := harness.NewFolder(t, "in.csv", clean, "null.csv", clean+"attic,1,\n", "soon.csv", clean+"attic,1,soon\n", "ragged.csv", clean+"a,1,2024-03-01,x\n",
		"bad.jsonl", `{"sensor":"a","temp":1,"ts":1}`+"\n"+`{"sensor":`+"\n", "syntax.py", "class A:\n  def add(:\n", "imports.py", "import nowhere\nclass A:\n  x = nowhere.x\n",
		"classes.py", "class A:\n  def add(self, v, acc): ...\n  def create_accumulator(self): ...\nclass B: ...\n")
	for _, c := range []struct {
		input, flags string
		status       int
		parts        []string
	}{
		{"in.csv", "--agg=x=max(tmep)", 1, []string{"tmep", "sensor", "temp", "ts"}},
		{"absent.csv", "", 1, []string{"absent.csv"}},
		{"in.csv", "--agg=x=absent.py:A", 1, []string{"no file absent.py"}},
		{"in.csv", "--agg=x=classes.py:C", 1, []string{"its classes are A, B"}},
		{"in.csv", "--agg=x=classes.py:A", 1, []string{"get_result"}},
		{"in.csv", "--agg=x=syntax.py:A", 1, []string{"syntax.py, line 2"}},
		{"in.csv", "--agg=x=imports.py:A", 1, []string{"nowhere", "not installed"}},
		{"in.csv", "--agg=x=classes.py:A --python=no-such-python", 1, []string{"set --python"}},
		{"null.csv", "", 1, []string{"null.csv, line 6", "ts"}},
		{"soon.csv", "", 1, []string{"soon.csv, line 6", "ts", "soon"}},
		{"ragged.csv", "", 1, []string{"ragged.csv, line 6"}},
		{"bad.jsonl", "", 1, []string{"bad.jsonl, line 2"}},
		{"in.csv", "-o in.csv", 1, []string{"input"}},
		{"in.csv", "--max-row-bytes=20", 1, []string{"--max-row-bytes"}},
		{"in.csv", "--window=tumbling:0s", 2, []string{"size"}},
		{"in.csv", "--window=tumblin:5s", 2, []string{"tumbling"}},
		{"in.csv", "--agg=x=summ(temp)", 2, []string{"sum"}},
		{"in.csv", "--latenes=5s", 2, []string{"--lateness"}},
		{"in.csv", "--window=count:2 --lateness=1s", 2, []string{"lateness"}},
	} {
		outcome := run(f, c.input, strings.Fields(c.flags)...)
		outcome.Fails(c.status, c.parts...)
		require.Equal(t, 1, strings.Count(outcome.Stderr, "transom:"), outcome.Stderr)
	}
	require.Equal(t, clean, f.Read("in.csv"))
}

func TestRejectedRowsKeepTheirReasonAndPlace(t *testing.T) {
	f := harness.NewFolder(t, "in.csv", clean+"a,1,soon\na,1,2024-03-01,x\na,1,2200-01-01\nattic,1,2024-03-01T09:01:20Z\n")
	outcome := run(f, "in.csv", "--rejected=bad.jsonl", "--max-ahead=1h").OK()
	require.Contains(t, outcome.Summary(), "8 rows in = 5 used + 0 filtered + 0 late + 3 rejected")
	require.Equal(t, []string{"6", "7", "8"}, query(f, "bad.jsonl", "SELECT `position` FROM t WHERE reason <> '' AND `row` <> ''").Column("position"))
}

func TestLateRowsComeWithAdvice(t *testing.T) {
	f := harness.NewFolder(t, "in.csv", clean+"attic,4,2024-03-01T09:00:05Z\n")
	require.Regexp(t, "1 late.*--out-of-order 1m5s would have kept them all", run(f, "in.csv").OK().Summary())
	for _, flag := range []string{"--out-of-order=1m5s", "--unsorted"} {
		require.Equal(t, "24.5", run(f, "in.csv", flag).Column("sum")[0])
	}
}

func TestStandardInputGivesResultsAsWindowsClose(t *testing.T) {
	f := harness.NewFolder(t, "growing.csv", clean)
	for _, input := range [][]string{{"-"}, {"growing.csv", "--follow"}} {
		command := f.Command(harness.Binary(t), append([]string{"run", "--time=ts", "--window=tumbling:1m", "--agg=n=count()"}, input...)...)
		stdin, _ := command.StdinPipe()
		stdout, _ := command.StdoutPipe()
		require.NoError(t, command.Start())
		lines := bufio.NewScanner(stdout)
		_, _ = io.WriteString(stdin, clean)
		require.True(t, lines.Scan())
		require.Contains(t, lines.Text(), `"n":3`)
		if len(input) > 1 {
			f.Shell("printf attic,1,2024-03-01T09: >> growing.csv; sleep 0.2; echo 02:00Z >> growing.csv").OK()
		} else {
			require.NoError(t, stdin.Close())
		}
		require.True(t, lines.Scan())
		require.Contains(t, lines.Text(), `"n":1`)
		_ = command.Process.Signal(os.Interrupt)
		_ = command.Wait()
	}
}

func TestHeadEndsItQuietly(t *testing.T) {
	outcome := harness.NewFolder(t).Shell(`(echo v; seq 500000) > in.csv; transom run in.csv --window count:1 --agg 'x=sum(v)' | head -1`).OK()
	require.Equal(t, []string{"{\"x\":1}\n", ""}, []string{outcome.Stdout, outcome.Stderr})
}

func TestATerminalGetsATableAPlotAndNoControlCharacters(t *testing.T) {
	f := harness.NewFolder(t, "in.csv", strings.ReplaceAll(clean, "café", "\x1b[2Jx"))
	shown := f.Exec(os.Getenv("TRANSOM_PYTHON"), "-c", "import pty, sys; pty.spawn(sys.argv[1:])", harness.Binary(t),
		"run", "in.csv", "--key=sensor", "--time=ts", "--window=tumbling:1m", "--agg=n=count()", "--plot").OK().Stdout
	require.Regexp(t, `sensor +window_start +window_end +n`, shown)
	require.Regexp(t, `attic.*[▁-█]`, shown)
	require.NotContains(t, shown, "\x1b[2J")
}

func TestSmallCommands(t *testing.T) {
	f := harness.NewFolder(t)
	require.Contains(t, f.Transom("--version").OK().Stdout, "transom ")
	require.Contains(t, f.Transom("doctor").OK().Stdout, os.Getenv("TRANSOM_PYTHON"))
	require.Contains(t, f.Shell(`eval "$(transom completion bash)"; complete -p transom`).OK().Stdout, "transom")
	f.Transom("rnu").Fails(2, "run")
	f.Transom("new").OK()
	f.Transom("check", "average.py:Average(temp)", "average_sample.csv").OK()
	f.Transom("new").Fails(1, "average.py")
	profile := run(f, "average_sample.csv", "--agg=x=average.py:Average(temp)", "--profile").OK().Stderr
	for _, task := range []string{"source", "keys", "transfer", "average.py:Average (compiled)", "sink", "0.00%  average.py:Average"} {
		require.Contains(t, profile, task)
	}
	profile = run(f, "average_sample.csv", "--agg=x=average.py:Average(temp)", "--profile", "--no-compile").OK().Stderr
	require.Contains(t, profile, "average.py:Average")
	require.NotContains(t, profile, "compiled")
}
