package scriptfiles

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// filesAt returns a file itself, or those under a folder in the order of their names. It follows links.
func filesAt(path string) ([]string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(path, "*?["):
		return nil, fmt.Errorf("%w; a FileSource takes no pattern, so name the folder or each file", unreadable(path, err))
	case err != nil:
		return nil, unreadable(path, err)
	case !info.IsDir():
		return []string{path}, nil
	}
	return filesUnder(path, []fs.FileInfo{info})
}

// filesUnder takes the folders that lead to this one, so that a link back to one of them is passed over.
func filesUnder(folder string, outer []fs.FileInfo) (files []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unreadable(folder, err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || strings.HasPrefix(entry.Name(), "_") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		if entry.Type().IsRegular() {
			files = append(files, path)
			continue
		}
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, unreadable(path, err)
		case info.Mode().IsRegular():
			files = append(files, path)
		case info.IsDir() && !slices.ContainsFunc(outer, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
			inner, err := filesUnder(path, append(outer, info))
			if err != nil {
				return nil, err
			}
			files = append(files, inner...)
		}
	}
	return files, nil
}

func unreadable(path string, err error) error {
	return fmt.Errorf("cannot read %s: %w", path, cmp.Or(errors.Unwrap(err), err))
}
