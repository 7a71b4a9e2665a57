package file

import (
	"context"
	"io"
	"os"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/transom/transom/engine/file/internal/columnar"
	"github.com/transom/transom/engine/file/internal/encode"
	"github.com/transom/transom/internal/operator/sinks/outputs"
)

type compressor interface {
	io.WriteCloser
	Flush() error
}

// A writer encodes rows as one file.
type writer struct {
	name        string
	live        bool
	run         *outputs.Run
	order       columnOrder
	destination destination
	// compressor may be nil.
	compressor compressor
	encoder    encode.Encoder

	hasRows bool
	ended   bool
	// failure is that of a write, after which the file must not be completed.
	failure error
}

// newWriter takes over the destination, even if it fails.
func (o *opening) newWriter(name string, to destination, live bool) (*writer, error) {
	w := &writer{name: name, live: live, run: o.output.Run, order: newColumnOrder(o.schema, o.state.Columns), destination: to}
	if err := w.start(w.order.schema(o.schema), o.state.layout, o.state.Bytes == 0); err != nil {
		to.discard()
		return nil, err
	}
	return w, nil
}

func (w *writer) start(schema *arrow.Schema, l layout, header bool) (err error) {
	var to io.Writer = w.destination
	switch l.Compression {
	case ".gz":
		w.compressor = gzip.NewWriter(to)
	case ".zs":
		w.compressor, err = zstd.NewWriter(to, zstd.WithEncoderConcurrency(1))
	}
	if err != nil {
		return err
	}
	if w.compressor != nil {
		to = w.compressor
	}
	switch l.Format {
	case "csv", "tsv":
		if !header {
			l.Columns = nil
		}
		w.encoder = encode.Delimited(to, l.Columns, l.Delimiter, !l.RawText)
	case "jsonl":
		w.encoder = encode.JSONLines(to)
	case "json":
		w.encoder = encode.JSONArray(to)
	case "table":
		w.encoder = encode.Table(to, schema, w.live)
	default:
		w.encoder, err = columnar.NewWriter(to, schema, l.Format == "parquet")
	}
	return err
}

// try does work unless some has failed before.
func (w *writer) try(work func() error) error {
	if w.failure == nil {
		w.failure = explain(w.name, work())
	}
	return w.failure
}

func (w *writer) Write(_ context.Context, record arrow.Record) error {
	return w.try(func() error {
		if w.ended {
			return os.ErrClosed
		}
		w.hasRows = true
		err := w.encoder.Write(w.order.record(record))
		if err == nil && w.live && w.compressor != nil {
			return w.compressor.Flush()
		}
		return err
	})
}

// deliver passes on the rows that are held back. For a columnar file, that ends it.
func (w *writer) deliver() error {
	_, whole := w.encoder.(*columnar.Writer)
	switch {
	case w.name == os.DevNull:
		return nil
	case whole, w.ended:
		return w.Commit()
	}
	return w.try(func() error {
		err := w.encoder.Flush()
		if err == nil && w.compressor != nil {
			return w.compressor.Flush()
		}
		return err
	})
}

func (w *writer) Commit() error {
	if w.ended {
		return w.failure
	}
	if err := w.try(w.complete); err != nil {
		w.discard()
		return err
	}
	w.ended = true
	return nil
}

func (w *writer) complete() error {
	if err := columnar.Guard(w.encoder.Close); err != nil {
		return err
	}
	if w.compressor != nil {
		if err := w.compressor.Close(); err != nil {
			return err
		}
	}
	return w.destination.commit()
}

func (w *writer) Abort() {
	switch {
	case w.ended:
	case w.failure != nil:
		w.discard()
	case w.run.Stopped(), w.live && (w.hasRows || w.destination.losesNothing() && w.run.Started()):
		w.run.Report(w.Commit())
	default:
		w.discard()
	}
}

func (w *writer) discard() {
	w.ended = true
	if spooled, ok := w.encoder.(*columnar.Writer); ok {
		spooled.Discard()
	}
	w.destination.discard()
}
