package file

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/outputs"
)

// A watch finds the files that a followed folder or pattern gains.
type watch struct {
	// template has the settings of a new input, and the folder or pattern as its name.
	template input
	known    map[string]bool
	byInode  map[inode]*follower
	// warned is the last fault that the log has had.
	warned string
}

type inode struct{ device, number uint64 }

func inodeOf(info os.FileInfo) inode {
	stat := info.Sys().(*syscall.Stat_t)
	return inode{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Its type depends on the system.
}

func newWatch(template input) *watch {
	return &watch{template: template, known: map[string]bool{}, byInode: map[inode]*follower{}}
}

// follow opens a file at once, so that it is known under any name that it may get.
func (w *watch) follow(in *input) error {
	if in.replays {
		if err := in.openFile(); err != nil {
			return err
		}
		in.follower = &follower{handle: in.file}
		w.byInode[inodeOf(in.file.identity)] = in.follower
	}
	w.known[in.name] = true
	return nil
}

func (w *watch) discover(ctx context.Context) (found []engine.Split, _ error) {
	paths, err := expand(w.template.name, w.template.format != "")
	if paths != nil && err != nil && !errors.Is(err, fs.ErrNotExist) && err.Error() != w.warned {
		w.warned = err.Error()
		w.template.Logger.Warn("cannot look for new files everywhere: " + w.warned)
	}
	for _, path := range paths {
		if w.known[path] {
			continue
		}
		info, err := os.Stat(path)
		if err != nil { // It has gone again.
			continue
		}
		old := w.byInode[inodeOf(info)]
		if old != nil && old.movedTo(path) || outputs.Writes(ctx, target{path: resolve(path), existing: info}) {
			w.known[path] = true
			continue
		}
		in := w.template.of(path, info)
		if err := w.follow(&in); err == nil {
			found = append(found, in.split())
		} else if !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	return found, nil
}
