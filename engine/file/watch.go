package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/operator/sinks/outputs"
)

// A watch finds the files that a followed folder or pattern gains.
type watch struct {
	// template has the settings of a new input, and the folder or pattern as its name.
	template fileInput
	// known has the name of each split and output, with its follower if it has one.
	known   map[string]*follower
	byInode map[inode]*follower
	// warned is the last fault that the log has had.
	warned string
}

type inode struct{ device, number uint64 }

func inodeOf(info os.FileInfo) inode {
	stat := info.Sys().(*syscall.Stat_t)
	return inode{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Its type depends on the system.
}

func newWatch(template fileInput) *watch {
	return &watch{template: template, known: map[string]*follower{}, byInode: map[inode]*follower{}}
}

// follow opens a file at once, so that it is known under any name that it may get.
func (w *watch) follow(in *fileInput) error {
	if in.replays {
		if err := in.openFile(); err != nil {
			return err
		}
		in.follower = &follower{handle: in.file}
		w.byInode[inodeOf(in.file.identity)] = in.follower
	}
	w.known[in.name] = in.follower
	return nil
}

func (w *watch) discover(ctx context.Context) (found []engine.Split, _ error) {
	paths, err := expand(w.template.name, w.template.format != "")
	if paths != nil && err != nil && !errors.Is(err, fs.ErrNotExist) && err.Error() != w.warned {
		w.warned = err.Error()
		w.template.Logger.Warn("cannot look for new files everywhere: " + w.warned)
	}
	for _, path := range paths {
		first, isKnown := w.known[path]
		if isKnown && (first == nil || *first.path.Load() == path) {
			continue
		}
		info, err := os.Stat(path)
		if err != nil { // It has gone again.
			continue
		}
		old := w.byInode[inodeOf(info)]
		switch {
		case old != nil && old.movedTo(path):
			continue
		case isKnown: // Checkpoints know a split by its first name.
			return nil, closeAll(found, fmt.Errorf("cannot read %s: %w", path, errReplaced))
		case outputs.Writes(ctx, target{path: resolve(path), existing: info}):
			w.known[path] = nil
			continue
		}
		in := w.template.of(path, info)
		if err := w.follow(&in); err == nil {
			found = append(found, in.split())
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, closeAll(found, err)
		}
	}
	return found, nil
}
