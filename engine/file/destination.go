package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/transom/transom/internal/operator/sinks/outputs"
)

// A destination is where a sink's bytes go. One of commit and discard ends it.
type destination interface {
	io.Writer
	commit() error
	// discard leaves a file that was to be replaced as it was.
	discard()
	// losesNothing reports whether a commit would leave no older file to miss.
	losesNothing() bool
}

// writeWhole takes back what a failed write has added to an ordinary file, so that it ends in a whole row.
func writeWhole(file *os.File, data []byte) (int, error) {
	n, err := file.Write(data)
	if err == nil || n == 0 {
		return n, err
	}
	end, unseekable := file.Seek(0, io.SeekCurrent)
	info, unknown := file.Stat()
	if unseekable != nil || unknown != nil || !info.Mode().IsRegular() || info.Size() != end || file.Truncate(end-int64(n)) != nil {
		return n, err
	}
	_, _ = file.Seek(-int64(n), io.SeekCurrent) // The shell may go on with the same descriptor.
	return 0, err
}

func markClosed(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("%w (%w)", outputs.ErrReaderGone, err)
	}
	return err
}

// A callersStream stays open.
type callersStream struct{ stream io.Writer }

func (callersStream) commit() error      { return nil }
func (callersStream) discard()           {}
func (callersStream) losesNothing() bool { return true }

func (c callersStream) Write(data []byte) (int, error) {
	if file, ok := c.stream.(*os.File); ok {
		return writeWhole(file, data)
	}
	return c.stream.Write(data)
}

var descriptorPath = regexp.MustCompile(`^(/dev/std(out|err)|(/dev|/proc/self)/fd/\d+)$`)

// isStream reports whether a path is a pipe, a device or one of the process's own descriptors.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return descriptorPath.MatchString(path) || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// A device is a stream that has a path.
type device struct{ file *os.File }

// openDevice does not wait for a named pipe to have a reader. If it has one, it is opened only to write,
// since a writer that could also read would never learn that the reader has gone.
func openDevice(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ENXIO) {
		return os.OpenFile(path, os.O_RDWR, 0)
	}
	if err != nil {
		return nil, err
	}
	if err := syscall.SetNonblock(int(file.Fd()), false); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (d device) Write(data []byte) (int, error) { return writeWhole(d.file, data) }
func (d device) commit() error                  { return d.file.Close() }
func (d device) discard()                       { _ = d.file.Close() } // Its bytes no longer matter.
func (device) losesNothing() bool               { return true }

// An overwritten file is written in place. It is emptied only once the run can no longer be refused.
type overwritten struct {
	open func() error
	file *os.File
}

func overwrite(path string, run *outputs.Run) (destination, error) {
	if err := checkWritable(path); err != nil {
		return nil, err
	}
	o := &overwritten{}
	o.open = sync.OnceValue(func() (err error) {
		o.file, err = os.Create(path)
		return err
	})
	run.OnStart(func() error { return explain(path, o.open()) })
	return o, nil
}

// checkWritable changes nothing.
func checkWritable(path string) error {
	err := unix.Access(path, unix.W_OK)
	if errors.Is(err, fs.ErrNotExist) {
		return unix.Access(filepath.Dir(resolve(path)), unix.W_OK)
	}
	return err
}

func (o *overwritten) Write(data []byte) (int, error) {
	if err := o.open(); err != nil {
		return 0, err
	}
	return writeWhole(o.file, data)
}

func (o *overwritten) commit() error {
	if err := o.open(); err != nil {
		return err
	}
	return o.file.Close()
}

func (o *overwritten) discard() {
	if o.file != nil {
		_ = o.file.Close() // The run has another error to report.
	}
}

func (o *overwritten) losesNothing() bool { return o.file != nil }
