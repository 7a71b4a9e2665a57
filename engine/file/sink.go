package file

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file/internal/columnar"
	"github.com/transom/transom/engine/file/internal/encode"
	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/terminal"
)

// Sink writes a file, or standard output for "-". With a bounded source it replaces the file only
// once the run has succeeded. With a live one, text grows in place by whole rows, and other formats
// are written when the run ends, however it ends.
//
// With checkpoints the output is exactly-once. CSV, TSV and JSON Lines grow in place, and a resume
// cuts them back to the checkpoint. Any other format, and any compression, gives a numbered file for
// each checkpoint: out-000001.parquet and so on.
func Sink(path string, options ...Option) engine.Sink {
	if path == "-" {
		return Stdout(options...)
	}
	return sink{path: path, options: options}
}

// Stdout writes to standard output: a table on a terminal, and otherwise JSON Lines.
func Stdout(options ...Option) engine.Sink { return Writer(os.Stdout, options...) }

// Writer writes to a stream, as [Stdout] does.
func Writer(stream io.Writer, options ...Option) engine.Sink {
	return sink{"the output", stream, options}
}

type sink struct {
	path    string
	stream  io.Writer
	options []Option
}

// CheckSink reports whether [Sink] knows what format to write.
func CheckSink(path string, options ...Option) error {
	settings, err := apply(options)
	if err == nil && path != "-" {
		_, _, err = sink{path: path}.format(settings)
	}
	return err
}

func (s sink) format(settings settings) (format, compression string, err error) {
	if s.stream == nil {
		format, compression = describePath(s.path)
	} else if terminal.Is(s.stream) {
		format = "table"
	}
	if info, err := os.Stat(s.path); s.stream != nil || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		format = cmp.Or(format, "jsonl")
	}
	if format = cmp.Or(settings.format, format); format == "" || format == "text" {
		err = fmt.Errorf("cannot tell what format to write to %s; end its name in .csv, .tsv, .jsonl, .json, .parquet or .arrow", s.path)
	}
	return format, compression, err
}

func (s sink) Open(_ context.Context, schema *arrow.Schema, options engine.SinkOptions) (engine.Writer, error) {
	settings, err := apply(s.options)
	if err != nil {
		return nil, err
	}
	format, compression, err := s.format(settings)
	if err != nil {
		return nil, err
	}
	open := func(path string, to *destination, header bool) (w *writer, err error) {
		w = &writer{name: path, live: options.Live && (to != nil || !options.Checkpoints), destination: to}
		if to == nil {
			w.destination, err = create(path, w.live && grows(format))
		}
		if err == nil {
			if err = w.start(schema, format, compression, settings, header); err != nil {
				w.destination.discard()
			}
		}
		if err != nil {
			return nil, w.explain(err)
		}
		return w, nil
	}
	if s.stream != nil {
		return open(s.path, &destination{Writer: s.stream}, true)
	}
	isFile, err := checkTarget(s.path, options.Inputs)
	var state sinkState
	if err == nil && options.Resume != nil {
		err = json.Unmarshal(options.Resume, &state)
	}
	switch {
	case err != nil:
	case !options.Checkpoints || !isFile:
		return open(s.path, nil, true)
	case !grows(format) || compression != "":
		return &partWriter{path: s.path, state: state, open: func(path string) (*writer, error) { return open(path, nil, true) }}, nil
	default:
		var output *growingFile
		if output, err = openGrowing(s.path, state); err == nil {
			w, err := open(s.path, &destination{Writer: output}, state.Bytes == 0)
			return growingWriter{w, output}, err
		}
	}
	return nil, fmt.Errorf("cannot write %s: %w", s.path, err)
}

func grows(format string) bool { return format == "csv" || format == "tsv" || format == "jsonl" }

type compressor interface {
	io.WriteCloser
	Flush() error
}

type writer struct {
	name        string
	live        bool
	destination *destination
	// compressor may be nil.
	compressor compressor
	encoder    encode.Encoder
}

func (w *writer) start(schema *arrow.Schema, format, compression string, settings settings, header bool) (err error) {
	var names []string
	if header {
		names = columns.Names(schema)
	}
	var to io.Writer = w.destination
	switch compression {
	case ".gz":
		w.compressor = gzip.NewWriter(to)
	case ".zs":
		if w.compressor, err = zstd.NewWriter(to, zstd.WithEncoderConcurrency(1)); err != nil {
			return err
		}
	}
	if w.compressor != nil {
		to = w.compressor
	}
	switch format {
	case "csv":
		w.encoder = encode.Delimited(to, names, cmp.Or(settings.delimiter, ','), !settings.rawText)
	case "tsv":
		w.encoder = encode.Delimited(to, names, '\t', !settings.rawText)
	case "jsonl":
		w.encoder = encode.JSONLines(to)
	case "json":
		w.encoder = encode.JSONArray(to)
	case "table":
		w.encoder = encode.Table(to, schema, w.live)
	default:
		w.encoder, err = columnar.NewWriter(to, schema, format == "parquet")
	}
	return err
}

func (w *writer) explain(err error) error {
	if path, ok := errors.AsType[*os.PathError](err); ok {
		err = path.Err
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", w.name, err)
	}
	return nil
}

func (w *writer) Write(_ context.Context, record arrow.Record) error {
	err := w.encoder.Write(record)
	if err == nil && w.live && w.compressor != nil {
		err = w.compressor.Flush()
	}
	return w.explain(err)
}

func (w *writer) Commit() error {
	err := columnar.Guard(w.encoder.Close)
	if err == nil && w.compressor != nil {
		err = w.compressor.Close()
	}
	if err == nil {
		err = w.destination.commit()
	}
	if err != nil {
		w.destination.discard()
	}
	return w.explain(err)
}

func (w *writer) Abort() {
	if w.live {
		_ = w.Commit() // The run already has an error to report.
		return
	}
	if spooled, ok := w.encoder.(*columnar.Writer); ok {
		spooled.Discard()
	}
	w.destination.discard()
}
