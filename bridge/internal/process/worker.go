package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// drainPatience is how long to read on from a dead worker's pipes, which a process that has left
// its group may be holding open.
const drainPatience = 500 * time.Millisecond

// A Worker is a Python process that serves on a socket in its group's folder.
//
// The process gets the socket's path as its last argument, and a pipe as descriptor 3. There it
// writes one line of greeting and, if it crashes, its stack.
type Worker struct {
	*Group
	command  *exec.Cmd
	greeting chan []byte
	exited   chan struct{}
	// These are complete once exited is closed.
	stack     string
	lastError string
}

// StartWorker starts a command in a group, which the worker then owns. Its output goes to logger.
func StartWorker(group *Group, command *exec.Cmd, logger *slog.Logger) (*Worker, error) {
	w := &Worker{Group: group, command: command, greeting: make(chan []byte, 1), exited: make(chan struct{})}
	var pipes pipes
	command.Stdout = pipes.open(func(r io.Reader) { logLines(r, logger, "stdout") })
	command.Stderr = pipes.open(func(r io.Reader) { w.lastError = logLines(r, logger, "stderr") })
	command.ExtraFiles = []*os.File{pipes.open(w.readStatus)}
	command.Args = append(command.Args, w.Socket())
	err := pipes.err
	if err == nil {
		err = group.Start(command)
	}
	pipes.closeWriters()
	if err != nil {
		pipes.drain()
		return nil, errors.Join(err, group.Close())
	}
	go func() {
		defer close(w.exited)
		_ = command.Wait() // Death reads the outcome.
		group.Kill()
		pipes.drain()
	}()
	return w, nil
}

// Socket returns the path at which the worker serves.
func (w *Worker) Socket() string { return filepath.Join(w.dir, "socket") }

// Greeting waits for the worker's first line.
func (w *Worker) Greeting(ctx context.Context) ([]byte, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case line := <-w.greeting:
		return line, nil
	case <-w.exited:
	}
	select {
	case line := <-w.greeting:
		return line, nil
	default:
	}
	if w.lastError != "" {
		return nil, fmt.Errorf("%w: %s", w.Death(), w.lastError)
	}
	return nil, w.Death()
}

// Exited is closed when the worker and its children are dead and their output is logged.
func (w *Worker) Exited() <-chan struct{} { return w.exited }

// Death says how a worker that has exited did so.
func (w *Worker) Death() error {
	status, _ := w.command.ProcessState.Sys().(syscall.WaitStatus)
	how := fmt.Sprintf("exited with status %d", status.ExitStatus())
	if status.Signaled() {
		how = fmt.Sprintf("was killed by %s (%s)", unix.SignalName(status.Signal()), status.Signal())
		if status.Signal() == syscall.SIGKILL {
			how += ", which the system sends when memory runs out"
		}
	}
	if w.stack != "" {
		how += "\nPython stack (most recent call first):\n" + w.stack
	}
	return errors.New("the Python worker " + how)
}

// Close kills the worker and its children, and waits until they are gone.
func (w *Worker) Close() error {
	w.Kill()
	_ = w.command.Process.Kill() // It may have left the group.
	<-w.exited
	return w.Group.Close()
}

func (w *Worker) readStatus(r io.Reader) {
	lines := bufio.NewScanner(r)
	if lines.Scan() {
		w.greeting <- []byte(lines.Text())
	}
	var frames []string
	for lines.Scan() {
		if line := lines.Text(); strings.HasPrefix(line, "  File ") && !strings.Contains(line, "/transom/_worker/") {
			frames = append(frames, line)
		}
	}
	w.stack = strings.Join(frames, "\n")
}

// pipes is a set of pipes, each with a goroutine that reads it.
type pipes struct {
	readers, writers []*os.File
	reading          sync.WaitGroup
	err              error
}

func (p *pipes) open(read func(io.Reader)) *os.File {
	reader, writer, err := os.Pipe()
	if err != nil {
		p.err = err
		return nil
	}
	p.readers, p.writers = append(p.readers, reader), append(p.writers, writer)
	p.reading.Go(func() {
		read(reader)
		_ = reader.Close()
	})
	return writer
}

func (p *pipes) closeWriters() {
	for _, writer := range p.writers {
		_ = writer.Close()
	}
}

func (p *pipes) drain() {
	for _, reader := range p.readers {
		_ = reader.SetReadDeadline(time.Now().Add(drainPatience)) // It fails if the reader has finished.
	}
	p.reading.Wait()
}

// logLines logs each line, a very long one in pieces, and returns the last.
func logLines(r io.Reader, logger *slog.Logger, stream string) (last string) {
	lines := bufio.NewReaderSize(r, 64<<10)
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			return last
		}
		last = string(line)
		logger.Info(last, "stream", stream)
	}
}
