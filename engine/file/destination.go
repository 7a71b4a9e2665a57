package file

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// A destination is where a sink's bytes go.
type destination struct {
	io.Writer
	// file is nil for a stream of the caller's.
	file *os.File
	// final, if not empty, is the path that the file takes when it is committed.
	final string
}

// checkTarget reports whether a path is, or will be, an ordinary file.
func checkTarget(path string, inputs []string) (isFile bool, err error) {
	switch existing, _ := os.Stat(path); {
	case existing == nil:
		return true, nil
	case existing.IsDir():
		return false, errors.New("it is a folder; name a file")
	case existing.Mode().IsRegular() && isAmong(existing, inputs):
		return false, errors.New("it is also an input; choose another name")
	default:
		return existing.Mode().IsRegular(), nil
	}
}

func create(path string, inPlace bool) (*destination, error) {
	existing, _ := os.Stat(path)
	if inPlace || existing != nil && !existing.Mode().IsRegular() {
		file, err := os.Create(path)
		return &destination{Writer: file, file: file}, err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".transom-"+rand.Text()[:12]), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	d := &destination{file, file, path}
	if existing != nil {
		if err := file.Chmod(existing.Mode().Perm()); err != nil {
			d.discard()
			return nil, err
		}
	}
	return d, nil
}

func isAmong(output os.FileInfo, inputs []string) bool {
	for _, input := range inputs {
		info, err := os.Stat(input)
		if input == standardInput {
			info, err = os.Stdin.Stat()
		}
		if err == nil && os.SameFile(output, info) {
			return true
		}
	}
	return false
}

func (d *destination) commit() error {
	switch {
	case d.file == nil:
		return nil
	case d.final == "":
		return d.file.Close()
	}
	if err := errors.Join(d.file.Sync(), d.file.Close()); err != nil {
		return err
	}
	return os.Rename(d.file.Name(), d.final)
}

// discard leaves a file that was to be replaced as it was.
func (d *destination) discard() {
	if d.file != nil {
		_ = d.file.Close() // Its bytes no longer matter.
	}
	if d.final != "" {
		_ = os.Remove(d.file.Name())
	}
}
