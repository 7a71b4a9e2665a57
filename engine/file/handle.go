package file

import (
	"errors"
	"os"
	"sync/atomic"
)

// keptOpen is how many input files of a process keep a descriptor. Any more are opened for each read.
const keptOpen = 32

var descriptors atomic.Int64

var errReplaced = errors.New("the file was truncated, rewritten or replaced while it was read")

// A handle is an ordinary file that is being read.
type handle struct {
	// path may change, if the file is renamed while it is followed.
	path     atomic.Pointer[string]
	identity os.FileInfo
	// kept may be nil.
	kept *os.File
	// offset is that of the next Read.
	offset int64
}

func openHandle(path string) (*handle, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	h := &handle{kept: file}
	h.path.Store(&path)
	h.identity, err = file.Stat()
	if descriptors.Add(1) > keptOpen || err != nil {
		err = errors.Join(err, h.Close())
		h.kept = nil
	}
	return h, err
}

// Close may be called again.
func (h *handle) Close() error {
	if h.kept == nil {
		return nil
	}
	err := h.kept.Close()
	if errors.Is(err, os.ErrClosed) {
		return nil
	}
	descriptors.Add(-1)
	return err
}

func (h *handle) Stat() (os.FileInfo, error) {
	if h.kept != nil {
		return h.kept.Stat()
	}
	return h.same(os.Stat(*h.path.Load()))
}

func (h *handle) same(info os.FileInfo, err error) (os.FileInfo, error) {
	if err == nil && !os.SameFile(info, h.identity) {
		return nil, errReplaced
	}
	return info, err
}

func (h *handle) ReadAt(to []byte, offset int64) (int, error) {
	if h.kept != nil {
		return h.kept.ReadAt(to, offset)
	}
	file, err := os.Open(*h.path.Load())
	if err != nil {
		return 0, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	if _, err := h.same(file.Stat()); err != nil {
		return 0, err
	}
	return file.ReadAt(to, offset)
}

func (h *handle) Read(to []byte) (int, error) {
	n, err := h.ReadAt(to, h.offset)
	h.offset += int64(n)
	return n, err
}
