package outputs_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/tests/internal/harness"
)

// A watched sink calls a function before each method, and has no Checkpoint.
type watched struct {
	engine.Sink
	before func(method string)
}

type watchedWriter struct {
	engine.Writer
	before func(method string)
}

func (w watched) Open(ctx context.Context, schema *arrow.Schema, options engine.SinkOptions) (engine.Writer, error) {
	w.before("Open")
	writer, err := w.Sink.Open(ctx, schema, options)
	return watchedWriter{writer, w.before}, err
}

func (w watchedWriter) Write(ctx context.Context, record arrow.Record) error {
	w.before("Write")
	return w.Writer.Write(ctx, record)
}

func (w watchedWriter) Commit() error { w.before("Commit"); return w.Writer.Commit() }
func (w watchedWriter) Abort()        { w.before("Abort"); w.Writer.Abort() }

const manyRows = 900

func copying(f *harness.Folder) engine.Stream {
	return engine.From(file.Source(filepath.Join(f.Path, "in.csv")))
}

// stopEarly copies in.csv, stops at the first row, and returns how many rows the sink was given.
func stopEarly(f *harness.Folder, sink engine.Sink, options ...engine.RunOption) (int64, error) {
	var monitor engine.Monitor
	stop := make(chan struct{})
	closeStop := sync.OnceFunc(func() { close(stop) })
	stopper := engine.EachRecord(func(arrow.Record) error {
		closeStop()
		return nil
	})
	input := copying(f)
	options = append(options, engine.StopOn(stop), engine.BatchSize(1), engine.Watch(&monitor))
	err := input.To(sink).And(input.To(stopper)).Run(f.T.Context(), options...)
	return monitor.Stats().Out, err
}

func finish(f *harness.Folder, sink engine.Sink, options ...engine.RunOption) {
	input := copying(f)
	ignored := engine.EachRecord(func(arrow.Record) error { return nil })
	require.NoError(f.T, input.To(sink).And(input.To(ignored)).Run(f.T.Context(), options...))
}

func countRows(f *harness.Folder, pattern string) (count int64) {
	counter := engine.EachRecord(func(record arrow.Record) error {
		count += record.NumRows()
		return nil
	})
	require.NoError(f.T, engine.From(file.Source(filepath.Join(f.Path, pattern))).To(counter).Run(f.T.Context()))
	return count
}

func TestAStopDeliversTheRowsSoFar(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(1, manyRows))
	for _, name := range []string{"out.csv", "out.json", "out.jsonl.gz", "out.parquet", "out.arrow"} {
		given, err := stopEarly(f, file.Sink(filepath.Join(f.Path, name)))
		require.NoError(t, err)
		require.Equal(t, given, countRows(f, name), name)
	}
	var shown bytes.Buffer
	given, err := stopEarly(f, file.Writer(&shown, file.Format("table")))
	require.NoError(t, err)
	require.EqualValues(t, given, strings.Count(shown.String(), "\na "))
}

func TestAStreamOfEachFormatGoesOnAfterAStop(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"json", "parquet", "arrow"} {
		f := harness.NewFolder(t, "in.csv", rows(1, manyRows))
		checkpoints := engine.Checkpoint(filepath.Join(f.Path, "ck"))
		var first, second bytes.Buffer
		_, err := stopEarly(f, file.Writer(&first, file.Format(format)), checkpoints, engine.CheckpointEvery(1))
		require.NoError(t, err)
		finish(f, file.Writer(&second, file.Format(format)), checkpoints)
		f.Write("out1."+format, first.String())
		f.Write("out2."+format, second.String())
		require.EqualValues(t, manyRows, countRows(f, "out*"), format)
	}
}

func TestAFailedLastFlushIsReported(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(1, manyRows))
	broken := errors.New("broken")
	reader, writer := io.Pipe()
	require.NoError(t, reader.CloseWithError(broken))
	_, err := stopEarly(f, file.Writer(writer, file.Format("table")))
	require.ErrorIs(t, err, broken)
}

func TestAWriterThatHidesCheckpointStillResumes(t *testing.T) {
	t.Parallel()
	for _, extension := range []string{".csv", ".parquet"} {
		f := harness.NewFolder(t, "in.csv", rows(1, manyRows))
		sink := watched{file.Sink(filepath.Join(f.Path, "out"+extension)), func(string) {}}
		checkpoints := engine.Checkpoint(filepath.Join(f.Path, "ck"))
		_, err := stopEarly(f, sink, checkpoints)
		require.NoError(t, err)
		finish(f, sink, checkpoints)
		require.EqualValues(t, manyRows, countRows(f, "out*"), extension)
	}
}

// A saving sink is watched, and has a Checkpoint.
type saving struct{ watched }

type savingWriter struct{ watchedWriter }

func (s saving) Open(ctx context.Context, schema *arrow.Schema, options engine.SinkOptions) (engine.Writer, error) {
	writer, err := s.watched.Open(ctx, schema, options)
	return savingWriter{writer.(watchedWriter)}, err
}

func (w savingWriter) Checkpoint() ([]byte, error) { w.before("Checkpoint"); return nil, nil }

func TestAPanicInASinkIsAnError(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"Open", "Write", "Checkpoint", "Commit", "Abort"} {
		f := harness.NewFolder(t, "in.csv", rows(1, 3))
		sink := saving{watched{file.Writer(io.Discard), func(called string) {
			if called == method {
				panic("a bug in " + method)
			}
		}}}
		input := copying(f)
		job := input.To(sink)
		if method == "Abort" {
			job = job.And(input.To(engine.EachRecord(func(arrow.Record) error { return errors.New("enough") })))
		}
		require.ErrorContains(t, job.Run(t.Context(), engine.Checkpoint(filepath.Join(f.Path, "ck"))), "a bug in "+method)
	}
}

func TestAFieldThatHoldsTheDelimiterIsQuoted(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", "k,v\na|b,1\n")
	var written bytes.Buffer
	finish(f, file.Writer(&written, file.Format("csv"), file.Delimiter('|')))
	require.Equal(t, "k|v\n\"a|b\"|1\n", written.String())
}
