// Package python carries the source of the Python package transom inside a Go binary, so that the
// worker always matches its host.
package python

import "embed"

// Source holds the folder "transom". The patterns name source files alone, to leave out byte code.
//
//go:embed transom/*.py transom/*/*.py
var Source embed.FS
