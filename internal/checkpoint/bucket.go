package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An object is written as partialPrefix, its name, a dot and some digits, and then linked into place.
const partialPrefix = ".partial-"

// A FolderBucket is a Bucket in a folder that several processes may share.
type FolderBucket string

// Read implements Bucket.
func (f FolderBucket) Read(_ context.Context, name string) ([]byte, error) {
	return folder(f).read(name)
}

// Create implements Bucket. It makes the folder if need be.
func (f FolderBucket) Create(_ context.Context, name string, data []byte) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(string(f), partialPrefix+name+".")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
		err = os.Link(file.Name(), folder(f).path(name))
	}
	return cmp.Or(err, os.Remove(file.Name()), Sync(string(f)))
}

// List implements Bucket.
func (f FolderBucket) List(_ context.Context, prefix string) ([]string, error) {
	names, err := folder(f).list()
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }), unlessAbsent(err)
}

// Delete implements Bucket.
func (f FolderBucket) Delete(_ context.Context, name string) error {
	return unlessAbsent(folder(f).remove(name))
}

// removePartials deletes what kills have left of a chain's snapshots, up to a number that has been committed.
func (f FolderBucket) removePartials(prefix string, upTo int64) error {
	names, err := folder(f).list()
	for _, name := range names {
		number := numberOf(strings.TrimSuffix(name, filepath.Ext(name)), partialPrefix+prefix)
		if number > 0 && number <= upTo {
			err = errors.Join(err, unlessAbsent(folder(f).remove(name)))
		}
	}
	return err
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
