package file

import (
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/checkpoint"
)

// A growingFile is an output that each resume cuts back to its length at the checkpoint.
type growingFile struct {
	path  string
	state *sinkState
	// file is nil until the first write, so that a run which is refused leaves the output alone.
	file   *os.File
	synced bool
}

func (g *growingFile) open() (err error) {
	if g.file != nil {
		return nil
	}
	g.file, err = os.OpenFile(g.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(g.file.Truncate(g.state.Bytes), checkpoint.Sync(filepath.Dir(resolve(g.path))))
}

func (g *growingFile) Write(data []byte) (int, error) {
	if err := g.open(); err != nil {
		return 0, err
	}
	n, err := writeWhole(g.file, data)
	g.state.Bytes += int64(n)
	g.state.Checksum = crc32.Update(g.state.Checksum, checkpoint.Castagnoli, data[:n])
	g.synced = false
	return n, err
}

func (g *growingFile) sync() error {
	if err := g.open(); err != nil || g.synced {
		return err
	}
	g.synced = true
	return g.file.Sync()
}

func (g *growingFile) commit() error {
	if err := g.sync(); err != nil {
		return err
	}
	return g.file.Close()
}

func (g *growingFile) discard() {
	if g.file != nil {
		_ = g.file.Close() // What follows the last checkpoint will be cut off.
	}
}

func (*growingFile) losesNothing() bool { return false }

// A growingWriter writes text by whole rows.
type growingWriter struct {
	*writer
	output *growingFile
}

func (o *opening) openGrowing() (engine.Writer, error) {
	if err := checkWritable(o.path); err != nil {
		return nil, err
	}
	output := &growingFile{path: o.path, state: &o.state}
	rows, err := o.newWriter(o.path, output, false)
	if err != nil {
		return nil, err
	}
	w := growingWriter{rows, output}
	o.output.OnCheckpoint(w.Checkpoint, false)
	return w, nil
}

func (w growingWriter) Checkpoint() ([]byte, error) {
	err := w.deliver()
	if err == nil && !w.ended {
		err = w.try(w.output.sync)
	}
	return w.output.state.encode(err)
}

func (w growingWriter) Abort() { w.discard() }
