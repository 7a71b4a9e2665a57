package file

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint"
)

// A sinkState is a file sink's part of a checkpoint.
type sinkState struct {
	// Bytes and Checksum describe a file that grows, and Parts counts the part files of one that cannot.
	Bytes    int64  `json:"bytes"`
	Checksum uint32 `json:"checksum"`
	Parts    int    `json:"parts"`
}

// A growingFile is an output that each resume cuts back to its length at the checkpoint.
type growingFile struct {
	path  string
	state sinkState
	// file is nil until the first write, so that a run which is refused leaves the output alone.
	file *os.File
}

func openGrowing(path string, state sinkState) (*growingFile, error) {
	if _, err := os.Stat(filepath.Dir(path)); err != nil || state.Bytes == 0 {
		return &growingFile{path: path}, err
	}
	file, err := os.Open(path)
	if err == nil {
		err = errors.Join(verifyStart(file, state.Bytes, state.Checksum), file.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("it is not as the checkpoint left it (%s); put it back, or choose another checkpoint folder to start again", err.Error())
	}
	return &growingFile{path: path, state: state}, nil
}

// verifyStart checks the first bytes of a stream.
func verifyStart(stream io.Reader, length int64, checksum uint32) error {
	sum := crc32.New(checkpoint.Castagnoli)
	switch read, err := io.CopyN(sum, stream, length); {
	case errors.Is(err, io.EOF):
		return fmt.Errorf("it has %d bytes, and had at least %d", read, length)
	case err == nil && sum.Sum32() != checksum:
		return fmt.Errorf("its first %d bytes differ", length)
	default:
		return err
	}
}

func (g *growingFile) Write(data []byte) (n int, err error) {
	if g.file == nil {
		if g.file, err = os.OpenFile(g.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
			return 0, err
		}
		if err := errors.Join(g.file.Truncate(g.state.Bytes), checkpoint.Sync(filepath.Dir(g.path))); err != nil {
			return 0, err
		}
	}
	n, err = g.file.Write(data)
	g.state.Bytes, g.state.Checksum = g.state.Bytes+int64(n), crc32.Update(g.state.Checksum, checkpoint.Castagnoli, data[:n])
	return n, err
}

// A growingWriter writes text by whole rows.
type growingWriter struct {
	*writer
	output *growingFile
}

func (w growingWriter) Checkpoint() ([]byte, error) {
	err := w.encoder.Close() // For these formats it only flushes.
	if err == nil {
		_, err = w.output.Write(nil)
	}
	if err == nil {
		err = w.output.file.Sync()
	}
	if err != nil {
		return nil, w.explain(err)
	}
	return json.Marshal(w.output.state)
}

func (w growingWriter) Commit() error {
	if _, err := w.Checkpoint(); err != nil {
		w.Abort()
		return err
	}
	return w.explain(w.output.file.Close())
}

func (w growingWriter) Abort() {
	if w.output.file != nil {
		_ = w.output.file.Close() // What follows the last checkpoint will be cut off.
	}
}

// A partWriter writes a whole file for each checkpoint that has rows.
type partWriter struct {
	path  string
	state sinkState
	open  func(path string) (*writer, error)
	// part is nil between a checkpoint and the next row.
	part    *writer
	started bool
}

// partPath gives out-000001.json.gz for out.json.gz.
func (p *partWriter) partPath(number int) string {
	extension := filepath.Ext(p.path)
	if _, compression := describePath(p.path); compression != "" {
		extension = filepath.Ext(strings.TrimSuffix(p.path, extension)) + extension
	}
	return fmt.Sprintf("%s-%06d%s", strings.TrimSuffix(p.path, extension), number, extension)
}

// start removes the parts that were written after the checkpoint, last first.
func (p *partWriter) start() error {
	last := p.state.Parts
	for ; !p.started; last++ {
		if _, err := os.Lstat(p.partPath(last + 1)); errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return err
		}
	}
	for p.started = true; last > p.state.Parts; last-- {
		if err := os.Remove(p.partPath(last)); err != nil {
			return err
		}
	}
	return nil
}

func (p *partWriter) Write(ctx context.Context, record arrow.Record) (err error) {
	if err = p.start(); err == nil && p.part == nil {
		p.part, err = p.open(p.partPath(p.state.Parts + 1))
	}
	if err != nil {
		return err
	}
	return p.part.Write(ctx, record)
}

func (p *partWriter) Checkpoint() ([]byte, error) {
	if err := p.Commit(); err != nil {
		return nil, err
	}
	return json.Marshal(p.state)
}

func (p *partWriter) Commit() error {
	if err := p.start(); err != nil || p.part == nil {
		return err
	}
	part := p.part
	p.part, p.state.Parts = nil, p.state.Parts+1
	if err := part.Commit(); err != nil {
		return err
	}
	return checkpoint.Sync(filepath.Dir(p.path))
}

func (p *partWriter) Abort() {
	if p.part != nil {
		p.part.Abort()
	}
}
