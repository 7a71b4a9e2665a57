package bridge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"

	"github.com/transom/transom/bridge/internal/interpreter"
)

// An Environment is what [Python.Inspect] finds.
type Environment struct {
	Executable, Version string
	// Missing lists the packages that the worker needs and the interpreter lacks, written as for pip.
	Missing []string
	// Managed is the folder of the environment that supplies them, if that has been set up.
	Managed string
}

// Inspect describes the interpreter that a run would use. It installs nothing.
func (p *Python) Inspect(ctx context.Context) (Environment, error) {
	config, err := p.config(slog.Default(), p.currentFiles())
	if err != nil {
		return Environment{}, err
	}
	found, err := interpreter.Inspect(ctx, config)
	return Environment(found), err
}

// Prepare starts a worker and ends it, which sets up a managed environment if one is needed. Call it
// while an image is built, so that the first run needs no network.
func (p *Python) Prepare(ctx context.Context, logger *slog.Logger) error {
	config, err := p.config(logger, p.currentFiles())
	if err != nil {
		return err
	}
	worker, err := interpreter.Start(ctx, config)
	if err != nil {
		return err
	}
	return worker.Close()
}

// config describes a worker's process. files may be nil.
func (p *Python) config(logger *slog.Logger, files fs.FS) (interpreter.Config, error) {
	if err := p.check(); err != nil {
		return interpreter.Config{}, err
	}
	if p.pool != nil {
		return p.pool.python.config(logger, p.pool.python.currentFiles())
	}
	config := interpreter.Config{Path: p.interpreter, Managed: p.managed, Requirements: p.requirements, Env: p.env, Logger: logger}
	if p.requirementsFile == "" {
		return config, nil
	}
	err := fs.ErrNotExist
	if files != nil {
		config.RequirementsText, err = fs.ReadFile(files, path.Clean(p.requirementsFile))
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		config.RequirementsPath = p.requirementsFile
		config.RequirementsText, err = os.ReadFile(p.requirementsFile)
	}
	if err != nil {
		return config, fmt.Errorf("cannot read the requirements: %w", err)
	}
	return config, nil
}
