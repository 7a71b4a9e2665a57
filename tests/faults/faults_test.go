// Package faults_test kills real workers and hosts, and compares what comes out with an undisturbed run.
package faults_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func newFolder(t *testing.T, files ...string) *harness.Folder {
	job, err := os.ReadFile("testdata/job.py")
	require.NoError(t, err)
	return harness.NewFolder(t, append(files, "job.py", string(job))...)
}

// rows gives key "a" the values from 1 to count, a second apart.
func rows(count int) string {
	text := "k,v,ts\n"
	for v := 1; v <= count; v++ {
		text += fmt.Sprintf("a,%d,%d\n", v, 1_700_000_000_000+v*1000)
	}
	return text
}

func run(input, class string, more ...string) []string {
	return append([]string{"run", input, "--key=k", "--time=ts", "--window=tumbling:10s", "--agg=x=job.py:" + class + "(v)"}, more...)
}

// A host is a command that runs in the background, in a process group of its own.
type host struct {
	*exec.Cmd
	stdin  io.WriteCloser
	stderr bytes.Buffer
	ended  chan struct{}
}

func startHost(f *harness.Folder, args ...string) *host {
	h := &host{Cmd: f.Command(harness.Binary(f.T), args...), ended: make(chan struct{})}
	h.Stderr, h.SysProcAttr = &h.stderr, &syscall.SysProcAttr{Setpgid: true}
	var err error
	h.stdin, err = h.StdinPipe()
	require.NoError(f.T, err)
	require.NoError(f.T, h.Start())
	go func() {
		_ = h.Wait()
		close(h.ended)
	}()
	return h
}

func (h *host) send(text string) { _, _ = io.WriteString(h.stdin, text) }

func (h *host) kill() {
	_ = h.Process.Kill()
	<-h.ended
}

func (h *host) succeeds(t testing.TB) {
	t.Helper()
	<-h.ended
	require.True(t, h.ProcessState.Success(), h.stderr.String())
}

func isAlive(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return len(state) > 0 && !strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
}

// takeWorkers returns the workers that have loaded job.py since it was last called.
func takeWorkers(f *harness.Folder) (pids []int) {
	paths, _ := filepath.Glob(filepath.Join(f.Path, "workers", "*"))
	for _, path := range paths {
		pid, _ := strconv.Atoi(filepath.Base(path))
		pids = append(pids, pid)
		require.NoError(f.T, os.Remove(path))
	}
	return pids
}

func await(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 2*time.Minute, 5*time.Millisecond)
}

func files(f *harness.Folder, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(f.Path, pattern))
	return paths
}
