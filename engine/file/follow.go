package file

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// followInterval is how often a followed file is looked at, while there are few.
	followInterval = 25 * time.Millisecond
	// longestInterval is the same for very many.
	longestInterval = 2 * time.Second
	// fewFollowed is how many files can be looked at in each followInterval.
	fewFollowed = 40
	// comparedBytes is how much of each end of what was read is compared, to tell growth from a rewrite.
	comparedBytes = 4 << 10
)

// waitingFollowers counts those of the process that wait for their files to grow.
var waitingFollowers atomic.Int64

// A follower reads a file as it grows.
type follower struct {
	*handle
	// modified is the file's time when it was last compared.
	modified time.Time

	// mutex guards first against a look from another goroutine.
	mutex sync.Mutex
	// first and last are the ends of what has been read.
	first, last []byte
}

// read waits for more bytes. Once ctx has ended it returns errCut.
func (f *follower) read(ctx context.Context, to []byte) (int, error) {
	for ctx.Err() == nil {
		n, err := f.ReadAt(to, f.offset)
		if n > 0 {
			// Comparing after the read catches a rewrite that came just before it.
			err = f.compare()
			if err == nil {
				f.remember(to[:n])
				return n, nil
			}
		}
		if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
			err = f.awaitGrowth(ctx)
		}
		if err != nil {
			return 0, err
		}
	}
	return 0, errCut
}

// seek leaves the follower as if it had read the bytes before an offset.
func (f *follower) seek(offset int64) error {
	end := make([]byte, min(offset, comparedBytes))
	for _, from := range []int64{0, offset - int64(len(end))} {
		_, err := f.ReadAt(end, from)
		if errors.Is(err, io.EOF) {
			return errReplaced
		}
		if err != nil {
			return err
		}
		f.offset = from
		f.remember(end)
		if f.offset == offset { // The first bytes are also the last.
			break
		}
	}
	return nil
}

func (f *follower) remember(read []byte) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.first = append(f.first, read[:min(len(read), comparedBytes-len(f.first))]...)
	f.last = append(f.last, read[max(0, len(read)-comparedBytes):]...)
	f.last = f.last[max(0, len(f.last)-comparedBytes):]
	f.offset += int64(len(read))
}

func (f *follower) compare() error {
	if err := compareAt(f.handle, 0, f.first); err != nil {
		return err
	}
	return compareAt(f.handle, f.offset-int64(len(f.last)), f.last)
}

func compareAt(file io.ReaderAt, offset int64, want []byte) error {
	got := make([]byte, len(want))
	n, err := file.ReadAt(got, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !bytes.Equal(got[:n], want) {
		return errReplaced
	}
	return nil
}

// awaitGrowth also returns nil when ctx ends.
func (f *follower) awaitGrowth(ctx context.Context) error {
	waitingFollowers.Add(1)
	defer waitingFollowers.Add(-1)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(min(followInterval*time.Duration(1+waitingFollowers.Load()/fewFollowed), longestInterval)):
		}
		grown, err := f.look()
		if grown || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
}

func (f *follower) look() (grown bool, err error) {
	now, err := f.Stat()
	switch {
	case err != nil:
		return false, err
	case now.Size() > f.offset:
		return true, nil
	case now.Size() < f.offset || !now.ModTime().Equal(f.modified):
		f.modified = now.ModTime()
		return false, f.compare()
	}
	_, err = f.same(os.Stat(*f.path.Load()))
	return false, err
}

// movedTo reports whether a path that has the file's inode is that file, and then reads it from there.
// With no descriptor to keep it, the inode may have passed to another file.
func (f *follower) movedTo(path string) bool {
	if f.kept != nil {
		return true
	}
	other, err := os.Open(path)
	if err != nil {
		return false
	}
	defer other.Close() //nolint:errcheck // It was only read.
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if compareAt(other, 0, f.first) != nil {
		return false
	}
	f.path.Store(&path)
	return true
}
