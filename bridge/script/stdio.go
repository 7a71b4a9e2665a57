package script

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"reflect"
	"sync"

	"github.com/transom/transom/bridge/internal/process"
)

// An output is the standard output of a script and its jobs. All write to one file, which keeps their lines in order.
type output struct {
	mutex sync.Mutex
	file  *os.File
	// pipe is nil unless the file is its other end. copied then has the outcome of reading it.
	pipe   *os.File
	copied chan error
}

// openOutput takes nil for the null device.
func openOutput(to io.Writer) (_ *output, err error) {
	if file, isFile := to.(*os.File); isFile {
		return &output{file: file}, nil
	}
	if to == nil {
		to = io.Discard
	}
	o := &output{copied: make(chan error, 1)}
	if o.pipe, o.file, err = os.Pipe(); err != nil {
		return nil, err
	}
	go func() {
		_, err := io.Copy(to, o.pipe)
		o.copied <- errors.Join(err, o.pipe.Close())
	}()
	return o, nil
}

func (o *output) Write(lines []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.file.Write(lines)
}

// Close waits until the lines have reached the writer, those of any process that the script has started included.
func (o *output) Close() error {
	if o.pipe == nil {
		return nil
	}
	return errors.Join(o.file.Close(), <-o.copied)
}

// driversStdio gives a file as the input, since a process that only describes the interpreter must not use it up.
// Nothing waits for a read of the input that is under way.
func driversStdio(given process.Stdio, stdout *output) (stdio process.Stdio, closeInput func() error, err error) {
	stdio = process.Stdio{In: given.In, Out: stdout.file, Err: given.Err}
	if given.Err != nil && reflect.ValueOf(given.Err).Comparable() && given.Err == given.Out {
		stdio.Err = stdout.file
	}
	if _, isFile := given.In.(*os.File); isFile || given.In == nil {
		return stdio, func() error { return nil }, nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return stdio, nil, err
	}
	go func() {
		_, _ = io.Copy(writer, given.In) // A script need not read it all.
		_ = writer.Close()
	}()
	stdio.In = reader
	return stdio, reader.Close, nil
}

// A printRedirect takes what the workers print out of the log.
type printRedirect struct {
	slog.Handler
	stdout io.Writer
}

func (printRedirect) Enabled(context.Context, slog.Level) bool { return true }

func (p printRedirect) Handle(ctx context.Context, record slog.Record) error {
	isPrinted := false
	record.Attrs(func(attr slog.Attr) bool {
		isPrinted = attr.Equal(slog.String("stream", "stdout"))
		return !isPrinted
	})
	switch {
	case isPrinted:
		_, err := io.WriteString(p.stdout, record.Message+"\n")
		return err
	case p.Handler.Enabled(ctx, record.Level):
		return p.Handler.Handle(ctx, record)
	}
	return nil
}
