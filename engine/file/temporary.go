package file

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/transom/transom/internal/checkpoint"
)

const (
	temporaryPrefix = ".transom-"
	randomLength    = 12
)

// temporaryName ends in a checksum of its random part, which shows that Transom made it up.
func temporaryName(random string) string {
	return fmt.Sprintf("%s%s-%08x", temporaryPrefix, random, crc32.Checksum([]byte(random), checkpoint.Castagnoli))
}

func isTemporary(name string) bool {
	rest, ok := strings.CutPrefix(name, temporaryPrefix)
	return ok && len(rest) > randomLength && name == temporaryName(rest[:randomLength])
}

// A temporary file takes its final path when it is committed. It is locked until then, so that one
// with no lock is known to be that of a dead process.
type temporary struct {
	file  *os.File
	final string
}

func (t *temporary) Write(data []byte) (int, error) { return t.file.Write(data) }

func newTemporary(final string) (*temporary, error) {
	for {
		path := filepath.Join(filepath.Dir(final), temporaryName(rand.Text()[:randomLength]))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return nil, err
		}
		// Where there are no locks, nothing is tidied either.
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return &temporary{file, final}, nil
		}
		_ = file.Close() // Another run tidied it away before it was locked.
	}
}

// replace returns a destination that takes the place of the file at path, with its permissions.
func replace(path string) (destination, error) {
	t, err := newTemporary(resolve(path))
	if err != nil {
		return nil, err
	}
	if existing, _ := os.Stat(t.final); existing != nil {
		if err := t.file.Chmod(existing.Mode().Perm()); err != nil {
			t.discard()
			return nil, err
		}
	}
	return t, nil
}

func (t *temporary) commit() error {
	if err := t.file.Sync(); err != nil {
		return err
	}
	if err := os.Rename(t.file.Name(), t.final); err != nil {
		return err
	}
	return t.file.Close()
}

// commitNew fails with fs.ErrExist if the final path is taken. The file must have been synced.
func (t *temporary) commitNew() error {
	if err := os.Link(t.file.Name(), t.final); err == nil {
		return errors.Join(os.Remove(t.file.Name()), t.file.Close())
	}
	if !t.losesNothing() {
		return fs.ErrExist
	}
	return t.commit() // Not every file system has links.
}

func (t *temporary) discard() {
	_ = os.Remove(t.file.Name()) // A later run tidies what is left.
	_ = t.file.Close()
}

func (t *temporary) losesNothing() bool { return isAbsent(t.final) }

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// tidyAtStart removes the temporary files that dead processes have left beside a path.
func (o *opening) tidyAtStart(beside string) {
	o.output.OnStart(func() error {
		folder := filepath.Dir(beside)
		entries, _ := os.ReadDir(folder) // A folder may let files be written and not listed.
		for _, entry := range entries {
			if entry.Type().IsRegular() && isTemporary(entry.Name()) {
				removeUnlocked(filepath.Join(folder, entry.Name()))
			}
		}
		return nil
	})
}

func removeUnlocked(path string) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		_ = os.Remove(path) // It may be another user's.
	}
	_ = file.Close()
}
