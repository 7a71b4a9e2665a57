package outputs_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

const (
	swapped = " --agg=n=count() --agg=s=sum(v)"
	added   = " --agg=s=sum(v) --agg=n=count() --agg=m=max(v) --allow-changed-aggregates"
)

func TestSwappedColumnsKeepTheirPlaces(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(1, 6))
	for _, name := range []string{"out.csv", "out.jsonl"} {
		f.Shell("rm -rf ck").OK()
		stopAfter(f, rows(1, 3), "-o "+name)
		resume(f, rows(4, 6), "-o "+name+swapped).OK()
		f.Transom(job("in.csv", "-o clean-"+name)...).OK()
		require.Equal(t, f.Read("clean-"+name), f.Read(name))
	}
}

func TestAResumeIntoAnotherOutputIsRefused(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ first, change, second, want string }{
		"format":          {"-o o.csv", "", "-o o.csv --output-format=jsonl", "was writing csv"},
		"raw text":        {"-o o.csv", "", "-o o.csv --raw-text", "with raw text"},
		"compression":     {"-o o.csv.gz", "", "-o o.csv.zst", "in gzip"},
		"added column":    {"-o o.csv", "", "-o o.csv" + added, "a new name"},
		"added to parts":  {"-o o.parquet", "", "-o o.parquet" + added, "a new name"},
		"missing part":    {"-o o.parquet", "rm o-000001.parquet", "-o o.parquet", "o-000001.parquet"},
		"changed part":    {"-o o.json", "sed -i.old s/a/b/ o-000001.json", "-o o.json", "has changed"},
		"other name":      {"-o o.csv", "echo mine >p.csv", "-o p.csv", "was writing o.csv"},
		"other parts":     {"-o o.parquet", "", "-o p.parquet", "was writing o.parquet"},
		"file to stream":  {"-o o.jsonl", "", "", "was writing the file o.jsonl"},
		"stream to file":  {"", "", "-o o.jsonl", "went elsewhere"},
		"stream's format": {"--output-format=csv", "", "", "was writing csv"},
		"late":            {"--late=l.csv", "mv l.csv l.jsonl", "--late=l.jsonl", "was writing csv"},
		"rejected":        {"--rejected=r.csv", "mv r.csv r.tsv", "--rejected=r.tsv", "was writing csv"},
	} {
		t.Run(name, func(t *testing.T) {
			f := harness.NewFolder(t)
			stopAfter(f, rows(1, 3), c.first)
			f.Shell(c.change + "\n:").OK()
			requireRefusal(f, c.want, func() harness.Outcome { return resume(f, rows(4, 6), c.second) })
		})
	}
}

func TestChangedAggregatesResumeWhereTheFileStaysSound(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t)
	stopAfter(f, rows(1, 3), "-o o.jsonl")
	resume(f, rows(4, 6), "-o o.jsonl"+added).OK()
	require.Equal(t, "1 2 3 4 5 6", sums(f, "o.jsonl"))
	require.Contains(t, f.Read("o.jsonl"), `"m":6`)

	f = harness.NewFolder(t)
	stopAfter(f, rows(1, 3), "-o o.csv")
	resume(f, rows(4, 6), "-o p.csv"+added).OK()
	require.Equal(t, "1 2", sums(f, "o.csv"))
	require.Equal(t, "3 4 5 6", sums(f, "p.csv"))

	f = harness.NewFolder(t)
	stopAfter(f, rows(1, 3), "-o o.csv")
	resume(f, rows(4, 6), "-o o.csv --agg=n=count() --allow-changed-aggregates").OK()
	require.True(t, strings.HasSuffix(f.Read("o.csv"), "Z,,1\n"), f.Read("o.csv"))
}

func TestAMovedOutputResumes(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t)
	stopAfter(f, rows(1, 3), "-o o.csv")
	f.Shell("mv o.csv p.csv").OK()
	resume(f, rows(4, 6), "-o p.csv").OK()
	require.Equal(t, "1 2 3 4 5 6", sums(f, "p.csv"))
}

func TestATableLosesNoRowAtAStopOrAKill(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(1, 900))
	// With one row a batch the run takes many checkpoints, while the table still waits to choose its widths.
	args := job("in.csv", "--output-format=table --checkpoint=ck --checkpoint-every=1us --batch-size=1")
	p := start(f, "", args)
	await(t, func() bool { return len(names(f, "ck/checkpoint-*")) > 1 })
	p.kill()
	seen := map[string]bool{}
	for row := range strings.Lines(p.stdout.String() + f.Transom(append(args, "--checkpoint-every=1h")...).OK().Stdout) {
		if fields := strings.Fields(row); fields[0] == "a" {
			seen[fields[3]] = true
		}
	}
	require.Len(t, seen, 900)
}
