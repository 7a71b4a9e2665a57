// Package outputs_test checks what runs, stops and resumes do to the files and streams that they write.
package outputs_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// rows gives key "a" the values from first to last, a second apart.
func rows(first, last int) string {
	var text strings.Builder
	text.WriteString("k,v,ts\n")
	for v := first; v <= last; v++ {
		fmt.Fprintf(&text, "a,%d,%d\n", v, 1_700_000_000_000+v*1000)
	}
	return text.String()
}

// job gives one result for each row. Unless the flags have aggregates, they are s and n.
func job(input, flags string) []string {
	if !strings.Contains(flags, "--agg") {
		flags += " --agg=s=sum(v) --agg=n=count()"
	}
	return strings.Fields("run " + input + " --key=k --time=ts --window=tumbling:1s " + flags)
}

// line is job for a shell.
func line(input, flags string) string {
	return "transom '" + strings.Join(job(input, flags), "' '") + "'"
}

// A process is the command, reading a pipe that stays open.
type process struct {
	*exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr bytes.Buffer
}

func start(f *harness.Folder, input string, args []string) *process {
	p := &process{Cmd: f.Command(harness.Binary(f.T), args...)}
	p.Stdout = &p.stdout
	p.Stderr = &p.stderr
	var err error
	p.stdin, err = p.StdinPipe()
	require.NoError(f.T, err)
	require.NoError(f.T, p.Start())
	_, err = io.WriteString(p.stdin, input)
	require.NoError(f.T, err)
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

// stopAfter runs a job with the checkpoint folder ck until a new checkpoint covers some input, and stops it.
func stopAfter(f *harness.Folder, input, flags string) *process {
	f.T.Helper()
	before := slices.Max(append(names(f, "ck/checkpoint-*"), ""))
	p := start(f, input, job("-", flags+" --checkpoint=ck --checkpoint-every=10ms"))
	await(f.T, func() bool { return slices.Max(append(names(f, "ck/checkpoint-*"), "")) > before })
	require.NoError(f.T, p.Process.Signal(syscall.SIGTERM))
	require.NoError(f.T, p.Wait(), &p.stderr)
	return p
}

// resume runs such a job to the end of some input.
func resume(f *harness.Folder, input, flags string) harness.Outcome {
	f.Stdin = input
	return f.Transom(job("-", flags+" --checkpoint=ck")...)
}

func await(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 2*time.Minute, 5*time.Millisecond)
}

func names(f *harness.Folder, pattern string) []string {
	found, _ := fs.Glob(os.DirFS(f.Path), pattern)
	return found
}

// contents returns every file but the lock of a checkpoint folder.
func contents(f *harness.Folder) map[string]string {
	all := map[string]string{}
	require.NoError(f.T, fs.WalkDir(os.DirFS(f.Path), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && filepath.Base(path) != "lock" {
			all[path] = f.Read(path)
		}
		return err
	}))
	return all
}

// requireRefusal checks that a run fails with a message, and changes no file.
func requireRefusal(f *harness.Folder, message string, run func() harness.Outcome) {
	f.T.Helper()
	before := contents(f)
	run().Fails(1, message)
	require.Equal(f.T, before, contents(f))
}

// sums reads the column s of some outputs.
func sums(f *harness.Folder, pattern string) string {
	return strings.Join(f.Transom("sql", "SELECT s FROM t ORDER BY s", "--table=t="+pattern).Column("s"), " ")
}
