package scriptfiles

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/checkpoint"
)

// A stagedPart is a part file under its hidden name. That has its commit, so a later run needs nothing else to find it.
type stagedPart struct {
	// path is the one that it is to have.
	path   string
	commit engine.Commit
}

func stagingMark(run string) string { return ".inprogress." + run + "-" }

func (p stagedPart) hiddenPath() string {
	folder, name := filepath.Split(p.path)
	return fmt.Sprint(folder, ".", name, stagingMark(p.commit.Run), p.commit.Number)
}

// stagedAt is the reverse of hiddenPath, for the parts of one run.
func stagedAt(hiddenPath, run string) (part stagedPart, isStaged bool) {
	folder, hidden := filepath.Split(hiddenPath)
	name, digits, _ := strings.Cut(strings.TrimPrefix(hidden, "."), stagingMark(run))
	number, err := strconv.ParseInt(digits, 10, 64)
	return stagedPart{folder + name, engine.Commit{Run: run, Number: number}}, err == nil
}

// publish makes the new name outlast a crash, since the next checkpoint no longer knows the old one.
func (p stagedPart) publish() error {
	// The run before a crash may have published it.
	if err := os.Rename(p.hiddenPath(), p.path); err != nil && !exists(p.path) {
		return err
	}
	return checkpoint.Sync(filepath.Dir(p.path))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// recoverParts settles what an earlier run has left: it publishes the parts up to that run's last commit, and removes the later ones.
func recoverParts(base string, last engine.Commit) error {
	return filepath.WalkDir(base+string(filepath.Separator), func(path string, _ fs.DirEntry, err error) error {
		part, isStaged := stagedAt(path, last.Run)
		switch {
		case err != nil || !isStaged:
		case part.commit.Number <= last.Number:
			err = part.publish()
		default:
			err = os.Remove(path)
		}
		// A folder that this user may not read, such as lost+found, has no part of the job's.
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && !isStaged {
			return nil
		}
		return err
	})
}
