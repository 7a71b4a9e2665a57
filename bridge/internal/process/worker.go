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
	"sync"
	"sync/atomic"
	"time"
)

// drainPatience is how long to read on from a dead worker's pipes, which a process that has left
// its group may be holding open.
const drainPatience = 500 * time.Millisecond

// streamKey is the attribute that says where a logged line was printed.
const streamKey = "stream"

// A Worker is a Python process that serves on a socket in its group's folder.
//
// The process gets the socket's path as its last argument, and a pipe as descriptor 3. There it
// writes one line of greeting, then signs of progress and, if it crashes, its stack.
type Worker struct {
	*Group
	command  *exec.Cmd
	greeting chan []byte
	exited   chan struct{}
	watching sync.WaitGroup
	// missed counts the ticks since the last sign of progress, and hung is the limit that ended the worker.
	missed, hung atomic.Int64
	// serving is the tenant whose request a shared worker is at, or 0.
	serving atomic.Int64
	// These are complete once exited is closed.
	call      Call
	stack     string
	lastError string
}

// StartWorker starts a command in a group, which the worker then owns. Its output goes to logger.
func StartWorker(group *Group, command *exec.Cmd, logger *slog.Logger) (*Worker, error) {
	w := &Worker{Group: group, command: command, greeting: make(chan []byte, 1), exited: make(chan struct{})}
	var pipes pipes
	command.Stdout = pipes.open(func(r io.Reader) { logLines(r, logger, "stdout") })
	command.Stderr = pipes.open(func(r io.Reader) { w.lastError = logLines(r, logger, "stderr") })
	command.ExtraFiles = append([]*os.File{pipes.open(w.readStatus)}, command.ExtraFiles...)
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

// Close kills the worker and its children, and waits until they are gone.
func (w *Worker) Close() error {
	w.Kill()
	_ = w.command.Process.Kill() // It may have left the group.
	<-w.exited
	w.watching.Wait()
	return w.Group.Close()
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
	p.readers = append(p.readers, reader)
	p.writers = append(p.writers, writer)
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
		logger.Info(last, streamKey, stream)
	}
}
