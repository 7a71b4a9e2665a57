// Package interpreter finds a Python that can run the worker, or makes one, and starts the worker in it.
package interpreter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/transom/transom/bridge/internal/process"
	"github.com/transom/transom/internal/advice/setting"
)

// Config says which Python to use, and how.
type Config struct {
	// Path is the interpreter. If it is empty, TRANSOM_PYTHON or python3 is.
	Path string
	// Managed allows a virtual environment for missing packages, and for Requirements.
	Managed      bool
	Requirements []string
	// RequirementsText is a requirements file. RequirementsPath says where it is, if it is on disk.
	RequirementsText []byte
	RequirementsPath string
	// Env adds to the host's environment.
	Env    []string
	Logger *slog.Logger
	// Departures, if not nil, makes the worker a shared one, and is its pipe from the host.
	Departures *os.File
}

// chooser names what chose the interpreter, since Path overrides the variable.
func (c Config) chooser() string {
	if c.Path != "" {
		return setting.Python.String()
	}
	return "TRANSOM_PYTHON"
}

func (c Config) chooseAnother() string {
	return fmt.Sprintf("install Python 3.9 or later, or set %s to the path of one", c.chooser())
}

// A greeting is what boot.py says of the interpreter that runs it.
type greeting struct {
	// Ready is set if the worker is serving. Otherwise it exits.
	Ready   bool
	TooOld  bool `json:"too_old"`
	Version string
	// Needs lists the worker's packages, as for pip, and Missing those that are absent or unusable.
	Needs, Missing []string
	// Pins holds what pip must keep to, so that the interpreter's own packages go on working.
	Pins []string
	// Reason says why a package that is present is unusable.
	Reason     string
	Executable string
	Sites      []string
	HasPip     bool `json:"has_pip"`
}

// A booter runs boot.py in an interpreter. Unless it is to serve and can, it returns no process.
type booter[P any] func(ctx context.Context, config Config, python string, serve bool) (*P, greeting, error)

// bootBase boots the interpreter that the user chose.
func bootBase[P any](ctx context.Context, config Config, boot booter[P], serve bool) (*P, greeting, error) {
	name := cmp.Or(config.Path, os.Getenv("TRANSOM_PYTHON"), "python3")
	path, err := exec.LookPath(name)
	if err != nil {
		return nil, greeting{}, fmt.Errorf("cannot run Python as %q (%w): %s", name, errors.Unwrap(err), config.chooseAnother())
	}
	started, base, err := boot(ctx, config, path, serve)
	if base.TooOld {
		err = fmt.Errorf("%s is Python %s, which is too old: %s", path, base.Version, config.chooseAnother())
	}
	return started, base, err
}

// A Report is a bridge.Environment.
type Report struct {
	Executable, Version string
	Missing             []string
	Managed             string
}

// Inspect describes the interpreter.
func Inspect(ctx context.Context, config Config) (Report, error) {
	_, base, err := bootBase(ctx, config, bootWorker, false)
	report := Report{Executable: base.Executable, Version: base.Version, Missing: base.Missing}
	if env, noCache := locateEnvironment(config, base); noCache == nil && env.ready() {
		report.Managed = env.dir
	}
	return report, err
}

// Start returns a worker that is ready to serve.
func Start(ctx context.Context, config Config) (*process.Worker, error) {
	return start(ctx, config, bootWorker)
}

func start[P any](ctx context.Context, config Config, boot booter[P]) (*P, error) {
	// Only pip can tell whether requirements are met, so with any the interpreter only describes itself.
	started, base, err := bootBase(ctx, config, boot, !config.hasRequirements())
	switch {
	case started != nil || err != nil:
		return started, err
	case !config.Managed:
		return nil, fmt.Errorf("%s; run: %s -m pip install '%s' (or use bridge.ManagedEnv)",
			base.lack(), base.Executable, strings.Join(base.Missing, "' '"))
	}
	env, err := ensureEnvironment(ctx, config, base)
	if err != nil {
		return nil, err
	}
	started, managed, err := boot(ctx, config, env.python(), true)
	if started == nil && err == nil {
		err = fmt.Errorf("%s; %s", managed.lack(), env.repairAdvice(config))
	}
	return started, err
}

func (g greeting) lack() string {
	text := fmt.Sprintf("%s lacks packages that Transom needs (%s)", g.Executable, strings.Join(g.Missing, ", "))
	if g.Reason != "" {
		text += ": " + g.Reason
	}
	return text
}

// bootCommand takes a private folder, and the mode for a process that is to serve. The last argument is left to add.
func bootCommand(config Config, python, folder, mode string, serve bool) (*exec.Cmd, error) {
	source, err := unpackSource(folder)
	if err != nil {
		return nil, err
	}
	if !serve {
		mode = "describe"
	}
	command := exec.Command(python, filepath.Join(source, "transom", "_worker", "boot.py"), mode)
	command.Env = slices.Concat(
		[]string{"GRPC_VERBOSITY=ERROR"},
		os.Environ(),
		// A fixed seed makes sets iterate in the same order in every run.
		[]string{"PYTHONHASHSEED=0", "PYTHONIOENCODING=utf-8:backslashreplace", "GRPC_ENABLE_FORK_SUPPORT=0"},
		config.Env,
	)
	return command, nil
}

func bootWorker(ctx context.Context, config Config, python string, serve bool) (*process.Worker, greeting, error) {
	var said greeting
	group, err := process.NewGroup()
	if err != nil {
		return nil, said, err
	}
	command, err := bootCommand(config, python, group.Dir(), "serve", serve)
	if err != nil {
		return nil, said, errors.Join(err, group.Close())
	}
	command.Args = slices.Insert(command.Args, 1, "-u")
	if config.Departures != nil {
		command.Env = append(command.Env, "TRANSOM_SHARED=1")
		command.ExtraFiles = []*os.File{config.Departures}
	}
	worker, err := process.StartWorker(group, command, config.Logger)
	if err != nil {
		return nil, said, fmt.Errorf("cannot run Python (%w): %s", err, config.chooseAnother())
	}
	line, err := worker.Greeting(ctx)
	if err == nil {
		err = json.Unmarshal(line, &said)
	}
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("cannot start %s (%w): %s", python, err, config.chooseAnother())
	}
	if err != nil || !said.Ready {
		return nil, said, errors.Join(err, worker.Close())
	}
	return worker, said, nil
}
