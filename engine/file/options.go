package file

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/text/textrows"
	"github.com/transom/transom/internal/text/timetext"
	"github.com/transom/transom/internal/text/typed"
)

// An Option adjusts a source or a sink. One that does not apply has no effect, and draws a warning.
type Option struct{ apply func(*settings) error }

type settings struct {
	format    string
	declared  []textrows.Declaration
	encoding  encoding.Encoding
	delimiter byte
	decimal   byte
	times     timetext.Parser
	unit      time.Duration
	maxRow    int
	follow    bool
	rawText   bool
	progress  func(read, total int64)
	// form is the zero value but in OpenAs.
	form textrows.Form
}

func apply(options []Option) (s settings, err error) {
	s.times.Settings = setting.FileTimes
	for _, option := range options {
		err = errors.Join(err, option.apply(&s))
	}
	return s, err
}

// Check reports a mistake in options, which a run would otherwise report when it starts.
func Check(options ...Option) error {
	_, err := apply(options)
	return err
}

var formats = []string{"csv", "tsv", "jsonl", "json", "parquet", "arrow", "text", "table"}

var formatOfExtension = map[string]string{
	".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".log": "text",
	".parquet": "parquet", ".pq": "parquet", ".arrow": "arrow", ".arrows": "arrow", ".feather": "arrow", ".ipc": "arrow",
}

// describePath returns a file's format, or "", and its compression's extension, or "".
func describePath(path string) (format, compression string) {
	path = strings.ToLower(path)
	if extension := filepath.Ext(path); slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd"}, extension) {
		path = strings.TrimSuffix(path, extension)
		compression = extension[:3]
	}
	return formatOfExtension[filepath.Ext(path)], compression
}

// Format overrides the extension: csv, tsv, jsonl, json, parquet or arrow. A source may also be text,
// where each line is a row with the one column "value", and a sink may be a table for people.
func Format(name string) Option {
	return Option{func(s *settings) error {
		s.format = strings.Replace(strings.ToLower(name), "ndjson", "jsonl", 1)
		if !slices.Contains(formats, s.format) {
			return fmt.Errorf("unknown format %q; use %s", name, strings.Join(formats, ", "))
		}
		return nil
	}}
}

// Column declares a column's type: string, int64, uint64, float64, decimal(p,s), bool, timestamp, timestamp(p)
// or json. The types of the other columns of a text file come from its first 10,000 rows.
func Column(name, typeName string) Option {
	return Option{func(s *settings) error {
		shape, err := typed.ShapeNamed(typeName)
		if err != nil {
			return fmt.Errorf("column %q: %w", name, err)
		}
		s.declared = append(s.declared, textrows.Declaration{Column: name, Shape: shape})
		return nil
	}}
}

// Encoding names the encoding of text that has no byte-order mark, such as "windows-1252". The default is UTF-8.
func Encoding(name string) Option {
	return Option{func(s *settings) (err error) {
		// Python and iconv users write latin-1 and utf_16_le.
		respelt := strings.NewReplacer("latin-", "latin", "_16_", "-16", "-16-", "-16", "-sig", "").Replace(strings.ToLower(name))
		for _, spelling := range []string{name, strings.ReplaceAll(name, "_", "-"), respelt} {
			s.encoding, err = htmlindex.Get(spelling)
			if err == nil {
				return nil
			}
		}
		return fmt.Errorf("unknown encoding %q; use a name such as utf-8, utf-16le, windows-1252 or shift_jis", name)
	}}
}

// Delimiter gives the separator of fields, which is otherwise found among comma, semicolon, tab and bar.
func Delimiter(separator rune) Option {
	return Option{func(s *settings) error {
		s.delimiter = byte(separator)
		if separator <= 0 || separator > '~' || strings.ContainsRune("\"\r\n", separator) {
			return fmt.Errorf("%q cannot be a delimiter; use one ASCII character that is not a quote or a line break", separator)
		}
		return nil
	}}
}

// Decimal gives the decimal mark, '.' or ',', which is otherwise found from the numbers.
func Decimal(mark rune) Option {
	return Option{func(s *settings) error {
		s.decimal = byte(mark)
		if mark != '.' && mark != ',' {
			return fmt.Errorf("the decimal mark is %q; it must be '.' or ','", mark)
		}
		return nil
	}}
}

// Times says how to read columns declared as timestamps: the zone of times without one, their format
// as for engine.TimeFormat, and the unit of numbers. Zero values mean UTC, any format and milliseconds.
func Times(zone *time.Location, format string, unit time.Duration) Option {
	return Option{func(s *settings) error {
		s.times.Zone = zone
		s.times.Layout = format
		s.unit = unit
		return s.times.Check()
	}}
}

// MaxRowBytes sets the limit on one row of text. The default is 128 MiB.
func MaxRowBytes(limit int) Option {
	return Option{func(s *settings) error {
		s.maxRow = limit
		if limit < 1 || limit > 1<<30 {
			return fmt.Errorf("the limit on a row is %d bytes; it must be from 1 byte to 1 GiB", limit)
		}
		return nil
	}}
}

// Follow keeps reading text files as they grow, and the files that a folder or pattern gains, until the run ends.
func Follow() Option {
	return Option{func(s *settings) error {
		s.follow = true
		return nil
	}}
}

// Progress has a source report the bytes that it has read of its files, from any goroutine.
func Progress(report func(read, total int64)) Option {
	return Option{func(s *settings) error {
		s.progress = report
		return nil
	}}
}

// RawText makes a CSV or TSV sink write text as it is. By default, text that a spreadsheet would run
// as a formula gets an apostrophe before it.
func RawText() Option {
	return Option{func(s *settings) error {
		s.rawText = true
		return nil
	}}
}
