package seeded_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/tests/internal/s3mock"
)

// A draw runs one job in two folders: once undisturbed, and once through a series of events.
type draw struct {
	t      *testing.T
	random *rand.Rand
	binary string
	tally  *tally

	job    job
	source source
	sink   sink
	// sideOutputs has the late and rejected files, by their flags.
	sideOutputs map[string]string
	rejects     bool
	// bucket is nil if the checkpoints are in a folder.
	bucket *s3mock.Server

	clean, shaken *harness.Folder
	// given has the files and objects that must be there, unchanged, at the end.
	given   map[string]string
	printed transcript
	history []string
	// stoppedWithRows is set once a stop has saved an output that has rows.
	stoppedWithRows bool
}

// inBucket starts the name of an object, among those of files.
const inBucket = "s3:"

func pick[T any](d *draw, choices ...T) T { return choices[d.random.IntN(len(choices))] }

func (d *draw) oneIn(n int) bool { return d.random.IntN(n) == 0 }

func (d *draw) note(event string) { d.history = append(d.history, strings.TrimRight(event, "\n")) }

func newDraw(t *testing.T, seed int64, binary string, counted *tally) *draw {
	d := &draw{
		t: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), binary: binary, tally: counted,
		clean: harness.NewFolder(t), shaken: harness.NewFolder(t), given: map[string]string{}, sideOutputs: map[string]string{},
	}
	counted.draws.Add(1)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("TRANSOM_SEED=%d draws this again. Its last events were:\n%s", seed, strings.Join(d.history[max(0, len(d.history)-14):], "\n"))
		}
	})
	temporary, err := os.MkdirTemp("", "seeded-") //nolint:usetesting // A worker's socket needs a short path.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(temporary) })
	d.shaken.Env = append([]string{"TMPDIR=" + temporary, "PYTHONDONTWRITEBYTECODE=1"}, s3mock.Env...)

	d.job = pick(d, builtInJobs...)
	count := 4000 + d.random.IntN(4000)
	if d.oneIn(10) || os.Getenv("TRANSOM_ONLY_PYTHON") != "" { // Each start of Python costs as much as dozens of other runs.
		d.job = pick(d, pythonJobs...)
		count /= 3
		code, err := os.ReadFile("testdata/job.py")
		require.NoError(t, err)
		d.give("job.py", string(code))
	}
	kind := pick(d, boundedSources...)
	if d.job.streams && d.oneIn(3) {
		kind = pick(d, liveSources...)
	}
	d.rejects = d.job.hasLate && kind != "parquet" && d.oneIn(2)
	if d.rejects {
		d.sideOutputs["--rejected"] = pick(d, "rejected.csv", "rejected.jsonl")
	}
	if d.job.hasLate && d.oneIn(2) {
		d.sideOutputs["--late"] = pick(d, "late.csv", "late.jsonl")
	}
	d.source = d.newSource(kind, count)
	d.sink = pick(d, sinks...)
	if d.oneIn(3) {
		d.bucket = s3mock.Start()
		t.Cleanup(d.bucket.Close)
	}
	d.addBystanders()
	return d
}

func (d *draw) give(name, content string) {
	d.clean.Write(name, content)
	d.shaken.Write(name, content)
	d.given[name] = content
}

// addBystanders makes files whose names are like those that the job writes and deletes.
func (d *draw) addBystanders() {
	const content = "not the job's\n"
	extension := d.sink.extension
	names := []string{
		"out-1" + extension, "out-000001" + extension + ".bak", "out-000001.txt", "outer-000001" + extension, "out" + extension + ".tmp",
		".transom-notes", "late-000001.csv", "rejected-000001.jsonl",
	}
	for _, name := range []string{"checkpoint-0", "state-000000000001.bak", "snapshot-0", "snapshot-000000000001.bak", "snapshot-notes", "lease-agreement"} {
		names = append(names, path.Join(stateFolder, name))
	}
	if d.sink.inParts {
		names = append(names, "out"+extension+".old")
	} else {
		names = append(names, "out-000001"+extension)
	}
	for _, name := range names {
		switch {
		case !d.oneIn(3):
		case d.bucket != nil && path.Dir(name) == stateFolder:
			d.bucket.Put(name, []byte(content))
			d.given[inBucket+name] = content
		default:
			d.shaken.Write(name, content)
			d.given[name] = content
		}
	}
}

// command completes a job with the draw's input and outputs.
func (d *draw) command(job []string) []string {
	input := d.source.input
	if job[0] == "sql" {
		input = "--table=t=" + input
	}
	args := slices.Concat(job, []string{input, d.sink.flag()})
	if d.source.pipe != nil {
		args = append(args, "--format="+d.source.format)
	}
	if d.rejects {
		args = append(args, "--schema=ts:int64")
	}
	for flag, name := range d.sideOutputs {
		args = append(args, flag+"="+name)
	}
	return args
}

// contents returns every file and object of the disturbed job.
func (d *draw) contents() map[string]string {
	all := map[string]string{}
	require.NoError(d.t, fs.WalkDir(os.DirFS(d.shaken.Path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[name] = d.shaken.Read(name)
		}
		return err
	}))
	if d.bucket != nil {
		for name, data := range d.bucket.Objects() {
			all[inBucket+name] = string(data)
		}
	}
	return all
}

func (d *draw) play() {
	d.clean.Stdin = d.source.whole
	printed := d.clean.Exec(d.binary, d.command(d.job.args)...).OK().Stdout
	d.printed.want = rowsOf(d.sink.format, printed)
	d.shake()
	d.requireCleanOutput()
	d.requireOnlyOutputsAreNew()
}

func (d *draw) requireCleanOutput() {
	sameBytes := func(name string) {
		d.requireRows(name, strings.SplitAfter(d.clean.Read(name), "\n"), strings.SplitAfter(d.shaken.Read(name), "\n"))
	}
	output := "out" + d.sink.extension
	switch {
	case d.sink.isStdout():
		require.NotEmpty(d.t, d.printed.want)
		require.Equal(d.t, len(d.printed.want), d.printed.latest, "the number of rows that were printed")
	case d.sink.inParts:
		want := d.rowsIn(d.clean, output)
		require.NotEmpty(d.t, want)
		d.requireRows("the parts", want, d.rowsIn(d.shaken, d.sink.partPattern()))
	default:
		sameBytes(output)
	}
	for _, name := range d.sideOutputs {
		sameBytes(name)
	}
}

func (d *draw) requireOnlyOutputsAreNew() {
	all := d.contents()
	for name, content := range d.given {
		require.True(d.t, all[name] == content, "%s has been changed or deleted", name)
		delete(all, name)
	}
	written := regexp.MustCompile(fmt.Sprintf(`^((%s)?%s/.*|out(-\d{6})?%s|(late|rejected)\.\w+)$`, inBucket, stateFolder, regexp.QuoteMeta(d.sink.extension)))
	for name := range all {
		require.Regexp(d.t, written, name, "a file has been left behind")
	}
}
