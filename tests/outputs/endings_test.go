package outputs_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func TestAClosedStandardOutputIsToldIfThereAreOthers(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(1, 20_000))
	f.Shell(line("in.csv", "--late=late.csv")+" | head -1").Fails(1, "its reader has closed it", "no output is complete")
	require.Empty(t, f.Shell(line("in.csv", "-o /dev/stdout")+" | head -1").OK().Stderr)
}

func TestADescriptorIsAppendedTo(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(1, 1), "log", "earlier\n")
	f.Shell(line("in.csv", "-o /dev/stdout") + " >>log").OK()
	require.Regexp(t, `^earlier\n\{"k":"a"`, f.Read("log"))
}

func TestAFullDiskLeavesWholeRows(t *testing.T) {
	t.Parallel()
	for _, output := range []string{"-o out.csv", "-o out.csv --checkpoint=ck", "--output-format=csv >out.csv"} {
		f := harness.NewFolder(t, "in.csv", rows(1, 500))
		f.Shell("cat in.csv | (ulimit -f 8; "+line("-", "--batch-size=7")+" "+output+")").Fails(1, "too large")
		require.True(t, strings.HasSuffix(f.Read("out.csv"), ",1\n"), output)
	}
}

func TestOnlyTheTemporaryFilesOfDeadProcessesAreTidied(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(1, 3), ".transom-NOTESOFAUSER", "mine")
	const temporary = ".transom-*-*"
	p := start(f, rows(1, 3), job("-", "-o live.parquet"))
	await(t, func() bool { return len(names(f, temporary)) == 1 })
	f.Transom(job("in.csv", "-o out.csv")...).OK()
	require.Len(t, names(f, temporary), 1)
	p.kill()
	f.Transom(job("in.csv", "-o out.csv")...).OK()
	require.Equal(t, []string{".transom-NOTESOFAUSER"}, names(f, ".transom-*"))
}

func TestARefusedLiveRunKeepsTheOlderOutput(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"out.parquet", "out.csv", "out.json"} {
		f := harness.NewFolder(t, name, "good", "bad.csv", "good")
		f.Stdin = rows(1, 3)
		requireRefusal(f, "cannot write missing/late.csv", func() harness.Outcome {
			return f.Transom(job("-", "--rejected=bad.csv --late=missing/late.csv -o "+name)...)
		})
	}
}

func TestAStopAccountsForItsRows(t *testing.T) {
	t.Parallel()
	p := stopAfter(harness.NewFolder(t), rows(1, 5)+"a,0,1700000000000\n", "--profile")
	require.Regexp(t, `(?s)time by task.*stopped with a checkpoint.*\n6 rows in = 5 used \+ 0 filtered \+ 1 late \+ 0 rejected; 4 results`, p.stderr.String())
}

func TestBuiltInsRunUnderTightLimits(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(1, 50_000))
	outcome := f.Shell("ulimit -d 400000 -n 256; " + line("in.csv", "-o out.parquet")).OK()
	require.Contains(t, outcome.Summary(), "50000 results")
}
