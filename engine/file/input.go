package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/advice/setting"
)

// errCut says that a live input was told to give no more.
var errCut = errors.New("the input was cut")

// A fileInput is the bytes of one split.
type fileInput struct {
	settings
	engine.SourceOptions
	name string
	// stream is nil until a path has been opened.
	stream      io.Reader
	live        bool
	replays     bool
	compression string
	meter       *meter
	// keptBytes counts the memory of the verified streams of all the source's files.
	keptBytes *atomic.Int64
	// folder is nil for a stream, or for one file in no partition.
	folder *folder
	// file is set for an ordinary file that is open, and pipe for any other path.
	file *handle
	pipe *os.File
	// follower is set if the file is followed, and watch for the first file of a followed folder or pattern.
	follower *follower
	watch    *watch
	// wasCut is set if the bytes ended because their context did.
	wasCut bool
}

// of returns the input of one path, with the same settings.
func (in fileInput) of(path string, info os.FileInfo) fileInput {
	in.name = path
	in.replays = info.Mode().IsRegular()
	in.live = in.follow || !in.replays
	return in
}

func (in fileInput) split() engine.Split {
	var format string
	format, in.compression = describePath(in.name)
	in.format = cmp.Or(in.format, format)
	isColumnar := in.format == "parquet" || in.format == "arrow"
	switch {
	case isColumnar && in.folder != nil:
		return columnarMember{&columnarSplit{fileInput: in}, in.folder.member(in.name)}
	case isColumnar:
		return &columnarSplit{fileInput: in}
	case in.folder != nil:
		return textMember{newTextSplit(in), in.folder.member(in.name)}
	}
	return newTextSplit(in)
}

func (in *fileInput) Name() string { return in.name }

// ColumnSetting tells the engine which option to advise.
func (*fileInput) ColumnSetting() setting.Setting { return setting.FileColumn }

func (in *fileInput) Replays() bool { return in.replays }

// again returns the unopened input, to be read once more from its start.
func (in fileInput) again() fileInput {
	section, isSection := in.stream.(*io.SectionReader)
	in.meter = new(meter)
	in.stream = nil
	in.file = nil
	in.follower = nil
	if isSection {
		in.stream = io.NewSectionReader(section.Outer())
	}
	return in
}

// openFile opens an ordinary file. Any other is opened by bytes.
func (in *fileInput) openFile() error {
	if in.stream != nil || !in.replays {
		return nil
	}
	file, err := openHandle(in.name)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", in.name, cmp.Or(errors.Unwrap(err), err))
	}
	in.file = file
	in.stream = file
	return nil
}

func (in *fileInput) Close() error {
	switch {
	case in.file != nil:
		return in.file.Close()
	case in.pipe != nil:
		return in.pipe.Close()
	}
	return nil
}

// bytes returns the open input, decompressed. Its first read may wait. A live one ends soon after ctx does.
func (in *fileInput) bytes(ctx context.Context) (_ io.Reader, err error) {
	if in.stream == nil {
		in.pipe, err = openPipe(ctx, in.name)
		if err != nil {
			return nil, err
		}
		in.stream = in.pipe
	}
	raw := readerFunc(func(to []byte) (int, error) {
		n, err := in.read(ctx, to)
		in.meter.add(int64(n))
		if errors.Is(err, errCut) {
			in.wasCut = true
			return n, io.EOF // Only then do decoders give up all that they hold.
		}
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

func (in *fileInput) read(ctx context.Context, to []byte) (int, error) {
	switch {
	case in.follower != nil:
		return in.follower.read(ctx, to)
	case in.follow && in.pipe != nil:
		return followPipe(ctx, in.pipe, to)
	case !in.replays:
		return readPipe(ctx, in.stream, to)
	}
	return in.stream.Read(to)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(to []byte) (int, error) { return f(to) }
