// Package scripting is what package script needs of a bridge.Python.
package scripting

import (
	"context"
	"log/slog"

	"github.com/transom/transom/bridge/internal/process"
	"github.com/transom/transom/engine/aggregate"
)

// A Parcel is a function that a script's driver has pickled.
type Parcel struct {
	// Bundle is the file of its job's functions.
	Bundle string
	Number uint32
}

// A Launch describes a driver.
type Launch struct {
	Script string
	// Folder is private to the run.
	Folder string
	Stdio  process.Stdio
	Logger *slog.Logger
}

// Launched is a driver that waits to be told of its script.
type Launched struct {
	*process.Driver
	// Script is on disk, and so are the folders of ImportPath.
	Script     string
	ImportPath []string
}

// A Runtime is that of a Python's row functions.
type Runtime interface {
	Launch(ctx context.Context, launch Launch) (Launched, error)
	// Warm starts the workers of so many shards in the background, for a run that is given the host.
	Warm(ctx context.Context, host *aggregate.Host, shards int)
	// Option returns the bridge.FunctionOption that puts a parcel in the place of a target.
	Option(parcel Parcel) any
}
