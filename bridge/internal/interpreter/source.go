package interpreter

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/transom/transom/python"
)

// cachePath names an entry after what it is made from. It is in the user's cache folder if it is
// already there or can be made there, and otherwise in a private folder among the temporary files.
func cachePath(kind string, madeFrom any) (string, error) {
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode(madeFrom); err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s-%x", kind, digest.Sum(nil)[:8])
	root := os.Getenv("XDG_CACHE_HOME") // os.UserCacheDir ignores it on macOS.
	if !filepath.IsAbs(root) {
		root, _ = os.UserCacheDir() // It is empty if there is no home.
	}
	if dir := filepath.Join(root, "transom"); root != "" && os.MkdirAll(dir, 0o700) == nil {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil || unix.Access(dir, unix.W_OK) == nil {
			return filepath.Join(dir, name), nil
		}
	}
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("transom-cache-%d", os.Getuid()))
	var info unix.Stat_t
	if err := errors.Join(os.MkdirAll(dir, 0o700), unix.Lstat(dir, &info)); err != nil {
		return "", err
	}
	if int(info.Uid) != os.Getuid() || info.Mode&0o077 != 0 {
		return "", fmt.Errorf("%s is open to other users", dir)
	}
	return filepath.Join(dir, name), nil
}

var sourceFiles = sync.OnceValues(func() (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, fs.WalkDir(python.Source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = python.Source.ReadFile(path)
		}
		return err
	})
})

// unpackSource puts the embedded Python package on disk, and returns the folder that holds it. That
// is in the cache, where its byte code outlasts the run, or under private if there is no cache.
func unpackSource(private string) (string, error) {
	files, err := sourceFiles()
	if err != nil {
		return "", err
	}
	if dir, err := cachePath("source", files); err == nil && writeFiles(dir, files) == nil {
		return dir, nil
	}
	dir := filepath.Join(private, "source")
	if err := writeFiles(dir, files); err != nil {
		return "", fmt.Errorf("cannot unpack the Python worker: %w", err)
	}
	return dir, nil
}

// writeFiles writes the files that are absent or altered. Other processes may be doing the same.
func writeFiles(dir string, files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if found, err := os.ReadFile(path); err == nil && bytes.Equal(found, content) {
			continue
		}
		if err := replaceFile(path, content); err != nil {
			return err
		}
	}
	return nil
}

func replaceFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}
