package bridge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/transom/transom/bridge/internal/interpreter"
	"github.com/transom/transom/bridge/internal/scripting"
	"github.com/transom/transom/engine/aggregate"
)

// Launch implements scripting.Runtime.
func (r transformRuntime) Launch(ctx context.Context, launch scripting.Launch) (launched scripting.Launched, err error) {
	if r.python.pool != nil {
		return launched, errors.New("a script needs workers of its own; give it a Python with no bridge.InPool")
	}
	files := r.python.currentFiles()
	config, err := r.python.config(launch.Logger, files)
	if err != nil {
		return launched, err
	}
	if launched, err = r.python.locateScript(launch, files); err != nil {
		return launched, err
	}
	launched.Driver, err = interpreter.StartDriver(ctx, config, launch.Folder, launch.Stdio)
	return launched, err
}

// locateScript unpacks the program's own files, which may be nil, and looks there first.
func (p *Python) locateScript(launch scripting.Launch, files fs.FS) (found scripting.Launched, err error) {
	found = scripting.Launched{Script: launch.Script, ImportPath: slices.Clone(p.importPath)}
	if files != nil {
		folder := filepath.Join(launch.Folder, "files")
		if err := os.CopyFS(folder, files); err != nil {
			return found, fmt.Errorf("cannot unpack the program's Python files: %w", err)
		}
		found.ImportPath = slices.Insert(found.ImportPath, 0, folder)
		if _, err := fs.Stat(files, path.Clean(launch.Script)); err == nil {
			found.Script = filepath.Join(folder, launch.Script)
		}
	}
	if found.Script, err = filepath.Abs(found.Script); err != nil {
		return found, err
	}
	if info, err := os.Stat(found.Script); err != nil || info.IsDir() {
		return found, fmt.Errorf("there is no script %s (looked for the file %s)", launch.Script, found.Script)
	}
	return found, nil
}

// Warm implements scripting.Runtime.
func (r transformRuntime) Warm(ctx context.Context, host *aggregate.Host, shards int) {
	for shard := range shards {
		if w, err := r.python.worker(host, shard); err == nil { // The run reports a fault.
			w.supervisor.Warm(ctx)
		}
	}
}

// Option implements scripting.Runtime.
func (transformRuntime) Option(parcel scripting.Parcel) any {
	return FunctionOption(func(f *function) { f.parcel = &parcel })
}

func isScripted(value any) bool {
	f, isPython := value.(*function)
	return isPython && f.parcel != nil
}
