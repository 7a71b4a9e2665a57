package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file/internal/columnar"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/columns"
)

// aroundNumber gives "out-" and ".json.gz" for out.json.gz.
func aroundNumber(path string) (before, after string) {
	after = filepath.Ext(path)
	if _, compression := describePath(path); compression != "" {
		after = filepath.Ext(strings.TrimSuffix(path, after)) + after
	}
	return strings.TrimSuffix(path, after) + "-", after
}

// partPath gives out-000001.json.gz for out.json.gz.
func partPath(path string, number int) string {
	before, after := aroundNumber(path)
	return fmt.Sprintf("%s%06d%s", before, number, after)
}

// partNumber returns the number of the part of path that has a name, or 0.
func partNumber(path, name string) int {
	base := filepath.Base(path)
	before, after := aroundNumber(base)
	number, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, before), after))
	if err != nil || number < 0 || partPath(base, number) != name {
		return 0
	}
	return number
}

// verifyParts checks the parts that a checkpoint covers, and returns their checksum.
func verifyParts(path string, saved sinkState) (sum uint32, err error) {
	for number := 1; number <= saved.Parts; number++ {
		content, err := fingerprintOf(partPath(path, number))
		if err != nil {
			return 0, err
		}
		sum = content.addTo(sum)
	}
	if saved.recorded() && sum != saved.PartsChecksum {
		return 0, fmt.Errorf("one of the parts up to %s has changed", partPath(path, saved.Parts))
	}
	return sum, nil
}

// A partWriter writes a whole file for each checkpoint that has rows.
type partWriter struct {
	*opening
	claims *claims
	// unclaimed is set if the checkpoint is from before parts were claimed.
	unclaimed bool
	// start removes the parts that were written after the checkpoint.
	start func() error
	// part is nil between a checkpoint and the next row.
	part *writer
	// stored has the columns of the last part, if that is Parquet or Arrow.
	stored []columnar.Stored
}

func (o *opening) openParts(ctx context.Context, saved *sinkState) (engine.Writer, error) {
	claims, err := readClaims(ctx, o.output.Store, o.output.ID)
	if err != nil {
		return nil, fmt.Errorf("cannot list the job's claims to its parts: %s", err.Error())
	}
	p := &partWriter{opening: o, claims: claims, unclaimed: saved != nil && (!saved.recorded() || o.output.Store == nil)}
	p.start = sync.OnceValue(func() error { return explain(o.path, p.removeUncovered()) })
	if _, err := p.uncovered(); err != nil {
		return nil, err
	}
	o.state.FixedNumbers = o.state.columnar() && (saved == nil && !o.output.Resumed || saved != nil && saved.FixedNumbers)
	if o.state.columnar() && o.state.Parts > 0 {
		p.stored, err = o.state.storedColumns(partPath(o.path, o.state.Parts))
		if err != nil {
			return nil, err
		}
	}
	o.tidyAtStart(o.path)
	o.output.OnCheckpoint(p.Checkpoint, false)
	return p, nil
}

