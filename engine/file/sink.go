package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/operator/sinks/outputs"
	"github.com/transom/transom/internal/terminal"
)

// Sink writes a file, or standard output for "-". With a bounded source it replaces the file only
// once the run has succeeded or was stopped. With a live one, text grows in place by whole rows, and
// other formats are written when the run ends, however it ends.
//
// With checkpoints the output is exactly-once. CSV, TSV and JSON Lines grow in place, and a resume
// cuts them back to the checkpoint. Any other format, and any compression, gives a numbered file for
// each checkpoint: out-000001.parquet and so on. A file of such a name that the job did not write is
// never touched, and the run is refused. So is a resume into another format, or with other columns.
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
		_, err = sink{path: path}.layout(settings)
	}
	return err
}

// layout returns all of it but the columns.
func (s sink) layout(settings settings) (layout, error) {
	l := layout{Stream: s.stream != nil || isStream(s.path)}
	if s.stream == nil {
		l.Format, l.Compression = describePath(s.path)
	} else if terminal.Is(s.stream) {
		l.Format = "table"
	}
	if l.Stream {
		l.Format = cmp.Or(l.Format, "jsonl")
	}
	l.Format = cmp.Or(settings.format, l.Format)
	switch l.Format {
	case "", "text":
		return l, fmt.Errorf("cannot tell what format to write to %s; end its name in .csv, .tsv, .jsonl, .json, .parquet or .arrow", s.path)
	case "csv":
		l.Delimiter = cmp.Or(settings.delimiter, ',')
	case "tsv":
		l.Delimiter = '\t'
	}
	l.RawText = settings.rawText && l.Delimiter != 0
	return l, nil
}

// DeliversOnlyAtEnd tells the run that no checkpoint but its last could cover the sink's rows.
func (s sink) DeliversOnlyAtEnd() bool {
	settings, err := apply(s.options)
	if err != nil {
		return false
	}
	l, err := s.layout(settings)
	return err == nil && l.Stream && l.columnar() && s.path != os.DevNull
}

// WritesText tells the run whether a column may hold values of any type.
func (s sink) WritesText() bool {
	settings, err := apply(s.options)
	if err != nil {
		return false
	}
	l, err := s.layout(settings)
	return err == nil && !l.columnar()
}

// An opening is a sink in one run.
type opening struct {
	sink
	engine.SinkOptions
	output *outputs.File
	// schema has the columns as the run gives them, and state as they are written.
	schema *arrow.Schema
	state  sinkState
}

func (s sink) Open(ctx context.Context, schema *arrow.Schema, options engine.SinkOptions) (engine.Writer, error) {
	settings, err := apply(s.options)
	if err != nil {
		return nil, err
	}
	wanted, err := s.layout(settings)
	if err != nil {
		return nil, err
	}
	wanted.Columns = columns.Names(schema)
	options.Logger = cmp.Or(options.Logger, slog.Default())
	o := &opening{sink: s, SinkOptions: options, output: outputs.NewFile(options), schema: schema, state: sinkState{layout: wanted, Path: s.path}}
	if o.output.IsFirst() {
		settings.warnOfUnused(o.Logger, wanted)
	}
	w, err := o.open(ctx)
	return w, explain(s.path, err)
}

func (o *opening) open(ctx context.Context) (engine.Writer, error) {
	saved, err := o.saved()
	if err != nil {
		return nil, err
	}
	if err := o.checkTarget(); err != nil {
		return nil, err
	}
	if err := o.resume(saved); err != nil {
		return nil, err
	}
	switch {
	case o.state.Stream:
		return o.openStream()
	case !o.Checkpoints:
		return o.openWhole()
	case o.inParts():
		return o.openParts(ctx, saved)
	default:
		return o.openGrowing()
	}
}

func (o *opening) inParts() bool {
	return o.Checkpoints && !o.state.Stream && (!o.state.grows() || o.state.Compression != "")
}

func (o *opening) openStream() (engine.Writer, error) {
	if o.Checkpoints && o.DeliversOnlyAtEnd() && !o.output.OnlyAtEnd {
		return nil, errors.New("a stream gets Parquet or Arrow only when the run ends, so a checkpoint would lose rows; write to a file, or in another format")
	}
	var to destination = callersStream{o.stream}
	if o.stream == nil {
		file, err := openDevice(o.path)
		if err != nil {
			return nil, err
		}
		to = device{file}
	}
	w, err := o.newWriter(o.path, to, o.Live)
	if err != nil {
		return nil, err
	}
	o.output.OnCheckpoint(func() ([]byte, error) { return o.state.encode(w.deliver()) }, true)
	return w, nil
}

func (o *opening) openWhole() (engine.Writer, error) {
	var to destination
	var err error
	if o.Live && o.state.grows() {
		to, err = overwrite(o.path, o.output.Run)
	} else {
		to, err = replace(o.path)
		o.tidyAtStart(resolve(o.path))
	}
	if err != nil {
		return nil, err
	}
	return o.newWriter(o.path, to, o.Live)
}

// explain names the output in an error, in place of a temporary file.
func explain(name string, err error) error {
	if err == nil {
		return nil
	}
	if path, ok := errors.AsType[*os.PathError](err); ok {
		err = path.Err
	}
	return fmt.Errorf("cannot write %s: %w", name, markClosed(err))
}
