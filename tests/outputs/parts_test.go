package outputs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func TestOutputsThatWouldDestroyAFileAreRefused(t *testing.T) {
	t.Parallel()
	const gzipped = "for n in 1 2 3; do gzip <in.csv >data-00000$n.csv.gz; done"
	for name, c := range map[string]struct{ prepare, input, flags, want string }{
		"parts that are inputs":     {gzipped, "data-000001.csv.gz data-000002.csv.gz", "-o data.csv.gz", "data-000001.csv.gz is an input"},
		"parts of another job":      {line("in.csv", "-o out.parquet --checkpoint=older"), "in.csv", "-o out.parquet", "did not write out-000001.parquet"},
		"a part after a gap":        {"echo mine >out-000007.json", "in.csv", "-o out.json", "did not write out-000007.json"},
		"a link as a part":          {"ln -s nowhere out-000001.json", "in.csv", "-o out.json", "did not write out-000001.json"},
		"a link to another output":  {"ln -s out.csv late.csv", "in.csv", "-o out.csv --late=late.csv", "the same file"},
		"a hard link":               {"echo mine >out.csv; ln out.csv bad.csv", "in.csv", "-o out.csv --rejected=bad.csv", "the same file"},
		"parts in a linked folder":  {"ln -s . here", "in.csv", "-o out.json --late=here/out.json", "the same file"},
		"a link to a part":          {"ln -s out-000002.json late.csv", "in.csv", "-o out.json --late=late.csv", "the same file"},
		"a name of the checkpoints": {"mkdir ck", "in.csv", "-o ck/job.json --output-format=csv", "keeps that name"},
	} {
		t.Run(name, func(t *testing.T) {
			f := harness.NewFolder(t, "in.csv", rows(1, 3))
			f.Shell(c.prepare).OK()
			requireRefusal(f, c.want, func() harness.Outcome { return f.Transom(job(c.input, c.flags+" --checkpoint=ck")...) })
		})
	}
}

func TestStandardOutputCannotShareAFile(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(1, 3))
	f.Shell(line("in.csv", "--late=both.jsonl")+" >both.jsonl").Fails(1, "the same file")
}

func TestAJobTakesBackItsOwnUncoveredParts(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(1, 5))
	args := job("in.csv", "-o out.parquet --checkpoint=ck")
	f.Transom(args...).OK()
	// This is what a kill leaves just before the first checkpoint is committed.
	f.Shell("rm ck/checkpoint-* ck/state-*").OK()
	f.Transom(args...).OK()
	require.Equal(t, "1 2 3 4 5", sums(f, "out-*"))

	f.Shell("rm ck/checkpoint-* ck/state-*; echo more >>out-000001.parquet").OK()
	requireRefusal(f, "did not write", func() harness.Outcome { return f.Transom(args...) })
}

func TestTwoUncoveredPartsAreTakenBackAndOldClaimsGo(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t)
	for first := 1; first < 12; first += 2 {
		if first == 9 {
			f.Shell("mkdir kept; cp ck/checkpoint-* ck/state-* kept").OK()
		}
		stopAfter(f, rows(first, first+1), "-o out.jsonl.gz")
	}
	require.Len(t, names(f, "out-*"), 6)
	require.Len(t, names(f, "ck/claim-*"), 3)
	f.Shell("rm ck/checkpoint-* ck/state-*; cp kept/* ck").OK()
	resume(f, rows(9, 12), "-o out.jsonl.gz").OK()
	require.Equal(t, "1 2 3 4 5 6 7 8 9 10 11 12", sums(f, "out-*"))
}

func TestAFileThatAppearsInMidRunIsLeftAlone(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t)
	p := start(f, rows(1, 3), job("-", "-o out.json --checkpoint=ck --checkpoint-every=1h"))
	await(t, func() bool { return len(names(f, ".transom-*")) == 1 })
	f.Write("out-000001.json", "mine")
	require.NoError(t, p.stdin.Close())
	require.Error(t, p.Wait())
	require.Contains(t, p.stderr.String(), "did not write out-000001.json")
	require.Equal(t, "mine", f.Read("out-000001.json"))
	require.Empty(t, names(f, ".transom-*"))
}