// uncovered returns the parts past the checkpoint, and fails unless the job can show that it wrote them all.
func (p *partWriter) uncovered() (paths []string, err error) {
	entries, err := os.ReadDir(filepath.Dir(p.path))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		number := partNumber(p.path, entry.Name())
		if number <= p.state.Parts {
			continue
		}
		path := partPath(p.path, number)
		info, err := entry.Info()
		switch {
		case err != nil:
			return nil, err
		case isAmong(info, p.Inputs):
			return nil, fmt.Errorf("with checkpoints it is written in numbered parts, and %s is an input; choose another name", path)
		case !info.Mode().IsRegular() || !p.wrote(number, len(paths)):
			return nil, foreignPart(path)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func foreignPart(path string) error {
	return fmt.Errorf("with checkpoints it is written in numbered parts, and this job did not write %s; move that away, or give the job an output name whose parts are free", path)
}

// wrote judges a part that has some others between it and the checkpoint.
func (p *partWriter) wrote(number, between int) bool {
	path := partPath(p.path, number)
	content, err := fingerprintOf(path)
	if err == nil && p.claims.has(number, content) {
		return true
	}
	// A run that made no claims cleared the names that follow its parts, so one that is taken again,
	// by a file with the job's columns, was taken by the job.
	if !p.unclaimed || between >= mostUncovered || number != p.state.Parts+between+1 {
		return false
	}
	names, err := p.state.columnsOf(path)
	return err == nil && sameNames(names, p.state.Columns)
}

func (p *partWriter) removeUncovered() error {
	paths, err := p.uncovered()
	if err != nil || paths == nil {
		return err
	}
	for _, path := range slices.Backward(paths) {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return checkpoint.Sync(filepath.Dir(p.path))
}

func (p *partWriter) Write(ctx context.Context, record arrow.Record) error {
	if err := p.start(); err != nil {
		return err
	}
	if p.part == nil {
		if err := p.openNext(); err != nil {
			return explain(p.path, err)
		}
	}
	return p.part.Write(ctx, record)
}

func (p *partWriter) openNext() error {
	path := partPath(p.path, p.state.Parts+1)
	file, err := newTemporary(path)
	if err != nil {
		return err
	}
	p.part, err = p.newWriter(p.path, &partFile{temporary: file, of: p}, false)
	if err != nil {
		return err
	}
	if encoder, ok := p.part.encoder.(*columnar.Writer); ok {
		encoder.Follow(p.stored, p.judgeChange)
	}
	return nil
}

// judgeChange warns of a column that changes its type. It refuses an input's first fraction, unless the job began without that rule.
func (p *partWriter) judgeChange(c columnar.Change) error {
	was := c.Was.Type.ID()
	is := c.Is.Type.ID()
	before := c.Was.Type.String()
	if was == arrow.STRING && !c.Was.HasText {
		before = "only nulls"
	}
	change := fmt.Sprintf("the column %q holds %s here and %s in the parts before, and other programs may misread parts whose types differ", c.Is.Name, c.Is.Type, before)
	remedy := fmt.Sprintf("declare the type of the input's column with %s, or that of the function's result, and start again with a new checkpoint folder and output", setting.FileColumn)
	if p.state.FixedNumbers && !c.Untyped && was == arrow.INT64 && is == arrow.FLOAT64 {
		return fmt.Errorf("%s; %s", change, remedy)
	}
	if columns.Common(c.Was.Type, c.Is.Type) == nil {
		remedy += fmt.Sprintf("; to read these parts together, give the column a type with %s", setting.FileColumn)
	}
	p.Logger.Warn(fmt.Sprintf("%s: %s; for one type throughout, %s", partPath(p.path, p.state.Parts+1), change, remedy))
	return nil
}

func (p *partWriter) Checkpoint() ([]byte, error) { return p.state.encode(p.Commit()) }

func (p *partWriter) Commit() error {
	if err := p.start(); err != nil || p.part == nil {
		return err
	}
	if err := p.part.Commit(); err != nil {
		return err
	}
	if encoder, ok := p.part.encoder.(*columnar.Writer); ok {
		p.stored = encoder.Stored()
	}
	p.part = nil
	return nil
}

func (p *partWriter) Abort() {
	if p.part != nil {
		p.part.discard()
	}
}

// A partFile is the destination of the next part.
type partFile struct {
	*temporary
	of      *partWriter
	content fingerprint
}

func (f *partFile) Write(data []byte) (int, error) {
	n, err := f.temporary.Write(data)
	if err != nil {
		return n, err
	}
	return f.content.Write(data)
}

func (f *partFile) commit() error {
	state := &f.of.state
	if err := f.file.Sync(); err != nil {
		return err
	}
	if err := f.of.claims.add(state.Parts+1, f.content, f.final); err != nil {
		return fmt.Errorf("cannot store the claim to %s: %s", f.final, err.Error())
	}
	err := f.commitNew()
	if errors.Is(err, fs.ErrExist) {
		return foreignPart(f.final)
	}
	if err != nil {
		return err
	}
	state.Parts++
	state.PartsChecksum = f.content.addTo(state.PartsChecksum)
	return checkpoint.Sync(filepath.Dir(f.final))
}
