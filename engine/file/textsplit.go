package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/textrows"
)

type textSplit struct {
	fileInput
	// reading ends, by cut, when a live input is to give no more.
	reading context.Context
	cut     context.CancelCauseFunc
	// restored is what the last run held of the stream, or nil.
	restored *textrows.Held
	// describing is held during Schema, and described is set if that succeeds.
	describing sync.Mutex
	described  atomic.Bool
	rows       *textrows.Reader
	resumed    resumption
}

func newTextSplit(in fileInput) *textSplit {
	s := &textSplit{fileInput: in}
	s.reading, s.cut = context.WithCancelCause(context.Background())
	return s
}

func (s *textSplit) Live() bool                    { return s.live }
func (s *textSplit) Doubt(columns []*doubt.Column) { s.rows.Doubt(columns) }
func (s *textSplit) Project(needed []bool)         { s.rows.Project(needed) }

// Watcher returns nil unless the split looks for the new files of its source.
func (s *textSplit) Watcher() input.Watcher[engine.Split] {
	if s.watch == nil {
		return nil
	}
	return s.watch.discover
}

// cutOn cuts the input if ctx ends before the returned function is called.
func (s *textSplit) cutOn(ctx context.Context) func() bool {
	if ctx.Err() != nil {
		s.cut(context.Cause(ctx))
	}
	return context.AfterFunc(ctx, func() { s.cut(context.Cause(ctx)) })
}

func (s *textSplit) Next(ctx context.Context) (engine.Batch, error) {
	defer s.cutOn(ctx)()
	batch, err := s.rows.Next()
	if err != nil && !s.replays && !s.holds() && errors.Is(err, context.Cause(s.reading)) {
		s.warnOfPartialRow(s.rows.Unfinished())
	}
	return batch, err
}

func (s *textSplit) Close() error {
	s.cut(nil)
	if s.rows != nil {
		s.rows.Close()
	}
	return errors.Join(s.resumed.drop(), s.fileInput.Close())
}

func (s *textSplit) Schema(ctx context.Context) (*arrow.Schema, error) {
	s.describing.Lock()
	defer s.describing.Unlock()
	defer s.cutOn(ctx)()
	config := textrows.Config{
		Name:          s.name,
		Declared:      s.declared,
		ColumnSetting: setting.FileColumn,
		HasPeers:      s.folder != nil,
		Supplied:      s.folder.partitioned(s.name),
		Decimal:       s.decimal,
		Times:         s.times,
		Unit:          s.unit,
		MaxRow:        s.maxRow,
		Transcoded:    s.transcoded() && s.form.Cutter == nil,
		Marks:         s.Checkpoints && s.replays,
		Holds:         s.holds(),
		BatchSize:     s.BatchSize,
		Rejects:       s.Rejects,
		Logger:        s.Logger,
	}
	// A followed file that resumes far enough in has its sample, and need not wait for one.
	if !s.live || s.resumed.skipTo.Position > textrows.SampleRows {
		return s.sample(config)
	}
	config.Live = true
	text, err := s.openLive(&config)
	if s.wasCut && err != nil {
		return nil, context.Cause(s.reading)
	} else if err != nil {
		return nil, s.explain(err)
	}
	s.rows = textrows.NewReader(s.reading, text, config)
	schema, err := s.rows.Schema(s.reading)
	s.described.Store(err == nil)
	return schema, err
}

func (s *textSplit) explain(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	}
	if errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("cannot read %s: %w", s.name, err)
}

// sample finds the columns of a file, and holds none of its text until its rows are asked for.
func (s *textSplit) sample(config textrows.Config) (*arrow.Schema, error) {
	other := s.again()
	if err := other.openFile(); err != nil {
		return nil, err
	}
	defer other.Close() //nolint:errcheck // It was only read.
	text, syntax, err := other.openText(s.reading)
	if err != nil {
		return nil, s.explain(err)
	}
	rereading := textrows.Rereading{Restart: s.resumed.skipTo}
	rereading.Open = func(offset int64) io.Reader {
		return s.tellingCut(textrows.Lazy(func() (io.Reader, error) { return s.textFrom(offset, syntax) }))
	}
	if s.live {
		rereading.Live = s.reading
		text = io.LimitReader(text, s.resumed.read.Length) // What follows may end in half a row.
	}
	config.Syntax = syntax
	s.rows = textrows.NewReader(s.reading, text, config)
	schema, err := s.rows.Schema(s.reading)
	if err != nil {
		return nil, err
	}
	s.rows.Reread(rereading)
	return schema, s.openFile()
}

// openLive completes config.
func (s *textSplit) openLive(config *textrows.Config) (io.Reader, error) {
	decoded, err := s.decode(s.reading)
	if err != nil {
		return nil, err
	}
	if s.restored != nil {
		decoded = s.rejoin(decoded, config)
	}
	text, syntax, err := s.findSyntax(decoded)
	config.Syntax = syntax
	return s.tellingCut(text), err
}

// tellingCut returns a text whose error tells a cut from its end.
func (s *textSplit) tellingCut(text io.Reader) io.Reader {
	return readerFunc(func(to []byte) (int, error) {
		n, err := text.Read(to)
		if err != nil && s.wasCut {
			err = context.Cause(s.reading)
		}
		return n, err
	})
}
