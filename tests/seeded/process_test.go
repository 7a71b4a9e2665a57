package seeded_test

import (
	"bytes"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	pollEvery = time.Millisecond
	// hangsAfter is far longer than any run needs.
	hangsAfter = 3 * time.Minute
)

// A process is one run of a draw's job.
type process struct {
	command *exec.Cmd
	stdout  bytes.Buffer
	stderr  sharedText
	ended   chan struct{}
}

// A sharedText can be read while it is written.
type sharedText struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (s *sharedText) Write(data []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.Write(data)
}

func (s *sharedText) String() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.String()
}

func (d *draw) start(args, env []string) *process {
	d.note(strings.Join(env, " ") + " transom " + strings.Join(args, " "))
	p := &process{command: d.shaken.Command(d.binary, args...), ended: make(chan struct{})}
	p.command.Env = append(p.command.Env, env...)
	p.command.Stdout = &p.stdout
	p.command.Stderr = &p.stderr
	if d.source.pipe != nil {
		p.command.Stdin = d.source.pipe
	}
	require.NoError(d.t, p.command.Start())
	go func() {
		_ = p.command.Wait()
		close(p.ended)
	}()
	d.t.Cleanup(func() { <-p.ended }) // The end of the test has killed it.
	return p
}

// await keeps the input growing until a condition holds, the process has ended or a time has passed.
func (d *draw) await(p *process, patience time.Duration, condition func() bool) {
	for began := time.Now(); !p.hasEnded() && !condition() && time.Since(began) < patience; {
		d.source.feed.step(1)
		select {
		case <-p.ended:
		case <-time.After(min(pollEvery, patience)):
		}
	}
}

func never() bool { return false }

func (d *draw) awaitEnd(p *process) {
	d.await(p, hangsAfter, d.source.feed.isDone)
	select {
	case <-p.ended:
	case <-time.After(hangsAfter):
		_ = p.command.Process.Signal(syscall.SIGQUIT) // It prints its goroutines.
		<-p.ended
		d.t.Fatalf("the run hangs:\n%s", &p.stderr)
	}
	d.note("  " + p.command.ProcessState.String() + ": " + p.stderr.String())
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// status is -1 if a signal has ended the process.
func (p *process) status() int { return p.command.ProcessState.ExitCode() }

func (p *process) said(text string) bool { return strings.Contains(p.stderr.String(), text) }
