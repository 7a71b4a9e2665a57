package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/transom/transom/internal/text/textrows"
)

func (in *fileInput) transcoded() bool { return in.encoding != nil && in.encoding != unicode.UTF8 }

func (in *fileInput) openText(ctx context.Context) (io.Reader, textrows.Syntax, error) {
	decoded, err := in.decode(ctx)
	if err != nil {
		return nil, nil, err
	}
	return in.findSyntax(decoded)
}

// decode returns the input as UTF-8.
func (in *fileInput) decode(ctx context.Context) (io.Reader, error) {
	raw, err := in.bytes(ctx)
	if err != nil {
		return nil, err
	}
	decoder := encoding.Nop.NewDecoder()
	if in.transcoded() {
		decoder = in.encoding.NewDecoder()
	}
	buffered := bufio.NewReaderSize(raw, min(max(32*in.BatchSize, 8<<10), 64<<10))
	if in.form.KeepsMark {
		return decoder.Reader(buffered), nil
	}
	return transform.NewReader(buffered, unicode.BOMOverride(decoder)), nil
}

func (in *fileInput) findSyntax(decoded io.Reader) (io.Reader, textrows.Syntax, error) {
	text := bufio.NewReader(decoded)
	if in.form.Cutter != nil {
		return text, textrows.CutBy{Cutter: in.form.Cutter}, nil
	}
	delimited := &textrows.Delimited{Given: in.delimiter, Usual: ','}
	switch in.format {
	case "tsv":
		delimited.Usual = '\t'
		fallthrough
	case "csv":
		return text, delimited, nil
	case "text":
		return text, textrows.Lines{}, nil
	}
	first := firstLine(text)
	switch {
	case isBinary(first):
		return nil, nil, errors.New("it is not text; give it the extension of its format, or save a spreadsheet as CSV")
	case opensDocument(first, in.format) && !in.wasCut:
		return textrows.Elements(text), &textrows.JSONLines{FromDocument: true}, nil
	case in.format != "" || bytes.HasPrefix(first, []byte("{")):
		return text, &textrows.JSONLines{}, nil
	}
	return text, delimited, nil
}

// isBinary knows the starts of Parquet, Arrow, a zipped spreadsheet and gzip.
func isBinary(start []byte) bool {
	for _, magic := range []string{"PAR1", "ARROW1", "PK\x03\x04", "\x1F\x8B"} {
		if bytes.HasPrefix(start, []byte(magic)) {
			return true
		}
	}
	return false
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
