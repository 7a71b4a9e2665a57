package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/internal/textrows"
)

type textSplit struct {
	input
	rows *textrows.Reader
}

func (s *textSplit) Live() bool                                     { return s.live }
func (s *textSplit) Project(needed []bool)                          { s.rows.Project(needed) }
func (s *textSplit) Next(ctx context.Context) (engine.Batch, error) { return s.rows.Next(ctx) }

func (s *textSplit) Close() error {
	if s.rows != nil {
		s.rows.Close()
	}
	return s.input.Close()
}

func (s *textSplit) Schema(ctx context.Context) (*arrow.Schema, error) {
	if err := s.openFile(); err != nil {
		return nil, err
	}
	config := textrows.Config{
		Name: s.name, Live: s.live, Declared: s.declared, Decimal: s.decimal, Times: s.times, Unit: s.unit, MaxRow: s.maxRow,
		Transcoded: s.transcoded(), Marks: s.Checkpoints && s.replays, BatchSize: s.BatchSize, Rejects: s.Rejects, Logger: s.Logger,
	}
	// A read of a pipe cannot be cancelled, so the first ones get a goroutine that can be left behind.
	var text io.Reader
	opened := make(chan error, 1)
	go func() {
		var err error
		text, config.Syntax, err = s.openText(ctx)
		opened <- err
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-opened:
		if err != nil && !errors.Is(err, io.EOF) {
			err = fmt.Errorf("cannot read %s: %w", s.name, err)
		}
		if err != nil {
			return nil, err
		}
	}
	s.rows = textrows.NewReader(ctx, text, config)
	return s.rows.Schema(ctx)
}

func (s *textSplit) Verify(ctx context.Context, mark []byte) error {
	other := textSplit{input: s.again()}
	if err := other.openFile(); err != nil {
		return err
	}
	text, _, err := other.openText(ctx)
	if err == nil {
		err = verifyMark(text, mark)
	}
	return errors.Join(err, other.Close())
}

func (s *textSplit) transcoded() bool { return s.encoding != nil && s.encoding != unicode.UTF8 }

func (s *textSplit) openText(ctx context.Context) (io.Reader, textrows.Syntax, error) {
	raw, err := s.bytes(ctx)
	if err != nil {
		return nil, nil, err
	}
	decoder := encoding.Nop.NewDecoder()
	if s.transcoded() {
		decoder = s.encoding.NewDecoder()
	}
	text := bufio.NewReader(transform.NewReader(bufio.NewReaderSize(raw, 64<<10), unicode.BOMOverride(decoder)))
	delimited := &textrows.Delimited{Given: s.delimiter, Usual: ','}
	switch s.format {
	case "tsv":
		delimited.Usual = '\t'
		fallthrough
	case "csv":
		return text, delimited, nil
	case "text":
		return text, textrows.Lines{}, nil
	}
	switch first := firstLine(text); {
	case bytes.HasPrefix(first, []byte("PAR1")), bytes.HasPrefix(first, []byte("ARROW1")), bytes.HasPrefix(first, []byte("PK\x03\x04")), bytes.HasPrefix(first, []byte("\x1F\x8B")):
		return nil, nil, errors.New("it is not text; give it the extension of its format, or save a spreadsheet as CSV")
	case opensDocument(first, s.format):
		return textrows.Elements(text), &textrows.JSONLines{FromDocument: true}, nil
	case s.format != "" || bytes.HasPrefix(first, []byte("{")):
		return text, &textrows.JSONLines{}, nil
	}
	return text, delimited, nil
}

// firstLine returns the first line that is not blank, or as much of it as fits the buffer.
func firstLine(text *bufio.Reader) []byte {
	for size := 1; ; size = text.Buffered() + 1 {
		_, err := text.Peek(size)
		head, _ := text.Peek(text.Buffered())
		if line, _, whole := bytes.Cut(bytes.TrimLeft(head, " \t\r\n"), []byte("\n")); whole || err != nil {
			return bytes.TrimSpace(line)
		}
	}
}

// opensDocument reports whether a first line starts an array of rows, or an object that spans lines.
func opensDocument(line []byte, format string) bool {
	rest, isArray := bytes.CutPrefix(line, []byte("["))
	rest = bytes.TrimSpace(rest)
	return string(line) == "{" || isArray && (format == "json" || len(rest) == 0 || rest[0] == '{' || string(rest) == "]")
}
