package file

import (
	"context"
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/transom/transom/internal/panics"
)

// pollInterval is how soon a wait for a pipe notices that it is to end.
const pollInterval = 25 * time.Millisecond

// openPipe opens a named pipe or a device. That waits for a writer, and cannot be cancelled.
func openPipe(ctx context.Context, path string) (*os.File, error) {
	type opening struct {
		file *os.File
		err  error
	}
	opened := make(chan opening)
	go func() {
		file, err := os.Open(path)
		select {
		case opened <- opening{file, err}:
		case <-ctx.Done():
			_ = file.Close() // Nothing was read, and it may be nil.
		}
	}()
	select {
	case o := <-opened:
		return o.file, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// readPipe reads a stream that cannot be read again. Once ctx has ended it returns errCut, and no
// byte that it has taken is lost.
func readPipe(ctx context.Context, stream io.Reader, to []byte) (int, error) {
	file, isFile := stream.(*os.File)
	for isFile && ctx.Err() == nil {
		ready, err := isReadable(file)
		if ready {
			return file.Read(to)
		}
		isFile = err == nil
	}
	if ctx.Err() != nil {
		return 0, errCut
	}
	return readAside(ctx, stream, to)
}

// followPipe is readPipe for a named pipe that another writer may open after one has closed it.
func followPipe(ctx context.Context, pipe *os.File, to []byte) (int, error) {
	for {
		if n, err := readPipe(ctx, pipe, to); !errors.Is(err, io.EOF) {
			return n, err
		}
		time.Sleep(pollInterval)
	}
}

// isReadable waits a moment for a read that will not block. It fails for a file that cannot tell.
func isReadable(file *os.File) (ready bool, err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return false, err
	}
	polled := []unix.PollFd{{Events: unix.POLLIN}}
	var pollErr error
	err = raw.Control(func(descriptor uintptr) {
		polled[0].Fd = int32(descriptor)
		_, pollErr = unix.Poll(polled, int(pollInterval.Milliseconds()))
	})
	switch {
	case errors.Is(pollErr, unix.EINTR):
		return false, nil
	case polled[0].Revents&unix.POLLNVAL != 0:
		return false, errors.ErrUnsupported
	}
	return polled[0].Revents != 0, errors.Join(err, pollErr)
}

// A pendingRead is a Read in a goroutine of its own. data and err are set once done is closed.
type pendingRead struct {
	done chan struct{}
	data []byte
	err  error
}

// leftReads holds, by its stream, each read that had not returned when its run ended. The next run
// on that stream starts with what it gives.
var leftReads sync.Map

// readAside is readPipe for a stream whose Read cannot be cancelled.
func readAside(ctx context.Context, stream io.Reader, to []byte) (int, error) {
	var key any = &stream
	if reflect.ValueOf(stream).Comparable() {
		key = stream
	}
	left, _ := leftReads.LoadAndDelete(key)
	read, isLeft := left.(*pendingRead)
	if !isLeft {
		read = startRead(stream, len(to))
	}
	select {
	case <-read.done:
	case <-ctx.Done():
		select { // A write that has just returned counts as accepted.
		case <-read.done:
		case <-time.After(pollInterval):
			leftReads.Store(key, read)
			return 0, errCut
		}
	}
	n := copy(to, read.data)
	if n < len(read.data) {
		read.data = read.data[n:]
		leftReads.Store(key, read)
		return n, nil
	}
	return n, read.err
}

func startRead(stream io.Reader, size int) *pendingRead {
	read := &pendingRead{done: make(chan struct{})}
	go func() {
		defer close(read.done)
		read.err = panics.Guard(func() error {
			space := make([]byte, size)
			n, err := stream.Read(space)
			read.data = space[:n]
			return err
		})
	}()
	return read
}
