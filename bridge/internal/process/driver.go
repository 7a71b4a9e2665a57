package process

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// Stdio is what a driver's script reads and writes. A nil one is the null device.
type Stdio struct {
	In       io.Reader
	Out, Err io.Writer
}

// A Driver is a Python process that runs a script. It writes a line for each message to descriptor 3, reads the
// host's from descriptor 4, and ends when that does. It stays in the host's process group, so that it can use the terminal.
type Driver struct {
	command  *exec.Cmd
	messages chan []byte
	sending  sync.Mutex
	toDriver *os.File
}

// StartDriver starts a command.
func StartDriver(command *exec.Cmd, stdio Stdio) (*Driver, error) {
	fromHost, toDriver, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	d := &Driver{command: command, messages: make(chan []byte, 16), toDriver: toDriver}
	var pipes pipes
	command.Stdin = stdio.In
	command.Stdout = stdio.Out
	command.Stderr = stdio.Err
	command.WaitDelay = drainPatience
	command.ExtraFiles = []*os.File{pipes.open(func(r io.Reader) { readLines(r, d.messages) }), fromHost}
	if err = pipes.err; err == nil {
		err = command.Start()
	}
	pipes.closeWriters()
	_ = fromHost.Close()
	if err != nil {
		pipes.drain()
		return nil, errors.Join(err, toDriver.Close())
	}
	go func() {
		_ = command.Wait() // Status reads the outcome.
		pipes.drain()
		close(d.messages)
	}()
	return d, nil
}

func readLines(r io.Reader, lines chan<- []byte) {
	buffered := bufio.NewReader(r)
	for {
		line, err := buffered.ReadBytes('\n')
		if err != nil {
			return
		}
		lines <- line
	}
}

// Messages is closed once the process has ended.
func (d *Driver) Messages() <-chan []byte { return d.messages }

// Send writes a message as JSON. If the process has ended, Messages shows that.
func (d *Driver) Send(message any) {
	d.sending.Lock()
	defer d.sending.Unlock()
	_ = json.NewEncoder(d.toDriver).Encode(message)
}

// Kill ends the process.
func (d *Driver) Kill() { _ = d.command.Process.Kill() }

// Status is for a process that has ended. As in a shell, a signal gives 128 and its number.
func (d *Driver) Status() int {
	if status := d.command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return d.command.ProcessState.ExitCode()
}

// Close kills the process, and waits until it is gone.
func (d *Driver) Close() error {
	d.Kill()
	for range d.messages {
	}
	return d.toDriver.Close()
}
