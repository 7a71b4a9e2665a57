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

	"github.com/transom/transom/python"
)

// cachePath names an entry in the user's cache folder after what it is made from.
func cachePath(kind string, madeFrom any) (string, error) {
	root := os.Getenv("XDG_CACHE_HOME") // os.UserCacheDir ignores it on macOS.
	if !filepath.IsAbs(root) {
		var err error
		if root, err = os.UserCacheDir(); err != nil {
			return "", err
		}
	}
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode(madeFrom); err != nil {
		return "", err
	}
	return filepath.Join(root, "transom", fmt.Sprintf("%s-%x", kind, digest.Sum(nil)[:8])), nil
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
