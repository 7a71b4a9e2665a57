package scriptfiles

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/text/encoding"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/text/textrows"
)

// Source makes the source that a FileSource's settings describe. Its one column has a line, or a CSV record as a JSON array.
func Source(settings []byte) (engine.Source, error) {
	var s source
	if err := json.Unmarshal(settings, &s); err != nil {
		return nil, fmt.Errorf("the settings of a FileSource: %w", err)
	}
	var err error
	s.encoding, err = charsetNamed(s.Charset)
	return s, err
}

type source struct {
	Paths   []string `json:"paths"`
	Charset string   `json:"charset"`
	// CSV is nil for lines.
	CSV *csvSchema `json:"csv"`
	// WatchMillis is the time between two looks for new files, or 0 to look only once.
	WatchMillis int64 `json:"watch_millis"`

	encoding encoding.Encoding
}

// Origin implements ability.Origin.
func (s source) Origin() string { return strings.Join(s.Paths, ", ") }

// IsAtRest implements ability.Resting. A pipe gives its bytes only once.
func (s source) IsAtRest() bool {
	return s.WatchMillis == 0 && !slices.ContainsFunc(s.Paths, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.Mode().IsRegular() && !info.IsDir()
	})
}

func (s source) Open(_ context.Context, options engine.SourceOptions) ([]engine.Split, error) {
	if options.Logger == nil {
		options.Logger = slog.Default()
	}
	var files []string
	for _, path := range s.Paths {
		found, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	form := s.form(options.Logger)
	switch {
	case s.WatchMillis > 0:
		return []engine.Split{newWatch(s.Paths, time.Duration(s.WatchMillis)*time.Millisecond, form, options)}, nil
	case len(files) == 0:
		return []engine.Split{noFiles(s.Origin())}, nil
	}
	return openFiles(form, files, options)
}

func (s source) form(logger *slog.Logger) textrows.Form {
	if s.CSV != nil {
		return textrows.Form{Cutter: s.CSV}
	}
	return textrows.Form{Cutter: &lineCutter{source: s.Origin(), logger: logger}, Encoding: s.encoding, KeepsMark: true}
}

// otherCompressions are those that Flink knows by their extensions, and Transom does not read.
var otherCompressions = []string{".bz2", ".xz", ".deflate"}

func openFiles(form textrows.Form, files []string, options engine.SourceOptions) ([]engine.Split, error) {
	for _, path := range files {
		if extension := filepath.Ext(path); slices.Contains(otherCompressions, extension) {
			return nil, fmt.Errorf("cannot read %s: %s is not supported; unpack the file, or compress it as .gz or .zst", path, extension)
		}
	}
	return file.Source("").(textrows.FormOpener).OpenAs(form, files, options)
}

var valueSchema = arrow.NewSchema([]arrow.Field{columns.Field(columns.Value, arrow.BinaryTypes.String)}, nil)

// noFiles is the split of a source whose folders are empty.
type noFiles string

func (n noFiles) Name() string                                { return string(n) }
func (noFiles) Schema(context.Context) (*arrow.Schema, error) { return valueSchema, nil }
func (noFiles) Next(context.Context) (engine.Batch, error)    { return engine.Batch{}, io.EOF }
func (noFiles) Close() error                                  { return nil }
