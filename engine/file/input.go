package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/internal/textrows"
)

// followInterval is how often a followed file is looked at.
const followInterval = 25 * time.Millisecond

// An input is the bytes of one split.
type input struct {
	settings
	engine.SourceOptions
	name string
	// stream is nil for a file.
	stream        io.Reader
	live, replays bool
	compression   string
	meter         *meter
	file          *os.File
}

func (in input) split() engine.Split {
	var format string
	format, in.compression = describePath(in.name)
	if in.format = cmp.Or(in.format, format); in.format == "parquet" || in.format == "arrow" {
		return &columnarSplit{input: in}
	}
	return &textSplit{input: in}
}

func (in *input) Name() string { return in.name }

func (in *input) Replays() bool { return in.replays }

// again returns the unopened input, to be read once more from its start.
func (in input) again() input {
	section, isSection := in.stream.(*io.SectionReader)
	if in.follow, in.meter, in.stream, in.file = false, new(meter), nil, nil; isSection {
		in.stream = io.NewSectionReader(section.Outer())
	}
	return in
}

func verifyMark(stream io.Reader, mark []byte) error {
	length, checksum, err := textrows.ReadMark(mark)
	if err != nil {
		return err
	}
	return verifyStart(stream, length, checksum)
}

func (in *input) openFile() (err error) {
	if in.stream == nil {
		if in.file, err = os.Open(in.name); err != nil {
			return fmt.Errorf("cannot read %s: %w", in.name, errors.Unwrap(err))
		}
		in.stream = in.file
	}
	return nil
}

func (in *input) Close() error {
	if in.file == nil {
		return nil
	}
	return in.file.Close()
}

// bytes returns the open input, decompressed. Its first read may wait.
func (in *input) bytes(ctx context.Context) (io.Reader, error) {
	raw := readerFunc(func(to []byte) (int, error) {
		n, err := in.stream.Read(to)
		for in.follow && in.file != nil && n == 0 && errors.Is(err, io.EOF) {
			if err = in.awaitGrowth(ctx); err == nil {
				n, err = in.stream.Read(to)
			}
		}
		in.meter.add(n)
		return n, err
	})
	switch in.compression {
	case ".gz":
		return gzip.NewReader(raw)
	case ".zs":
		// With no concurrency the decoder has no goroutine, and needs no closing.
		return zstd.NewReader(raw, zstd.WithDecoderConcurrency(1))
	}
	return raw, nil
}

func (in *input) awaitGrowth(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(followInterval):
	}
	open, err := in.file.Stat()
	if err != nil || !open.Mode().IsRegular() {
		return err
	}
	position, err := in.file.Seek(0, io.SeekCurrent)
	if named, _ := os.Stat(in.name); open.Size() < position || open.Size() == position && named != nil && !os.SameFile(open, named) {
		return errors.New("the file was truncated or replaced while it was followed")
	}
	return err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(to []byte) (int, error) { return f(to) }
