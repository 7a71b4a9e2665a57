package file

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
)

const (
	// Inputs of under smallInput bytes share spools of up to about fullSpool, so that many take few descriptors.
	smallInput = 4 << 20
	fullSpool  = 256 << 20
)

// A spool is a temporary file with no name. It holds inputs that must be read from their ends, and cannot be.
type spool struct {
	file  *os.File
	size  int64
	users int
}

// spools guards every spool's fields. shared takes the next small input, and may be nil.
var spools struct {
	sync.Mutex
	shared *spool
}

// A spooled is one input in a spool.
type spooled struct {
	*io.SectionReader
	spool *spool
}

func copyToSpool(stream io.Reader) (*spooled, error) {
	start, err := io.ReadAll(io.LimitReader(stream, smallInput))
	if err != nil {
		return nil, err
	}
	if len(start) < smallInput {
		return shareSpool(start)
	}
	own, err := newSpool()
	if err != nil {
		return nil, err
	}
	return own.add(io.MultiReader(bytes.NewReader(start), stream))
}

func shareSpool(content []byte) (_ *spooled, err error) {
	spools.Lock()
	defer spools.Unlock()
	if spools.shared == nil || spools.shared.users == 0 || spools.shared.size >= fullSpool {
		spools.shared, err = newSpool()
		if err != nil {
			return nil, err
		}
	}
	return spools.shared.add(bytes.NewReader(content))
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "transom-input-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &spool{file: file}, nil
}

func (s *spool) add(content io.Reader) (*spooled, error) {
	s.users++
	start := s.size
	length, err := io.Copy(s.file, content)
	s.size += length
	if err != nil {
		return nil, errors.Join(err, s.leave())
	}
	return &spooled{io.NewSectionReader(s.file, start, length), s}, nil
}

func (s *spool) leave() error {
	s.users--
	if s.users > 0 {
		return nil
	}
	return s.file.Close()
}

func (s *spooled) Close() error {
	spools.Lock()
	defer spools.Unlock()
	return s.spool.leave()
}
