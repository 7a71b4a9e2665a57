package interpreter

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/transom/transom/bridge/internal/process"
)

// linkScript makes a new environment see the packages of the interpreter it was made from. The
// option --system-site-packages would not do: from inside a virtual environment it shows the
// system's packages, not that environment's.
const linkScript = `
import json, os, sys, sysconfig
with open(os.path.join(sysconfig.get_path("purelib"), "transom-base.pth"), "w") as file:
    for path in json.loads(sys.argv[1]):
        file.write("import site; site.addsitedir(%s)\n" % ascii(path))
`

// An environment is a virtual environment in the cache. It counts only once it has its mark, so
// one whose making was cut short is made again.
type environment struct{ dir string }

func (e environment) python() string { return filepath.Join(e.dir, "bin", "python") }
func (e environment) mark() string   { return filepath.Join(e.dir, "transom-ready") }

func (e environment) ready() bool {
	_, markErr := os.Stat(e.mark())
	_, pythonErr := os.Stat(e.python())
	return markErr == nil && pythonErr == nil
}

func locateEnvironment(config Config, base greeting) (environment, error) {
	requirements := slices.Sorted(slices.Values(config.Requirements))
	madeFrom := []any{base.Executable, base.Version, base.Sites, base.Needs, base.Missing, base.Pins, requirements, config.RequirementsText}
	dir, err := cachePath("env", madeFrom)
	if err != nil {
		return environment{}, fmt.Errorf("no place for a Python environment; set XDG_CACHE_HOME to a writable folder: %w", err)
	}
	return environment{dir}, nil
}

// ensureEnvironment returns the environment that adds what base lacks, and makes it if need be.
func ensureEnvironment(ctx context.Context, config Config, base greeting) (environment, error) {
	env, err := locateEnvironment(config, base)
	if err != nil || env.ready() {
		return env, err
	}
	dir := env.dir
	packages := slices.Concat(base.Needs, config.Requirements)
	lock, err := acquire(ctx, dir+".lock", func() {
		config.Logger.Info("waiting for another process to set up the Python environment", "folder", dir)
	})
	if err != nil {
		return env, err
	}
	defer func() { _ = lock.Close() }()
	if env.ready() {
		return env, nil
	}
	config.Logger.Info("setting up a Python environment; this happens once and may take a minute",
		"packages", strings.Join(slices.Concat(base.Missing, config.Requirements), " "), "folder", dir)
	if err := env.build(ctx, config, base, packages, lock); err != nil {
		return env, errors.Join(err, os.RemoveAll(dir))
	}
	return env, nil
}

func (e environment) build(ctx context.Context, config Config, base greeting, packages []string, lock *os.File) error {
	if err := os.RemoveAll(e.dir); err != nil {
		return err
	}
	sites, err := json.Marshal(append([]string{}, base.Sites...))
	if err != nil {
		return err
	}
	create := []string{base.Executable, "-I", "-m", "venv", e.dir}
	if base.HasPip {
		// This saves seconds, and works on Debian, which ships ensurepip apart from Python.
		create = append(create, "--without-pip")
	}
	install := []string{e.python(), "-m", "pip", "install", "--quiet", "--no-input", "--no-user", "--disable-pip-version-check", "--prefer-binary"}
	if len(config.RequirementsText) > 0 {
		file := config.RequirementsPath
		if file == "" {
			file = filepath.Join(e.dir, "requirements.txt")
			if err := replaceFile(file, config.RequirementsText); err != nil {
				return err
			}
		}
		install = append(install, "--requirement", file)
	}
	// pip would upgrade a package that the interpreter has to suit a new one, and break those that need it as it is.
	if !config.hasRequirements() {
		constraints := filepath.Join(e.dir, "constraints.txt")
		if err := replaceFile(constraints, []byte(strings.Join(base.Pins, "\n"))); err != nil {
			return err
		}
		install = append(install, "--constraint", constraints)
	}
	for _, args := range [][]string{create, {e.python(), "-I", "-c", linkScript, string(sites)}, slices.Concat(install, []string{"--"}, packages)} {
		output, err := run(ctx, args, config.Env, lock)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return fmt.Errorf("cannot set up a Python environment with %s (%w); fix what follows, or %s\n%s",
				strings.Join(packages, " "), err, config.installByHand(), lastLines(output, 8))
		}
	}
	return os.WriteFile(e.mark(), nil, 0o600)
}

func (c Config) hasRequirements() bool { return len(c.Requirements)+len(c.RequirementsText) > 0 }

// repairAdvice is for an environment in which the worker's packages do not load. With requirements, pip may
// have chosen versions that clash without declaring it, and would choose them again.
func (e environment) repairAdvice(config Config) string {
	advice := "delete " + e.dir + " to have it set up again"
	if config.hasRequirements() {
		return "require versions that load together (pyarrow 14 needs numpy<2, and numpy 1 needs pyarrow<26), or " + advice
	}
	return advice
}

// installByHand is the way to do without a managed environment, which any requirement asks for.
func (c Config) installByHand() string {
	advice := "install them yourself and set " + c.chooser()
	if c.hasRequirements() {
		advice += ", with no requirements given"
	}
	return advice
}

// run runs a command to its end. The command shares the lock, so that if the host is killed, the
// next host waits until the command is dead too.
func run(ctx context.Context, args, env []string, lock *os.File) (output string, err error) {
	group, err := process.NewGroup()
	if err != nil {
		return "", err
	}
	var written bytes.Buffer
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Stdout = &written
	command.Stderr = &written
	command.ExtraFiles = []*os.File{lock}
	command.Env = slices.DeleteFunc(slices.Concat(os.Environ(), env, []string{"TMPDIR=" + group.Dir()}), redirectsPip)
	command.Cancel = func() error {
		group.Kill()
		return nil
	}
	command.WaitDelay = time.Second
	if err = group.Start(command); err == nil {
		err = command.Wait()
	}
	return written.String(), errors.Join(err, group.Close())
}

// redirectsPip reports whether a variable would make pip install outside the environment.
func redirectsPip(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_PYTHON"}, name)
}

func lastLines(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// acquire locks a file until it is closed or its holders die. It calls waiting once if it must wait.
func acquire(ctx context.Context, path string, waiting func()) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for first := true; ; first = false {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(fmt.Errorf("cannot lock %s: %w", path, err), file.Close())
		}
		if first {
			waiting()
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), file.Close())
		case <-time.After(100 * time.Millisecond):
		}
	}
}
