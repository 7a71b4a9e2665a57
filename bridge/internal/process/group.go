// Package process runs child processes that never outlive their parent.
package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"syscall"
)

// guardScript waits for the end of its input, which comes when the host dies, however it dies.
// Being a process of its own, it acts even while Python is stuck in C code that holds the GIL.
const guardScript = `read -r _; rm -rf -- "$1"; kill -s KILL 0`

// socketSafe matches the folders whose sockets have a path that is short enough to bind, and that
// gRPC does not take for a URL with escapes.
var socketSafe = regexp.MustCompile(`^/[\w./-]{0,70}$`)

// A Group is a process group and a private folder. Both end with the host, or at Close.
// Signals from the terminal, such as Ctrl-C, do not reach it.
type Group struct {
	dir string
	// guard leads the group. Until it is waited for, the group's id cannot pass to another process.
	guard *exec.Cmd
}

// NewGroup starts a group that has no process of the caller's yet.
func NewGroup() (*Group, error) {
	parent := os.TempDir()
	if !socketSafe.MatchString(parent) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "transom-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a folder for the Python worker; set TMPDIR to a writable folder: %w", err)
	}
	g := &Group{dir: dir, guard: exec.Command("/bin/sh", "-c", guardScript, "transom-guard", dir)}
	g.guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The command holds the writing end of the pipe, the lifeline, until it is waited for.
	if _, err = g.guard.StdinPipe(); err == nil {
		err = g.guard.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the Python worker's guard: %w", err), os.Remove(dir))
	}
	return g, nil
}

// Dir returns the group's folder, which only this user can enter.
func (g *Group) Dir() string { return g.dir }

// Start starts a command in the group. The caller waits for it.
func (g *Group) Start(command *exec.Cmd) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.guard.Process.Pid}
	return command.Start()
}

// Kill kills every process in the group. It must not be called after Close.
func (g *Group) Kill() {
	_ = syscall.Kill(-g.guard.Process.Pid, syscall.SIGKILL) // It fails only if all are dead.
}

// Close kills the group and removes its folder.
func (g *Group) Close() error {
	g.Kill()
	_ = g.guard.Wait() // It reports the kill, and closes the lifeline.
	return os.RemoveAll(g.dir)
}
