package checkpoint

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// A disk is one folder. Nothing done to it is sure to outlast a crash until it has been synced.
type disk interface {
	list() ([]string, error)
	read(name string) ([]byte, error)
	// write cuts a file, which it creates if need be, to a length, and appends data.
	write(name string, length int64, data []byte) error
	// sync syncs a file or, for ".", the folder's names.
	sync(name string) error
	rename(from, to string) error
	remove(name string) error
}

type folder string

func (f folder) path(name string) string          { return filepath.Join(string(f), filepath.Base(name)) }
func (f folder) read(name string) ([]byte, error) { return os.ReadFile(f.path(name)) }
func (f folder) rename(from, to string) error     { return os.Rename(f.path(from), f.path(to)) }
func (f folder) remove(name string) error         { return os.Remove(f.path(name)) }

func (f folder) list() (names []string, err error) {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func (f folder) write(name string, length int64, data []byte) error {
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err = file.Truncate(length); err == nil {
		_, err = io.NewOffsetWriter(file, length).Write(data)
	}
	return errors.Join(err, file.Close())
}

func (f folder) sync(name string) error { return Sync(f.path(name)) }

// Sync makes a file's contents, or a folder's names, outlast a crash.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
