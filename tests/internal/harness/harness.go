// Package harness runs the command and Python for the end-to-end tests.
package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/internal/testenv"
)

// Full is set by "make test-full", for the long matrices.
var Full = testenv.Full

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

var scratch string

// Main runs a package's tests, and removes what they have built. It does not return.
func Main(m *testing.M, cleanups ...func()) {
	var err error
	if scratch, err = os.MkdirTemp("", "transom-test-"); err != nil {
		panic(err)
	}
	if signal.Ignored(os.Interrupt) { // As in a shell's background job. Commands would inherit that.
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	// Under "make cover", programs leave their counts here, and not in the folder that "go test" names and removes.
	if counts := os.Getenv("TRANSOM_TEST_COVER"); counts != "" {
		_ = os.Setenv("GOCOVERDIR", counts)
	}
	// A version manager's shim can take longer to start than the worker does.
	if found, err := bridge.New(bridge.ManagedEnv()).Inspect(context.Background()); err == nil {
		_ = os.Setenv("TRANSOM_PYTHON", found.Executable)
	}
	status := m.Run()
	for _, cleanup := range cleanups {
		cleanup()
	}
	_ = os.RemoveAll(scratch)
	os.Exit(status)
}

var build = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(scratch, "transom")
	command := exec.Command("go", "build", "-o", binary, "./cmd/transom")
	command.Dir = Root()
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return binary, nil
})

// Binary returns the path of the command, which it builds once.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := build()
	require.NoError(t, err)
	return binary
}

// PythonWith returns an interpreter that has the worker's packages and the given ones.
func PythonWith(t testing.TB, packages ...string) string {
	t.Helper()
	return testenv.PythonWith(t, packages...)
}

// DataPython returns an interpreter with the libraries that the tests compare with.
func DataPython(t testing.TB) string {
	t.Helper()
	return testenv.DataPython(t)
}

// A Folder is where a test writes its files and runs commands.
type Folder struct {
	T    testing.TB
	Path string
	// Env adds to the environment of commands, and Stdin is their input.
	Env   []string
	Stdin string
}

// NewFolder returns a temporary folder with the given files, as names and contents in turn.
func NewFolder(t testing.TB, files ...string) *Folder {
	f := &Folder{T: t, Path: t.TempDir()}
	for i := 0; i < len(files); i += 2 {
		f.Write(files[i], files[i+1])
	}
	return f
}

// Write writes a file and returns its path.
func (f *Folder) Write(name, content string) string {
	path := filepath.Join(f.Path, name)
	require.NoError(f.T, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
	return path
}

// Read returns a file's content.
func (f *Folder) Read(name string) string {
	content, err := os.ReadFile(filepath.Join(f.Path, name))
	require.NoError(f.T, err)
	return string(content)
}

// An Outcome is how a command ended.
type Outcome struct {
	t              testing.TB
	Status         int
	Stdout, Stderr string
}

// Command prepares a command in the folder.
func (f *Folder) Command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(f.T.Context(), program, args...)
	command.Dir, command.Env = f.Path, append(os.Environ(), f.Env...)
	return command
}

// Exec runs any program.
func (f *Folder) Exec(program string, args ...string) Outcome {
	f.T.Helper()
	var stdout, stderr bytes.Buffer
	command := f.Command(program, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(f.Stdin), &stdout, &stderr
	err := command.Run()
	if command.ProcessState == nil {
		require.NoError(f.T, err)
	}
	return Outcome{f.T, command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// Transom runs the command.
func (f *Folder) Transom(args ...string) Outcome {
	f.T.Helper()
	return f.Exec(Binary(f.T), args...)
}

// Shell runs a script that has the command on its path.
func (f *Folder) Shell(script string) Outcome {
	f.T.Helper()
	return f.Exec("bash", "-euo", "pipefail", "-c", `PATH="$0:$PATH"; `+script, filepath.Dir(Binary(f.T)))
}

// OK fails the test unless the command succeeded.
func (o Outcome) OK() Outcome {
	o.t.Helper()
	require.Zero(o.t, o.Status, "%s%s", o.Stdout, o.Stderr)
	return o
}

// Fails checks the exit status, and that the message has each of some parts.
func (o Outcome) Fails(status int, parts ...string) {
	o.t.Helper()
	require.Equal(o.t, status, o.Status, o.Stderr)
	require.NotContains(o.t, o.Stderr, "transom/_worker", "the worker's own frames must not show")
	for _, part := range parts {
		require.Contains(o.t, o.Stderr, part)
	}
}

// Summary returns the last line of standard error.
func (o Outcome) Summary() string {
	lines := strings.Split(strings.TrimSpace(o.Stderr), "\n")
	return lines[len(lines)-1]
}

// Column returns one column of the results, each value as JSON.
func (o Outcome) Column(name string) (values []string) {
	o.t.Helper()
	for _, row := range Lines[map[string]json.RawMessage](o.t, o.OK().Stdout) {
		values = append(values, string(row[name]))
	}
	return values
}

// Lines reads JSON Lines, with numbers exact.
func Lines[T any](t testing.TB, text string) (rows []T) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	for decoder.UseNumber(); decoder.More(); {
		var row T
		require.NoError(t, decoder.Decode(&row))
		rows = append(rows, row)
	}
	return rows
}
